"""The examples and the benchmark still run, at small sizes."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")

ROOT = Path(__file__).parents[2]


def test_top_p_example(device, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["top_p.py", "--batch", "4", "--vocabulary", "1000", "--device", device])
    runpy.run_path(str(ROOT / "examples/top_p.py"), run_name="__main__")
    assert "4 of 4 rows keep the same tokens" in capsys.readouterr().out


def test_expert_routing_example(device, monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["expert_routing.py", "--tokens", "200", "--experts", "32", "--device", device]
    )
    runpy.run_path(str(ROOT / "examples/expert_routing.py"), run_name="__main__")
    assert "match the plain layer" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "needs"),
    [
        (["cpu-threads"], []),
        (["jax", "--rows", "151936"], ["jax"]),
        (["tables"], ["nanoarrow", "pandas", "pyarrow"]),
    ],
)
def test_benchmark(rows, needs):
    for module in needs:
        pytest.importorskip(module)
    subprocess.run([sys.executable, "-B", ROOT / "bench/run.py", "measure", *rows, "--rehearse"], check=True)
