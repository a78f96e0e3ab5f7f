"""Rows are measured in other processes, so that a crash, a hang or a fault of the GPU costs only one row.

A worker reads a row a line, and answers with a line of JSON: `cost` and `peer_cost`, or `error` and whether
that is `fatal` to the process. lanesort-bench is one worker, and this file run as a script is the other.
"""

import dataclasses
import importlib
import json
import os
import select
import subprocess
import sys
from pathlib import Path
from typing import Any

from workloads import Group, Row

PATIENCE = 40  # seconds for one row, the worker's start included


def native_case(row: Row) -> str:
    recipe, _, dtype = row.keys.partition(" ")
    options = {"keys": recipe, "type": dtype, "shape": "x".join(map(str, row.shape)), **row.options}
    words = (
        f"--{name.replace('_', '-')} {'' if value is True else value}"
        for name, value in options.items()
        if value
    )
    return " ".join([row.job, *words])


class Worker:
    """Keeps one process for as long as the groups allow, since importing torch takes seconds."""

    def __init__(self, build: Path, device: str) -> None:
        self.build, self.device = build, device
        self.process: subprocess.Popen[str] | None = None
        self.kind: tuple[str, dict[str, str]] | None = None

    def start(self, group: Group) -> subprocess.Popen[str]:
        command = [sys.executable, __file__, group.worker, str(self.build), self.device]
        if group.worker == "native":
            command = [str(self.build / "lanesort-bench"), "--json"]
        paths = os.pathsep.join(filter(None, [str(self.build / "python"), os.environ.get("PYTHONPATH")]))
        environment = os.environ | group.environment | {"PYTHONPATH": paths}
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def ask(self, group: Group, row: Row) -> str:
        if not self.process or self.kind != (group.worker, group.environment):
            self.stop()
            self.process, self.kind = self.start(group), (group.worker, group.environment)
        assert self.process.stdin and self.process.stdout
        request = native_case(row) if group.worker == "native" else json.dumps(dataclasses.asdict(row))
        print(request, file=self.process.stdin, flush=True)
        if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
            raise TimeoutError(f"no answer in {PATIENCE} s")
        if line := self.process.stdout.readline():
            return line
        raise ChildProcessError(f"the worker ended with status {self.process.wait()}")

    def measure(self, group: Group, row: Row) -> dict[str, Any]:
        try:
            answer: dict[str, Any] = json.loads(self.ask(group, row))
        except (OSError, ValueError) as error:
            answer = {"error": str(error), "fatal": True}
        if answer.get("fatal"):
            self.stop()
        return answer


def serve(module_name: str, build: str, device: str) -> None:
    module = importlib.import_module(module_name)
    for line in sys.stdin:
        answer: dict[str, Any]
        try:
            cost, peer_cost = module.measure(Row(**json.loads(line)), Path(build), device)
            answer = {"cost": round(cost, 2), "peer_cost": round(peer_cost, 2)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}", "fatal": not module.is_sound(device)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
