"""Other contexts, signals, graphs with bad input, and CuPy's pool. Collected only with --gpu."""

import contextlib
import gc
import signal
import subprocess
import sys
import time

import cupy
import lanesort
import lanesort.torch
import numpy as np
import pytest
import torch

LENGTH = 1 << 20


def run_alone(program):
    """For what changes a process for good."""
    header = "import torch, lanesort, lanesort.torch\n"
    return subprocess.run([sys.executable, "-c", header + program], capture_output=True, text=True)


def test_info_describes_torchs_card():
    info, card = lanesort.info(), torch.cuda.get_device_properties(0)
    gpu = info.gpus[0]
    assert (gpu.name, gpu.compute_capability) == (card.name, (card.major, card.minor))
    assert gpu.target in info.targets and gpu.tuning and info.problem is None


def test_a_green_context():
    result = run_alone("""
torch.zeros(1, device="cuda")
context = torch.cuda.green_contexts.GreenContext.create(num_sms=32, device_id=0)
context.set_context()
lanesort.torch.enable()
for _ in range(10):
    source, x = torch.randperm(1 << 20).float().cuda(), torch.zeros(1 << 20, device="cuda")
    torch.cuda._sleep(5_000_000)
    x.copy_(source)
    for values in (x.sort().values, x.unique()):
        assert torch.equal(values.cpu(), torch.arange(1 << 20).float())
    assert x.topk(1000, largest=False).values.tolist() == list(range(1000))
assert lanesort.torch.stats() == (30, 0)
""")
    assert result.returncode == 0, result.stderr


def test_a_call_that_a_signal_ends_touches_nothing_later(served):
    def interrupt(*_):
        raise TimeoutError

    many, few = torch.arange(LENGTH, device="cuda") % 1002, torch.arange(10, device="cuda")
    served.unique(many)
    earlier = signal.signal(signal.SIGALRM, interrupt)
    try:
        for microseconds in range(10, 400, 5):
            torch.cuda._sleep(2_000_000)
            with contextlib.suppress(TimeoutError):
                signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6)
                served.unique(many)
                time.sleep(1)  # until the signal comes
            pinned = torch.full((1,), 7, pin_memory=True)
            assert len(served.unique(few)) == 10 and pinned.item() == 7
    finally:
        signal.signal(signal.SIGALRM, earlier)


@pytest.mark.parametrize(
    "call",
    [
        "sort(x, offsets=numbers)",
        "top_k(x.view(2, -1), 1, lengths=numbers)",
        "top_k(x.view(2, -1), 0, lengths=numbers)",
        "group_by(numbers, num_groups=4)",
        "kth(x, numbers)",
    ],
)
def test_a_replay_on_bad_input_fails(call):
    result = run_alone(f"""
x, numbers = torch.rand(100, device="cuda"), torch.tensor([0, 3], device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    lanesort.{call}
for bad in (False, True):
    numbers[1] = -1 if bad else 2
    graph.replay()
    torch.cuda.synchronize()
    print("replayed", bad, flush=True)
""")
    assert "replayed False" in result.stdout and "replayed True" not in result.stdout, result.stderr
    assert "device-side assert" in result.stderr


def test_an_unchecked_replay_has_defined_results():
    x, numbers = torch.rand(2, 50, device="cuda"), torch.tensor([0, 3], device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values = lanesort.sort(x[0], offsets=numbers, check=False)
        top = lanesort.top_k(x, 1, lengths=numbers, check=False)
        groups = lanesort.group_by(numbers, num_groups=4, check=False)
    numbers.copy_(torch.tensor([-1, 1]))
    graph.replay()
    assert torch.equal(values, x[0]) and top.indices.tolist() == [[-1], [0]]
    assert (groups.order.tolist(), groups.inverse_indices.tolist()) == ([1, 0], [-1, 1])


@pytest.mark.parametrize(
    "call",
    [
        lanesort.sort,
        lambda x: lanesort.sort(x[::-1]),
        lambda x: lanesort.top_k(x, 5000).values,
        lambda x: lanesort.lexsort([x, x]),
        lambda x: lanesort.group_by(x, size=10).order,
    ],
)
def test_a_cupy_graph_owns_its_scratch(call):
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.asarray(np.random.default_rng(0).random(LENGTH, "float32"))
        expected = call(x).get()
        stream.begin_capture()
        result = call(x)
        graph = stream.end_capture()
        gc.collect()
        others = [cupy.full(LENGTH // 8, 7, "int32") for _ in range(pool.free_bytes() // (LENGTH // 2))]
        graph.launch(stream)
        assert np.array_equal(result.get(), expected) and all((each == 7).all() for each in others)


def test_a_destroyed_cupy_graph_frees_its_scratch():
    pool, x = cupy.get_default_memory_pool(), cupy.zeros(LENGTH, "float32")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        gc.collect()
        before = pool.used_bytes()
        stream.begin_capture()
        lanesort.sort(x)
        graph = stream.end_capture()
    assert pool.used_bytes() > before
    del graph
    for _ in range(1000):  # the driver lets go on a thread of its own
        if pool.used_bytes() <= before:
            return
        torch.cuda._sleep(2_000_000)
        torch.cuda.synchronize()
    pytest.fail("the scratch is still held")


def test_unaligned_cupy_views():
    keys = np.random.default_rng(0).permutation(3000).astype("int32")
    x = cupy.asarray(np.r_[np.uint8(0), keys.view("uint8")])[1:].view("int32")
    order = keys.argsort()
    assert np.array_equal(lanesort.argsort(x).get(), order)
    assert np.array_equal(lanesort.lexsort([x]).get(), order)
    assert np.array_equal(lanesort.sort_by_key(cupy.asarray(keys), x)[1].get(), keys[order])
    assert np.array_equal(lanesort.unique(x).get(), keys[order])
    assert lanesort.top_k(x, 1).values.tolist() == [2999]
    lanesort.sort(x, out=x)
    assert np.array_equal(x.view("uint8").get().view("int32"), keys[order])


def test_cuda_means_the_current_device(monkeypatch):
    torch.cuda.init()
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 99)
    with pytest.raises(RuntimeError, match="99"):
        lanesort.sort([2, 1], device="cuda")


def test_bad_offsets_stop_a_jitted_program():
    call = "jax.jit(lambda x: lanesort.sort(x, offsets=[2, 1]))(jax.numpy.ones(3))"
    program = f"import jax, lanesort; print({call})"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode != 0 and "CUDA_ERROR_ASSERT" in result.stderr, result.stderr
