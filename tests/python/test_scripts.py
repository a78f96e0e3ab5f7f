"""The examples and the benchmark still run, at small sizes."""

import re
import runpy
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")

ROOT = Path(__file__).parents[2]


def test_top_p_example(device, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["top_p.py", "--batch", "4", "--vocabulary", "1000", "--device", device])
    runpy.run_path(str(ROOT / "examples/top_p.py"), run_name="__main__")
    assert "4 of 4 tokens are the same" in capsys.readouterr().out


def test_expert_routing_example(device, monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["expert_routing.py", "--tokens", "200", "--experts", "32", "--device", device]
    )
    runpy.run_path(str(ROOT / "examples/expert_routing.py"), run_name="__main__")
    assert "match the plain layer" in capsys.readouterr().out


def test_benchmark(device, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "bench")
    monkeypatch.setattr(
        sys,
        "argv",
        ["pytorch.py", "arrays", "counted", "unique", "topk", "--shrink", "65536", "--device", device],
    )
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(ROOT / "bench/pytorch.py"), run_name="__main__")
    assert stopped.value.code == 0 and "group_by of expert ids" in capsys.readouterr().out


def test_cpu_benchmark_declares_the_headers_structs():
    script = runpy.run_path(str(ROOT / "bench/cpu.py"))
    pins = (ROOT / "tests/install/abi.c").read_text()
    for name, struct in (("lanesort_sort_args", script["SortArgs"]), ("lanesort_exec", script["Exec"])):
        declared = [(field, str(getattr(struct, field).offset)) for field, _ in struct._fields_]
        assert declared == re.findall(rf"FIELD\({name}, (\w+), (\d+),", pins)
