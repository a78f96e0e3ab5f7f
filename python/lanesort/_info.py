"""info."""

from __future__ import annotations

from typing import NamedTuple

from lanesort import _core


class GpuInfo(NamedTuple):
    """A card, and how this build runs on it.

    Attributes:
        memory_size: In bytes.
        driver_version: The newest CUDA that the driver supports, as (major, minor).
        target: The one of the build's targets that the card runs, or "" if there is none.
        tuning: The name of the tile shapes and switches that the card gets.
    """

    name: str
    memory_size: int
    compute_capability: tuple[int, int]
    multiprocessors: int
    driver_version: tuple[int, int]
    target: str
    tuning: str

    @property
    def runs_machine_code(self) -> bool:
        """False if the driver must compile each kernel's PTX at its first use, or if there is no target."""
        return self.target.startswith("sm_")


class Info(NamedTuple):
    """This build, and the cards that it finds.

    Attributes:
        targets: The GPU code in the build: "sm_90" is machine code, and "compute_90" is PTX.
        problem: Why there is no GPU to list, or None.
    """

    version: str
    targets: tuple[str, ...]
    gpus: tuple[GpuInfo, ...]
    problem: str | None


def info() -> Info:
    """What this build holds code for, and how each card would run it. No CUDA context is created."""
    targets = tuple(_core.TARGETS.split())
    try:
        return Info(_core.VERSION, targets, tuple(GpuInfo(*each) for each in _core.describe_gpus()), None)
    except RuntimeError as error:
        return Info(_core.VERSION, targets, (), str(error).removeprefix("lanesort: "))
