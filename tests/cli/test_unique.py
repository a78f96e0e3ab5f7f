"""lanesort unique."""

import collections
import math
import random
import resource

from harness import STRUCT_CODES, CommandTest, npy, pack

OUTPUTS = ("-o", "values.npy", "--counts", "counts.npy")


class Unique(CommandTest):
    def test_text(self):
        output = self.succeed("unique", "--counts", "counts", stdin=b"id\r\n7\r\n-3\r\n+7\r\n")
        self.assertEqual((output, self.read("counts")), (b"-3\n7\n", b"1\n2\n"))
        self.assertEqual(self.succeed("unique", stdin=b"nan -0.0 1 0 NaN"), b"-0.0\n1.0\nnan\n")
        self.assertEqual(self.succeed("unique", "--flatten", stdin=b"2 1\n1 3\n"), b"1\n2\n3\n")
        self.assertEqual(self.succeed("unique"), b"")

    def test_every_type_and_byte_order(self):
        generator = random.Random(1)
        for code in STRUCT_CODES:
            for descr in ["|" + code] if code[1] == "1" else ["<" + code, ">" + code]:
                keys = [generator.randrange(2 if code == "b1" else 100) for _ in range(600)]
                self.succeed("unique", *OUTPUTS, stdin=npy(descr, keys, (20, 30), fortran=True))
                values, counts = zip(*sorted(collections.Counter(keys).items()), strict=True)
                self.assert_npy("values.npy", descr, values)
                self.assert_npy("counts.npy", "<i8", counts)

    def test_counts_of_bytes_need_little_memory(self):
        def limit_memory():  # to eight times the input
            resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))

        if self.run_command("--version", preexec_fn=limit_memory).returncode != 0:
            self.skipTest("a sanitizer needs more addresses")
        self.write("keys.bin", bytes(range(256)) * (1 << 16))
        self.succeed("unique", "keys.bin", "--type=uint8", "--threads=1", *OUTPUTS, preexec_fn=limit_memory)
        self.assert_npy("values.npy", "|u1", range(256))
        self.assert_npy("counts.npy", "<i8", [1 << 16] * 256)

    def test_raw_onto_itself(self):
        self.write("keys.bin", pack("<f4", [2, math.inf, 2, -1]))
        self.succeed("unique", "keys.bin", "--type", "float32", "-o", "keys.bin")
        self.assertEqual(self.read("keys.bin"), pack("<f4", [-1, 2, math.inf]))

    def test_slices(self):
        # [[[5, 6], [1, 2], [5, 6]], [[7, 8], [3, 4], [7, 8]]] in both orders.
        in_c, in_fortran = [5, 6, 1, 2, 5, 6, 7, 8, 3, 4, 7, 8], [5, 7, 1, 3, 5, 7, 6, 8, 2, 4, 6, 8]
        for content in (npy("<i2", in_c, (2, 3, 2)), npy("<i2", in_fortran, (2, 3, 2), fortran=True)):
            self.succeed("unique", "--axis", "1", *OUTPUTS, stdin=content)
            self.assert_npy("values.npy", "<i2", [1, 2, 5, 6, 3, 4, 7, 8], (2, 2, 2))
            self.assert_npy("counts.npy", "<i8", [1, 2])
            for axis in ("0", "-1"):
                self.succeed("unique", "--axis", axis, *OUTPUTS, stdin=content)
                self.assert_npy("values.npy", "<i2", in_c, (2, 3, 2))
        self.refuse("--axis 3 is out of range", "--axis", "3", command="unique", stdin=content)

    def test_scalars_and_empty_slices(self):
        for keys, shape, result, counts in [
            ([4], (), (1,), [1]),
            ([], (0, 3), (0, 3), []),
            ([], (10**15, 0), (1, 0), [10**15]),
        ]:
            self.succeed("unique", "--axis", "0", *OUTPUTS, stdin=npy("<i4", keys, shape))
            self.assert_npy("values.npy", "<i4", keys, result)
            self.assert_npy("counts.npy", "<i8", counts)

    def test_wrong_usage(self):
        self.refuse("unknown option '--descending'", "--descending", command="unique", code=2)
        self.refuse("both outputs", "--counts", "-", command="unique", code=2)
