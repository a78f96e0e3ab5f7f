"""Tables: finding the header, the delimiter and the keys, and keeping every row's bytes."""

import csv
import datetime
import io
import math
import random

from harness import CommandTest, lines, npy


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


class Tables(CommandTest):
    def order(self, content, *options):
        self.sort(*options, "--indices", "order", stdin=content.encode())
        return [int(word) for word in self.read("order").split()]

    def test_rows_keep_their_bytes_in_every_dialect(self):
        generator = random.Random(1)
        notes = ["", "a,b", 'say "hi"', "two\nlines", "x;y\tz|", "# 5", "é", "\r\n\r\n"]
        groups, prices = ["", "NA", -(2**63), 2**63 - 1, 0, 7], ["null", "", "2.50", "-1e3", 3, 0.1]
        rows = [[generator.choice(cells) for cells in (notes, groups, prices, notes)] for _ in range(20_000)]
        header = ["note, free", "group", 'the "price"', ""]

        def key(cell, sign):
            return math.inf if cell in ("", "NA", "null") else sign * float(cell)

        expected = sorted(rows, key=lambda row: (key(row[1], -1), key(row[2], 1)))
        for dialect in (
            {},
            {"delimiter": ";", "quoting": csv.QUOTE_ALL},
            {"delimiter": "\t", "quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n"},
        ):
            content = as_csv([header, *rows], **dialect)
            output = self.sort("--column", "group:desc", "--column", 'the "price"', stdin=content)
            self.assertTrue(output == as_csv([header, *expected], **dialect), dialect)
            output = self.succeed("top", "-k9", "--column=2", "--column=3:asc", stdin=content)
            self.assertEqual(output, as_csv([header, *expected[:9]], **dialect))

    def test_tables_as_programs_write_them(self):
        for writer, (content, *options) in {
            "pandas": [",v\n0,3.5\n1,\n2,1.0\n", "--column=v"],
            "pandas, unnamed": [",0\n0,3.5\n1,\n2,1.0\n", "--column=0"],
            "pandas, unnamed, by number": [",0\n0,3.5\n1,\n2,1.0\n", "--column=2"],
            "pandas, one column": ['0\n3.5\n""\n1.0\n', "--column=0"],
            "write.csv": ['"","v"\n"1",3.5\n"2",NA\n"3",1\n', "--column=v"],
            "write.csv2": ['"";"v"\n"1";3,5\n"2";NA\n"3";1\n', "--column=v"],
            "write.table": ['"n" "v"\n"1" "a b" 3.5\n"2" "c" NA\n"3" "d" 1\n', "--column=v"],
            "write.table, one column": ['"v"\n"1" 3.5\n"2" NA\n"3" 1\n', "--column=v"],
            "savetxt": ["# u,v\n1,3.5e+00\n2,nan\n3,1e+00\n", "--column=v"],
            "Excel": ["\ufeffName, Ort;Preis, netto\r\na;3,5\r\n;\r\nc;1,25\r\n", "--column=2"],
            "Excel, one column": ["Preis\r\n3,5\r\n\r\n1,25\r\n", "--column=preis"],
            "Excel, quoted": ['n,v\na,"3.5"\nb\t,\nc, 1 \n', "--column=v"],
            "sep=": ["sep=|\nn,m|v\na|3,5\nb|\nc|1\n", "--column=v"],
            "titles": ['v,,\n\n"From: a; b"\nn,v,w\na,3,\nb,,\nc,1,\n\nSource: us\n', "--column=v"],
            "years": ["Title\n\nland,2015,2016\na,3,1\nb,,2\nc,1,3\n", "--column=2015"],
            "comments": ["# made, by, me\n#id,v\n#ff,3\n# note\n#aa,\n#00,1\n", "--column=v"],
            "short rows": ["n,m,v\na,a,3\nb,b\n\nc,c,1,,\n", "--column=v"],
            "a row of one cell": ["n,v\na,3\nb\nc,1\n", "--column=v"],
            "no header": ["a\t3\nb\tNA\nc\t1\n", "--column=2"],
            "aligned": ["n   v\na   3\nb  NA\n c  1 \n", "--column=v", "--delimiter= "],
        }.items():
            with self.subTest(writer):
                self.assertEqual(self.order(content, *options), [2, 0, 1])

    def test_what_is_unclear_is_asked(self):
        for content, column, cause, answer, expected in [
            ("2,5;1\n1,5;2\n", "2", "several ways; name the --delimiter", "--delimiter=;", [0, 1]),
            ("0,1\n5,9\n6,8\n", "2", "--header or --no-header", "--header", [1, 0]),
            ("2015,2016\n5,9\n6,8\n", "1", "--header or --no-header", "--header", [0, 1]),
            ("a1,7\n22,6\n", "2", "--header or --no-header", "--no-header", [1, 0]),
            ("a\tb\n1,234\t0\n987\t0\n", "a", "line 2: .*thousands separator", "--decimal=,", [0, 1]),
            ("a;b\n1.234;0\n987;0\n", "a", "line 2: .*thousands separator", "--decimal=.", [0, 1]),
            ("Title\na,b\n2,2\n1,1\n", "2", "is not found.*--skip-lines", "--skip-lines=1", [1, 0]),
        ]:
            with self.subTest(content):
                self.refuse(cause, "--column", column, stdin=content.encode())
                self.assertEqual(self.order(content, "--column", column, answer), expected)
        content = ",0,1\n0,1,9\n1,2,8\n"
        self.refuse("name:N or number:N", "--column=1", stdin=content.encode())
        self.assertEqual(
            [self.order(content, f"--column={c}:1") for c in ("name", "number")], [[1, 0], [0, 1]]
        )

    def test_refusals(self):
        for content, cause in {
            "u,w\n1,2\n": r"'v' is not found.*\n.*line 1 are:\n +1  u\n +2  w\n$",
            "u,w\n1,2\n3,v\n": "'v' is not found",
            "v,v\n1,2\n": "names several",
            "n,v\nSmith, J,2\n": "line 2: .* has 3 cells where the table has 2",
            "i,n,v,w\n1,a,2,3\n2,b\nc\nd,4,5\n": "line 3: '2,b' seems to go on in the next line",
            "n,v\na,1\nb;2\n": "line 3: .* has 1 cell",
            "n,v\na,1\n\nlost\nb,2\n": "line 4: 'lost' has 1 cell",
            'n,v\n"a,1\nb,2\n': "line 2: .* quote that does not close",
            'n,v\n"a,1\n"b",2\n': "line 2: .* quote that does not close",
            'n,v\n"a\nb",1\nc,x\n': "line 4: 'x' is not a number",
            'n,v\na,"1,234"\n': "line 2: .* has a comma",
            "n;v\na;1.234,5\n": "line 2: .* group its digits",
            "n;v\na;1,5\nb;1.234\n": "line 3: .* another decimal mark",
            "v\n01/02/2024\n": "line 2: .* 2024-01-31",
            "v\n2023-02-29\n": "line 2: .* that exists",
            "v\n2024-01-01\n5\n": "line 3: .* has dates",
            "v\n5\n2024-01-01\n": "line 3: .* numbers stand above",
            "v\n2024-01-01T00:00Z\n2024-01-01T00:00\n": "line 3: .* time zone",
        }.items():
            with self.subTest(content):
                self.refuse(cause, "--column=v", stdin=content.encode())
        self.refuse(r"--column NAME.*\n.*line 1 are:\n +1  a, b\n +2  c\n$", stdin=b'"a, b",c\n1,2\n')
        self.refuse("--column applies only to text", "--column=1", stdin=npy("<i4", [1]))
        self.refuse("only as text", "--column=1", "--column=2", "-o", "out.npy", code=2)
        self.refuse("one name or number", "--column=1", "--column=2", command="unique", code=2)

    def test_times_in_any_zone(self):
        generator = random.Random(2)
        epoch = datetime.datetime.fromisoformat("0002-01-01T00:00+00:00")
        times = [
            epoch + datetime.timedelta(microseconds=generator.getrandbits(bits)) for bits in (36, 58) * 2000
        ]
        zones = [datetime.timezone(datetime.timedelta(minutes=minutes)) for minutes in (0, 330, -480)]
        written = [
            time.astimezone(generator.choice(zones)).isoformat(generator.choice("T ")) for time in times
        ]
        self.assertEqual(
            self.order(lines(written).decode(), "--column=1"), sorted(range(4000), key=times.__getitem__)
        )
        printed = self.succeed("unique", stdin=lines(written)).decode().split()
        expected = [
            time.isoformat(timespec="microseconds")[:26].rstrip("0").rstrip(".") + "Z"
            for time in sorted(times)
        ]
        self.assertEqual(printed, expected)

    def test_forms_of_times(self):
        for ascending in (
            ["1969-12-31", "2024-02-29", "NaT"],
            ["1999-12", "2024-01"],
            ["09:30:00", "09:30:00.5", "24:00:00"],
            ["1969-12-31T23:59:59.999999999", "2024-01-01T00:00:00", "2024-01-01T00:00:00.000000001"],
        ):
            self.assertEqual(self.sort(stdin=lines(reversed(ascending))), lines(ascending))

    def test_other_lines(self):
        top, header, end = "\ufeffsep=;\r\nTitle\r\n\r\n", "n;Größe\r\n", "\r\nSource\r\n"
        first, second, comment = "b;2,50\r\n", "a;1\r\n", "# note\r\n"
        for form in ("utf-8", "utf-16-le", "utf-32-be"):
            self.write("t.csv", (top + header + first + comment + second + end).encode(form))
            result = self.run_command("sort", "t.csv", "--column=Größe")
            self.assertEqual(result.stdout.decode(form), "\ufeffsep=;\r\n" + header + second + first)
            self.assertRegex(
                result.stderr, rb"line 2: skipped the title 'Title'\n.*line 9: skipped the footer"
            )
            self.sort("t.csv", "--column=Größe", "-o", "t.csv")
            self.assertEqual(self.read("t.csv").decode(form), top + header + comment + second + first + end)
        for options in (["--column=2"], ["--column=Größe", "--encoding=latin1"]):
            output = self.sort(*options, stdin=b"n,Gr\xf6\xdfe\r\n\xe9,2\r\n\xff,1")
            self.assertEqual(output, b"n,Gr\xf6\xdfe\r\n\xff,1\r\n\xe9,2\r\n")
        for content in (b"", b"n,v\n"):
            self.assertEqual(self.sort("--column=v", stdin=content), content)

    def test_names_may_span_lines(self):
        for title in (b"", b'"About\nn,v\n",\n'):
            for header in (b'"first\nname",v\n', b'"a\nb",v,"c\nv,d"\n'):
                self.assertEqual(
                    self.sort("--column=v", stdin=title + header + b"a,2\nb,1\n"), header + b"b,1\na,2\n"
                )

    def test_values_of_a_column(self):
        content = b"n;v\na;2,50\nb;\nc;1\nd;2,5\ne;NA\n"
        self.assertEqual(self.succeed("unique", "--column=v", "--counts=n", stdin=content), b"1.0\n2.5\n\n")
        self.assertEqual(self.read("n"), lines([1, 2, 2]))
        self.sort("--column=v", "-o", "v.npy", stdin=content)
        self.assert_npy("v.npy", "<f8", [1, 2.5, 2.5, math.nan, math.nan])

    def test_flatten_reads_the_command_s_own_tables(self):
        for name in ("out.csv", "out.tsv", "out.txt"):
            self.sort("-o", name, stdin=npy("<f4", [math.nan, math.nan, 0, 1, -2.5, math.inf], (3, 2)))
            self.assertEqual(self.sort(name, "--flatten"), lines([-2.5, 0.0, 1.0, math.inf, "nan", "nan"]))
        self.assertEqual(self.sort("--flatten", stdin=b"a;b\n4,5;\n2;1\n"), lines([1.0, 2.0, 4.5, ""]))
        self.refuse("commas may lie inside numbers", "--flatten", stdin=b"1,234\n987\n")
