"""Streams, graphs and memory. Collected only with --gpu."""

from concurrent.futures import ThreadPoolExecutor

import cupy
import jax
import lanesort
import lanesort.torch
import numpy as np
import oracle
import pytest
import torch

LENGTH = 1 << 20
SLOW_CYCLES = 100_000_000


def shuffled(length=LENGTH):
    return torch.from_numpy(np.random.default_rng(0).permutation(length).astype(np.float32)).cuda()


def is_count(values):
    return torch.equal(values.cpu(), torch.arange(len(values), dtype=values.dtype))


def peak_bytes(call):
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return torch.cuda.max_memory_allocated() - before


def test_side_stream_behind_a_slow_producer(served):
    source, x = shuffled(), torch.zeros(LENGTH, device="cuda")
    served.sort(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW_CYCLES)
        x.copy_(source)
        assert is_count(served.sort(x).values)


def test_cupy_side_stream_behind_a_slow_producer():
    source, x = cupy.asarray(shuffled()), cupy.zeros(LENGTH, "float32")
    lanesort.sort(x)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(SLOW_CYCLES)
        cupy.copyto(x, source)
        assert np.array_equal(lanesort.sort(x).get(), np.arange(LENGTH))


def test_jax_behind_a_producer_and_before_a_consumer():
    x = jax.device_put(shuffled(1 << 24).cpu().numpy(), jax.devices("cuda")[0])
    for _ in range(3):
        assert np.array_equal(-lanesort.sort(-x, descending=True), np.arange(1 << 24))


