"""kth, quantile and median on every framework's arrays."""

import itertools
import warnings

import lanesort
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
from strategies import shapes, views

METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


def assert_places(kind, result, keys, places, axis=-1, **order):
    indices = np.take(oracle.argsort(keys, axis, **order), places, axis)
    values = np.take(oracle.reorder(keys, oracle.argsort(keys, axis, **order), axis), places, axis)
    assert_same(kind.get(result.values), values)
    assert_same(kind.get(result.indices), indices.astype(kind.index_dtype))


def test_every_key_type_and_order(kind):
    for dtype in filter(kind.holds, oracle.KEY_TYPES):
        keys = oracle.draw(dtype, (3, 1100))
        for descending, nan_largest, k in [
            (False, True, 300),
            (True, False, [1099, 0]),
            (True, True, range(40)),
        ]:
            order = {"descending": descending, "nan_largest": nan_largest}
            assert_places(kind, lanesort.kth(kind.put(keys), k, **order), keys, k, **order)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "int16", "uint16", "float16", "int32", "uint64", "float64"]
)
def test_rows_long_enough_to_be_sieved(dtype):
    """The length leaves a partial vector, and the places put the bracket at each end and between them."""
    keys = oracle.draw(dtype, ((1 << 16) + 523,))
    for descending in (False, True):
        order = oracle.argsort(keys, -1, descending=descending)
        for k in ([0], [30000, 30001], [len(keys) - 1], [5, len(keys) - 5]):
            result = lanesort.kth(keys, k, descending=descending)
            assert result.indices.tolist() == order[k].tolist()
            assert_same(result.values, keys[order[k]])


@given(data=st.data(), shape=shapes)
def test_any_strides_and_axis(mutable_kind, data, shape):
    kind, axis = mutable_kind, data.draw(st.integers(-len(shape), len(shape) - 1))
    view, _ = data.draw(views(kind, shape, "float32"))
    k = data.draw(st.lists(st.integers(0, shape[axis] - 1), max_size=3))
    assert_places(kind, lanesort.kth(view, k, axis=axis), kind.get(view), np.array(k, int), axis)


def test_places_in_arrays(kind):
    keys, shared = oracle.draw("int16", (2, 50, 3)), np.array([7, 0], "int32")
    for k in (shared, kind.put(shared)):
        assert_places(kind, lanesort.kth(kind.put(keys), k, axis=1), keys, shared, 1)
    own = np.arange(24, dtype="int32").reshape(2, 4, 3)
    result = lanesort.kth(kind.put(keys), kind.put(own), axis=1)
    assert_same(kind.get(result.values), np.take_along_axis(np.sort(keys, 1), own, 1))
    assert lanesort.kth(keys, np.int64(3), axis=None).values == np.sort(keys, None)[3]


def test_segments(kind):
    keys = kind.put(np.float32([9, 4, 8, 6, np.nan, 3, 1]))
    result = lanesort.kth(keys, 1, offsets=[1, 4, 4, 5, 7])
    assert [kind.get(part).tolist() for part in result] == [[6, 0, 0, 3], [3, -1, -1, 5]]
    for function, wanted in (lanesort.median, [6, np.nan, np.nan]), (lanesort.nanmedian, [6, np.nan, 2]):
        np.testing.assert_array_equal(
            kind.get(function(keys, offsets=[1, 4, 4, 7])), np.float32(wanted), strict=True
        )
    lowest = lanesort.quantile(keys, [0, 1], method="lower", offsets=[0, 0, 3])
    np.testing.assert_array_equal(kind.get(lowest), [[np.nan, 4], [np.nan, 9]])


def numbers(dtype, shape):
    keys = (np.random.default_rng(1).standard_normal(shape) * 12 + 60).astype(dtype)
    if keys.dtype.kind == "f":
        keys[0, 1:, :2] = keys[1, 1] = np.nan
    return keys


