"""A system call allowlist for what Landlock does not restrict: sockets, IPC, metadata and other processes.

libseccomp compiles the filter, and knows each architecture's call numbers. An unlisted call fails with
ENOSYS, on which the C library falls back to an older one, so calls added by later kernels are closed too.
"""

import ctypes
import errno
import os
import socket
import struct
import tempfile
from collections.abc import Iterator
from typing import Any

from inferlab.execution.confinement.libc import call_libc

ALLOW, FAIL_WITH_ERRNO = 0x7FFF0000, 0x00050000
SUCCEED_WITHOUT_EFFECT = FAIL_WITH_ERRNO  # errno 0
NOT_EQUAL, EQUAL, MASKED_EQUAL = 1, 4, 7
CLONE_NAMESPACES_OR_PARENT = 0x7E028000
SET_SECCOMP, FILTER_MODE = 22, 2  # an option of prctl(2), and its argument
INSTRUCTION = struct.Struct("=4si")  # Linux's sock_filter: the operation with its jumps, and the operand
PID_PLACEHOLDER = 0x12345678  # above Linux's highest pid, and unlike every other operand

# Each acts only on the caller's own memory, descriptors and children, or on a path that Landlock checks.
ALLOWED_CALLS = """
    access alarm arch_prctl brk capget chdir clock_getres clock_gettime clock_nanosleep close close_range
    copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2
    epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat faccessat2 fadvise64 fchdir
    fdatasync flock fork fstat fstatfs fsync ftruncate futex get_mempolicy getcpu getcwd getdents getdents64
    getegid geteuid getgid getgroups getitimer getpeername getpgrp getpid getppid getrandom getresgid
    getresuid getrlimit getrusage getsockname getsockopt gettid gettimeofday getuid link linkat lseek lstat
    madvise mbind membarrier memfd_create mincore mkdir mkdirat mknod mknodat mmap mprotect mremap msync
    munmap nanosleep newfstatat pause pipe pipe2 poll ppoll pread64 preadv preadv2 pselect6 pwrite64 pwritev
    pwritev2 read readlink readlinkat readv recvfrom recvmsg rename renameat renameat2 restart_syscall rmdir
    rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam sched_getscheduler
    sched_yield select sendfile sendmsg sendto set_robust_list set_tid_address setitimer setrlimit setsockopt
    shutdown sigaltstack signalfd4 splice stat statfs statx symlink symlinkat sysinfo time timer_create
    timer_delete timer_gettime timer_settime timerfd_create timerfd_gettime timerfd_settime times umask uname
    unlink unlinkat vfork wait4 waitid write writev
"""
# Landlock would let these change any file of the grader's user, or let a process leave its group.
# Ordinary code such as shutil.copy calls them, so they report success.
IGNORED_CALLS = "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat setsid setpgid"
EXTENDED_ATTRIBUTE_CALLS = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
# Duplication, flags, locks, pipe sizes and seals; not F_SETOWN, which directs a signal at any process.
FCNTL_COMMANDS = (*range(8), 36, 37, 38, *range(1030, 1035))
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX; not those that set a file's attributes.
IOCTL_REQUESTS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# Thread and mapping names, and the capability bounding set; not PR_SET_DUMPABLE, which would hide open files.
PRCTL_OPTIONS = (15, 16, 23, 0x53564D41)


class Comparison(ctypes.Structure):
    """libseccomp's ``scmp_arg_cmp``."""

    _fields_ = (
        ("argument_index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first_operand", ctypes.c_uint64),
        ("second_operand", ctypes.c_uint64),
    )


Rule = tuple[Any, ...]  # the action, the call's name, and any comparisons


def _match_bits(argument_index: int, value: int, mask: int = 0xFFFFFFFF) -> Comparison:
    return Comparison(argument_index, MASKED_EQUAL, mask, value & mask)


