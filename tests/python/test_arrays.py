"""sort, argsort and sort_by_key on every framework's arrays."""

import lanesort
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
from strategies import shapes, views


def test_every_key_type_and_order(kind):
    for dtype in filter(kind.holds, oracle.KEY_TYPES):
        keys = oracle.draw(dtype, (3, 700))
        x = kind.put(keys)
        for descending, nan_largest in [(False, False), (True, False), (True, True)]:
            options = {"descending": descending, "nan_largest": nan_largest}
            order = oracle.argsort(keys, **options).astype(kind.index_dtype)
            result = lanesort.sort(x, return_indices=True, **options)
            assert_same(kind.get(result.indices), order)
            assert_same(kind.get(result.values), oracle.reorder(keys, order))
            assert_same(kind.get(lanesort.sort(x, **options)), oracle.reorder(keys, order))
            assert_same(kind.get(lanesort.argsort(x, **options)), order)
        assert_same(kind.get(x), keys)


@pytest.mark.parametrize("algorithm", ["auto", "bitonic", "radix"])
def test_long_array(kind, algorithm):
    keys = oracle.draw("float32", (100_003,))
    order = oracle.argsort(keys).astype(np.int32)
    result = lanesort.sort(kind.put(keys), return_indices=True, index_dtype="int32", algorithm=algorithm)
    assert_same(kind.get(result.indices), order)
    assert_same(kind.get(result.values), keys[order])


def test_axes_and_payloads(kind):
    keys = oracle.draw("int16", (4, 5, 6))
    payloads = oracle.draw("float32", (4, 5, 6), 1), oracle.draw("uint8", (4, 5, 6, 3, 1), 2)
    arrays = [kind.put(array) for array in (keys, *payloads)]
    for axis in (0, 1, -1, np.int64(-2)):
        for result, array in zip(lanesort.sort_by_key(*arrays, axis=axis), (keys, *payloads), strict=True):
            assert_same(kind.get(result), oracle.reorder(array, oracle.argsort(keys, axis), axis))
    order = oracle.argsort(keys.ravel())
    assert_same(kind.get(lanesort.sort(arrays[0], axis=None)), keys.ravel()[order])
    assert_same(kind.get(lanesort.sort_by_key(*arrays, axis=None)[2]), payloads[1].reshape(120, 3, 1)[order])


@pytest.mark.parametrize("shape", [(0,), (2, 0), (0, 5), (1,), (3, 1)])
def test_nothing_to_sort(kind, shape):
    keys = oracle.draw("float32", shape)
    values, indices = lanesort.sort(kind.put(keys), return_indices=True)
    assert_same(kind.get(values), keys)
    assert_same(kind.get(indices), np.zeros(shape, kind.index_dtype))


def test_payload_without_bytes(kind):
    keys, payload = lanesort.sort_by_key(kind.put(np.int32([2, 1])), kind.put(np.empty((2, 0), np.int32)))
    assert kind.get(keys).tolist() == [1, 2] and payload.shape == (2, 0)


@pytest.mark.parametrize("offsets", [[0, 50], [3, 3, 10, 11, 40], [7]])
def test_segments(kind, offsets):
    keys, payload = oracle.draw("float32", (50,)), oracle.draw("int32", (50, 2))
    order = oracle.argsort_segments(keys, offsets, descending=True)
    strided = kind.put(np.repeat(np.int32(offsets), 2))[::2]
    on_host = offsets, np.array(offsets), np.array(offsets, ">i4"), np.array(offsets[::-1])[::-1]
    for form in (*on_host, kind.put(np.int32(offsets)), strided):
        options = {"offsets": form, "descending": True}
        assert_same(kind.get(lanesort.argsort(kind.put(keys), **options)), order.astype(kind.index_dtype))
        moved = lanesort.sort_by_key(kind.put(keys), kind.put(payload), check=False, **options)[1]
        assert_same(kind.get(moved), payload[order])


@given(st.data(), shapes, st.sampled_from(["int8", "float32", "int64"]), st.booleans())
def test_any_strides(mutable_kind, data, shape, dtype, descending):
    kind = mutable_kind
    x, _ = data.draw(views(kind, shape, dtype))
    payload, _ = data.draw(views(kind, shape + data.draw(st.sampled_from([[], [3], [2, 2]])), "int16"))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    order = oracle.argsort(kind.get(x), axis, descending)
    assert_same(kind.get(lanesort.argsort(x, axis=axis, descending=descending)), order)
    for result, array in zip(
        lanesort.sort_by_key(x, payload, axis=axis, descending=descending), (x, payload), strict=True
    ):
        assert_same(kind.get(result), oracle.reorder(kind.get(array), order, axis))


@given(st.data(), shapes, st.booleans())
def test_any_out_leaves_its_gaps(mutable_kind, data, shape, in_place):
    kind = mutable_kind
    x, whole = data.draw(views(kind, shape, "int32"))
    values, whole = (x, whole) if in_place else data.draw(views(kind, shape, "int32"))
    indices, _ = data.draw(views(kind, shape, data.draw(st.sampled_from(["int32", "int64"]))))
    axis = data.draw(st.integers(0, len(shape) - 1))
    keys, old_values, old_whole = (kind.get(array).copy() for array in (x, values, whole))

    result = lanesort.sort(x, axis=axis, return_indices=True, out=(values, indices))
    assert result.values is values and result.indices is indices
    order = oracle.argsort(keys, axis)
    assert np.array_equal(kind.get(indices), order)
    assert_same(kind.get(values), oracle.reorder(keys, order, axis))
    values[...] = kind.put(old_values)
    assert_same(kind.get(whole), old_whole)


def test_in_place_by_key(mutable_kind):
    keys, payload = oracle.draw("float32", (5000,)), np.arange(5000)
    x, p = mutable_kind.put(keys), mutable_kind.put(payload)
    results = lanesort.sort_by_key(x, p, out=(x, p))
    assert results[0] is x and results[1] is p
    assert_same(mutable_kind.get(p), oracle.argsort(keys))
    assert_same(mutable_kind.get(x), keys[oracle.argsort(keys)])


def test_bitonic_in_place(mutable_kind):
    keys = np.random.default_rng(0).permutation(50_001).astype(np.float32)
    x = mutable_kind.put(keys)
    assert lanesort.sort(x, algorithm="bitonic", stable=False, out=x) is x
    assert_same(mutable_kind.get(x), np.arange(50_001, dtype=np.float32))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_permuted_arrays_and_sliced_rows_are_not_copied(mutable_kind, monkeypatch, axis):
    monkeypatch.setattr("lanesort._sort._sort_copies", lambda *_: pytest.fail("copied"))
    x = mutable_kind.put(oracle.draw("int32", (4, 5, 6)))
    for view, along in [(mutable_kind.permute(x, (2, 0, 1)), axis), (x[:, :, 1:4], 2), (x[::2, 0], 1)]:
        order = oracle.argsort(mutable_kind.get(view), along)
        assert_same(mutable_kind.get(lanesort.argsort(view, axis=along)), order)
