"""Linux system calls for which Python has no function."""

import ctypes
import os
import signal
from functools import cache

SET_PDEATHSIG, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 1, 36, 38  # options of prctl(2)
CAPABILITY_VERSION_3 = 0x20080522


@cache
def _load_libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call_libc(function: str, *arguments: object) -> int:
    if (result := getattr(_load_libc(), function)(*arguments)) < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return int(result)


def set_process_option(option: int, value: int) -> None:
    call_libc("prctl", option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def set_parent_death_signal() -> None:
    set_process_option(SET_PDEATHSIG, signal.SIGKILL)


def drop_privileges() -> None:
    """Clear every capability. No program that this process runs can regain one."""
    set_process_option(SET_NO_NEW_PRIVS, 1)
    call_libc("capset", (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())
