"""Keeping freed memory for the arrays that follow."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's numbers for its settings


def keep_freed_memory() -> None:
    """glibc hands temporary arrays back to the system, and faulting them in again is a fifth of a training step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, 2**30)
        libc.mallopt(_MMAP_THRESHOLD, 2**25)
