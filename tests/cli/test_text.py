"""The text format: what it tolerates, what it refuses, and that numbers stay exact."""

import decimal
import math
import random
import struct

from harness import CommandTest, lines, pack, split_npy

AS_TEXT = ("--input-format", "text")


class Tolerance(CommandTest):
    def test_files_as_people_save_them(self):
        windows = "30\r\n-1\r\n200\r\n"
        for content in [
            b"30\n-1\n200",
            b"30 -1\t200\n",
            b"30\r-1\r200\r",
            b"30\r\n-1\r\n200\r\n\x1a",
            b"\n \nv\n\t30 \n  -1\n200\n\n# end\n\n",
            b"30\r\r\n-1\r\r\n200\r\r\n",
            *(
                b"%s\n30\n-1\n200\n" % name
                for name in (b"2015_total", b"1st place", b"2015 total", b"95%_ci", b"3rd")
            ),
            b'"30"\n\'-1\'\n" 200 "\n',
            b"+30\n-01\n000000000000000000000000200\n",
            b"30,\n-1;;\n200\n,,\n",
            b"# made by savetxt\n30\n#-7\n-1\n200\n",
            b"Gr\xf6\xdfe\n30\xa0\n-1\n200\n",
            b"sep=;\nvalue\n30\n-1\n200\n",
            b"info\n30\n-1\n200\n",
            "\u00a030\n\u22121\u202f\n\ufeff200\n".encode(),
            "\u5024 1\n30\n-1\n200\n".encode("utf-16"),
            *(("\ufeff" + windows).encode(f"utf-{form}") for form in ("8", "16le", "16be", "32le", "32be")),
        ]:
            with self.subTest(content):
                self.assertEqual(self.sort(stdin=content), b"-1\n30\n200\n")

    def test_other_encodings_must_be_named(self):
        for form in ("UTF-16LE", "UTF-16BE", "UTF-32LE"):
            self.refuse("needs --encoding", stdin="2\n1\n".encode(form))
            self.assertEqual(self.sort("--encoding", form, stdin="2\n1\n".encode(form)), b"1\n2\n")
        self.refuse("cannot convert klingon", "--encoding", "klingon", stdin=b"1\n")
        self.refuse("byte 2: not a valid ascii", "--encoding", "ascii", stdin=b"1\n\xe9\n")

    def test_a_missing_cell_keeps_its_row(self):
        output = self.succeed("top", "-k1", "--smallest", "--indices", "i", stdin=b"v\n30\n\n10\n20\n")
        self.assertEqual((output, self.read("i")), (b"10\n", b"2\n"))
        for options in ([], ["--type", "uint8", *AS_TEXT]):
            for flags, expected in (([], b"0\n255\nNA\nNA\n"), (["--descending"], b"255\n0\nNA\nNA\n")):
                self.assertEqual(self.sort(*options, *flags, stdin=b'NA\n0\n""\n255\n'), expected)
        self.assertEqual(self.sort("--indices", "i", stdin=b"\n0.5\nnan\n-1\n"), b"-1.0\n0.5\n\nnan\n")
        self.assertEqual(self.read("i"), lines([3, 1, 0, 2]))
        self.sort("-o", "out.npy", stdin=b"2\nnull\n1\n")
        self.assert_npy("out.npy", "<f8", [1, 2, math.nan])
        self.refuse(
            "line 2: .* binary int8 cannot show", "--type=int8", *AS_TEXT, "-oout.bin", stdin=b"2\n\n1"
        )
        self.refuse("too long an integer", stdin=lines(["NA", 2**63 - 1]))

    def test_error_cells_are_no_comments(self):
        for cell in (
            "#DIV/0!",
            "#\u00a1DIV/0!",
            "#\u041d/\u0414",
            "########",
            "#NV",
            "#N/A N/A",
            "#Num!",
            "Err:502",
        ):
            for content in (f"1\n{cell}\n2\n", f"v\n{cell}\n"):
                self.refuse("line 2: .* spreadsheet's error value", stdin=content.encode())
            self.refuse("line 1: .* spreadsheet's error value", stdin=f"{cell}\n1\n".encode())
            self.refuse("line 2: .* error value", "--column=a", stdin=f"a,b\n{cell},1\n".encode())

    def test_a_file_sorted_onto_itself_keeps_its_lines(self):
        top, rows, end = (
            "# by me\r\n\r\nprice\r\n# in EUR\r\n",
            ["3.10\r\n", "# odd\r\n +1 \r\n", "2\r\n"],
            "\r\n# end",
        )
        for form in ("utf-8", "utf-8-sig", "utf-16"):
            self.sort(self.write("f", (top + "".join(rows) + end).encode(form)), "-o", "f")
            self.assertEqual(self.read("f"), (top + rows[1] + rows[2] + rows[0] + end).encode(form))
        for arguments, before, after in [
            (["sort", "--skip-lines", "1"], b"9 a\n2.0\n1.50", b"9 a\n1.50\n2.0\n"),
            (["sort"], b"# c\n2.0 1.50\n", b"# c\n1.50\n2.0\n"),
            (["top", "-k1"], b"v\n1\n2.50\n", b"v\n2.50\n"),
            (["unique"], b"v\n2.50\n1\n2.5\n", b"v\n1\n2.50\n"),
        ]:
            self.succeed(*arguments, self.write("f", before), "-o", "f")
            self.assertEqual(self.read("f"), after)

    def test_cells_have_a_limit(self):
        for content in (b"1" * 2**24, b"2\n0." + b"1" * 2**24 + b"\n"):
            self.refuse("under 16 MiB", stdin=content)
        self.refuse("line 2: .* under 16 MiB", "--column=a", stdin=b'a,b\n1,"' + b"x\n" * 2**23 + b'"\n')

    def test_spellings_of_floats(self):
        output = self.sort(stdin=b"NaN\n-nan\n+INF\n-Infinity\n1E3\n.5\n5.\n2.5e-1\n-0\n7\n0e-999\n")
        self.assertEqual(output.split(), b"-inf -0.0 0.0 0.25 0.5 5.0 7.0 1000.0 inf nan nan".split())

    def test_a_nan_from_windows_is_no_header(self):
        self.assertEqual(self.sort(stdin=b"-nan(ind)\r\n1\r\nnan(snan)\r\n"), b"1.0\nnan\nnan\n")

    def test_skipped_lines_must_exist(self):
        self.refuse("--skip-lines is 3, but line 2 is the last", "--skip-lines", "3", stdin=b"2\n1\n")
        for content in (b"title\nname", b""):
            self.assertEqual(self.sort("--skip-lines", "2", stdin=content), b"")

    def test_header_is_noted_once_and_has_no_index(self):
        result = self.run_command("sort", "--indices", "i", stdin=b'\n"height, m"\n2\n1.5\n')
        self.assertEqual((result.stdout, self.read("i")), (b"1.5\n2.0\n", b"1\n0\n"))
        self.assertEqual(result.stderr.count(b"line 2: skipped the header '\"height, m\"'"), 1)

    def test_the_header_of_an_unnamed_pandas_column(self):
        content = b"0\n2.5\n1.0\n3.5\n"
        self.assertIn(b"line 1: '0' is read as a key", self.run_command("sort", stdin=content).stderr)
        self.assertEqual(self.sort(stdin=content), lines([0.0, 1.0, 2.5, 3.5]))
        self.assertEqual(self.sort("--header", stdin=content), lines([1.0, 2.5, 3.5]))

    def test_no_numbers(self):
        for content in (b"", b"\n \n", b"\xef\xbb\xbf", b"\xff\xfe"):
            self.assertEqual(self.sort(stdin=content), b"")

    def test_options_that_settle_ambiguity(self):
        self.assertEqual(self.sort("--flatten", stdin=b"4 3\n2 1\n"), b"1\n2\n3\n4\n")
        self.assertEqual(self.sort("--skip-lines", "2", stdin=b"2024\nSales\nid\n2\n1\n"), b"1\n2\n")
        self.assertEqual(self.sort("--type", "float64", *AS_TEXT, stdin=lines([10**20 + 1])), b"1e+20\n")

    def test_refusals_name_the_line_and_the_cause(self):
        for content, cause in {
            "1\n1,234\n": "line 2: '1,234' has a comma",
            '"1,5"\n2\n': "line 1: .* has a comma",
            "1\n,5\n": "line 2: .* has a comma",
            "nan,5\n2\n": "is a table",
            "1;2\n": "is a table",
            "1 2\n3 4\n": "line 1: '1 2' has a second column.*--flatten",
            "1 234\n5\n": "line 1: .* spaces inside a number",
            "5\r\n\r\n1\t2\r\n": "line 3: .* second column",
            "x y\n1 2\n": "line 2: .* second column",
            "total\n1 234\n": "line 2: .* spaces inside a number",
            "1\u00a0234\n": "line 1: .* group its digits",
            "1.234.567\n": "group its digits",
            "1'234\n": "group its digits",
            "(1.25)\n2\n": "line 1: .* leading minus",
            "2\n1.25-\n": "line 2: .* leading minus",
            "0x10\n": "not a decimal number",
            "12kg\n5\n": "line 1: .* characters after the number",
            "1 Mar 2024\n5\n": "line 1: .* no date like",
            "1-2\n": "not a date",
            "1\n2e\n": "line 2: .* characters after the number",
            "$5\n6\n": "line 1: .* not a number",
            "\u20ac5\n6\n": "line 1: .* not a number",
            "1\n--2\n": "line 2: .* not a number",
            "1\nabc\n": "line 2: 'abc' is not a number",
            "Title\nname\n1\n": "line 2: .*\n.*--skip-lines",
            "2015\n1.5\n2.5\n3.5\n": "line 1: .* could be a header; say --header",
            "words alone\n": "line 1: .* no numbers follow",
            '"1\n': "quote that does not close",
            "1\n" * 3000 + "2\0\n": "byte 6001 is zero",
            "1\n1e309\n": "line 2: .* out of range for float64",
            "1e99999999999999999999\n": "out of range for float64",
            f"{2**64}\n": "does not fit in 64 bits",
            f"{-(2**63) - 1}\n": "does not fit in 64 bits",
            f"-1\n{2**63}\n": "line 1: '-1' is negative",
            f"{2**53 + 1}\n0.5\n": "line 1: .* too long an integer for float64",
        }.items():
            with self.subTest(content[-40:]):
                self.refuse(cause, stdin=content.encode())
        self.refuse("ends inside a UTF-16LE character", stdin="1\n".encode("utf-16")[:-1])


