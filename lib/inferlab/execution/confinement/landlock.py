"""The sandbox for systems that block user namespaces. It needs no privilege.

Landlock restricts files and, from ABI 6, signals. seccomp restricts the rest. The constants are those of
``linux/landlock.h``.
"""

import ctypes
import importlib.util
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from inferlab.execution import limits
from inferlab.execution.confinement import libc, paths
from inferlab.execution.confinement.process_group import ProcessGroupSandbox
from inferlab.execution.confinement.seccomp import SystemCallFilter
from inferlab.execution.limits import ExitCause

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
VERSION_FLAG, PATH_BENEATH, SCOPE_SIGNAL = 1, 1, 2
EXECUTE, WRITE_FILE, READ_FILE, READ_DIRECTORY, TRUNCATE = 1, 2, 4, 8, 1 << 14
READ = EXECUTE | READ_FILE | READ_DIRECTORY
FILE_ACCESS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE  # all that a rule for a single file may grant
TRUNCATION_ABI, SIGNAL_SCOPE_ABI = 3, 6
MACHINE_INFORMATION = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")


def get_abi_version() -> int:
    """Raises OSError if the kernel has no Landlock, or has it turned off."""
    return libc.call_libc("syscall", CREATE_RULESET, None, ctypes.c_size_t(0), VERSION_FLAG)


def list_read_rules(readable: Sequence[Path], hidden_paths: Sequence[Path]) -> Iterator[tuple[Path, int]]:
    """Yield paths with the access granted beneath them.

    Landlock cannot deny a path inside an allowed directory, so such a directory is allowed entry by entry.
    Python must still list it in order to import, which also shows the names beneath it. So it is listable
    only if all that it hides is the installed course, whose file names are public.
    """
    hidden = paths.list_hidden_paths(hidden_paths)
    private = hidden - {path.resolve() for path in paths.list_solution_directories()}
    directories = {path.resolve() for path in paths.list_import_directories()}
    pending = list({path.resolve() for path in paths.list_exposed_paths(readable)})
    while pending:
        if (path := pending.pop()) in hidden:
            continue
        if any(hidden_path.is_relative_to(path) for hidden_path in hidden):
            directories.add(path)
            pending += (entry for entry in path.iterdir() if not entry.is_symlink())
        else:
            yield path, READ
    for directory in directories:
        if not any(private_path.is_relative_to(directory) for private_path in private):
            yield directory, READ_DIRECTORY


class LandlockPolicy:
    """What all of a fork server's sandboxes share."""

    def __init__(self, readable: Sequence[Path], hidden_paths: Sequence[Path]) -> None:
        self._abi = get_abi_version()
        right_count = 12 + min(self._abi, TRUNCATION_ABI)  # ABI 1 has 13 rights; 2 and 3 each add one
        self._all_access = (1 << right_count) - 1
        rules = [
            *list_read_rules(readable, hidden_paths),
            *((Path(name), READ) for name in MACHINE_INFORMATION),
            (Path(os.devnull), FILE_ACCESS),
        ]
        # Each kernel adds these, and there can be one for every installed package.
        self._rules = [
            (bytes(path), access if path.is_dir() else access & FILE_ACCESS) for path, access in rules
        ]
        self._filter = SystemCallFilter(
            allow_truncation=self._abi >= TRUNCATION_ABI, allow_all_signals=self._abi >= SIGNAL_SCOPE_ABI
        )
        importlib.util.find_spec("_absent")  # caches each import directory's listing, while that is allowed
        libc.set_process_option(libc.SET_CHILD_SUBREAPER, 1)

    def restrict_process(self, scratch_directory: Path) -> None:
        # The descriptor stays open: a rule follows an inode, and /proc replaces those that are not in use.
        os.open("/proc/self", os.O_PATH)
        scope = SCOPE_SIGNAL if self._abi >= SIGNAL_SCOPE_ABI else 0
        attributes = struct.pack("=QQQ", self._all_access, 0, scope)
        ruleset = libc.call_libc("syscall", CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0)
        for path, access in [
            *self._rules,
            (b"/proc/self", READ),
            (bytes(scratch_directory), self._all_access),
        ]:
            _add_rule(ruleset, path, access & self._all_access)
        libc.drop_privileges()
        libc.call_libc("syscall", RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
        self._filter.load()


def _add_rule(ruleset: int, path: bytes, access: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except FileNotFoundError:  # removed since the server started
        return
    libc.call_libc("syscall", ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", access, descriptor), 0)
    os.close(descriptor)


class LandlockSandbox(ProcessGroupSandbox):
    """The filter keeps every process in the group. The scratch space has no quota, so it is measured."""

    def __init__(self, scratch_root: Path, policy: LandlockPolicy) -> None:
        super().__init__(scratch_root)
        self._policy = policy
        self._free_bytes = self._get_free_bytes()

    def enter(self) -> None:
        super().enter()
        libc.set_parent_death_signal()
        self._policy.restrict_process(self.scratch_directory)

    def find_own_violation(self) -> ExitCause | None:
        with suppress(FileNotFoundError):  # not every kernel has this file; the server counts too
            if len(Path("/proc/thread-self/children").read_bytes().split()) > limits.MAX_PROCESSES:
                return ExitCause.PROCESSES
        free_bytes, self._free_bytes = self._free_bytes, self._get_free_bytes()
        has_grown = free_bytes - self._free_bytes > limits.MB
        return ExitCause.DISK if has_grown and self.is_scratch_full([os.getpid()]) else None

    def is_scratch_full(self, pids: list[int]) -> bool:
        try:
            return _exceeds_limit(_list_files(self.working_directory)) or _exceeds_limit(
                _list_files(self.temporary_directory), *map(_list_deleted_files, pids)
            )
        except OSError:  # a directory that cannot be measured could hold anything
            return True

    def _get_free_bytes(self) -> int:
        status = os.statvfs(self.scratch_directory)
        return status.f_bfree * status.f_frsize


def _exceeds_limit(*listings: Iterator[os.stat_result]) -> bool:
    sizes = {}  # by inode, since links and descriptors can share one
    for listing in listings:
        for status in listing:
            sizes[status.st_dev, status.st_ino] = 512 * status.st_blocks
            if len(sizes) > limits.MAX_SCRATCH_FILES:
                return True
    return sum(sizes.values()) > limits.MAX_SCRATCH_BYTES


def _list_files(directory: Path) -> Iterator[os.stat_result]:
    pending = [str(directory)]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False)
                pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []


def _list_deleted_files(pid: int) -> Iterator[os.stat_result]:
    """Yield the files that a process holds open without a name."""
    with suppress(OSError):  # it has exited
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if (status := link.stat()).st_nlink == 0:
                    yield status
