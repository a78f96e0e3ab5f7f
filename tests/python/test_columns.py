"""Dates, durations, nulls, categories, and the columns and tables that hold them."""

import datetime
import itertools

import lanesort
import numpy as np
import oracle
import pytest
from oracle import assert_same

B = 1_700_000_000_000_000_000
ORDERS = [{"descending": d, "nan_largest": n} for d, n in itertools.product([False, True], repeat=2)]
TIMES = ["datetime64[ns]", "datetime64[D]", "timedelta64[us]", ">M8[s]"]


def draw(dtype, shape):
    """Times have NaT and both ends of their range."""
    if np.dtype(dtype).kind not in "mM":
        return oracle.draw(dtype, shape)
    ticks = oracle.draw("int64", shape)
    ticks.flat[0] = -(2**63) + 1
    return ticks.view(np.dtype(dtype).newbyteorder("=")).astype(dtype)


def argsort(keys, axis=-1, descending=False, nan_largest=False):
    """By null, then by NaN or NaT, then by value."""
    nulls, keys = np.ma.getmaskarray(keys), np.ma.filled(keys, np.zeros((), keys.dtype))
    is_nan = np.isnan(keys)
    numbers = np.where(is_nan, np.zeros((), keys.dtype), keys)
    numbers = numbers.astype("int64") if keys.dtype.kind in "mM" else numbers
    if descending:
        numbers = -numbers if keys.dtype.kind == "f" else ~numbers
    return np.lexsort((numbers, ~is_nan if descending and nan_largest else is_nan, nulls), axis)


