"""Whatever is not a plain array gets the exact answer, or a TypeError that names the remedy."""

import lanesort
import numpy as np
import pytest

B = 1_700_000_000_000_000_000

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


def test_other_masks_than_numpys():
    class Masked(np.ndarray):
        pass

    masked = np.arange(4).view(Masked)
    masked.mask = np.array([False, True, False, False])
    assert_refused(masked, r"filled\(\)")
    assert_refused([np.ma.masked_array([1, 2], [True, False])] * 4, "fill them")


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


@pytest.mark.parametrize(
    "given", [[B + 1, B, 0.5, 1], [2**63 + 1, 2**63, -1, 0], [np.timedelta64(1, "s"), 1, 2, 3]]
)
def test_lists_that_no_dtype_holds(given):
    assert_refused(given, "an array of one dtype")
