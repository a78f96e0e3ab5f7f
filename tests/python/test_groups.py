"""unique, group_by and lexsort on every framework's arrays."""

from collections import deque

import lanesort
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
from strategies import shapes, views


def assert_groups(kind, groups, expected):
    for name, array in expected.items():
        assert_same(kind.get(getattr(groups, name)), array)


def assert_as_numpy(kind, x, axis):
    expected = np.unique(kind.get(x), True, True, True, axis)
    values, *rest = lanesort.unique(x, True, True, True, axis)
    assert_same(kind.get(values), expected[0])
    for actual, wanted in zip(rest, expected[1:], strict=True):
        assert_same(kind.get(actual), wanted.astype(kind.index_dtype))


@pytest.mark.parametrize("equal_nan", [True, False])
def test_every_key_type(kind, equal_nan):
    # JAX compiles a slice for each type and number of groups.
    for dtype in ["uint8", "float32"] if kind.name == "jax" else oracle.KEY_TYPES:
        for keys, axis in [(oracle.draw(dtype, (700,)), None), (oracle.draw(dtype, (300, 2)), 0)]:
            expected = oracle.describe(keys, oracle.group(keys, equal_nan), kind.index_dtype)
            groups = lanesort.group_by(kind.put(keys), axis=axis, equal_nan=equal_nan)
            assert_groups(kind, groups, expected)
            assert type(groups.num_groups) is int and groups.num_groups == len(expected["values"])
            values = lanesort.unique(kind.put(keys), axis=axis, equal_nan=equal_nan)
            assert_same(kind.get(values), expected["values"])


def test_each_choice_of_results(kind):
    keys = np.int16([7, 3, 7, 5, 7])
    for asked in list(np.ndindex(2, 2, 2))[1:]:
        results = lanesort.unique(kind.put(keys), *asked, index_dtype="int32")
        assert [kind.get(each).tolist() for each in results] == [
            each.tolist() for each in np.unique(keys, *asked)
        ]
        assert kind.get(results[-1]).dtype == np.int32


@pytest.mark.parametrize("distinct", [5, 100_000, 1 << 30])
def test_long_array(kind, distinct):
    keys = np.random.default_rng(0).integers(-distinct, distinct, (3, 100_001), np.int32)
    assert_as_numpy(kind, kind.put(keys), None)


def test_few_values_keep_little_memory():
    values, counts = lanesort.unique(np.zeros(1 << 20), return_counts=True)
    assert values.base is None and counts.base is None


@pytest.mark.parametrize(
    ("shape", "axis"), [((0,), None), ((2, 0), None), ((0, 3), 0), ((3, 0), 0), ((), None)]
)
def test_nothing_to_group(kind, shape, axis):
    assert_as_numpy(kind, kind.put(np.zeros(shape, np.int32)), axis)


def test_slices_along_each_axis(kind):
    keys = np.random.default_rng(0).integers(0, 2, (2, 30, 2), np.int32)
    for axis in (0, 1, -1):
        assert_as_numpy(kind, kind.put(keys), axis)


@given(st.data(), shapes)
def test_any_strides(mutable_kind, data, shape):
    x, _ = data.draw(views(mutable_kind, shape, "int8"))
    assert_as_numpy(mutable_kind, x, data.draw(st.none() | st.integers(-len(shape), len(shape) - 1)))


def test_fixed_size(kind):
    x = kind.put(np.int32([7, 3, 7, 5]))
    complete = {"inverse_indices": [2, 0, 2, 1], "order": [1, 3, 0, 2]}
    for size, values, indices, counts, offsets in [
        (5, [3, 5, 7, 0, 0], [1, 3, 0, -1, -1], [1, 1, 2, 0, 0], [0, 1, 2, 4, 4, 4]),
        (2, [3, 5], [1, 3], [1, 1], [0, 1, 2]),
        (0, [], [], [], [0]),
    ]:
        groups = lanesort.group_by(x, size=size, index_dtype="int32")
        expected = {"values": values, "indices": indices, "counts": counts, "offsets": offsets, **complete}
        assert_groups(kind, groups, {name: np.int32(each) for name, each in expected.items()})
        assert_same(kind.get(groups.num_groups), np.array(3, np.int32))


def test_numbered_groups(kind):
    keys = np.int32([[3, 0], [3, 3]])
    groups = lanesort.group_by(kind.put(keys), num_groups=5, index_dtype="int32")
    expected = {
        "values": [0, 1, 2, 3, 4],
        "indices": [1, -1, -1, 0, -1],
        "inverse_indices": keys,
        "counts": [1, 0, 0, 3, 0],
        "order": [1, 0, 2, 3],
        "offsets": [0, 1, 1, 1, 4, 4],
    }
    assert_groups(kind, groups, {name: np.int32(each) for name, each in expected.items()})
    assert groups.num_groups == 5


