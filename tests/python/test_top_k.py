"""top_k on every framework's arrays."""

import itertools

import lanesort
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
from strategies import shapes, views


def expected_top(keys, k, axis=-1, lengths=None, sorted=True, fill=0, **order):
    rows = np.moveaxis(keys, axis, -1)
    values, indices = np.full((*rows.shape[:-1], k), fill, keys.dtype), np.full((*rows.shape[:-1], k), -1)
    for place in np.ndindex(rows.shape[:-1]):
        row = rows[place][: None if lengths is None else lengths[place]]
        chosen = oracle.argsort(row, **order)[:k]
        chosen = chosen if sorted else np.sort(chosen)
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
    for sorted in (True, False):
        result = lanesort.top_k(kind.put(keys), k, axis=None, sorted=sorted)
        assert_top(kind, result, expected_top(keys.ravel(), k, sorted=sorted, descending=True))


@pytest.mark.parametrize("shape", [(0,), (2, 0), (0, 5)])
def test_nothing_to_choose(kind, shape):
    keys = oracle.draw("float32", shape)
    assert_top(kind, lanesort.top_k(kind.put(keys), shape[-1]), expected_top(keys, shape[-1]))


def test_no_rows_take_empty_lengths_of_any_dtype(kind):
    keys = oracle.draw("float32", (0, 5))
    for lengths in ([], kind.put(np.float32([]))):
        assert_top(kind, lanesort.top_k(kind.put(keys), 2, lengths=lengths), expected_top(keys, 2))


def test_lengths_in_every_form(kind):
    keys, lengths = oracle.draw("float32", (4, 9)), np.int32([9, 0, 2, 5])
    on_host = lengths.tolist(), lengths.astype(">i8"), lengths[::-1].copy()[::-1]
    for form in (*on_host, kind.put(lengths), kind.put(lengths[:, None])):
        result = lanesort.top_k(kind.put(keys), 3, lengths=form)
        assert_top(kind, result, expected_top(keys, 3, -1, lengths, descending=True))
    result = lanesort.top_k(kind.put(np.int32([1, 2, 3])), 3, lengths=2, index_dtype="int32")
    assert_same(kind.get(result.indices), np.int32([1, 0, -1]))


@pytest.mark.parametrize("shape", [(3, 0, 2), (3, 1, 2), (1, 1, 1), (3, 1, 1), (2, 4, 1)])
def test_k_beyond_the_width(kind, shape):
    keys, lengths = oracle.draw("float32", shape), np.full(shape[::2], shape[1], np.int32)
    result = lanesort.top_k(kind.put(keys), 6, axis=1, lengths=kind.put(lengths), fill=-np.inf)
    assert_top(kind, result, expected_top(keys, 6, 1, lengths, fill=-np.inf, descending=True))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_k_beyond_a_width_of_one_with_any_stride(mutable_kind, order):
    keys = oracle.draw("float32", (1, 3, 2))
    view, axis = keys.transpose(order), order.index(0)
    lengths = np.ones(view.squeeze(axis).shape, np.int32)
    x = mutable_kind.put(keys)
    x = x.permute(order) if hasattr(x, "permute") else x.transpose(order)
    result = lanesort.top_k(x, 2, axis=axis, lengths=mutable_kind.put(lengths))
    assert_top(mutable_kind, result, expected_top(view, 2, axis, lengths, descending=True))


@pytest.mark.parametrize(("dtype", "fill"), [("float32", -3.4028235e38), ("float16", -65519)])
def test_a_fill_that_rounds_to_the_least_key(kind, dtype, fill):
    result = lanesort.top_k(kind.put(np.ones(1, dtype)), 2, lengths=1, fill=fill)
    assert_same(kind.get(result.values), np.array([1, np.finfo(dtype).min], dtype))


def test_fill_of_every_key_type(kind):
    for dtype in filter(kind.holds, oracle.KEY_TYPES):
        keys = oracle.draw(dtype, (2, 5))
        if keys.dtype.kind in "iu":
            fills = np.iinfo(dtype).min, np.iinfo(dtype).max
        else:
            fills = (True,) if dtype == "bool" else (-0.0, 0.1, np.inf)
        for fill in fills:
            result = lanesort.top_k(kind.put(keys), 4, lengths=kind.put(np.int32([5, 2])), fill=fill)
            assert_top(kind, result, expected_top(keys, 4, -1, np.int32([5, 2]), fill=fill, descending=True))


