"""Outputs lose nothing: failures, interrupts, links, streams and permissions."""

import os
import resource
import signal
import stat
import subprocess
import time
import unittest

from harness import PATIENCE, CommandTest

UNSORTED, SORTED, INDICES = b"3\n1\n2\n", b"1\n2\n3\n", b"1\n2\n0\n"


class Outputs(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("keys", UNSORTED)

    def assert_untouched(self, *others):
        self.assertEqual((self.read("keys"), self.files()), (UNSORTED, sorted(["keys", *others])))

    def await_temporaries(self, count):
        deadline = time.monotonic() + PATIENCE
        while sum(name.startswith(".lanesort-") for name in self.files()) < count:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def test_output_may_be_the_input(self):
        self.sort("keys", "-o", "keys", "--indices", self.write("order", b"old"))
        self.assertEqual((self.read("keys"), self.read("order")), (SORTED, INDICES))
        self.assertEqual(self.files(), ["keys", "order"])

    def test_bad_input_replaces_nothing(self):
        self.refuse("line 2", "-o", "keys", "--indices", "order", stdin=b"1\nx\n")
        self.assert_untouched()

    def test_no_room_for_either_output_replaces_nothing(self):
        for room in (3, 100):  # 100 bytes hold the keys, but not the .npy file of indices
            self.refuse(
                "cannot write: File too large",
                *("keys", "-o", "keys", "--indices", "order.npy"),
                preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            )
            self.assert_untouched()

    def test_full_device(self):
        with open("/dev/full", "wb") as full:
            self.refuse("No space left", "keys", "-o", "keys", "--indices", "-", stdout=full)
            self.assertEqual(self.run_command("info", stdout=full).returncode, 1)
        self.assert_untouched()

    def test_failed_second_rename_undoes_the_first(self):
        for first in ("keys", "new"):
            process = self.start("-o", first, "--indices", "order")
            self.await_temporaries(2)
            (self.folder / "order").mkdir()
            self.assertIn(b"order: cannot replace", process.communicate(UNSORTED, PATIENCE)[1])
            self.assertEqual(process.returncode, 1)
            (self.folder / "order").rmdir()
            self.assert_untouched()

    def test_interrupt_between_the_two_outputs(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE):
            with self.subTest(number):
                process = self.start(
                    *("-o", "keys", "--indices", "-"),
                    preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
                )
                process.stdin.write(b"1\n" * 300_000)  # the indices are more than a pipe holds
                process.stdin.close()
                process.stdout.read(1)
                process.send_signal(number)
                self.assertEqual(process.wait(PATIENCE), -number)
                self.assert_untouched()

    def test_ignored_signal_stays_ignored(self):
        process = self.start("-o", "keys", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.await_temporaries(1)
        process.send_signal(signal.SIGHUP)
        process.communicate(UNSORTED, PATIENCE)
        self.assertEqual((process.returncode, self.read("keys")), (0, SORTED))

    def test_outputs_must_differ(self):
        (self.folder / "link").symlink_to("new")
        for first, second in (("new", "./new"), ("new", "link"), ("keys", "./keys"), ("-", "-")):
            self.refuse("both outputs", "keys", "-o", first, "--indices", second, code=2)
        self.assert_untouched("link")

    def test_only_the_main_output_may_replace_the_input(self):
        self.refuse("keys: is the input", "keys", "--indices", "keys", code=2)
        with open(self.folder / "keys", "rb") as keys:
            self.refuse("keys: is the input", "--counts", "keys", command="unique", stdin=keys, code=2)
        self.assert_untouched()

    def test_unusable_paths(self):
        (self.folder / "loop").symlink_to("loop")
        for path, cause in {"a/b": "No such file", ".": "Is a directory", "loop": "Too many levels"}.items():
            self.refuse(cause, "keys", "-o", "keys", "--indices", path)
        self.assert_untouched("loop")

    def test_links_are_followed_and_kept(self):
        (self.folder / "sub").mkdir()
        (self.folder / "sub/link").symlink_to("../keys")
        (self.folder / "chain").symlink_to(self.folder / "sub/link")
        (self.folder / "dangling").symlink_to("sub/order")
        self.sort("keys", "-o", "chain", "--indices", "dangling")
        self.assertEqual((self.read("keys"), self.read("sub/order")), (SORTED, INDICES))
        self.assertTrue(all((self.folder / name).is_symlink() for name in ("sub/link", "chain", "dangling")))

    def test_permissions(self):
        (self.folder / "keys").chmod(0o664)
        self.sort("keys", "-o", "keys", "--indices", "order", umask=0o027)
        modes = [stat.S_IMODE((self.folder / name).stat().st_mode) for name in ("keys", "order")]
        self.assertEqual(modes, [0o664, 0o640])

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_owner_is_kept(self):
        os.chown(self.folder / "keys", 1234, 5678)
        self.sort("keys", "-o", "keys")
        status = (self.folder / "keys").stat()
        self.assertEqual((status.st_uid, status.st_gid, self.read("keys")), (1234, 5678, SORTED))

    @unittest.skipIf(os.geteuid() == 0, "root may write to any file")
    def test_read_only_file_is_not_replaced(self):
        (self.folder / "keys").chmod(0o444)
        self.refuse("Permission denied", "keys", "-o", "keys")
        self.assert_untouched()

    def test_named_pipes_are_written_in_turn(self):
        for name in ("first", "second"):
            os.mkfifo(self.folder / name)
        process = self.start("keys", "-o", "first", "--indices", "second")
        output = subprocess.check_output(["cat", "first", "second"], cwd=self.folder, timeout=PATIENCE)
        self.assertEqual((output, process.wait(PATIENCE)), (SORTED + INDICES, 0))
        self.assertTrue((self.folder / "first").is_fifo())

    def test_open_descriptors_are_written_through(self):
        self.write("log", b"old\n")
        with open(self.folder / "log", "ab") as log:
            self.sort("keys", "-o", "/dev/fd/1", stdout=log)
            self.sort("keys", "--indices", f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
        self.assertEqual(self.read("log"), b"old\n" + SORTED + INDICES)

    def test_closed_standard_output_is_an_error(self):
        self.refuse("standard output", "keys", "--indices", "order", preexec_fn=lambda: os.close(1))
        self.assert_untouched()
