"""Inputs on which other GPU sorts have failed. Those that need streams or graphs are in test_gpu.py."""

import lanesort
import numpy as np
import oracle
import pytest
from oracle import assert_same

NAN, INF = float("nan"), float("inf")
SPECIALS = np.uint32([0x7FC00002, 0, 0xFFC00001, 0x80000000, 0x7F800000, 0x7FC00001, 0xFF800000, 0]).view(
    np.float32
)
ORDERS = [{}, {"descending": True}, {"descending": True, "nan_largest": True}]


def assert_sorts(kind, x, order, **options):
    """With both outputs and with each alone, since those take different paths."""
    values, order = oracle.reorder(kind.get(x), order), order.astype(kind.index_dtype)
    result = lanesort.sort(x, return_indices=True, **options)
    assert_same(kind.get(result.indices), order)
    assert_same(kind.get(result.values), values)
    assert_same(kind.get(lanesort.argsort(x, **options)), order)
    assert_same(kind.get(lanesort.sort(x, **options)), values)


def assert_every_operation(kind, x):
    keys = kind.get(x)
    order = oracle.argsort(keys)
    assert_sorts(kind, x, order)
    assert_same(kind.get(lanesort.sort_by_key(x, x)[1]), oracle.reorder(keys, order))
    assert_same(kind.get(lanesort.top_k(x, 3, mode="smallest").indices), order[..., :3])
    assert_same(kind.get(lanesort.unique(x, axis=0)), np.unique(keys, axis=0))
    assert_same(kind.get(lanesort.lexsort([x] if x.ndim == 1 else x)), np.lexsort(np.atleast_2d(keys)))


@pytest.mark.parametrize(
    ("keys", "options", "order"),
    [
        (SPECIALS, ORDERS[0], [6, 1, 3, 7, 4, 0, 2, 5]),
        (SPECIALS, ORDERS[1], [4, 1, 3, 7, 6, 0, 2, 5]),
        (SPECIALS, ORDERS[2], [0, 2, 5, 4, 1, 3, 7, 6]),
        (np.float32([1e-45, 0, -1e-45]), {}, [2, 1, 0]),
        (np.int32([0, 1, 0]), {"descending": True}, [1, 0, 2]),
    ],
    ids=["specials", "specials descending", "specials with NaNs largest", "subnormals", "descending ties"],
)
def test_known_order(kind, keys, options, order):
    assert_sorts(kind, kind.put(keys), np.array(order), **options)
    assert lanesort.lexsort([kind.put(keys)], **options).tolist() == order


def test_specials_around_each_power_of_two(mutable_kind):
    """The C tests also take the lengths around each switch of method."""
    random = np.random.default_rng(0)
    for power in range(1, 17):
        for step, options in zip((-1, 0, 1), np.roll(ORDERS, power), strict=True):
            keys = random.choice(SPECIALS, 2**power + step)
            assert_sorts(mutable_kind, mutable_kind.put(keys), oracle.argsort(keys, **options), **options)


@pytest.mark.parametrize("options", ORDERS)
def test_every_float16(kind, options):
    keys = np.random.default_rng(0).permutation(65536).astype(np.uint16).view(np.float16)
    assert_sorts(kind, kind.put(keys), oracle.argsort(keys, **options), **options)


@pytest.mark.parametrize("descending", [False, True])
def test_extreme_keys_are_no_padding(mutable_kind, descending):
    for dtype in (each for each in oracle.KEY_TYPES if each != "bool"):
        limits = [-INF, INF, NAN] if "float" in dtype else [np.iinfo(dtype).min, np.iinfo(dtype).max]
        for length in (37, 5001):
            keys = np.random.default_rng(0).choice(np.array(limits, dtype), length)
            order = oracle.argsort(keys, descending=descending)
            assert_sorts(mutable_kind, mutable_kind.put(keys), order, descending=descending)


def test_top_of_a_masked_row(kind):
    assert lanesort.top_k(kind.put(np.float32([0.5, -INF, -INF, -INF, -INF])), 3).indices.tolist() == [
        0,
        1,
        2,
    ]


def test_top_of_crowded_rows(kind):
    random = np.random.default_rng(0)
    narrow = 1 + random.integers(0, 50, 200_000) * 2.0**-23
    # So few are positive that the top 2048 reach into the zeros.
    mostly_zero = (random.random(200_000) < 0.05) * (random.random(200_000) - 0.9)
    keys = np.float32([narrow, mostly_zero])
    order = oracle.argsort(keys, descending=True)[:, :2048]
    result = lanesort.top_k(kind.put(keys), 2048)
    assert_same(kind.get(result.indices), order.astype(kind.index_dtype))
    assert_same(kind.get(result.values), oracle.reorder(keys, order))


