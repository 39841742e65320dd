"""The grader's client for a kernel, with timeouts and crash recovery.

A hang, a crash or memory exhaustion acts as an exception in the statement where it happened: a new kernel
replays everything before that statement, and the notebook continues from the next cell.
A kernel that the system kills is replaced in the same way, and the request is repeated.
"""

import base64
import builtins
import json
import math
import pickle
import secrets
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any, Literal

from inferlab.execution import limits
from inferlab.execution.cases import CaseBatch
from inferlab.execution.launchers import KernelProcess, Launcher
from inferlab.execution.limits import ExitCause

START_TIMEOUT = 300
EXIT_TIMEOUT = 2  # seconds for a kernel that has closed its pipe to end, which shows why it did
KILL_RETRIES = 2
EXIT_MESSAGES = {
    ExitCause.EXITED: "stopped Python",
    ExitCause.CRASHED: "crashed Python",
    ExitCause.KILLED: "was killed by the system",
    ExitCause.TIMEOUT: "did not finish within the time limit",
    ExitCause.MEMORY: "ran out of memory",
    ExitCause.PROCESSES: "started too many processes or threads",
    ExitCause.DISK: "filled its scratch space",
}


class KernelError(ChildProcessError):
    """No kernel could be started. This is never caused by the student's code."""


@dataclass
class Failure:
    """An error in the student's process. Only ``kind``, a built-in exception's name, is checked."""

    kind: str
    name: str = ""
    message: str = ""
    traceback_lines: list[str] = field(default_factory=list)
    test_lines: list[int] = field(default_factory=list)
    is_environmental: bool = False  # caused by a missing file, package, network or stdin
    exit_cause: ExitCause | None = None

    @property
    def is_fatal(self) -> bool:
        """Whether the kernel ended. Then the message is ours, and continues "Your code ..."."""
        return self.exit_cause is not None


@dataclass
class Reply:
    fields: dict[str, Any] = field(default_factory=dict)
    failure: Failure | None = None
    statement_count: int = 0  # how many statements had started


class _Watchdog:
    """Kills a process that passes its deadline. One thread serves all of a kernel's requests."""

    def __init__(self, process: KernelProcess) -> None:
        self.deadline = math.inf
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=[process], daemon=True)
        self._thread.start()

    def _watch(self, process: KernelProcess) -> None:
        while not self._done.wait(0.1):
            if time.monotonic() > self.deadline:
                process.kill()
                return

    def stop(self) -> None:
        self._done.set()
        self._thread.join()


@dataclass(frozen=True)
class Workspace:
    """What a kernel starts with."""

    files: Mapping[str, bytes]
    trusted_files: Collection[str] = ()  # those of them that are the assignment's
    render_figures: bool = True
    has_plain_tests: bool = True  # if not, the integrity monitor records no bindings


@dataclass(frozen=True)
class Step:
    method: Literal["run_cell", "run_test"]
    code: str
    timeout: float
    trusted: bool = False
    statement_count: int | None = None  # run only this many of a cell's statements


