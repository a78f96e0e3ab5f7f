"""lanesort quantile."""

import math
import random
import statistics

from harness import STRUCT_CODES, CommandTest, lines, npy


class Quantile(CommandTest):
    def quantile(self, *arguments, **options):
        return self.succeed("quantile", *arguments, **options)

    def test_methods_give_what_numpy_gives(self):
        for method, expected in {
            "linear": [1.0, 1.5, 2.4, 5.5, 10.0],
            "midpoint": [1.0, 1.5, 3.0, 5.5, 10.0],
            "lower": [1, 1, 2, 4, 10],
            "higher": [1, 2, 4, 7, 10],
            "nearest": [1, 1, 2, 4, 10],
        }.items():
            output = self.quantile("-q0,0.125,.3", "-q", "0.625,1", "--method", method, stdin=b"7 1 10 4 2")
            self.assertEqual(output, lines(expected), method)

    def test_every_type(self):
        generator = random.Random(1)
        for code in STRUCT_CODES:
            keys = [generator.randrange(2 if code == "b1" else 100) for _ in range(42)]
            self.quantile("-q.25,.5,.75", "-o", "out.npy", stdin=npy("<" + code, keys, (6, 7)))
            self.assert_npy("out.npy", "<f8", statistics.quantiles(keys, method="inclusive"))

    def test_missing_cells_and_nans_are_passed_over(self):
        for cells in (["3", "", "1", "NA"], ["3.0", "nan", "null", "1"]):
            content = lines(["n,v", *(f"a,{cell}" for cell in cells)])
            self.assertEqual(self.quantile("-q.5,1", "--column=v", stdin=content), b"2.0\n3.0\n")
        for content in (b"", b"v\nNA\n"):
            self.refuse("no numbers", "-q.5", command="quantile", stdin=content)

    def test_axes(self):
        nan = math.nan
        for keys, fortran in (([1, nan, 5, 3, nan, nan], False), ([1, 3, nan, nan, 5, nan], True)):
            content = npy(">f4", keys, (2, 3), fortran)
            self.quantile("-q0,1", "--axis=0", "--method=lower", "-o", "out.npy", stdin=content)
            self.assert_npy("out.npy", ">f4", [1, nan, 5, 3, nan, 5], (2, 3))
            self.quantile("-q.25", "--axis=-1", "-o", "out.npy", stdin=content)
            self.assert_npy("out.npy", ">f8", [2, 3], (1, 2))
        self.quantile("-q.5", "--axis=1", "-o", "out.npy", stdin=npy("<i4", [], (0, 3)))
        self.assert_npy("out.npy", "<f8", [], (1, 0))

    def test_extremes(self):
        for keys, median in [
            ([-(2**63), 2**63 - 1], 0.0),
            ([-1e308, 1e308], 0.0),
            ([1, 2, math.inf], 2.0),
            ([1, math.inf], math.inf),
        ]:
            self.assertEqual(self.quantile("-q.5", stdin=lines(keys)), lines([median]))
        self.assertEqual(self.quantile("-q1", "--method=lower", stdin=lines([2**64 - 1])), lines([2**64 - 1]))

    def test_dates(self):
        output = self.quantile("-q0,.5", stdin=b"2024-03-01\n\n2024-02-27\n")
        self.assertEqual(output, b"2024-02-27\n2024-02-28T12:00:00\n")

    def test_wrong_usage(self):
        self.refuse("as in -q 0.5", command="quantile", code=2)
        for value in ("50", "-0.1", "nan", "0.5,", "", "0.5;0.9", "5%"):
            self.refuse("from 0 to 1", "-q", value, command="quantile", code=2)
        self.refuse("--method needs", "-q1", "--method=mean", command="quantile", code=2)