@pytest.mark.parametrize("length", [1000, LENGTH])
def test_graph_replays_on_new_keys(served, length):
    x, graph = torch.zeros(length, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values, indices = served.sort(x)
    x.copy_(shuffled(length))
    graph.replay()
    assert is_count(values) and is_count(x[indices])


def test_graph_replays_on_new_offsets():
    x, offsets = shuffled(), torch.zeros(2, dtype=torch.int64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values = lanesort.sort(x, offsets=offsets)
    graph.replay()
    assert torch.equal(values, x)
    offsets[1] = LENGTH
    graph.replay()
    assert is_count(values)


def test_graph_replays_501_segments_on_new_keys_and_offsets():
    x, offsets = torch.zeros(LENGTH, device="cuda"), torch.zeros(502, dtype=torch.int64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        indices = lanesort.argsort(x, offsets=offsets)
    for seed, end in enumerate([LENGTH, 3000, LENGTH // 2]):
        keys = oracle.draw("float32", (LENGTH,), seed)
        cuts = np.sort(np.random.default_rng(seed).integers(0, end + 1, 502))
        x.copy_(torch.from_numpy(keys))
        offsets.copy_(torch.from_numpy(cuts))
        graph.replay()
        oracle.assert_same(indices.cpu().numpy(), oracle.argsort_segments(keys, cuts))


@pytest.mark.parametrize("shape", [(2**32 - 1,), (2**32 + 1,), (2**26 + 1, 32)])
def test_counts_beyond_32_bits(shape):
    x = torch.ones(shape, dtype=torch.uint8, device="cuda")
    x[..., 0], x[..., -1] = 2, 0
    lanesort.sort(x, out=x)
    assert x[..., 0].max() == 0 and x[..., -1].min() == 2
    x[..., 0] = x[..., -1] = 1
    assert x.min() == x.max() == 1
    del x
    torch.cuda.empty_cache()  # CuPy and JAX share the card


@pytest.mark.parametrize("length", [1000, LENGTH])
def test_topk_in_a_graph(served, length):
    x, graph = torch.zeros(length, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values, indices = served.topk(x, 50, largest=False)
    x.copy_(shuffled(length))
    graph.replay()
    assert is_count(values) and is_count(x[indices])


@pytest.mark.parametrize("room", ["size", "num_groups"])
def test_groups_in_a_graph(room):
    ids, graph = torch.zeros(LENGTH, dtype=torch.int64, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        groups, order = lanesort.group_by(ids, **{room: 300}), lanesort.lexsort([ids])
    for used in (256, 7):
        ids.copy_(shuffled().long() % used)
        graph.replay()
        assert torch.equal(groups.counts, ids.bincount(minlength=300))
        assert torch.equal(groups.order, ids.argsort(stable=True)) and torch.equal(order, groups.order)
        assert groups.num_groups == (used if room == "size" else 300)


def test_threads_on_their_own_streams_each_get_their_count():
    def counts(distinct):
        with torch.cuda.stream(torch.cuda.Stream()):
            ids = torch.arange(5000, device="cuda") % distinct
            return {len(lanesort.unique(ids)) for _ in range(100)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(counts, [1, 20, 300, 4000])) == [{1}, {20}, {300}, {4000}]


@pytest.mark.parametrize("num_groups", [100, 5000])
@pytest.mark.parametrize("delay", [0, SLOW_CYCLES // 100])
def test_each_call_gets_its_own_verdict(num_groups, delay):
    good = torch.arange(LENGTH, device="cuda") % num_groups
    bad = good + 1
    for _ in range(10):
        torch.cuda._sleep(delay)
        lanesort.group_by(good, num_groups=num_groups)
        torch.cuda._sleep(delay)
        with pytest.raises(ValueError, match="must lie between"):
            lanesort.group_by(bad, num_groups=num_groups)


@pytest.mark.parametrize("length", [1000, 5000, 1 << 18])
@pytest.mark.parametrize("step", [1, 1 << 40])
def test_calls_in_quick_succession_each_get_their_count(length, step):
    counts = [1, 700, 30] * 5
    inputs = [torch.arange(length, device="cuda") % count * step for count in counts]
    assert [len(lanesort.unique(x, return_inverse=True)[0]) for x in inputs] == counts


@pytest.mark.parametrize("length", [25, 500, 5000, 200_000])
def test_selections_in_a_graph(length):
    def select(x, numbers):
        return (
            *lanesort.kth(x, [7, 3]),
            *lanesort.kth(x, numbers),
            lanesort.nanquantile(x, 0.3, 1, method="higher"),
            *lanesort.torch.mode(x),
            lanesort.filter_logits(x, top_k=20, top_p=0.9),
            lanesort.filter_logits(x, top_k=numbers, top_p=0.9),
        )

    x, numbers = torch.zeros(2, length, device="cuda"), torch.ones(2, dtype=torch.int64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = select(x, numbers)
    x.copy_(torch.randn(2, length).bfloat16())
    numbers.copy_(torch.tensor([length - 1, 9]))
    graph.replay()
    for found, wanted in zip(results, select(x.cpu(), numbers.cpu()), strict=True):
        assert torch.equal(found.cpu(), wanted)


def test_a_graph_cannot_size_a_result():
    x = shuffled(100)
    with pytest.raises(RuntimeError, match="size="), torch.cuda.graph(torch.cuda.CUDAGraph()):
        lanesort.unique(x)


def test_unchecked_bad_length_gives_an_empty_row():
    top = lanesort.top_k(torch.ones(2, 3, device="cuda"), 1, lengths=[4, 3], check=False)
    assert top.indices.tolist() == [[-1], [0]]


def test_few_values_keep_little_memory(served):
    ids = shuffled().long() % 3
    before = torch.cuda.memory_allocated()
    values, counts = served.unique(ids, return_counts=True)
    assert torch.cuda.memory_allocated() - before < LENGTH and len(values) == len(counts) == 3


def test_cupy_graph():
    x, offsets = cupy.zeros(LENGTH, "float32"), cupy.array([0, LENGTH])
    source = cupy.asarray(shuffled())
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        lanesort.sort(x, offsets=offsets)  # fills the stream's pool
        stream.begin_capture()
        values = lanesort.sort(x, offsets=offsets)
        graph = stream.end_capture()
        cupy.copyto(x, source)
        graph.launch(stream)
        assert np.array_equal(values.get(), np.arange(LENGTH))


def test_unchecked_bad_offsets_sort_nothing():
    x = shuffled(100)
    assert torch.equal(lanesort.sort(x, offsets=[0, 60, 50], check=False), x)


def test_peak_memory(served):
    x = torch.randn(1 << 27, device="cuda")
    assert 12 * len(x) < peak_bytes(lambda: served.sort(x)) <= 22 * len(x)


def test_bitonic_in_place_takes_no_memory():
    x = shuffled()
    assert peak_bytes(lambda: lanesort.sort(x, algorithm="bitonic", stable=False, out=x)) == 0
    assert is_count(x)


def test_out_of_memory_is_torchs_and_changes_nothing():
    torch.cuda.empty_cache()  # first, so that x does not pin a larger cached block
    x = shuffled(1 << 24)
    before = x.cpu()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        with pytest.raises(torch.OutOfMemoryError):
            lanesort.sort(x, out=x)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.equal(x.cpu(), before)


@pytest.mark.parametrize("memory_limit", [None, 1 << 21])
def test_numpy_arrays_through_the_gpu(memory_limit):
    keys, payload = oracle.draw("float32", (LENGTH + 1,)), oracle.draw("int16", (LENGTH + 1, 3))
    order, where = oracle.argsort(keys), {"device": "cuda", "memory_limit": memory_limit}
    oracle.assert_same(lanesort.argsort(keys, **where), order)
    expected = lanesort.sort(keys, offsets=[5, 900, LENGTH])
    oracle.assert_same(lanesort.sort(keys, offsets=[5, 900, LENGTH], **where), expected)
    expected = keys[order], payload[order]
    for result, wanted in zip(
        lanesort.sort_by_key(keys, payload, out=(keys, payload), **where), expected, strict=True
    ):
        oracle.assert_same(result, wanted)


def test_too_low_a_memory_limit():
    with pytest.raises(MemoryError, match="memory_limit"):
        lanesort.sort(np.zeros(LENGTH), device="cuda", memory_limit=1000)


def test_the_other_functions_through_the_gpu():
    x = oracle.draw("int16", (3, 50_000))

    def results(device):
        top, unique = lanesort.top_k(x, 9, device=device), lanesort.unique(x, True, True, True, device=device)
        return *top, *unique, lanesort.lexsort(x, device=device)

    for pair in zip(results("cuda:0"), results("cpu"), strict=True):
        oracle.assert_same(*pair)


def test_arrays_on_two_devices():
    with pytest.raises(ValueError, match="a payload is on the CPU, but the keys are on GPU 0"):
        lanesort.sort_by_key(shuffled(4), torch.zeros(4))