def assert_taken(actual, expected):
    if expected.dtype.kind in "mM":
        expected = np.ma.filled(expected, np.array("NaT", expected.dtype))
        return assert_same(actual.astype(expected.dtype), expected)
    assert_same(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    assert_same(np.ma.filled(actual, 0), np.ma.filled(expected, 0))


def hard_keys():
    nulls = np.random.default_rng(1).random((3, 40)) < 0.2
    yield from (draw(dtype, (3, 40)) for dtype in TIMES)
    yield from (
        np.ma.masked_array(draw(dtype, (3, 40)), nulls) for dtype in [*oracle.KEY_TYPES, "M8[s]", ">i4"]
    )
    yield np.ma.masked_array(np.arange(120.0).reshape(3, 40) % 7, nulls)
    yield np.ma.masked_array(np.arange(120).reshape(3, 40) % 7, nulls).T
    yield np.ma.masked_array(np.ones((3, 40), "uint8"), True)


@pytest.mark.parametrize("order", ORDERS, ids=str)
def test_every_operation_that_orders(order):
    mode = "largest" if order["descending"] else "smallest"
    for keys, axis in itertools.product(hard_keys(), (0, 1)):
        indices = argsort(keys, axis, **order)
        values = np.take_along_axis(keys, indices, axis)
        assert_same(lanesort.argsort(keys, axis=axis, **order), indices)
        assert_taken(result := lanesort.sort(keys, axis=axis, **order), values)
        assert result.dtype == keys.dtype
        for moved in lanesort.sort_by_key(keys, keys, axis=axis, **order):
            assert_taken(moved, values)
        top = lanesort.top_k(keys, 2, axis=axis, mode=mode, nan_largest=order["nan_largest"])
        for found, places in (top, [0, 1]), (lanesort.kth(keys, [2, 0], axis=axis, **order), [2, 0]):
            assert_taken(found.values, values.take(places, axis))
            assert_same(found.indices, indices.take(places, axis))
        second = argsort(keys[0], **order)
        assert_same(lanesort.lexsort(keys[:2], **order), second[argsort(keys[1][second], **order)])


@pytest.mark.parametrize("equal_nan", [True, False])
def test_groups(equal_nan):
    for keys in hard_keys():
        flat, nulls = keys.reshape(-1), np.ma.getmaskarray(keys).reshape(-1)
        order, data = argsort(flat), np.ma.getdata(flat)
        data, nulls = data[order], nulls[order]
        ties = (data[1:] == data[:-1]) | (equal_nan & np.isnan(data[1:]) & np.isnan(data[:-1]))
        starts = np.flatnonzero([True, *~np.where(nulls[1:], nulls[:-1], ties)])
        groups = lanesort.group_by(keys, equal_nan=equal_nan)
        assert_same(groups.order, order)
        assert_same(groups.offsets[:-1], starts)
        assert_taken(groups.values, flat[order[starts]])
        assert_taken(lanesort.unique(keys, equal_nan=equal_nan), groups.values)


def test_times_as_numpy():
    days = np.array([["2024-03-01", "NaT", "1969-12-31"], ["2024-03-01", "2001-01-01", "NaT"]], "M8[D]")
    assert_same(lanesort.sort(list(days[0])), np.sort(days[0]))
    assert_same(lanesort.unique(days[[0, 1, 0]], axis=0), days[::-1])
    assert_same(lanesort.sort(days[0], offsets=[1, 3], algorithm="radix"), days[0, [0, 2, 1]])
    assert lanesort.top_k(days, 2, lengths=[1, 0]).values.astype(int).tolist() == [[19783, 0], [0, 0]]
    filled = lanesort.top_k(days[0], 2, offsets=[0, 1, 1], fill=np.datetime64("NaT")).values
    assert np.isnat(filled).tolist() == [[False, True], [True, True]]
    assert lanesort.group_by(days[0], size=4).values[3] == np.datetime64(0, "D")
    expected = np.sort(days)
    assert lanesort.sort(days, out=days, algorithm="bitonic") is days
    assert_same(days, expected)


@pytest.mark.parametrize("method", ["linear", "lower", "nearest", "midpoint"])
def test_quantiles_of_times(method):
    times, q = (B + np.random.default_rng(0).integers(0, 999, 30)).astype("M8[ns]"), [0, 0.3, 0.5, 0.77]
    with_nat = np.append(times, np.datetime64("NaT", "ns"))
    expected = np.quantile(times, q, method=method)
    assert_same(lanesort.quantile(times, q, method=method), expected)
    assert_same(lanesort.nanquantile(with_nat, q, method=method), expected)
    assert np.isnat(lanesort.quantile(with_nat, q, method=method, offsets=[0, 0, 31])).all()
    assert lanesort.median(times - times.min()) == np.median(times - times.min())


def test_quantiles_take_nulls_for_nans():
    ids = np.ma.masked_array([B + 3, 0, B + 1, B + 2], [0, 1, 0, 0])
    assert lanesort.nanquantile(ids, 0.5, method="lower") == B + 2
    assert lanesort.quantile(ids, 0.5, method="lower") is np.ma.masked
    assert lanesort.nanmedian(ids - B) == 2 and np.isnan(lanesort.median(ids))


def test_nulls_belong_to_no_numbered_group():
    keys = np.ma.masked_array(np.uint8([1, 0, 0, 1]), [0, 1, 0, 0])
    groups = lanesort.group_by(keys, num_groups=2, check=False)
    assert groups.order.tolist() == [2, 0, 3, 1] and groups.values.dtype == np.uint8
    with pytest.raises(ValueError, match="keys"):
        lanesort.group_by(keys, num_groups=2)


def test_what_cannot_keep_nulls_refuses_them():
    keys = np.ma.masked_array([2, 1], [True, False])
    with pytest.raises(TypeError, match="out cannot hold nulls"):
        lanesort.sort(keys, out=np.zeros(2, int))
    with pytest.raises(TypeError, match="out is a masked array"):
        lanesort.sort([2, 1], out=keys)
    with pytest.raises(TypeError, match="offsets has missing values"):
        lanesort.sort([2, 1], offsets=keys)


@pytest.fixture
def arrow():
    pytest.importorskip("nanoarrow")
    return pytest.importorskip("pyarrow")


@pytest.fixture(params=["pyarrow", "pandas", "pandas over pyarrow", "polars"])
def convert(request, arrow):
    """From an Arrow column or table to the same in each library."""
    library = pytest.importorskip(request.param.split()[0])
    if request.param == "pyarrow":
        return lambda data: data
    if request.param == "polars":
        return lambda data: (library.DataFrame if hasattr(data, "schema") else library.Series)(data)
    nullable = {arrow.int64(): library.Int64Dtype(), arrow.bool_(): library.BooleanDtype()}
    nullable[arrow.float32()] = library.Float32Dtype()
    mapper = nullable.get if request.param == "pandas" else library.ArrowDtype
    return lambda data: data.to_pandas(types_mapper=mapper)


@pytest.mark.parametrize("dtype", ["int64", "bool", "float32", "M8[us]", "m8[ms]"])
def test_sliced_and_chunked_columns(convert, arrow, dtype):
    random = np.random.default_rng(0)
    nulls = (random.random(60) < 0.3) & (np.arange(60) < 40)
    keys = np.ma.masked_array((B * (dtype == "int64") + random.integers(0, 3, 60)).astype(dtype), nulls)
    whole = arrow.array(keys.data, mask=keys.mask)
    for column, expected in [
        (arrow.chunked_array([whole[11:30], whole[:0], whole[43:]]), keys[np.r_[11:30, 43:60]]),
        (whole[3:], keys[3:]),
        (whole[41:], keys.data[41:]),
        (arrow.chunked_array([], whole.type), keys.data[:0]),
    ]:
        indices = argsort(expected, descending=True)
        values, found = lanesort.sort(convert(column), descending=True, return_indices=True)
        assert_same(found, indices)
        assert_taken(values, expected[indices])
        assert type(values) is (np.ndarray if dtype[0] in "mM" else type(expected))
        assert_taken(lanesort.sort_by_key(indices.argsort(), convert(column))[1], expected[indices])


def test_nulls_follow_nans(arrow):
    column = arrow.array([None, float("nan"), 1.0, None, 2.0])
    assert lanesort.argsort(column).tolist() == [2, 4, 1, 0, 3]
    assert lanesort.argsort(column, descending=True).tolist() == [4, 2, 1, 0, 3]
    assert lanesort.group_by(column).counts.tolist() == [1, 1, 1, 2]
    assert lanesort.argsort(arrow.nulls(3)).tolist() == [0, 1, 2]


def test_dates_and_time_zones(convert, arrow):
    moments = arrow.array([5, None, -7], arrow.timestamp("ms", "Asia/Tokyo"))
    assert_same(lanesort.sort(convert(moments)), np.array([-7, 5, "NaT"], "M8[ms]"))
    days = arrow.array([datetime.date(2020, 1, 2), None, datetime.date(1900, 1, 1)])
    assert_same(lanesort.sort(days), np.array(["1900-01-01", "2020-01-02", "NaT"], "M8[D]"))


def test_ordered_categories(arrow):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    sizes, levels = ["L", None, "S", "M", "S"], ["S", "M", "L"]
    ordered = pandas.Categorical(sizes, levels, ordered=True)
    chunks = arrow.chunked_array([arrow.array(ordered)[:2], arrow.array(ordered)[2:]])
    enum = polars.Series(sizes, dtype=polars.Enum(levels))
    for given in (ordered, pandas.Series(ordered), pandas.Index(ordered), chunks, enum):
        assert lanesort.argsort(given, descending=True).tolist() == [0, 3, 2, 4, 1]
        assert lanesort.unique(given).tolist() == [*levels, None]
        assert lanesort.nanquantile(given, 0.7, method="lower") == "M"
    with pytest.raises(TypeError, match="method='lower'"):
        lanesort.median(ordered)
    with pytest.raises(TypeError, match="unify"):
        lanesort.sort(
            arrow.chunked_array([*chunks.chunks, arrow.array(ordered.reorder_categories(levels[::-1]))])
        )


def test_other_categories_sort_by_their_labels(arrow):
    numbers = pytest.importorskip("pandas").Categorical([1, 3, None, 2], [3, 2, 1])
    first = arrow.DictionaryArray.from_arrays([1, 0], [3, 1])
    second = arrow.DictionaryArray.from_arrays([0, 1], [None, 2])
    for given in (numbers, arrow.chunked_array([first, second])):
        assert lanesort.sort(given).tolist() == [1, 2, 3, None]
    assert lanesort.sort(numbers.as_ordered()).tolist() == [3, 2, 1, None]


def test_strings_are_refused(convert, arrow):
    strings = arrow.array(["b", "a"])
    for given in (strings, strings.dictionary_encode()):
        with pytest.raises(TypeError, match="dictionary codes"):
            lanesort.argsort(convert(given))


def test_decimals_are_refused(arrow):
    with pytest.raises(TypeError, match="Cast it"):
        lanesort.sort(arrow.array([1, None], arrow.decimal128(5, 2)))


def test_tables(convert, arrow):
    columns = {"ids": [0, B + 3, None, B + 1, B + 2], "price": [0.0, 0.5, 0.5, 0.25, 0.5]}
    table = arrow.table(columns | {"day": np.array([0, 1, 1, 1, 1], "M8[s]")})[1:]
    assert lanesort.lexsort(convert(table)).tolist() == [2, 3, 0, 1]
    assert lanesort.lexsort(convert(table), descending=[True, True, False]).tolist() == [0, 3, 1, 2]
    assert lanesort.lexsort(table.to_reader(3)).tolist() == [2, 3, 0, 1]
    assert lanesort.lexsort(table.to_struct_array().chunk(0)[1:]).tolist() == [1, 2, 0]


def test_a_table_is_a_matrix_only_if_nothing_is_lost(convert, arrow):
    ids = [B + 3, B + 1, B + 2]
    assert lanesort.argsort(convert(arrow.table({"a": ids, "b": ids})), axis=0).T.tolist() == [[1, 2, 0]] * 2
    for other, remedy in ([0.5] * 3, "each column by itself"), ([1, None, 2], "fill them"):
        with pytest.raises(TypeError, match=remedy):
            lanesort.argsort(convert(arrow.table({"ids": ids, "other": other})), axis=0)
