"""Sorting across the ranks of a torch.distributed group. docs/distributed.md has the method and its costs."""

from lanesort.distributed._sort import sort

__all__ = ["sort"]
