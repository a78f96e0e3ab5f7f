"""Arguments, help, devices, statistics and progress."""

import os
import pty
import re
import select
import subprocess

from harness import PATIENCE, CommandTest, pack

NO_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


class Usage(CommandTest):
    def test_each_help_has_an_example(self):
        for arguments in (
            ["--help"],
            ["-h"],
            ["sort", "--help"],
            ["unique", "-h"],
            ["top", "-h"],
            ["quantile", "-h"],
            ["info", "-h"],
        ):
            result = self.run_command(*arguments)
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stdout, rb"Examples?:\n  lanesort ")

    def test_released_options_stay(self):
        """Scripts rely on these. Options may be added, but none removed, renamed or given another kind."""
        shared = (
            *("-o, --output OUT", "--axis N", "--flatten", "--type TYPE", "--skip-lines N", "--stats"),
            *("--input-format FORMAT", "--output-format FORMAT"),
            *("--device DEVICE", "--memory-limit SIZE", "--threads N"),
            *(
                "--column KEY",
                "--delimiter CHAR",
                "--decimal CHAR",
                "--header",
                "--no-header",
                "--encoding NAME",
            ),
        )
        released = {
            "sort": {*shared, "--indices OUT2", "--descending"},
            "unique": {*shared, "--counts OUT2"},
            "top": {*shared, "--indices OUT2", "-k K", "--smallest"},
            "quantile": {*shared, "-q P[,P...]", "--method METHOD"},
            "info": set(),
        }
        overview = self.succeed("--help").decode()
        self.assertEqual(
            re.findall(r"^  (\S.*?)  ", overview, re.MULTILINE), [*released, "-h, --help", "--version"]
        )
        for command, options in released.items():
            listed = re.findall(r"^  (-.*?)  ", self.succeed(command, "--help").decode(), re.MULTILINE)
            self.assertEqual(set(listed), {*options, "-h, --help"})

    def test_version(self):
        self.assertRegex(self.run_command("--version").stdout, rb"^lanesort \d+\.\d+\.\d+\n$")

    def test_wrong_command(self):
        for arguments in ([], ["shuffle"], ["info", "file"], ["info", "--stats"]):
            result = self.run_command(*arguments)
            self.assertEqual((result.returncode, result.stdout), (2, b""))

    def test_wrong_options(self):
        for cause, arguments in {
            "unknown option '--desc'": ["--desc"],
            "--descending takes no value": ["--descending=yes"],
            "--output needs a file name": ["-o"],
            "--indices needs a file name": ["--indices", "--stats"],
            "--indices needs a file name\n": ["--indices", "-o", "out"],
            "--axis needs an integer, not '1x'": ["--axis", "1x"],
            "--type needs bool, .*not 'int'": ["--type", "int"],
            "--device needs": ["--device", "cuda:-1"],
            "--threads needs": ["--threads", "0"],
            "--input-format needs": ["--input-format", "csv"],
            "second file 'b'": ["a", "b"],
            "exclude each other": ["--axis", "0", "--flatten"],
        }.items():
            with self.subTest(cause):
                self.refuse(cause, *arguments, code=2)

    def test_spellings_of_arguments(self):
        self.write("-keys", b"2\n1\n")
        self.sort("-oa", "--indices=b", "--axis", "-1", "--threads=1", "--", "-keys")
        self.assertEqual((self.read("a"), self.read("b")), (b"1\n2\n", b"1\n0\n"))
        self.sort("-o", "overridden", "-o=c", stdin=b"2 1")
        self.assertEqual(self.files(), ["-keys", "a", "b", "c"])

    def test_devices_by_name(self):
        for device in ("auto", "cpu"):
            self.assertEqual(self.sort("--device", device, stdin=b"2 1"), b"1\n2\n")
        self.refuse("^lanesort: ", "--device", "cuda:1", stdin=b"2 1", env=NO_GPU, code=1)

    def test_memory_limits(self):
        for size in ("1", "64k", "1500M", "2GB", "2GiB", "16777215T"):
            self.assertEqual(self.sort("--memory-limit", size, stdin=b"2 1"), b"1\n2\n")
        for size in ("", "0", "-1", "G", "1.5G", "2X", "2Gi", "16777216T", "9" * 20):
            self.refuse("--memory-limit needs a whole number", "--memory-limit", size, code=2)

    def test_unreadable_input(self):
        self.refuse("absent: cannot open: No such file", "absent")
        self.refuse("Is a directory", ".")

    def test_does_not_wait_for_a_terminal_unasked(self):
        self.refuse("no input", stdin=self.open_terminal()[1], code=2)

    def test_a_batch_job_that_names_no_input_replaces_nothing(self):
        self.write("keys", b"2\n1\n")
        for command, option, cause in [
            ("unique", "--counts", "no input: 'keys' names an output"),
            ("sort", "--indices", "no input: 'keys' names an output"),
            ("sort", "-o", "no input"),
        ]:
            self.refuse(cause, option, "keys", command=command, stdin=subprocess.DEVNULL, code=2)
        self.assertEqual(self.read("keys"), b"2\n1\n")
        self.assertEqual(self.sort("-", stdin=subprocess.DEVNULL), b"")

    def test_info_counts_the_threads_that_a_sort_may_use(self):
        core = {min(os.sched_getaffinity(0))}
        info = self.run_command("info", env=NO_GPU, preexec_fn=lambda: os.sched_setaffinity(0, core))
        self.assertIn(b"\ncpu: 1 thread\n", info.stdout)

    def test_missing_gpu_is_explained_alike_by_info_and_sort(self):
        info = self.run_command("info", env=NO_GPU)
        self.assertEqual(info.returncode, 0)
        built = rb"built for:( the CPU only|( (sm|compute)_\w+)+)\n"
        self.assertRegex(info.stdout, rb"^lanesort \S+\n%scpu: [1-9]\d* threads?\ncuda: none: .+\n$" % built)
        result = self.run_command("sort", "--device", "cuda", "-o", "out", stdin=b"1\n", env=NO_GPU)
        self.assertEqual((result.returncode, self.files()), (1, []))
        self.assertIn(info.stdout.split(b"none: ")[1], result.stderr)

    def test_stats(self):
        result = self.run_command("sort", "--stats", stdin=b"2\n1\n")
        self.assertEqual(result.stdout, b"1\n2\n")
        times = b"".join(name + rb" +\d+\.\d+ s\n" for name in b"read parse sort write total".split())
        self.assertRegex(result.stderr, rb"^device +cpu.*\nkeys +2 int64\n" + times + b"$")

    def test_success_is_silent(self):
        self.assertEqual(self.run_command("sort", stdin=b"2\n1\n").stderr, b"")

    def open_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        return screen, terminal

    def await_text(self, screen, text):
        shown = b""
        while text not in shown:
            self.assertTrue(select.select([screen], [], [], PATIENCE)[0], shown)
            shown += os.read(screen, 4096)

    def test_progress_appears_on_a_terminal_and_is_erased(self):
        screen, terminal = self.open_terminal()
        process = self.start(stderr=terminal, env={**os.environ, "TERM": "xterm"})
        self.await_text(screen, b"lanesort: read")
        self.assertEqual(process.communicate(b"2\n1\n", PATIENCE)[0], b"1\n2\n")
        self.await_text(screen, b"\r\x1b[K")

    def test_a_terminal_gets_text_for_binary_input(self):
        screen, terminal = self.open_terminal()
        self.sort("--type", "uint8", "--indices", "order", stdin=b"\x02\x01", stdout=terminal)
        self.await_text(screen, b"1\r\n2\r\n")
        self.assertEqual(self.read("order"), pack("<i8", [1, 0]))  # as if there were no terminal
