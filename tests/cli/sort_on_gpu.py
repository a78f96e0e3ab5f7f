#!/usr/bin/env python3
"""Runs each command on the GPU and checks every bit. Fails without a GPU.

Usage: sort_on_gpu.py PATH_TO_LANESORT
"""

import collections
import math
import os
import random
import sys
import unittest

from harness import CommandTest, lines, npy, pack, split_npy, stable_order


class SortOnGpu(CommandTest):
    def test_info_names_the_code_that_runs(self):
        info = self.succeed("info").decode()
        print(info)
        built_and_run = r"(?s)built for:[^\n]* (\w+)\b.*\ncuda:0: [^\n]+\n  runs \1 \((machine code|PTX)"
        self.assertRegex(info, built_and_run + r"[^\n]*, tuning: \w+\n")

    def test_floats_with_indices(self):
        generator = random.Random(1)
        # Multiples of 1/64 are exact in float32, and few enough to tie often.
        keys = [round(generator.gauss(0, 1000) * 64) / 64 for _ in range(1_000_003)]
        for special in (math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0) * 100:
            keys[generator.randrange(len(keys))] = special
        self.write("keys.npy", npy("<f4", keys))

        for flags in ([], ["--descending"], ["--memory-limit", "2M"]):
            outputs = ("-o", "sorted.npy", "--indices", "order.npy")
            result = self.run_command("sort", "keys.npy", *outputs, "--device", "cuda", "--stats", *flags)
            print(result.stderr.decode())
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr, rb"device +cuda:0")
            order = stable_order(keys, "--descending" in flags)
            for name, expected in {
                "sorted.npy": pack("<f4", [keys[i] for i in order]),
                "order.npy": pack("<i8", order),
            }.items():
                self.assertTrue(split_npy(self.read(name))[1] == expected, f"{name} is wrong with {flags}")
        self.refuse("memory_limit", "keys.npy", "--device", "cuda", "--memory-limit", "1K")

    def test_unique_and_top(self):
        generator = random.Random(2)
        keys = [generator.randrange(-50_000, 50_000) for _ in range(200_003)]
        self.write("keys.npy", npy("<i4", keys))
        common = ("keys.npy", "--device", "cuda", "-o", "a.npy")

        self.succeed("unique", *common, "--counts", "b.npy")
        values, counts = zip(*sorted(collections.Counter(keys).items()), strict=True)
        self.assert_npy("a.npy", "<i4", values)
        self.assert_npy("b.npy", "<i8", counts)

        self.succeed("top", "-k100", *common, "--indices", "b.npy")
        order = stable_order(keys, descending=True)[:100]
        self.assert_npy("a.npy", "<i4", [keys[i] for i in order])
        self.assert_npy("b.npy", "<i8", order)

        self.succeed("quantile", "-q0,0.5,1", *common)
        self.assert_npy("a.npy", "<f8", sorted(keys)[::100_001])

    def test_table_by_two_columns(self):
        generator = random.Random(3)
        rows = [(generator.randrange(50), generator.randrange(999) / 8, i) for i in range(100_003)]
        table = [
            lines(["a,b,c", *(",".join(map(str, row)) for row in each)])
            for each in (rows, sorted(rows, key=lambda row: (row[0], -row[1])))
        ]
        self.assertTrue(
            self.sort("--column=a", "--column=b:desc", "--device=cuda", stdin=table[0]) == table[1]
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    os.environ["LANESORT_BINARY"] = sys.argv.pop()
    unittest.main()
