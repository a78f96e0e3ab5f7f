"""Bad input raises an error that names the cause."""

import lanesort
import numpy as np
import pytest

KEYS = np.float32([3, 1, 2, 0])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"axis": 1}, np.exceptions.AxisError, "axis 1"),
        ({"axis": 0.0}, TypeError, "axis must be an integer"),
        ({"algorithm": "quick"}, ValueError, "'quick'"),
        ({"algorithm": "bitonic"}, ValueError, "float32 keys: pass stable=False"),
        ({"algorithm": "bitonic", "stable": False, "offsets": [0, 4]}, ValueError, "offsets"),
        ({"threads": 0}, ValueError, "threads is 0"),
        ({"index_dtype": "int32"}, ValueError, "return_indices"),
        ({"index_dtype": np.uint8, "return_indices": True}, ValueError, "uint8"),
        ({"offsets": [0, 3, 2]}, ValueError, "offsets"),
        ({"offsets": [0, 5]}, ValueError, "offsets"),
        ({"offsets": [0, 2**32 + 2]}, ValueError, "offsets"),
        ({"offsets": [-1, 2]}, ValueError, "offsets"),
        ({"offsets": []}, ValueError, "at least one"),
        ({"offsets": [[0, 4]]}, ValueError, r"shape \(1, 2\)"),
        ({"offsets": [0.0, 4.0]}, TypeError, "offsets has dtype float"),
    ],
)
def test_bad_option(kind, options, error, words):
    with pytest.raises(error, match=words):
        lanesort.sort(kind.put(KEYS), **options)


def test_threads_is_only_a_bound(kind):
    assert kind.get(lanesort.sort(kind.put(np.int32([2, 1])), threads=1 << 70)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"device": "gpu"}, ValueError, "'gpu'"),
        ({"device": "cuda:-1"}, ValueError, "'cuda:-1'"),
        ({"memory_limit": 1 << 30}, ValueError, "needs device='cuda'"),
        ({"device": "cuda", "memory_limit": 0}, ValueError, "memory_limit is 0"),
        ({"device": "cuda", "memory_limit": -1}, ValueError, "memory_limit is -1"),
        ({"device": "cuda", "memory_limit": "2G"}, TypeError, "memory_limit must be an integer"),
    ],
)
def test_bad_device(options, error, words):
    with pytest.raises(error, match=words):
        lanesort.sort(KEYS, **options)


@pytest.mark.parametrize(
    "function",
    [
        lanesort.sort,
        lanesort.argsort,
        lanesort.unique,
        lanesort.group_by,
        lambda x, device: lanesort.sort_by_key(x, x, device=device),
        lambda x, device: lanesort.top_k(x, 1, device=device),
        lambda x, device: lanesort.lexsort([x], device=device),
    ],
)
def test_a_device_is_never_ignored(kind, function):
    x = kind.put(KEYS)
    if kind.name == "numpy":
        function(x, device="cpu")
    error, words = (RuntimeError, "(?i)cuda|gpu") if kind.name == "numpy" else (ValueError, "only for NumPy")
    with pytest.raises(error, match=words):
        function(x, device="cuda:99")


def test_bad_arrays(kind):
    with pytest.raises(TypeError, match="complex64"):
        lanesort.sort(kind.put(KEYS.astype(np.complex64)))
    with pytest.raises(ValueError, match=r"payload 1 has shape \(3,\)"):
        lanesort.sort_by_key(kind.put(KEYS), kind.put(KEYS), kind.put(KEYS[:3]))
    with pytest.raises(ValueError, match="one-dimensional keys"):
        lanesort.sort(kind.put(KEYS.reshape(2, 2)), offsets=[0, 2])
    if kind.name != "numpy":
        with pytest.raises(TypeError, match="payload 0 has type ndarray"):
            lanesort.sort_by_key(kind.put(KEYS), KEYS)
        with pytest.raises(TypeError, match="the keys are a NumPy array"):
            lanesort.sort_by_key(KEYS, kind.put(KEYS))


def test_bad_out(mutable_kind):
    put = mutable_kind.put
    x = put(KEYS)
    with pytest.raises(ValueError, match=r"out has shape \(3,\)"):
        lanesort.sort(x, out=put(KEYS[:3]))
    with pytest.raises(TypeError, match=r"out has dtype .*int32"):
        lanesort.sort(x, out=put(np.zeros(4, np.int32)))
    with pytest.raises(TypeError, match="tuple of 2"):
        lanesort.sort(x, return_indices=True, out=x)
    with pytest.raises(TypeError, match=r"out\[1\] .* must be int32"):
        lanesort.sort(x, return_indices=True, index_dtype="int32", out=(x, put(np.zeros(4, np.int64))))
    with pytest.raises(ValueError, match="same array twice"):
        lanesort.sort_by_key(x, x, out=(x, x))
    with pytest.raises(ValueError, match="overlaps"):
        lanesort.sort(x[:3], out=x[1:])
    assert np.array_equal(mutable_kind.get(x), KEYS)


def test_overlap_is_refused_whatever_the_strides(mutable_kind):
    before = np.arange(16, dtype=np.int64)[::-1].reshape(4, 4)
    square, other = mutable_kind.put(before), mutable_kind.put(before)
    flat = square.reshape(-1)
    for call in (
        lambda: lanesort.sort(square, out=mutable_kind.permute(square, (1, 0))),
        lambda: lanesort.sort(flat[:8:2], out=flat[2:10:2]),
        lambda: lanesort.sort(other[:, 0], return_indices=True, out=(flat[:8:2], flat[6:14:2])),
        lambda: lanesort.sort_by_key(square[:, 0], square[:, 1], out=(square[:, 1], square[:, 0])),
        lambda: lanesort.sort_by_key(square[:, 0], square[:, 0], out=(square[:, 0], other[:, 1])),
        lambda: lanesort.sort(other[:, 0], offsets=flat[-1:], out=square[:, 3]),
    ):
        with pytest.raises(ValueError, match="overlaps"):
            call()
        assert np.array_equal(mutable_kind.get(square), before)

    # Columns interleave, but share no byte.
    lanesort.sort_by_key(square[:, 0], square[:, 1], out=(square[:, 0], square[:, 2]))
    assert mutable_kind.get(square)[:, :3].tolist() == [[3, 14, 2], [7, 10, 6], [11, 6, 10], [15, 2, 14]]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (["b", "a"], "strings by their dictionary codes"),
        (np.array([1, None]), "dtype object"),
        ({2, 1}, "type set"),
        (np.zeros(2, np.longdouble), "float128"),
    ],
)
def test_unsupported_keys(given, words):
    with pytest.raises(TypeError, match=words):
        lanesort.sort(given)


def test_sparse_keys():
    sparse = pytest.importorskip("scipy.sparse")
    with pytest.raises(TypeError, match="sparse"):
        lanesort.sort(sparse.eye(3))


def test_numpy_refusals():
    with pytest.raises(np.exceptions.AxisError):
        lanesort.sort(np.float32(1))
    with pytest.raises(ValueError, match="read-only"):
        lanesort.sort(KEYS, out=np.broadcast_to(KEYS[:1], 4))
    with pytest.raises(TypeError, match="must be a NumPy array"):
        lanesort.sort([2, 1], out=[0, 0])
    with pytest.raises(TypeError, match="payload 0 has dtype object"):
        lanesort.sort_by_key([2, 1], [None, None])
