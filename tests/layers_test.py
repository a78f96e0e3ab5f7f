"""Checks that the includes of src/ only point downward, and what kernels may call."""

import graphlib
import os
import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"

# A file may include files of its own layer, and of the layers in earlier rows.
LAYERS = [
    ["core"],
    ["gpu/device", "cpu"],
    ["gpu/runtime"],
    ["gpu/transpose"],
    ["gpu/sort"],
    ["gpu"],
    ["chunks"],
    ["api"],
]


def includes():
    for path in sorted(SOURCE.rglob("*")):
        if path.suffix in (".c", ".h", ".cu", ".cuh"):
            for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                found = [folder / name for folder in (path.parent, SOURCE) if (folder / name).exists()]
                if found:
                    yield path.relative_to(SOURCE), Path(os.path.relpath(found[0], SOURCE))


def layer_of(path):
    return next(
        (row, name) for row, names in enumerate(LAYERS) for name in names if path.is_relative_to(name)
    )


def module_of(path):
    """A source and its header count as one."""
    return path.with_suffix("") if path.suffix in (".c", ".h") else path


def method_of(path):
    """A method is a folder within an operation of the GPU back end. Other files stand for themselves."""
    is_method = path.parts[0] == "gpu" and path.parts[1] != "runtime" and len(path.parts) > 3
    return Path(*path.parts[:3]) / "*" if is_method else module_of(path)


class Layers(unittest.TestCase):
    def test_layers_only_include_lower_ones(self):
        edges = list(includes())
        self.assertGreater(len(edges), 100)
        upward = [
            f"{user} includes {used}"
            for user, used in edges
            if layer_of(used) != layer_of(user) and layer_of(used)[0] >= layer_of(user)[0]
        ]
        self.assertEqual(upward, [])

    def test_no_cycles(self):
        for node_of in (module_of, method_of):
            with self.subTest(node_of.__name__):
                graph = graphlib.TopologicalSorter()
                for user, used in includes():
                    if node_of(user) != node_of(used):
                        graph.add(str(node_of(user)), str(node_of(used)))
                graph.prepare()  # raises CycleError, which lists the cycle

    def test_only_one_kernel_calls_into_the_driver(self):
        """Such a call costs device memory from when its kernel is loaded: see assertion.cu."""
        calls = re.compile(r"\b(fail_assertion|__assert_fail|assert|printf|malloc)\(")
        callers = {path.name for path in SOURCE.rglob("*.cu*") if calls.search(path.read_text())}
        self.assertEqual(callers, {"ptx.cuh", "assertion.cu"})


if __name__ == "__main__":
    unittest.main()