@pytest.mark.parametrize("sorted", [True, False])
@pytest.mark.parametrize("k", [0, 3, 500])
def test_segments(kind, sorted, k):
    keys, offsets = oracle.draw("float32", (30_000,)), np.int32([2, 4, 4, 90, 20_000])
    values, indices = np.full((4, k), -1, np.float32), np.full((4, k), -1)
    for i, (start, end) in enumerate(itertools.pairwise(offsets)):
        values[i], found = expected_top(keys[start:end], k, sorted=sorted, fill=-1, descending=True)
        indices[i] = np.where(found < 0, -1, found + start)
    for form in (offsets.tolist(), kind.put(offsets)):
        assert_top(
            kind, lanesort.top_k(kind.put(keys), k, offsets=form, sorted=sorted, fill=-1), (values, indices)
        )
    assert lanesort.top_k(kind.put(keys), k, offsets=[7]).indices.shape == (0, k)
    for bad in ([0, 5, 4], [-1, 3], [0, 30_001]):
        with pytest.raises(ValueError, match="offsets"):
            lanesort.top_k(kind.put(keys), k, offsets=bad)


@given(st.data(), st.sampled_from(["int32", "int64"]), st.booleans())
def test_out(mutable_kind, data, index_dtype, by_offsets):
    kind, keys = mutable_kind, oracle.draw("float32", (3, 8))
    out = data.draw(views(kind, [3, 5], "float32"))[0], data.draw(views(kind, [3, 5], index_dtype))[0]
    values, indices = expected_top(keys, 5, descending=True)
    if by_offsets:
        result = lanesort.top_k(kind.put(keys.ravel()), 5, offsets=kind.put(np.arange(0, 25, 8)), out=out)
        indices += np.arange(0, 24, 8)[:, None]
    else:
        result = lanesort.top_k(kind.put(keys), 5, out=out)
    assert result.values is out[0] and result.indices is out[1]
    assert_same(kind.get(out[0]), values)
    assert_same(kind.get(out[1]), indices.astype(index_dtype))


def test_bad_outs_are_refused_and_untouched(mutable_kind):
    put = mutable_kind.put
    x, values, indices = (
        put(np.ones((2, 4), np.float32)),
        put(np.zeros((2, 2), np.float32)),
        put(np.zeros((2, 2), np.int64)),
    )
    for out, options, error, words in [
        (values, {}, TypeError, "tuple of 2"),
        ((values, None), {}, TypeError, r"out\[1\]"),
        ((values, indices[:1]), {}, ValueError, "shape"),
        ((indices, values), {}, TypeError, "dtype"),
        ((values, indices), {"index_dtype": "int32"}, TypeError, "int32"),
        ((x[:, :2], indices), {}, ValueError, "overlaps"),
        ((x[:, ::2], indices), {}, ValueError, "overlaps"),
    ]:
        with pytest.raises(error, match=words):
            lanesort.top_k(x, 2, out=out, **options)
    assert not mutable_kind.get(values).any() and not mutable_kind.get(indices).any()


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("int32", -np.inf), ("int32", 0.5), ("uint8", -1), ("bool", 2), ("float16", 65520), ("float32", 3**700)],
    ids=lambda value: str(value)[:8],
)
def test_a_fill_that_the_keys_cannot_hold(kind, dtype, fill):
    with pytest.raises(ValueError, match=f"{dtype} cannot hold"):
        lanesort.top_k(kind.put(np.ones(3, dtype)), 2, lengths=1, fill=fill)


@given(st.data(), shapes, st.booleans())
def test_any_strides(mutable_kind, data, shape, with_lengths):
    kind = mutable_kind
    x, _ = data.draw(views(kind, shape, "float32"))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    k = data.draw(st.integers(0, shape[axis] + 2 * with_lengths))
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
        (1, {"fill": "low"}, TypeError, "fill must be a number"),
        (1, {"offsets": [0, 1]}, ValueError, "one-dimensional"),
        (1, {"offsets": [0, 1], "lengths": [1, 1]}, ValueError, "both"),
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
