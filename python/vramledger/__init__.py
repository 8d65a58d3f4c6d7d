"""The memory test of a GPU code. docs/python.md is the manual."""

from ._api import MemoryCheckFailed, NotMeasured, count, no_leak, peak_at_most, range, step

__all__ = ["MemoryCheckFailed", "NotMeasured", "count", "no_leak", "peak_at_most", "range", "step"]
