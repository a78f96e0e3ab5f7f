"""The .npy and raw formats."""

import itertools
import math
import random
import struct
from pathlib import Path

from harness import STRUCT_CODES, CommandTest, npy, npy_header, pack, split_npy, stable_order

FIXTURES = Path(__file__).parent / "fixtures"


def header(descr="'<i4'", shape="(2,)"):
    return npy_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")


class Npy(CommandTest):
    def test_every_type_and_byte_order(self):
        for code, order in itertools.product(STRUCT_CODES, "<>"):
            descr = ("|" if code[1] == "1" else order) + code
            keys = {"b": [1, 0, 1, 0], "u": [200, 0, 7, 0], "i": [100, -128, 0, -128]}.get(
                code[0], [math.nan, 0.0, -math.inf, -0.0, 1.5, 0.0]
            )
            for flags in ([], ["--descending"]):
                with self.subTest(descr=descr, flags=flags):
                    expected = stable_order(keys, bool(flags))
                    fields, data = split_npy(self.sort("--indices", "i", *flags, stdin=npy(descr, keys)))
                    self.assertEqual(fields, {"descr": descr, "fortran_order": False, "shape": (len(keys),)})
                    self.assertEqual(data, pack(descr, [keys[i] for i in expected]))
                    self.assertEqual(split_npy(self.read("i"))[1], pack("<i8", expected))

    def test_files_written_by_numpy(self):
        for name in ("version1", "version2", "version3"):
            with self.subTest(name):
                output = self.sort(str(FIXTURES / f"{name}.npy"), "--axis", "0")
                self.assertEqual(output, (FIXTURES / "sorted_along_axis0.npy").read_bytes())

    def test_every_axis_in_both_orders(self):
        shape = (3, 4, 1, 5)
        cells = list(itertools.product(*map(range, shape)))
        generator = random.Random(1)
        keys = {cell: generator.randrange(6) for cell in cells}
        for fortran, axis in itertools.product((False, True), range(-4, 4)):
            stored = sorted(cells, key=lambda cell: cell[::-1]) if fortran else cells
            values, indices = {}, {}
            for cell in cells:
                run = [keys[(*cell[: axis % 4], i, *cell[axis % 4 + 1 :])] for i in range(shape[axis])]
                indices[cell] = stable_order(run)[cell[axis]]
                values[cell] = run[indices[cell]]
            with self.subTest(fortran=fortran, axis=axis):
                content = npy("<i2", [keys[cell] for cell in stored], shape, fortran)
                fields, data = split_npy(self.sort("--axis", str(axis), "--indices", "i.bin", stdin=content))
                self.assertEqual((fields["shape"], fields["fortran_order"]), (shape, fortran))
                self.assertEqual(data, pack("<i2", [values[cell] for cell in stored]))
                self.assertEqual(self.read("i.bin"), pack("<i8", [indices[cell] for cell in cells]))

    def test_text_and_flatten_follow_c_order(self):
        content = npy(">i4", [6, 3, 5, 2, 4, 1], (2, 3), fortran=True)
        self.assertEqual(self.sort("--output-format", "text", stdin=content), b"4 5 6\n1 2 3\n")
        output = self.sort("--flatten", "--indices", "i.txt", stdin=content)
        self.assertEqual(split_npy(output)[0]["shape"], (6,))
        self.assertEqual(self.read("i.txt"), b"5\n4\n3\n2\n1\n0\n")

    def test_degenerate_shapes(self):
        for shape in ((), (0,), (2, 0), (0, 5), (1 << 50, 0), (1,) * 64):
            with self.subTest(shape):
                keys = [7] * math.prod(shape)
                fields, data = split_npy(self.sort("--indices", "i.txt", stdin=npy("<i4", keys, shape)))
                self.assertEqual((fields["shape"], data), (shape, pack("<i4", keys)))
                self.assertEqual(self.read("i.txt"), b"0\n" * len(keys))

    def test_headers_of_other_writers(self):
        content = npy_header('{ "shape":(2L,1L), "fortran_order":False, "descr":"=u1" }') + b"\2\1"
        self.assertEqual(split_npy(self.sort("--axis=0", stdin=content))[1], b"\1\2")

    def test_long_input_from_a_pipe(self):
        keys = random.Random(2).choices(range(1 << 32), k=100_000)
        self.assertEqual(split_npy(self.sort(stdin=npy("<u4", keys)))[1], pack("<u4", sorted(keys)))

    def test_every_truncation(self):
        content = npy("<i2", [2, 1], version=2)
        for size in range(len(content)):
            with self.subTest(size):
                self.refuse("truncated", self.write("cut.npy", content[:size]))

    def test_refusals_from_a_file_and_from_a_pipe(self):
        for cause, content in {
            # No machine has this much, so allocating first would give another message.
            "promises 4611686018427387904 bytes of data, but only 4": header(shape=(1 << 60,)) + bytes(4),
            "more data follows": npy("<i4", [1]) * 2,
            "shape is too large": header(shape=(1 << 32, 1 << 32)),
            "the .npy shape is too large": header(shape=(0, 1 << 70)),
            "more than 64 dimensions": header(shape=(1,) * 65),
            "expected a length": header(shape=(-1,)),
            "structured array": header(descr="[('a', '<i4')]"),
            "complex numbers of type '<c8'": header(descr="'<c8'"),
            "Python objects": header(descr="'|O'"),
            "dates": header(descr="'<M8[s]'"),
            "version 4.0": npy("<i4", [1], version=4),
            "claims to be 4294967295 bytes": b"\x93NUMPY\2\0\xff\xff\xff\xff",
            "no 'shape'": npy_header("{'descr': '<i4', 'fortran_order': False}"),
            "repeated key 'shape'": header(shape="(), 'shape': ()"),
        }.items():
            with self.subTest(cause):
                self.refuse(cause, self.write("bad.npy", content))
                self.refuse(cause, stdin=content)

    def test_options_that_do_not_fit_the_file(self):
        content = npy("<i4", [1])
        self.refuse("--axis 1 is out of range", "--axis", "1", stdin=content)
        self.refuse("holds int32, but --type says float32", "--type", "float32", stdin=content)
        self.refuse("only to text", "--skip-lines", "1", stdin=content)
        self.refuse("not a .npy file", self.write("text.npy", b"1\n2\n"))