def test_rows_with_nans_stay_apart(kind):
    x = kind.put(np.float32([0, NAN, 2, NAN, 2, 1, 0])[:, None])
    values = lanesort.unique(x, axis=0, equal_nan=False)
    assert_same(kind.get(values), np.float32([0, 1, 2, NAN, NAN])[:, None])


def test_unique_of_few_very_wide_rows(kind):
    keys = np.tile(oracle.draw("int32", (100_000,)), (10, 1))
    keys[:, 0] = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
    keys[:, 50_000] = [0, 0, 0, 5, 0, 0, 0, 0, 0, -5]
    keys[:, -1] = [2, 1, 2, 0, 3, 1, 1, 0, 1, 9]
    values, first, inverse = lanesort.unique(kind.put(keys), True, True, axis=0)
    assert first.tolist() == [9, 7, 5, 1, 0, 4, 3] and inverse.tolist() == [4, 3, 4, 6, 5, 2, 2, 1, 2, 0]
    assert_same(kind.get(values), keys[first.tolist()])


def test_strided_column(mutable_kind):
    keys = oracle.draw("int32", (3001, 3))
    table = mutable_kind.put(keys)
    assert_every_operation(mutable_kind, table[:, 1])
    lanesort.sort(table[:, 1], out=table[:, 2])
    keys[:, 2] = np.sort(keys[:, 1])
    assert_same(mutable_kind.get(table), keys)


@pytest.mark.parametrize(("stored", "shape"), [((1,), (50,)), ((1, 50), (4, 50)), ((4, 1), (4, 50))])
def test_stride_of_zero(mutable_kind, stored, shape):
    x = mutable_kind.broadcast(mutable_kind.put(oracle.draw("int32", stored)), shape)
    assert_every_operation(mutable_kind, x)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
@pytest.mark.parametrize("shape", [(20_001,), (7, 333)])
def test_view_one_element_into_a_buffer(mutable_kind, dtype, shape):
    keys = oracle.draw(dtype, (np.prod(shape) + 2,))
    whole = mutable_kind.put(keys)
    x = whole[1:-1].reshape(shape)
    assert_every_operation(mutable_kind, x)
    lanesort.sort(x, out=x)
    keys[1:-1].reshape(shape).sort()
    assert_same(mutable_kind.get(whole), keys)


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_tensor_of_no_dimensions(device, needs_gradient):
    torch = pytest.importorskip("torch")
    x = torch.tensor(3.0, device=device, requires_grad=needs_gradient)
    for ours, torchs in [
        (lanesort.sort(x, return_indices=True), torch.sort(x)),
        (lanesort.top_k(x, 1), torch.topk(x, 1)),
        (lanesort.unique(x, False, True, True), torch.unique(x.detach().cpu(), True, True, True)),
    ]:
        assert [each.tolist() for each in ours] == [each.tolist() for each in torchs]


def test_more_than_65536_rows(mutable_kind):
    keys = oracle.draw("float32", (65_537, 5))
    x, order = mutable_kind.put(keys), oracle.argsort(keys)
    assert_sorts(mutable_kind, x, order)
    assert_same(mutable_kind.get(lanesort.top_k(x, 2, mode="smallest").indices), order[:, :2])


def test_millions_of_one_item_segments_and_a_few_long_ones(mutable_kind):
    singles, long = 1 << 21, 100_001
    keys = oracle.draw("int16", (singles + 3 * long,))
    ends = singles + long * np.arange(4)
    offsets = mutable_kind.put(np.concatenate([np.arange(singles), ends]))
    indices = lanesort.argsort(mutable_kind.put(keys), offsets=offsets)
    assert_same(mutable_kind.get(indices), oracle.argsort_segments(keys, ends))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("zeros", [(0.0, -0.0), (-0.0, 0.0)])
def test_unique_of_heavy_keys_among_many_rare_ones(dtype, zeros):
    """The CPU counts the heavy keys apart, +0 among them, and must still show the zero that comes first."""
    random = np.random.default_rng(1)
    x = random.choice([0, *random.standard_normal(50)], 2**22 + 1).astype(dtype)
    x[::5] = random.standard_normal(len(x[::5]))
    x[:2] = zeros
    expected, counts = np.unique(x, return_counts=True)
    expected[expected == 0] = zeros[0]
    for found, wanted in zip(lanesort.unique(x, return_counts=True), (expected, counts), strict=True):
        assert_same(found, wanted)


@pytest.mark.parametrize("sampled", [-INF, INF])
def test_kth_of_a_row_whose_sample_misleads(sampled):
    """These are the positions that choose_bracket() in src/cpu/kth/row.c samples, so its bracket misses."""
    samples, step = 1024, 128
    x = np.random.default_rng(1).standard_normal(samples * step)
    x[[i * step + i * 0x9E3779B1 % step for i in range(samples)]] = sampled
    place = len(x) // 2
    assert lanesort.kth(x, place).indices == oracle.argsort(x)[place]
