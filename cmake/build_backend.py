"""pip's way into the build: scikit-build-core, with nvcc from PyPI on a machine that has none new enough."""

import os
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (  # noqa: F401
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

Settings = dict[str, str | list[str]] | None

# A driver refuses PTX from a later minor version, so only 13.0 suits every driver for CUDA 13.
# nvcc's package does not pin the three that it depends on.
NVCC_PACKAGES = [f"nvidia-{name}==13.0.*" for name in ("cuda-nvcc", "cuda-crt", "cuda-runtime", "nvvm")]
# cuda.cmake must agree with this version and with the places searched below.
OLDEST_NVCC = (12, 8)


def is_new_enough(nvcc: Path) -> bool:
    try:
        text = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False).stdout
    except OSError:
        return False
    release = re.search(r"release (\d+)\.(\d+)", text)
    return release is not None and (int(release[1]), int(release[2])) >= OLDEST_NVCC


def lacks_nvcc(settings: Settings) -> bool:
    options = " ".join(f"{name}={value}" for name, value in [*(settings or {}).items(), *os.environ.items()])
    if re.search(r"CUDAToolkit_ROOT(:\w+)?=\S|LANESORT_CUDA(:\w+)?=(?i:off|0|no|false)\b", options):
        return False
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    return not any(is_new_enough(Path(folder, "nvcc")) for folder in [*os.get_exec_path(), f"{home}/bin"])


def nvcc_requirements(settings: Settings) -> list[str]:
    return NVCC_PACKAGES if lacks_nvcc(settings) else []


def offer_installed_nvcc(settings: Settings) -> None:
    if lacks_nvcc(settings):
        # Without build isolation the package may be missing, and then CMake says what to do.
        with suppress(metadata.PackageNotFoundError):
            root = metadata.distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13")
            os.environ.update(CUDAToolkit_ROOT=str(root))


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return build.get_requires_for_build_wheel(config_settings) + nvcc_requirements(config_settings)


def get_requires_for_build_editable(config_settings: Settings = None) -> list[str]:
    return build.get_requires_for_build_editable(config_settings) + nvcc_requirements(config_settings)


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    offer_installed_nvcc(config_settings)
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    offer_installed_nvcc(config_settings)
    return build.build_editable(wheel_directory, config_settings, metadata_directory)
