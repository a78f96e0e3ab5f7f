"""Counts and statuses in pinned host memory, which every GPU can write. They spare a waiting host a copy."""

from __future__ import annotations

import ctypes
from abc import abstractmethod
from typing import Any

from lanesort._frameworks.base import Array, Framework

_PAGE_SIZE = 4096


class WithPinnedWords(Framework):
    def __init__(self, *arguments: Any, **hooks: Any) -> None:
        super().__init__(*arguments, **hooks)
        # An exception can end a call while a kernel has yet to write its word. So the pages are never freed,
        # and only a word that has been read is used again.
        self._pages: list[object] = []
        self._free_words: list[int] = []

    @abstractmethod
    def allocate_pinned(self, size: int) -> tuple[object, int]:
        """The memory's owner, and its address."""

    @abstractmethod
    def wait(self, like: Array) -> None:
        """Waits for the current stream of the array's GPU."""

    def new_word(self, like: Array, on_device: bool) -> Any:
        if on_device or self.is_capturing(like):
            return super().new_word(like, on_device)
        while True:
            try:
                return self._free_words.pop()
            except IndexError:
                page, start = self.allocate_pinned(_PAGE_SIZE)
                self._pages.append(page)
                self._free_words.extend(range(start, start + _PAGE_SIZE, 8))

    def read_word(self, word: Any, like: Array, has_arrived: bool) -> int:
        if type(word) is not int:
            return super().read_word(word, like, has_arrived)
        if not has_arrived:
            self.wait(like)
        value = ctypes.c_uint64.from_address(word).value
        self._free_words.append(word)
        return value
