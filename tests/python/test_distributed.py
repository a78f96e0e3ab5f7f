"""lanesort.distributed in real processes, which talk over the loopback interface."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}


def pytest_generate_tests(metafunc):
    # NCCL takes one rank for each GPU. Four ranks also form groups of two and three.
    on_gpu = metafunc.config.getoption("--gpu")
    metafunc.parametrize(("backend", "ranks"), [("nccl", 1), ("gloo", 2)] if on_gpu else [("gloo", 4)])


def test_ranks(device, backend, ranks):
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *rendezvous]
    result = subprocess.run(
        [*torchrun, Path(__file__).with_name("on_each_rank.py"), backend, device],
        env={**os.environ, **LOOPBACK, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and result.stdout.count("passed") == ranks, result.stderr
