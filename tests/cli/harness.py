"""What the command's tests share: running it in a scratch folder, an oracle, and a .npy codec."""

import ast
import math
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

PATIENCE = 60  # seconds; only stops a hung test

STRUCT_CODES = {
    "b1": "?", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i",
    "u4": "I", "i8": "q", "u8": "Q", "f2": "e", "f4": "f", "f8": "d",
}  # fmt: skip


def stable_order(keys, descending=False):
    """The positions of the sorted keys: ties in input order, NaNs last."""
    numbers = [i for i, key in enumerate(keys) if not math.isnan(key)]
    nans = [i for i, key in enumerate(keys) if math.isnan(key)]
    return sorted(numbers, key=keys.__getitem__, reverse=descending) + nans


def pack(descr, keys):
    return struct.pack(f"{descr[0].replace('|', '<')}{len(keys)}{STRUCT_CODES[descr[1:]]}", *keys)


def lines(keys):
    return "".join(f"{key}\n" for key in keys).encode()


def npy_header(dictionary, version=1):
    text = dictionary.encode() + b"\n"
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(text)) + text


def npy(descr, keys, shape=None, fortran=False, version=1):
    """A .npy file whose keys are given in the order in which they are stored."""
    fields = {"descr": descr, "fortran_order": fortran, "shape": (len(keys),) if shape is None else shape}
    return npy_header(repr(fields), version) + pack(descr, keys)


def split_npy(content):
    """The header's dictionary and the data of a version 1 file."""
    assert content[:8] == b"\x93NUMPY\x01\x00"
    end = 10 + int.from_bytes(content[8:10], "little")
    assert end % 64 == 0
    return ast.literal_eval(content[10:end].decode()), content[end:]


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.binary = os.path.abspath(os.environ["LANESORT_BINARY"])

    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def assert_npy(self, name, descr, keys, shape=None, fortran=False):
        header = {"descr": descr, "fortran_order": fortran, "shape": (len(keys),) if shape is None else shape}
        self.assertEqual(split_npy(self.read(name)), (header, pack(descr, keys)))

    def files(self):
        return sorted(os.listdir(self.folder))

    def run_command(self, *arguments, stdin=b"", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        options["input" if isinstance(stdin, bytes) else "stdin"] = stdin
        return subprocess.run(
            [self.binary, *arguments], cwd=self.folder, timeout=PATIENCE, check=False, **options
        )

    def start(self, *arguments, **options):
        """Starts a sort that waits for its standard input."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = self.enterContext(
            subprocess.Popen([self.binary, "sort", *arguments], cwd=self.folder, **options)
        )
        self.addCleanup(process.kill)
        return process

    def enterContext(self, manager):  # unittest has it from Python 3.11
        self.addCleanup(manager.__exit__, None, None, None)
        return manager.__enter__()

    def sort(self, *arguments, **options):
        return self.succeed("sort", *arguments, **options)

    def succeed(self, *arguments, **options):
        """Returns the standard output of a command that must succeed."""
        result = self.run_command(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def refuse(self, cause, *arguments, code=1, command="sort", **options):
        """Runs a command that must fail, print no result and name the cause."""
        result = self.run_command(command, *arguments, **options)
        self.assertEqual(result.returncode, code, result.stderr)
        self.assertFalse(result.stdout)
        self.assertRegex(result.stderr.decode(errors="replace"), cause)