def _list_rules() -> Iterator[Rule]:
    yield from ((ALLOW, name) for name in ALLOWED_CALLS.split())
    yield from ((SUCCEED_WITHOUT_EFFECT, name) for name in IGNORED_CALLS.split())
    yield from ((FAIL_WITH_ERRNO | errno.ENOTSUP, name) for name in EXTENDED_ATTRIBUTE_CALLS.split())
    # With a path and no times it must fail, or Path.touch would not go on to create the file.
    yield SUCCEED_WITHOUT_EFFECT, "utimensat", Comparison(1, EQUAL, 0)
    yield SUCCEED_WITHOUT_EFFECT, "utimensat", Comparison(2, NOT_EQUAL, 0)
    yield FAIL_WITH_ERRNO | errno.EACCES, "socket"
    # An event loop needs a pair. A datagram pair could send to any named socket.
    yield ALLOW, "socketpair", _match_bits(0, socket.AF_UNIX), _match_bits(1, socket.SOCK_STREAM, 0xF)
    yield ALLOW, "clone", _match_bits(0, 0, CLONE_NAMESPACES_OR_PARENT)
    # Before ABI 3, Landlock lets a read-only open truncate a file.
    for name, flags_index in (("open", 1), ("openat", 2)):
        yield ALLOW, name, _match_bits(flags_index, 0, os.O_TRUNC)
        for access_mode in (os.O_WRONLY, os.O_RDWR):
            yield ALLOW, name, _match_bits(flags_index, os.O_TRUNC | access_mode, os.O_TRUNC | os.O_ACCMODE)
    for name in ("prlimit64", "sched_setaffinity", "getpgid", "getsid"):  # pid 0 is the caller
        yield ALLOW, name, _match_bits(0, 0)
    yield from ((ALLOW, "fcntl", _match_bits(1, command)) for command in FCNTL_COMMANDS)
    yield from ((ALLOW, "ioctl", _match_bits(1, request)) for request in IOCTL_REQUESTS)
    yield from ((ALLOW, "prctl", _match_bits(0, option)) for option in PRCTL_OPTIONS)


def _list_signal_rules(allow_all: bool) -> list[Rule]:
    """Without ``allow_all``, a process can signal itself and its group. A filter cannot recognize a child."""
    if allow_all:
        return [(ALLOW, "kill"), (ALLOW, "tgkill")]
    pid = PID_PLACEHOLDER
    targets = ("kill", 0), ("kill", pid), ("kill", -pid), ("tgkill", pid)
    return [(ALLOW, name, _match_bits(0, target)) for name, target in targets]


class FilterProgram(ctypes.Structure):
    """Linux's ``sock_fprog``."""

    _fields_ = (("instruction_count", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class SystemCallFilter:
    """Compiled once in the fork server, and loaded in each kernel. Raises OSError without libseccomp."""

    def __init__(self, *, allow_truncation: bool, allow_all_signals: bool) -> None:
        rules = [*_list_rules(), *_list_signal_rules(allow_all_signals)]
        self._program = _compile_rules([*rules, (ALLOW, "truncate")] if allow_truncation else rules)

    def load(self) -> None:
        """Restrict the calling process, which must have set ``PR_SET_NO_NEW_PRIVS``."""
        operands = {PID_PLACEHOLDER: os.getpid(), -PID_PLACEHOLDER: -os.getpid()}
        instructions = [
            INSTRUCTION.pack(operation, operands.get(operand, operand))
            for operation, operand in INSTRUCTION.iter_unpack(self._program)
        ]
        program = FilterProgram(len(instructions), b"".join(instructions))
        call_libc("prctl", SET_SECCOMP, ctypes.c_ulong(FILTER_MODE), ctypes.byref(program))


def _compile_rules(rules: list[Rule]) -> bytes:
    """Return the BPF program. Compiling takes longer than all the rest of a kernel's start."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(FAIL_WITH_ERRNO | errno.ENOSYS))

    def call_library(function: str, *arguments: object) -> None:
        if (result := getattr(library, function)(context, *arguments)) < 0:
            raise OSError(-result, f"{function}: {os.strerror(-result)}")

    for action, name, *conditions in rules:
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:  # otherwise this architecture has no such call
            array = (Comparison * len(conditions))(*conditions)
            call_library("seccomp_rule_add_array", action, number, len(conditions), array)
    with tempfile.TemporaryFile() as file:
        call_library("seccomp_export_bpf", file.fileno())
        file.seek(0)
        return file.read()