class Raw(CommandTest):
    def test_keys_keep_their_bits(self):
        bits = [0x7FC00002, 0, 0xFFC00001, 0x80000000, 0x7F800000, 0x7FC00001, 0xFF800000, 0]
        output = self.sort("--type", "float32", stdin=pack("<u4", bits))
        self.assertEqual(output, pack("<u4", [bits[i] for i in (6, 1, 3, 7, 4, 0, 2, 5)]))

    def test_small_integers_are_not_taken_for_text(self):
        self.assertEqual(self.sort("--type", "int16", stdin=pack("<i2", [50, 3])), pack("<i2", [3, 50]))

    def test_formats_follow_extensions_unless_stated(self):
        self.write("keys.bin", struct.pack("<2h", 5, -3))
        self.sort("keys.bin", "--type", "int16", "-o", "a.NPY", "--indices", "b.csv")
        self.assertEqual(split_npy(self.read("a.NPY"))[1], struct.pack("<2h", -3, 5))
        self.assertEqual(self.read("b.csv"), b"1\n0\n")
        self.sort("keys.bin", "--type", "int16", "-o", "c.npy", "--output-format", "text", "--indices", "d")
        self.assertEqual((self.read("c.npy"), self.read("d")), (b"-3\n5\n", b"1\n0\n"))

    def test_any_non_zero_bool_is_true(self):
        self.assertEqual(self.sort("--type", "bool", "--output-format", "text", stdin=b"\xff\0"), b"0\n1\n")

    def test_text_is_not_sorted_as_bytes_unless_asked(self):
        for content in (b"2\n1\n", b"nan\ninf\n", b"3\r\n1\r\n2\r\n\x1a", "\u6e29\u5ea6\n3\n1".encode()):
            self.refuse("looks like text", "--type", "int16", stdin=content)
        self.assertEqual(self.sort("--type", "uint8", "--input-format", "raw", stdin=b"2\n1\n"), b"\n\n12")

    def test_refusals(self):
        self.refuse("5 bytes are not a multiple of 4", "--type", "int32", stdin=bytes(5))
        self.refuse("not a multiple of 4", "--type", "int32", self.write("cut.bin", bytes(10_001)))
        self.refuse("needs its key type", "cut.bin")
        self.refuse("neither .npy nor text", stdin=pack("<i4", [1, 2]))
        self.refuse("no bfloat16 type", "--type", "bfloat16", "-o", "out.npy", stdin=bytes(2))


class Formats(CommandTest):
    def test_foreign_files_are_not_sorted_as_bytes_unless_asked(self):
        for cause, start in {
            "zip archive": b"PK\3\4",
            "gzip": b"\x1f\x8b\x08\0",
            "zstd": b"\x28\xb5\x2f\xfd",
            "xz": b"\xfd7zXZ\0",
            "bzip2": b"BZh91AY&SY",
            "lz4": b"\x04\x22\x4d\x18",
            "HDF5": b"\x89HDF\r\n\x1a\n",
            "Parquet": b"PAR1\x15\4",
        }.items():
            with self.subTest(cause):
                self.refuse(cause, stdin=start)
                self.refuse(cause, "--type", "uint8", stdin=start)
                self.refuse(cause, self.write("keys.npy", start))
                output = self.sort(self.write("keys.bin", start), "--type", "uint8")
                self.assertEqual(output, bytes(sorted(start)))
        name = self.write("keys.safetensors", b"\2\1")
        self.refuse("keys.safetensors: cannot read this format", name, "--type", "uint8")
        self.assertEqual(self.sort(name, "--type", "uint8", "--input-format", "raw"), b"\1\2")

    def test_no_output_gets_the_name_of_a_foreign_format(self):
        self.refuse("out.npz: cannot write this format", "-o", "out.npz", stdin=b"1", code=2)
        self.refuse("GZ: cannot write this format", "--indices", "order.txt.GZ", stdin=b"1", code=2)
        self.assertEqual(self.files(), [])
        self.sort("-o", "out.json", "--output-format", "text", "--indices", "order.gzz", stdin=b"1")
        self.assertEqual((self.read("out.json"), self.read("order.gzz")), (b"1\n", b"0\n"))

    def test_a_file_sorted_onto_itself_keeps_its_format(self):
        self.sort(self.write("keys.bin", npy("<i2", [2, 1])), "-o", "./keys.bin")
        self.assert_npy("keys.bin", "<i2", [1, 2])
        self.sort(self.write("keys.raw", b"2\n1\n"), "--input-format", "text", "-o", "keys.raw")
        self.assertEqual(self.read("keys.raw"), b"1\n2\n")

    def test_tables_get_the_separator_that_their_name_promises(self):
        self.sort("-o", "keys.csv", "--indices", "order.tsv", stdin=npy("<i2", [2, 1, 3, 4], (2, 2)))
        self.assertEqual((self.read("keys.csv"), self.read("order.tsv")), (b"1,2\n3,4\n", b"1\t0\n0\t1\n"))
