"""Counts and statuses in pinned host memory, which every GPU can write. They spare a waiting host a copy."""

from __future__ import annotations

import ctypes
from abc import abstractmethod
from typing import Any

from lanesort._frameworks.base import Array, Framework

# No status, and clear above a status's 32 bits. A count of just this many only waits for the stream.
_UNWRITTEN = (1 << 32) - 1
_POLLS = 1000  # about 50 microseconds with the GIL held; a longer wait is left to the stream
_PAGE_SIZE = 4096


class _Word(int):
    """An address."""

    cell: ctypes.c_uint64


class WithPinnedWords(Framework):
    def __init__(self, *arguments: Any, **hooks: Any) -> None:
        super().__init__(*arguments, **hooks)
        # An exception can end a call while a kernel has yet to write its word. So the pages are never freed,
        # and only a word that has been read is used again.
        self._pages: list[object] = []
        self._free_words: list[_Word] = []

    @abstractmethod
    def allocate_pinned(self, size: int) -> tuple[object, int]:
        """The memory's owner, and its address."""

    @abstractmethod
    def wait(self, like: Array) -> None:
        """Waits for the current stream of the array's GPU."""

    def _take_word(self) -> _Word:
        while True:
            try:
                return self._free_words.pop()
            except IndexError:
                page, start = self.allocate_pinned(_PAGE_SIZE)
                self._pages.append(page)
                for word in map(_Word, range(start, start + _PAGE_SIZE, 8)):
                    word.cell = ctypes.c_uint64.from_address(word)
                    self._free_words.append(word)

    def new_word(self, like: Array, on_device: bool) -> Any:
        if on_device or self.is_capturing(like):
            return super().new_word(like, on_device)
        word = self._take_word()
        word.cell.value = _UNWRITTEN
        return word

    def read_word(self, word: Any, like: Array, is_stored_once: bool) -> int:
        if type(word) is not _Word:
            return super().read_word(word, like, is_stored_once)
        cell = word.cell
        for _ in range(_POLLS if is_stored_once else 0):
            if cell.value != _UNWRITTEN:
                break
        else:
            self.wait(like)
        value = cell.value
        self._free_words.append(word)
        return value