class Exactness(CommandTest):
    def test_integers_of_every_length(self):
        edges = [10**power + step for power in range(19) for step in (-1, 0, 1)]
        generator = random.Random(1)
        many = [generator.getrandbits(generator.randint(1, 63)) for _ in range(100_000)]
        for descr, keys in {
            "<i8": [*edges, *(-key for key in edges), -(2**63), 2**63 - 1, *many],
            "<u8": [*edges, 10**19, 2**63, 2**64 - 1],
        }.items():
            self.assertEqual(self.sort(stdin=lines(keys)), lines(sorted(keys)))
            fields, data = split_npy(self.sort("--output-format", "npy", stdin=lines(keys)))
            self.assertEqual((fields["descr"], data), (descr, pack(descr, sorted(keys))))

    def test_one_line_of_the_densest_text(self):
        self.assertEqual(self.sort(stdin=b"1 " * 1_200_000), b"1\n" * 1_200_000)

    def test_limits_of_stated_integer_types(self):
        limits = {"bool": (0, 1)}
        for bits in (8, 16, 32, 64):
            limits[f"int{bits}"] = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
            limits[f"uint{bits}"] = (0, 2**bits - 1)
        for name, (least, most) in limits.items():
            with self.subTest(name):
                options = ("--type", name, *AS_TEXT)
                self.assertEqual(self.sort(*options, stdin=lines([most, least])), lines([least, most]))
                self.refuse(f"out of range for {name}", *options, stdin=lines([most + 1]))
                self.refuse(f"out of range for {name}", *options, stdin=lines([least - 1]))

    def test_whole_floats_as_a_stated_integer_type(self):
        self.write("keys.txt", b"1e3\n2.000000000000000000e+00\n")
        self.assertEqual(self.sort("keys.txt", "--type", "int16"), b"2\n1000\n")
        keys = [0, 10**15, 2**64 - 1]
        padded = lines(f"{key}.{'0' * 25}" for key in keys)
        self.assertEqual(self.sort("--type", "uint64", *AS_TEXT, stdin=padded), lines(keys))
        self.refuse("not a plain integer", "--type", "int64", *AS_TEXT, stdin=b"1.%025d0" % 1)
        self.refuse("'1.5' is not a plain integer", "--type", "int16", *AS_TEXT, stdin=b"1.5")

    def test_doubles_are_read_and_printed_as_by_python(self):
        generator = random.Random(2)
        bits = [generator.randrange(0x7FF << 52) for _ in range(20_000)] + list(range(1, 200))
        bits += [(field << 52) + step for field in range(1, 0x7FF) for step in (-1, 0, 1)]
        keys = struct.unpack(f"<{len(bits)}d", pack("<u8", bits))
        written = [generator.choice(("%r", "%.17e", "%.18e", "%.30e")) % key for key in keys]
        written += [f"{digits}e{power}" for digits in (1, 5, 123) for power in range(-330, 306)]
        written += [f"{2**53 + odd}.0" for odd in range(1, 50, 2)]  # ties
        written += ["1.7976931348623157e308", "0." + "0" * 200_000 + "1e200001"]
        output = self.sort("--type", "float64", *AS_TEXT, stdin=lines(written))
        self.assertEqual(output, lines(sorted(map(float, written))))

    def test_different_numbers_never_merge(self):
        for low, high in [
            ("1700000000.123456701", "1700000000.123456789"),
            ("1e-400", "2e-400"),
            ("0", "1e-400"),
        ]:
            content = lines([high, "NA", low, high])
            self.assertEqual(self.succeed("unique", "--counts", "n", stdin=content), lines([low, high, "NA"]))
            self.assertEqual(self.read("n"), lines([1, 2, 1]))
            self.refuse("differs from .* on line 1, but not in float64", "-o", "out.npy", stdin=content)
        self.assertEqual(
            self.succeed("unique", stdin=b"0.1000000000000000055\n2\n.10000000000000000550"), b"0.1\n2.0\n"
        )

    def test_long_decimals_are_ordered_exactly(self):
        generator = random.Random(4)
        forms = ("%d", "-%d", "0.1%020d", "-1.%030d", "%de-400", "9007199254740%03d", "1%025d")
        keys = [generator.choice(forms) % generator.randrange(300) for _ in range(3000)]
        for flags in ([], ["--descending"]):
            output = self.sort("--column", "k", *flags, stdin=lines(["k", *keys]))
            self.assertEqual(output, lines(["k", *sorted(keys, key=decimal.Decimal, reverse=bool(flags))]))

    def test_float32_is_rounded_once(self):
        with decimal.localcontext() as context:
            context.prec = 60
            just_over_a_tie = 1 + decimal.Decimal(2) ** -24 + decimal.Decimal(10) ** -40
        output = self.sort("--type", "float32", *AS_TEXT, stdin=lines([just_over_a_tie, 0.1, 2**24 + 1]))
        self.assertEqual(output, b"0.1\n1.0000001\n16777216.0\n")

    def test_narrow_floats_round_trip(self):
        generator = random.Random(3)
        for name, descr, bits in (
            ("float16", "<u2", range(0x7C01)),
            ("bfloat16", "<u2", range(0x7F81)),
            ("float32", "<u4", sorted(generator.sample(range(0x7F800000), 50_000))),
        ):
            with self.subTest(name):
                content = pack(descr, bits)
                self.sort(self.write("keys.bin", content), "--type", name, "-o", "keys.txt")
                self.assertEqual(self.sort("keys.txt", "--type", name, "--output-format", "raw"), content)
                if name != "bfloat16":
                    printed = [float(word) for word in self.read("keys.txt").split()]
                    self.assertEqual(pack("<f" + descr[2], printed), content)

    def test_float16_range(self):
        options = ("--type", "float16", *AS_TEXT)
        self.assertEqual(self.sort(*options, stdin=lines([65519, 2e-8, math.nan])), b"0.0\n65500.0\nnan\n")
        self.refuse("out of range for float16", *options, stdin=b"65520")
