"""top_k on every framework's arrays."""

import lanesort
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
from strategies import shapes, views


def expected_top(keys, k, axis=-1, lengths=None, **order):
    rows = np.moveaxis(keys, axis, -1)
    values, indices = np.zeros((*rows.shape[:-1], k), keys.dtype), np.full((*rows.shape[:-1], k), -1)
    for place in np.ndindex(rows.shape[:-1]):
        row = rows[place][: None if lengths is None else lengths[place]]
        chosen = oracle.argsort(row, **order)[:k]
        values[place][: len(chosen)], indices[place][: len(chosen)] = row[chosen], chosen
    return np.moveaxis(values, -1, axis), np.moveaxis(indices, -1, axis)


def assert_top(kind, result, expected):
    assert_same(kind.get(result.values), expected[0])
    assert_same(kind.get(result.indices), expected[1].astype(kind.index_dtype))


def test_every_key_type_and_order(kind):
    for dtype in filter(kind.holds, oracle.KEY_TYPES):
        keys = oracle.draw(dtype, (3, 700))
        for mode, nan_largest in [("smallest", True), ("largest", False), ("largest", True)]:
            result = lanesort.top_k(kind.put(keys), 40, mode=mode, nan_largest=nan_largest)
            assert_top(
                kind, result, expected_top(keys, 40, descending=mode == "largest", nan_largest=nan_largest)
            )


@pytest.mark.parametrize("k", [0, 1, 2048, 100_002])
def test_long_array(kind, k):
    keys = oracle.draw("float32", (2, 50_001))
    result = lanesort.top_k(kind.put(keys), k, axis=None, sorted=False)
    assert_top(kind, result, expected_top(keys.ravel(), k, descending=True))


@pytest.mark.parametrize("shape", [(0,), (2, 0), (0, 5)])
def test_nothing_to_choose(kind, shape):
    keys = oracle.draw("float32", shape)
    assert_top(kind, lanesort.top_k(kind.put(keys), shape[-1]), expected_top(keys, shape[-1]))


def test_lengths_in_every_form(kind):
    keys, lengths = oracle.draw("float32", (4, 9)), np.int32([9, 0, 2, 5])
    on_host = lengths.tolist(), lengths.astype(">i8"), lengths[::-1].copy()[::-1]
    for form in (*on_host, kind.put(lengths), kind.put(lengths[:, None])):
        result = lanesort.top_k(kind.put(keys), 3, lengths=form)
        assert_top(kind, result, expected_top(keys, 3, -1, lengths, descending=True))
    result = lanesort.top_k(kind.put(np.int32([1, 2, 3])), 3, lengths=2, index_dtype="int32")
    assert_same(kind.get(result.indices), np.int32([1, 0, -1]))


@given(st.data(), shapes, st.booleans())
def test_any_strides(mutable_kind, data, shape, with_lengths):
    kind = mutable_kind
    x, _ = data.draw(views(kind, shape, "float32"))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    k = data.draw(st.integers(0, shape[axis]))
    counts = lengths = None
    if with_lengths:
        rows = np.delete(shape, axis).tolist()
        counts = np.random.default_rng(0).integers(0, shape[axis] + 1, rows)
        lengths = data.draw(views(kind, rows, "int64"))[0] if rows else kind.put(counts)
        lengths[...] = kind.put(counts)
    result = lanesort.top_k(x, k, axis=axis, mode="smallest", lengths=lengths)
    assert_top(kind, result, expected_top(kind.get(x), k, axis, counts))


def test_permuted_keys_are_not_copied(mutable_kind, monkeypatch):
    monkeypatch.setattr("lanesort._top_k.must_fit", lambda *_: pytest.fail("copied"))
    x = mutable_kind.permute(mutable_kind.put(oracle.draw("int32", (4, 5, 6))), (2, 0, 1))
    for axis in range(3):
        expected = expected_top(mutable_kind.get(x), 2, axis, descending=True)
        assert_top(mutable_kind, lanesort.top_k(x, 2, axis=axis), expected)


@pytest.mark.parametrize(
    ("k", "options", "error", "words"),
    [
        (4, {}, ValueError, "k is 4, but axis 1 has only 3"),
        (-1, {}, ValueError, "k is -1"),
        (1.0, {}, TypeError, "k must be an integer"),
        (1, {"mode": "top"}, ValueError, "'top'"),
        (1, {"axis": 2}, np.exceptions.AxisError, "axis 2"),
        (1, {"lengths": [1, 2, 3]}, ValueError, r"lengths has shape \(3,\)"),
        (1, {"lengths": [1.0, 2.0]}, TypeError, "lengths has dtype float"),
        (1, {"lengths": [1, 4]}, ValueError, "lengths"),
        (1, {"lengths": [-1, 2]}, ValueError, "lengths"),
    ],
)
def test_refusals(kind, k, options, error, words):
    with pytest.raises(error, match=words):
        lanesort.top_k(kind.put(np.ones((2, 3), np.float32)), k, **options)


@pytest.mark.parametrize("width", [0, 3])
def test_lengths_are_checked_when_nothing_is_chosen(kind, width):
    x = kind.put(np.ones((2, width), np.float32))
    assert lanesort.top_k(x, 0, lengths=[0, width]).indices.shape == (2, 0)
    with pytest.raises(ValueError, match="lengths"):
        lanesort.top_k(x, 0, lengths=[0, width + 1])