@pytest.mark.parametrize(
    ("keys", "options", "error", "words"),
    [
        ([0, 3], {"num_groups": 3}, ValueError, "keys.*num_groups|num_groups.*keys"),
        ([-1, 0], {"num_groups": 3}, ValueError, "keys.*num_groups|num_groups.*keys"),
        ([0.0], {"num_groups": 3}, TypeError, "num_groups needs integers"),
        ([[0]], {"num_groups": 3, "axis": 0}, ValueError, "with axis"),
        ([0], {"num_groups": 3, "size": 3}, ValueError, "exclude each other"),
        ([0], {"size": -1}, ValueError, "size is -1"),
        ([0], {"axis": 1}, np.exceptions.AxisError, "axis 1"),
    ],
)
def test_group_refusals(kind, keys, options, error, words):
    with pytest.raises(error, match=words):
        lanesort.group_by(kind.put(keys), **options)


@pytest.mark.parametrize("nan_largest", [False, True])
@pytest.mark.parametrize("descending", [False, True, [True, False, False, True]])
def test_lexsort(kind, descending, nan_largest):
    columns = [
        oracle.draw(dtype, (5000,), i) for i, dtype in enumerate(["int32", "float32", "float16", "bool"])
    ]
    order = np.arange(5000)
    for column, direction in zip(columns, np.broadcast_to(descending, 4), strict=True):
        order = order[oracle.argsort(column[order], -1, direction, nan_largest)]
    result = lanesort.lexsort(
        [kind.put(each) for each in columns], descending=descending, nan_largest=nan_largest
    )
    assert_same(kind.get(result), order.astype(kind.index_dtype))


@given(st.data(), st.integers(1, 4), st.integers(0, 30))
def test_lexsort_of_a_matrix_with_any_strides(mutable_kind, data, count, length):
    x, _ = data.draw(views(mutable_kind, [count, length], "int8"))
    assert_same(mutable_kind.get(lanesort.lexsort(x)), np.lexsort(mutable_kind.get(x)))


@pytest.mark.parametrize("container", [tuple, deque, iter, lambda items: dict(enumerate(items)).values()])
def test_lexsort_takes_any_iterable(container):
    columns = [np.int64([2**60 + 1, 2**60, 0]), np.float64([0, 0, -1])]  # as floats, the first two would tie
    assert lanesort.lexsort(container(columns), descending=container([False, True])).tolist() == [1, 0, 2]


def test_lexsort_takes_flags_in_an_array(kind):
    columns = kind.put(np.int32([[1, 2, 3], [0, 0, 1]]))
    for flags, order in [([True, False], [1, 0, 2]), (True, [2, 1, 0])]:
        assert lanesort.lexsort(columns, descending=kind.put(np.array(flags))).tolist() == order


def test_lexsort_refusals(kind):
    x = kind.put(np.int32([1, 2]))
    for columns, options, error, words in [
        ([], {}, ValueError, "at least one"),
        (x, {}, ValueError, "two-dimensional"),
        ([x, x[:1]], {}, ValueError, "column 1 has 1 keys"),
        ([x[None]], {}, ValueError, r"column 0 has shape \(1, 2\)"),
        ([x, kind.put(np.complex64([1, 2]))], {}, TypeError, "column 1 has dtype complex64"),
        ([x, x], {"descending": [True]}, ValueError, "1 flags, but there are 2"),
    ]:
        with pytest.raises(error, match=words):
            lanesort.lexsort(columns, **options)


@pytest.mark.parametrize(("length", "num_groups"), [(7, 3), (50_000, 256), (50_000, 70_000)])
def test_unchecked_keys_out_of_range_follow_the_last_group(kind, length, num_groups):
    keys = np.random.default_rng(0).integers(-num_groups // 2, 3 * num_groups // 2 + 1, length, "int32")
    is_kept = (keys >= 0) & (keys < num_groups)
    groups = lanesort.group_by(kind.put(keys), num_groups=num_groups, check=False)
    assert np.array_equal(kind.get(groups.order), np.where(is_kept, keys, num_groups).argsort(kind="stable"))
    assert np.array_equal(kind.get(groups.inverse_indices), np.where(is_kept, keys, -1))
    assert np.array_equal(kind.get(groups.counts), np.bincount(keys[is_kept], minlength=num_groups))
    assert kind.get(groups.offsets)[-1] == is_kept.sum()