def assert_as_numpy(kind, name, keys, *arguments, **options):
    with warnings.catch_warnings(action="ignore"):
        wanted = np.asarray(getattr(np, name)(keys, *arguments, **options))
    found = getattr(lanesort, name)(kind.put(keys), *arguments, **options)
    found = np.asarray(found) if kind.name == "numpy" else kind.get(found)
    if kind.name == "jax":  # which has no float64
        np.testing.assert_allclose(found, wanted, rtol=2e-3 if keys.itemsize == 2 else 1e-6)
    else:
        # Before 2.4, NumPy rounds a Python float to the keys' dtype, and nanquantile has dtypes of its own.
        is_exact = np.lib.NumpyVersion(np.__version__) >= "2.4.0" and name != "nanquantile"
        tolerance = 0 if is_exact else 8 * np.finfo(keys.dtype if keys.dtype.kind == "f" else float).eps
        np.testing.assert_allclose(found, wanted, rtol=tolerance)
        assert found.shape == wanted.shape and (found.dtype == wanted.dtype or not is_exact)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "uint8"])
def test_as_numpy(kind, dtype):
    if not kind.holds(dtype):
        return
    keys = numbers(dtype, (3, 4, 23))
    for name, method in itertools.product(("quantile", "nanquantile"), METHODS):
        for q, axis in (0.3, -1), ([0, 0.26, 0.5, 1], 1), (1, 2), (np.float32([0.7]), -1):
            assert_as_numpy(kind, name, keys, q, axis, method=method)
    for name, axis in itertools.product(("median", "nanmedian"), (None, 0, 1, 2, (0, 2))):
        assert_as_numpy(kind, name, keys, axis, keepdims=axis != 1)


def test_long_array_with_probabilities_beside_it(kind):
    keys, q = np.random.default_rng(2).standard_normal(300_001, "float32"), np.float32([0.5, 0.001, 0.75])
    found = kind.get(lanesort.quantile(kind.put(keys), kind.put(q), method="nearest"))
    assert_same(found, np.sort(keys)[[150_000, 300, 225_000]])


def test_a_nan_that_no_sample_meets(kind):
    keys = np.arange(300_002, dtype="float32")
    keys[-1] = np.nan
    assert np.isnan(float(lanesort.median(kind.put(keys)))) and lanesort.nanmedian(kind.put(keys)) == 150_000


def test_infinities_scalars_and_nothing():
    assert lanesort.quantile([1, np.inf, np.inf], [0, 0.25, 0.75]).tolist() == [1, np.inf, np.inf]
    assert type(lanesort.median([3, 1])) is np.float64 and lanesort.median(7) == 7
    assert lanesort.median([True, False]) == 0.5 and np.isnan(lanesort.median([]))
    assert lanesort.median(np.ones((0, 3)), 1).shape == (0,)
    assert lanesort.quantile(np.ones((2, 3)), [], 1).shape == (0, 2)
    assert lanesort.kth(np.array([2, 1], ">i4"), [0]).values.tolist() == [1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x, put: lanesort.kth(x, 6), ValueError, "k is 6"),
        (lambda x, put: lanesort.kth(x, [0, -1]), ValueError, "k is -1"),
        (lambda x, put: lanesort.kth(x, 0.5), TypeError, "k has dtype float64"),
        (lambda x, put: lanesort.kth(x, put(np.int32([6]))), ValueError, "k |places"),
        (lambda x, put: lanesort.kth(x, [[0], [1]]), ValueError, "k has shape"),
        (lambda x, put: lanesort.kth(x, 0, offsets=[0, 7]), ValueError, "offsets"),
        (lambda x, put: lanesort.quantile(x, 1.5), ValueError, "q is 1.5"),
        (lambda x, put: lanesort.quantile(x, put(np.float32([np.nan]))), ValueError, "q |quantile"),
        (lambda x, put: lanesort.quantile(x, 0.5, method="hazen"), ValueError, "method is 'hazen'"),
        (lambda x, put: lanesort.quantile(x > 0, 0.5), TypeError, "bool"),
        (lambda x, put: lanesort.median(x, (0, -1)), ValueError, "twice"),
        (lambda x, put: lanesort.median(x, 1), np.exceptions.AxisError, "axis 1"),
    ],
)
def test_refusals(kind, call, error, words):
    with pytest.raises(error, match=words):
        call(kind.put(np.arange(6, dtype="float32")), kind.put)
