"""lanesort.torch.unique and unique_consecutive, and the routed operators."""

import oracle
import pytest

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from tensors import assert_raises_as_torch, assert_same, draw, samples  # noqa: E402

NAMES = ["unique", "unique_consecutive"]


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("name", NAMES)
def test_every_type(served, device, name):
    for dtype in oracle.KEY_TYPES:
        for shape, dim in [((700,), None), ((300, 2), 0)]:
            keys = oracle.draw(dtype, shape)
            expected = oracle.describe(keys, oracle.group(keys, False, name == "unique_consecutive"))
            result = getattr(served, name)(
                draw(shape, device, dtype), return_inverse=True, return_counts=True, dim=dim
            )
            assert_same(
                result, [torch.from_numpy(expected[each]) for each in ("values", "inverse_indices", "counts")]
            )


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_torchs_own_samples(device, name, routed):
    cases = samples(name, device)
    # Without `sorted` torch may choose any order.
    expected = [
        getattr(torch, name)(
            case.input.cpu(), **{key: value for key, value in case.kwargs.items() if key != "sorted"}
        )
        for case in cases
    ]
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=(device,) if routed else ()):
        for case, wanted in zip(cases, expected, strict=True):
            result = getattr(torch if routed else lanesort.torch, name)(case.input, **case.kwargs)
            assert type(result) is type(wanted) and all(each.is_contiguous() for each in as_tuple(result))
            assert_same(as_tuple(result), as_tuple(wanted))
    assert lanesort.torch.stats() == (len(cases), 0)


def test_nans_along_a_dimension(served, device):
    nan = float("nan")
    values = served.unique(torch.tensor([[0], [nan], [2], [nan], [2], [1], [0]], device=device), dim=0)
    assert_same([values], [torch.tensor([[0], [1], [2], [nan], [nan]])])


def test_consecutive_flags_by_position(device):
    """torch 2.11 mixes these two up when only one is set."""
    x = torch.tensor([7, 7, 3], device=device)
    assert lanesort.torch.unique_consecutive(x, True)[1].tolist() == [0, 0, 1]
    assert lanesort.torch.unique_consecutive(x, False, True)[1].tolist() == [2, 1]


def test_results_can_be_changed_and_resized(served, device):
    x = torch.tensor([[3, 1], [3, 1]], device=device)
    for result in served.unique(x, return_inverse=True, return_counts=True):
        result.zero_().resize_(100)
    assert x.tolist() == [[3, 1], [3, 1]]


def test_routed_operators_give_what_torchs_give(device):
    x = torch.tensor([[3, 1], [3, 1], [0, 2]], device=device)
    aten = torch.ops.aten

    def results():
        return [
            *aten._unique(x, True, True),
            *aten._unique2(x),
            *aten.unique_dim(x, 0),
            *aten.unique_consecutive(x),
            *aten.unique_dim_consecutive(x, 0, True, True),
            x.unique(),
        ]

    expected = results()
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=(device,)):
        assert_same(results(), expected)
    assert lanesort.torch.stats() == (6, 0)


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "call",
    [
        lambda unique, x: unique(x, dim=2),
        lambda unique, x: unique(x[0, 0], dim=0),
        lambda unique, x: unique(x[:, :0], dim=0),
        lambda unique, x: unique(x[:0, :0], dim=0),
        lambda unique, x: unique(x, return_counts=1),
        lambda unique, x: unique(x.to(torch.complex64)),
        lambda unique, x: unique(x.tolist()),
    ],
)
def test_exception_types_are_torchs(device, routed, name, call):
    assert_raises_as_torch(name, call, device, routed)
