"""Whatever is not a plain array gets the exact answer, or a TypeError that names the remedy."""

import lanesort
import numpy as np
import pytest

B = 1_700_000_000_000_000_000
IDS = [B + 3, B + 1, B + 4, B + 2]
ORDER = [1, 3, 0, 2]

EVERY_USE = [
    lanesort.sort,
    lanesort.argsort,
    lanesort.unique,
    lanesort.group_by,
    lambda x: lanesort.top_k(x, 1),
    lambda x: lanesort.lexsort([x]),
    lambda x: lanesort.sort_by_key([3, 2, 1, 0], x),
    lambda x: lanesort.sort([3, 2, 1, 0], offsets=x),
    lambda x: lanesort.top_k(np.ones((4, 2)), 1, lengths=x),
]


def assert_refused(given, remedy):
    for use in EVERY_USE:
        with pytest.raises(TypeError, match=remedy):
            use(given)


@pytest.fixture(params=["pandas", "pyarrow", "polars"])
def library(request):
    return pytest.importorskip(request.param)


def column(library, values):
    if library.__name__ == "pandas":
        return library.Series(values, dtype="Int64")
    return library.array(values) if library.__name__ == "pyarrow" else library.Series(values)


def table(library, **columns):
    return library.table(columns) if library.__name__ == "pyarrow" else library.DataFrame(columns)


def test_whole_columns_are_exact(library):
    ids = column(library, IDS)
    assert lanesort.argsort(ids).tolist() == ORDER
    assert lanesort.sort_by_key([3, 2, 1, 0], ids)[1].tolist() == IDS[::-1]


def test_missing_values(library):
    assert_refused(column(library, [B + 3, B + 1, None, B + 2]), "fill them or drop them")


def test_lexsort_takes_a_tables_columns(library):
    assert lanesort.lexsort(table(library, ids=IDS, price=[0.5, 0.5, 0.25, 0.5])).tolist() == [2, 1, 3, 0]


def test_a_table_is_a_matrix_only_if_nothing_is_rounded(library):
    assert lanesort.argsort(table(library, a=IDS, b=IDS), axis=0).T.tolist() == [ORDER, ORDER]
    with pytest.raises(TypeError, match="each column by itself"):
        lanesort.argsort(table(library, ids=IDS, price=[0.5] * 4), axis=0)


def test_ordered_categories():
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    grades = pandas.Categorical([1, 2, 3, 1], categories=[3, 2, 1], ordered=True)
    for given in (grades, pandas.Series(grades), pandas.Index(grades), arrow.array(grades)):
        assert_refused(given, "integer codes")


def test_other_masks_than_numpys():
    class Masked(np.ndarray):
        pass

    masked = np.arange(4).view(Masked)
    masked.mask = np.array([False, True, False, False])
    assert_refused(masked, r"filled\(\)")
    assert_refused([np.ma.masked_array([1, 2])] * 4, r"filled\(\)")


@pytest.mark.parametrize(
    ("given", "dtype"),
    [
        ([2**63 + 2, 2**63 + 1, 5], "uint64"),
        ([np.uint64(B + 2), np.int64(B + 1), -5], "int64"),
        ([2**60, 1e17, 0.5], "float64"),
    ],
)
def test_lists_are_exact(given, dtype):
    result = lanesort.sort(given)
    assert result.dtype == dtype and result.tolist() == given[::-1]
    assert lanesort.argsort([given, given]).tolist() == [[2, 1, 0]] * 2


@pytest.mark.parametrize("given", [[B + 1, B, 0.5, 1], [2**63 + 1, 2**63, -1, 0]])
def test_lists_that_no_dtype_holds(given):
    assert_refused(given, "an array of one dtype")