class Session:
    def __init__(self, launcher: Launcher, workspace: Workspace) -> None:
        self._launcher, self._workspace = launcher, workspace
        self._process: KernelProcess | None = None
        self._history: list[Step] = []
        self._completed_count = 0  # how many steps of the history the present process has run
        self.has_started = False
        self.interruption = ""  # why the state may differ from what the history should give

    def close(self) -> None:
        self._stop()

    def execute(self, step: Step, follower: Session | None = None) -> Reply:
        """Run a step, and defer to ``follower`` as much of it as finished."""
        reply = self._request_with_retry(
            step.method, self._get_arguments(step, self._workspace.render_figures), step.timeout
        )
        if finished := self._get_finished_part(step, reply):
            self._history.append(finished)
            self._completed_count += self._process is not None
            if follower:
                follower.defer(finished)
        return reply

    def defer(self, step: Step) -> None:
        """Add a step that is run only if a later request needs its effects."""
        self._history.append(step)

    def transfer_kernel(self, other: Session) -> None:
        """Give this session's kernel to one that has the same history and has not started."""
        if self._process is not None:
            other._process, other._watchdog, other.has_started = self._process, self._watchdog, True
            other._completed_count = self._completed_count
            self._process, self._completed_count = None, 0

    def get_value(self, name: str, timeout: float) -> Reply:
        return self._request_with_retry("get_value", (name,), timeout)

    def call_function(self, name: str, cases: Sequence[tuple[Any, ...]], timeout: float) -> Reply:
        return self._request_with_retry("call_function", (name, CaseBatch(cases)), timeout)

    def collect_files(self, timeout: float) -> dict[str, bytes]:
        """Return the files that the history has written, by relative path."""
        encoded = self._request_with_retry("collect_files", (), timeout).fields.get("files", {})
        try:
            return {name: base64.b64decode(text) for name, text in encoded.items() if _is_relative(name)}
        except AttributeError, TypeError, ValueError:  # the kernel can send anything
            return {}

    def replay_history(self) -> None:
        """Start a kernel if there is none, and run the steps of the history that it has not run."""
        retries_left = KILL_RETRIES
        while self._process is None or self._completed_count < len(self._history):
            if self._process is None:
                if failure := self._start():
                    if failure.exit_cause is not ExitCause.KILLED or not retries_left:
                        raise KernelError(f"the kernel did not start: it {failure.message}")
                    retries_left -= 1
                continue
            step = self._history[index := self._completed_count]
            reply = self._send_request(
                step.method, self._get_arguments(step, render_figures=False), step.timeout
            )
            if not (reply.failure and reply.failure.is_fatal):
                self._completed_count += 1
            elif reply.failure.exit_cause is ExitCause.KILLED and retries_left:
                retries_left -= 1
            else:  # the step is cut shorter each time, so this ends
                self.interruption = f"code that had run before {reply.failure.message} when it was run again"
                self._history[index : index + 1] = filter(None, [self._get_finished_part(step, reply)])

    def _start(self) -> Failure | None:
        self._process, self.has_started = self._launcher.launch(), True
        self._watchdog = _Watchdog(self._process)
        workspace = self._workspace
        arguments = workspace.files, list(workspace.trusted_files), workspace.has_plain_tests
        return self._send_request("start", arguments, START_TIMEOUT).failure

    def _request_with_retry(self, method: str, arguments: tuple[Any, ...], timeout: float) -> Reply:
        """Send a request after replaying the history. Retry in a new kernel if the system kills this one."""
        for _ in range(KILL_RETRIES + 1):
            self.replay_history()
            reply = self._send_request(method, arguments, timeout)
            if not (reply.failure and reply.failure.exit_cause is ExitCause.KILLED):
                return reply
        self.interruption = "the system killed the kernel repeatedly"
        return reply

    @staticmethod
    def _get_arguments(step: Step, render_figures: bool) -> tuple[Any, ...]:
        return (
            (step.code, step.statement_count, render_figures, step.trusted)
            if step.method == "run_cell"
            else (step.code,)
        )

    def _get_finished_part(self, step: Step, reply: Reply) -> Step | None:
        if self._process is not None:
            return step
        started_count = min(reply.statement_count, step.statement_count or reply.statement_count)
        return (
            replace(step, statement_count=started_count - 1)
            if step.method == "run_cell" and started_count > 1
            else None
        )

    def _send_request(self, method: str, arguments: tuple[Any, ...], timeout: float) -> Reply:
        process, reply = self._process, Reply()
        assert process is not None
        nonce = secrets.token_hex(8)  # so that a reply cannot be written in advance
        request = pickle.dumps((nonce, method, arguments))
        self._watchdog.deadline = deadline = time.monotonic() + timeout
        try:
            process.requests.write(request)
            process.requests.flush()
            while (line := process.replies.readline(limits.MAX_REPLY_BYTES)) == b".\n":
                reply.statement_count += 1
            fields = json.loads(line)
            if fields["nonce"] == nonce:
                reply.fields, reply.failure = fields, _parse_failure(fields.get("error"))
        except OSError, ValueError, KeyError, TypeError, RecursionError:
            pass  # the kernel is gone, or is sending something that is not a reply
        self._watchdog.deadline = math.inf
        if time.monotonic() > deadline:
            self._stop()
            reply.failure = _build_fatal_failure("TimeoutError", ExitCause.TIMEOUT)
        elif not reply.fields:
            cause = self._stop(EXIT_TIMEOUT)
            reply.failure = _build_fatal_failure("SystemError", cause)
        elif reply.failure and reply.failure.kind == "MemoryError":
            self._stop()  # what filled the memory may still be held
            reply.failure = _build_fatal_failure("MemoryError", ExitCause.MEMORY)
        return reply

    def _stop(self, exit_timeout: float = 0) -> ExitCause:
        process, self._process, self._completed_count = self._process, None, 0
        if process is None:
            return ExitCause.EXITED
        self._watchdog.stop()
        cause = process.finish(exit_timeout)
        process.replies.close()
        with suppress(OSError):
            process.requests.close()
        return cause


def _is_relative(name: str) -> bool:
    path = PureWindowsPath(name)  # which knows both separators
    return bool(path.parts) and not path.anchor and ".." not in path.parts and name.isprintable()


def _build_fatal_failure(kind: str, cause: ExitCause) -> Failure:
    return Failure(kind, kind, EXIT_MESSAGES[cause], exit_cause=cause)


def _parse_failure(error: Any) -> Failure | None:
    if error is None:
        return None
    kind = error["kind"] if error["kind"] in vars(builtins) else "Exception"
    traceback_lines, lines = (
        [str(line)[:300] for line in error["traceback_lines"][:5]],
        [*map(int, error["test_lines"])],
    )
    name, message = str(error["name"])[:100], str(error["message"])[:2000]
    return Failure(kind, name, message, traceback_lines, lines, bool(error["is_environmental"]))
