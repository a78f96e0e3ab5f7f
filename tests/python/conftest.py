"""One suite for both devices. With --gpu every framework's arrays lie on the GPU."""

import collections
import importlib.util
import os
import sys
from pathlib import Path

import kinds
import pytest
from hypothesis import HealthCheck, settings

# JAX would otherwise take most of the GPU from torch and CuPy.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")  # for shard_map

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="test on the GPU; needs torch, CuPy and JAX")
    parser.addoption("--no-skips", action="store_true", help="fail unless all of frameworks.txt is installed")


def pytest_configure(config):
    on_gpu = config.getoption("--gpu")
    config.addinivalue_line("markers", "inductor: compiles for up to a minute, and runs only with --gpu")
    needed = ["torch", "jax", "expecttest", "cupy"] if on_gpu else []
    if config.getoption("--no-skips"):
        needed += ["torch", "jax", "expecttest", "nanoarrow", "pandas", "pyarrow", "polars"]
    for module in needed:
        if importlib.util.find_spec(module) is None:
            raise pytest.UsageError(f"{module} is not installed")
    if not on_gpu:
        os.environ.setdefault("JAX_PLATFORMS", "cpu")
    elif not importlib.import_module("torch").cuda.is_available():
        raise pytest.UsageError("--gpu is given, but torch finds no GPU")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.match("test_gpu*.py") and not config.getoption("--gpu") else None


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--gpu"):
        items[:] = [item for item in items if not item.get_closest_marker("inductor")]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, config):
    result = yield
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = collections.Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons or not config.getoption("--gpu"):
        terminalreporter.section("not run")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count} tests or whole files: {reason}")
    if reasons:
        requirements = Path(__file__).with_name("frameworks.txt")
        terminalreporter.line(f"    To run them: {sys.executable} -m pip install -r {requirements}")
    if not config.getoption("--gpu"):
        terminalreporter.line(
            "Everything on the GPU. To run it, with torch, CuPy and JAX for CUDA: pytest --gpu"
        )
    return result


def pytest_generate_tests(metafunc):
    names = ["numpy", "torch", "jax"] + (["cupy"] if metafunc.config.getoption("--gpu") else [])
    if "kind" in metafunc.fixturenames:
        metafunc.parametrize("kind", names, indirect=True, scope="session")
    if "mutable_kind" in metafunc.fixturenames:
        names.remove("jax")
        metafunc.parametrize("mutable_kind", names, indirect=True, scope="session")


@pytest.fixture(scope="session")
def device(request):
    return "cuda" if request.config.getoption("--gpu") else "cpu"


@pytest.fixture(scope="session")
def kind(request, device):
    return kinds.BY_NAME[request.param](device)


@pytest.fixture(scope="session")
def mutable_kind(request, device):
    return kinds.BY_NAME[request.param](device)


@pytest.fixture(params=["functions", "routed"])
def served(request, device):
    """lanesort.torch, or torch itself while it is routed. Fails unless lanesort served every call."""
    torch = pytest.importorskip("torch")
    import lanesort.torch

    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=(device,) if request.param == "routed" else ()):
        yield torch if request.param == "routed" else lanesort.torch
    counts = lanesort.torch.stats()
    assert counts.served > 0 and counts.declined == 0
