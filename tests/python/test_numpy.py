"""What only NumPy arrays can be, and the package as a whole."""

import doctest
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import lanesort
import numpy as np
import oracle
import pytest
from oracle import assert_same


def test_byte_swapped():
    keys, payload = oracle.draw("float32", (100,)), np.arange(100, dtype=">i2")
    order = oracle.argsort(keys)
    x = keys.astype(">f4")
    assert_same(lanesort.argsort(x, offsets=np.array([0, 100], ">i4")), order)
    assert_same(lanesort.sort_by_key(keys, payload)[1], payload[order])
    assert_same(lanesort.sort_by_key(x, payload)[1], payload[order])
    assert_same(lanesort.sort(x, out=x), keys[order].astype(">f4"))


def test_byte_swapped_in_the_other_functions():
    x = np.array([[256, 1, 256], [2, 512, 3]], ">i2")
    assert_same(lanesort.unique(x), np.unique(x))
    assert_same(lanesort.lexsort(x), np.lexsort(x))
    values, indices = lanesort.top_k(x, 2, lengths=np.array([3, 1], ">i4"))
    assert_same(values, np.array([[256, 256], [2, 0]], ">i2"))
    assert indices.tolist() == [[0, 2], [0, -1]]


def test_unaligned_and_packed():
    keys = oracle.draw("int64", (100,))
    shifted = np.zeros(801, np.uint8)[1:].view(np.int64)
    field = np.zeros(100, [("tag", "u1"), ("key", "i8")])["key"]
    for x in (shifted, field):
        x[:] = keys
        assert_same(lanesort.sort(x), np.sort(keys))
        assert_same(lanesort.unique(x), np.unique(keys))
        assert_same(lanesort.lexsort([x]), oracle.argsort(keys))
        assert_same(lanesort.top_k(x, 9, mode="smallest").values, np.sort(keys)[:9])
        assert_same(lanesort.sort(x, out=x), np.sort(keys))


def test_read_only_and_broadcast():
    x = np.broadcast_to(np.int32([3, 1, 2]), (2, 3))
    assert lanesort.sort(x).tolist() == [[1, 2, 3]] * 2
    assert lanesort.argsort(x, axis=0).tolist() == [[0, 0, 0], [1, 1, 1]]
    assert lanesort.sort(np.frombuffer(b"cab", np.uint8)).tobytes() == b"abc"


@pytest.mark.parametrize("dtype", ["U3", "datetime64[s]", "complex128", "i2,f8"])
def test_opaque_payloads(dtype):
    payload = np.array([10, 20, 30]).astype(dtype)
    assert lanesort.sort_by_key([2, 0, 1], payload)[1].tolist() == payload[[1, 2, 0]].tolist()


def test_many_payloads():
    results = lanesort.sort_by_key([1, 0], *([i, -i] for i in range(40)))
    assert [result.tolist() for result in results[1:]] == [[-i, i] for i in range(40)]


def test_threads_at_once():
    keys = oracle.draw("int32", (300_000,))
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda count: lanesort.sort(keys, threads=count), [1, 2, 3, 4]):
            assert_same(result, np.sort(keys))


def test_no_reference_is_kept():
    x, out, offsets = np.arange(5000.0)[::-1].copy(), np.empty(5000), np.array([0, 5000])
    before = [sys.getrefcount(array) for array in (x, out, offsets)]
    lanesort.sort(x, out=out, offsets=offsets)
    assert [sys.getrefcount(array) for array in (x, out, offsets)] == before


def test_no_framework_is_imported():
    code = "import lanesort, sys; lanesort.sort([1]); assert not {'torch', 'jax', 'cupy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("module", ["", "._sort", "._top_k", "._unique", "._lexsort"])
def test_docstrings(module):
    result = doctest.testmod(sys.modules[f"lanesort{module}"])
    assert result.attempted and not result.failed
