"""What the build chooses on machines with other compilers, drivers and cards. Stand-ins play all three.

CMAKE names cmake, and STAND_IN the folder of the stand-in libcuda.so.1.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

MODULES = Path(__file__).parents[2] / "cmake"
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(choices C)
find_package(Threads)
include("{MODULES}/cuda.cmake")
if(LANESORT_HAS_CUDA)
    include("{MODULES}/architectures.cmake")
endif()
"""
NVCC = """#!/bin/sh
case $1 in
--version) echo "Cuda compilation tools, release {version}, V{version}.1" ;;
--list-gpu-code) printf 'sm_%s\\n' {codes} ;;
-ptx) printf 'x.o : x.cu \\\\\\n    %s/include/cuda.h\\n' "{root}" ;;
esac
"""
CODES = {
    "12.4": "70 75 80 86 89 90",
    "12.8": "70 75 80 86 87 89 90 100 101 120",
    "13.0": "75 80 86 87 88 89 90 100 110 103 120 121",
}
WITHOUT_A_CARD = "sm_80 sm_90 compute_75 compute_90"

with mock.patch.dict(
    sys.modules, {name: mock.Mock() for name in ("scikit_build_core", "scikit_build_core.build")}
):
    nvcc_requirements = runpy.run_path(str(MODULES / "build_backend.py"))["nvcc_requirements"]


