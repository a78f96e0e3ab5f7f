"""lanesort top."""

import math
import random

from harness import CommandTest, npy, stable_order

OUTPUTS = ("-o", "values.npy", "--indices", "indices.npy")


class Top(CommandTest):
    def test_text(self):
        for arguments, values, indices in [
            (["-k", "3"], b"5\n5\n3\n", b"1\n3\n2\n"),
            (["-k1", "--smallest"], b"1\n", b"0\n"),
            (["-k=0"], b"", b""),
            (["-k", "9"], b"5\n5\n3\n1\n", b"1\n3\n2\n0\n"),
        ]:
            output = self.succeed("top", *arguments, "--indices", "indices", stdin=b"1 5 3 5")
            self.assertEqual((output, self.read("indices")), (values, indices))
        self.assertEqual(self.succeed("top", "-k", "2"), b"")

    def test_is_the_start_of_the_sort(self):
        generator = random.Random(1)
        keys = [generator.choice([math.nan, -0.0, 0.0, generator.gauss(0, 1)]) for _ in range(3000)]
        for k in (10, 2900):
            for flags in ([], ["--smallest"]):
                self.succeed("top", f"-k{k}", *flags, *OUTPUTS, stdin=npy(">f8", keys))
                order = stable_order(keys, descending=not flags)[:k]
                self.assert_npy("values.npy", ">f8", [keys[i] for i in order])
                self.assert_npy("indices.npy", "<i8", order)

    def test_axes(self):
        keys = [1, 9, 4, 7, 2, 8]
        for shape, fortran, axis, result, values, indices in [
            ((2, 3), False, "-1", (2, 1), [9, 8], [1, 2]),
            ((2, 3), False, "0", (1, 3), [7, 9, 8], [1, 0, 1]),
            ((3, 2), True, "0", (1, 2), [9, 8], [1, 2]),
            ((3, 2), True, "1", (3, 1), [7, 9, 8], [1, 0, 1]),
        ]:
            self.succeed("top", "-k1", "--axis", axis, *OUTPUTS, stdin=npy("<u2", keys, shape, fortran))
            self.assert_npy("values.npy", "<u2", values, result, fortran)
            self.assert_npy("indices.npy", "<i8", indices, result, fortran)
        self.succeed("top", "-k2", "--flatten", *OUTPUTS, stdin=npy("<u2", keys, (3, 2), fortran=True))
        self.assert_npy("indices.npy", "<i8", [2, 5])

    def test_scalars_and_empty_arrays(self):
        for keys, shape, result in [([4], (), (1,)), ([], (0, 3), (0, 2)), ([], (3, 0), (3, 0))]:
            self.succeed("top", "-k2", *OUTPUTS, stdin=npy("<i4", keys, shape))
            self.assert_npy("values.npy", "<i4", keys, result)

    def test_wrong_usage(self):
        self.refuse("as in -k 10", command="top", code=2)
        self.refuse("-k needs a count, not '-1'", "-k", "-1", command="top", code=2)
        self.refuse("-k needs a count", "-k", command="top", code=2)
