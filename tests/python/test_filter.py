"""filter_logits on every framework's arrays."""

import lanesort
import numpy as np
import pytest
from oracle import assert_same


def draw(shape, dtype="float32"):
    return (np.random.default_rng(3).standard_normal(shape) * 24).round().astype(dtype) / np.dtype(
        dtype
    ).type(8)


def filtered(logits, top_k=None, top_p=1.0, temperature=1.0):
    order = np.argsort(-logits, kind="stable")[:top_k]
    mass = np.exp((logits[order].astype(float) - logits.max()) / temperature)
    kept = order[: np.searchsorted(mass.cumsum(), top_p * mass.sum()) + 1] if top_p < 1 else order
    result = np.full_like(logits, -np.inf)
    result[kept] = logits[kept]
    return result


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(
    "options",
    [{}, {"top_p": 0.9}, {"top_p": 0}, {"top_k": 9000}, {"top_k": 50, "top_p": 0.8, "temperature": 2}],
)
def test_numbers(kind, dtype, options):
    logits = draw((2, 20_000), dtype)
    found = kind.get(lanesort.filter_logits(kind.put(logits), **options))
    assert_same(found, np.stack([filtered(row, **options) for row in logits]))


def test_a_parameter_for_each_row(kind):
    logits, options = (
        draw((4, 3000)),
        {"top_k": [1, 40, 9999, 700], "top_p": [1, 0.5, 0.95, 0], "temperature": [1, 3, 0.5, 1]},
    )
    wanted = np.stack(
        [filtered(row, **{name: each[i] for name, each in options.items()}) for i, row in enumerate(logits)]
    )
    assert_same(kind.get(lanesort.filter_logits(kind.put(logits), **options)), wanted)
    arrays = {
        name: kind.put(np.reshape(each, (2, 2)).astype("i4" if name == "top_k" else "f4"))
        for name, each in options.items()
    }
    assert_same(
        kind.get(lanesort.filter_logits(kind.put(logits.reshape(2, 2, -1)), **arrays)),
        wanted.reshape(2, 2, -1),
    )


def test_no_rows_take_empty_parameters_of_any_dtype(kind):
    logits, none = kind.put(np.zeros((0, 5), "float32")), kind.put(np.float32([]))
    assert lanesort.filter_logits(logits, top_k=none, top_p=[]).shape == (0, 5)


def test_rows_that_are_not_finite(kind):
    inf, nan = np.inf, np.nan
    logits = np.float32([[1, nan, inf, nan], [inf, 9, inf, inf], [-inf] * 4, [-inf, 0, -inf, 0]])
    found = kind.get(lanesort.filter_logits(kind.put(logits), top_p=0.6))
    assert_same(
        found, np.float32([[-inf, nan, -inf, nan], [inf, -inf, inf, -inf], [-inf] * 4, [-inf, 0, -inf, 0]])
    )


def test_a_share_that_is_reached_exactly_and_the_least_temperature():
    for kept in range(1, 10):
        assert np.isfinite(lanesort.filter_logits(np.ones(10, "float32"), top_p=kept / 10)).sum() == kept
    assert lanesort.filter_logits(np.float32([1, 2]), top_p=0.99, temperature=1e-300).tolist() == [-np.inf, 2]


def test_out_and_strides(mutable_kind):
    kind, logits = mutable_kind, draw((3, 500))
    wanted = np.stack([filtered(row, top_p=0.7) for row in logits])
    for view in (
        kind.put(logits),
        kind.put(logits.T.copy()).T,
        kind.put(np.pad(logits, ((0, 0), (0, 3))))[:, :500],
    ):
        assert_same(kind.get(lanesort.filter_logits(view, top_p=0.7)), wanted)
        assert lanesort.filter_logits(view, top_p=0.7, out=view) is view
        assert_same(kind.get(view), wanted)
    assert lanesort.filter_logits(kind.put(logits[:0]), top_k=1).shape == (0, 500)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"top_k": 0}, ValueError),
        ({"top_k": 1.5}, TypeError),
        ({"top_k": [1, 2, 3]}, ValueError),
        ({"top_k": np.int32([1, 0])}, ValueError),
        ({"top_p": 1.1}, ValueError),
        ({"top_p": "0.9"}, TypeError),
        ({"top_p": np.float32([0.5, np.nan])}, ValueError),
        ({"temperature": 0}, ValueError),
        ({"temperature": np.float32([1, -1])}, ValueError),
    ],
)
def test_refusals(kind, options, error):
    ((name, given),) = options.items()
    with pytest.raises(error, match=name):
        lanesort.filter_logits(
            kind.put(draw((2, 9))), **{name: kind.put(given) if hasattr(given, "shape") else given}
        )
    with pytest.raises(TypeError, match="logits has dtype int32"):
        lanesort.filter_logits(kind.put(np.ones(3, "int32")))