class Configure(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "CMakeLists.txt").write_text(PROJECT)
        for version, codes in CODES.items():
            root = cls.folder / version
            (root / "bin").mkdir(parents=True)
            (root / "bin/nvcc").write_text(NVCC.format(version=version, codes=codes, root=root))
            (root / "bin/nvcc").chmod(0o755)
        # A PATH without the real nvcc.
        (cls.folder / "tools").mkdir()
        for tool in filter(None, map(shutil.which, ("as", "cc", "ld", "make", "uname"))):
            (cls.folder / "tools" / Path(tool).name).symlink_to(tool)

    def machine(self, nvcc="13.0", home="nowhere", driver=13000, cards=""):
        path = [f"{self.folder}/{version}/bin" for version in nvcc.split()] + [f"{self.folder}/tools"]
        return {
            "PATH": ":".join(path),
            "CUDA_HOME": f"{self.folder}/{home}",
            "LD_LIBRARY_PATH": os.environ["STAND_IN"],
            "DRIVER": str(driver),
            "CARDS": cards,
        }

    def configure(self, *options, fails=False, **machine):
        defaults = ["-ULANESORT_*", "-USKBUILD", "-UCUDAToolkit_ROOT", "-DLANESORT_CUDA=ON"]
        command = [
            os.environ["CMAKE"],
            "-Bbuild",
            *defaults,
            "-DLANESORT_CUDA_ARCHITECTURES=native",
            *options,
        ]
        run = subprocess.run(
            command, cwd=self.folder, env=self.machine(**machine), capture_output=True, text=True
        )
        self.assertEqual(run.returncode != 0, fails, run.stderr)
        return " ".join(f"{run.stderr} {run.stdout}".split())

    def targets(self, *options, **machine):
        text = self.configure(*options, **machine)
        self.assertNotIn("Warning", text)
        return re.search(r"compiles for (.*?) --", text)[1]

    def pip_fetches_nvcc(self, settings=None, **machine):
        with mock.patch.dict(os.environ, self.machine(**machine), clear=True):
            return "nvidia-cuda-nvcc==13.0.*" in nvcc_requirements(settings)

    def test_the_default_is_for_the_cards_in_the_machine(self):
        self.assertEqual(self.targets(cards="89 90 89"), "sm_89 sm_90")
        self.assertEqual(self.targets(cards=""), WITHOUT_A_CARD)
        self.assertEqual(self.targets(driver=0), WITHOUT_A_CARD)

    def test_a_card_that_nvcc_does_not_know_gets_the_nearest_code(self):
        self.assertEqual(self.targets(nvcc="12.8", cards="110 121 103"), "sm_120 sm_100 compute_90")

    def test_all_covers_every_card(self):
        targets = self.targets("-DLANESORT_CUDA_ARCHITECTURES=all", nvcc="12.8", cards=CODES["13.0"])
        self.assertEqual(targets, "sm_75 sm_80 sm_90 sm_100 sm_120 compute_90")

    def test_bad_architectures_are_refused(self):
        for bad in ("sm_90", "70", "90;all"):
            self.assertIn("is not NN", self.configure(f"-DLANESORT_CUDA_ARCHITECTURES={bad}", fails=True))

    def test_pip_and_cmake_take_the_first_nvcc_that_is_new_enough(self):
        for machine in ({"nvcc": "12.4 12.8 13.0"}, {"nvcc": "12.4", "home": "12.8"}):
            self.assertIn("nvcc 12.8", self.configure(**machine))
            self.assertFalse(self.pip_fetches_nvcc(**machine))

    def test_a_chosen_toolkit_wins(self):
        self.assertIn("nvcc 12.8", self.configure(f"-DCUDAToolkit_ROOT={self.folder}/12.8"))
        self.assertIn(
            "/absent/bin/nvcc does not run", self.configure("-DCUDAToolkit_ROOT=/absent", fails=True)
        )
        self.assertFalse(self.pip_fetches_nvcc({"cmake.define.CUDAToolkit_ROOT": "/absent"}, nvcc=""))

    def test_without_a_suitable_nvcc_pip_fetches_one_and_cmake_fails(self):
        self.assertTrue(self.pip_fetches_nvcc(nvcc=""))
        self.assertTrue(self.pip_fetches_nvcc(nvcc="12.4"))
        self.assertIn("none is on the PATH", self.configure(nvcc="", fails=True))
        self.assertIn("none is on the PATH", self.configure("-DSKBUILD=2", nvcc="", driver=0, fails=True))
        self.assertIn("bin/nvcc is 12.4", self.configure(nvcc="12.4", driver=0, fails=True))

    def test_a_build_without_gpu_code_says_so(self):
        self.assertIn("CPU-only, since the machine has neither", self.configure(nvcc="", driver=0))
        self.assertIn(
            "CPU-only, since LANESORT_CUDA is OFF", self.configure("-DLANESORT_CUDA=OFF", cards="90")
        )
        self.assertFalse(self.pip_fetches_nvcc({"cmake.define.LANESORT_CUDA": "OFF"}, nvcc=""))

    def test_cuda_12_serves_drivers_from_12_4(self):
        self.assertEqual(self.targets(nvcc="12.8", driver=12040, cards="80"), "sm_80")
        self.assertIn("nvcc 12.8 needs 12.4", self.configure(nvcc="12.8", driver=12020, cards="80"))

    def test_a_build_that_cannot_run_here_says_so(self):
        self.assertIn(
            "CUDA 12.8, but code from nvcc 13.0 needs 13.0", self.configure(driver=12080, cards="90")
        )
        self.assertIn("sm_70: lanesort needs sm_75", self.configure(nvcc="12.8", cards="70"))
        self.assertIn(
            "sm_86: it holds only sm_89", self.configure("-DLANESORT_CUDA_ARCHITECTURES=89", cards="86")
        )
        ptx = self.configure(
            "-DLANESORT_CUDA_ARCHITECTURES=75-virtual", nvcc="12.8", driver=12040, cards="90"
        )
        self.assertIn("PTX from nvcc 12.8 needs", ptx)

    def test_pip_refuses_such_a_build_unless_it_is_for_another_machine(self):
        self.assertIn("needs 13.0", self.configure("-DSKBUILD=2", driver=12080, cards="90", fails=True))
        named = self.configure("-DSKBUILD=2", "-DLANESORT_CUDA_ARCHITECTURES=90", driver=12080, cards="90")
        self.assertIn("needs 13.0", named)
        self.assertIn("compiles for sm_90 --", self.configure("-DSKBUILD=2", cards="61 90"))
