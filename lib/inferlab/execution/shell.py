"""IPython, set up so that cells behave as in Jupyter with no front end."""

import builtins
import getpass
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NoReturn

from IPython.core.autocall import ZMQExitAutocall
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets import default
from traitlets.config import Config

from inferlab.execution.kernel_magics import KernelMagics
from inferlab.execution.outputs import Outputs

DISPLAY_MIME_TYPES = [
    *("text/plain", "text/html", "text/markdown", "text/latex", "application/json"),
    *("image/png", "image/jpeg", "image/svg+xml"),
]
# Each of IPython's escapes needs one of these characters.
ESCAPE_CHARACTER = re.compile(r"[%?]|!(?!=)|^\s*[,;/!]")


class CellTransformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> Any:
        """Skip the tokenizer, which takes longer than most cells do, if there can be no escape."""
        if not any(map(ESCAPE_CHARACTER.search, lines)):
            return lines
        return super().do_token_transforms(lines)  # type: ignore[no-untyped-call]


class _CapturingDisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.outputs.add_display_data(format_dict)  # type: ignore[union-attr]


class _CapturingPublisher(DisplayPublisher):
    def publish(
        self, data: Any, *args: Any, transient: Any = None, update: bool = False, **options: Any
    ) -> None:
        self.shell.outputs.add_display_data(data, (transient or {}).get("display_id"), is_update=update)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear(wait=wait)


class Shell(InteractiveShell):
    outputs: Outputs
    # Called before each top-level statement. If it returns False, the cell stops there.
    may_continue: Callable[[], bool]
    # The last error that IPython caught. Magics such as %run and %%capture do not pass theirs on.
    caught_error: BaseException | None = None
    cell_filename = ""  # under which the latest cell was compiled
    is_testing = False
    _depth = 0

    async def run_cell_in_loop(self, code: str) -> BaseException | None:
        """Run a cell inside the running event loop, as ipykernel does. Return its error, if any."""
        self.caught_error, result = None, None
        try:
            result = await self.run_cell_async(
                code, store_history=True, transformed_cell=self.transform_cell(code)
            )
        except BaseException as error:
            return error
        finally:
            self.events.trigger("post_execute")
            self.events.trigger("post_run_cell", result)
        errors = (result.error_before_exec, result.error_in_exec, self.caught_error)
        return next((error for error in errors if error is not None), None)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        if self._depth == 0:
            self.cell_filename = code_obj.co_filename
            if not self.may_continue():
                return True
        self._depth += 1  # a magic such as %%capture runs statements of its own
        try:
            return bool(await super().run_code(code_obj, result, async_=async_))  # type: ignore[no-untyped-call]
        finally:
            self._depth -= 1

    def showtraceback(self, *args: Any, **options: Any) -> None:
        """Leave errors to the kernel: IPython's own report takes a tenth of a second."""
        self.caught_error = sys.exc_info()[1]

    showsyntaxerror = showindentationerror = showtraceback

    def _format_exception_for_storage(self, *args: Any, **options: Any) -> dict[str, Any]:
        """Keep no traceback in the history: formatting a deep one can use up the cell's timeout."""
        return {}

    def add_to_history(self, placeholder: str) -> None:
        """Add a cell that ran outside IPython to the history, so that ``In[-2]`` is the one above."""
        self.history_manager.store_inputs(self.execution_count, placeholder)  # type: ignore[union-attr]
        self.execution_count += 1

    @default("exiter")
    def _create_exiter(self) -> ZMQExitAutocall:
        """Return the value of ``exit`` and ``quit``. Unlike the terminal's, it accepts an argument."""
        return ZMQExitAutocall(self)

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "inline"

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        """Let a cell continue after ``exit()``, as in Jupyter. A test that calls it has not passed."""
        if self.is_testing:
            raise SystemExit

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)
        with subprocess.Popen(
            command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ) as process:
            sys.stdout.writelines(process.stdout or ())
        self.user_ns["_exit_code"] = process.returncode


def _reject_input(*args: Any, **options: Any) -> NoReturn:
    raise EOFError("nobody can type while a notebook is graded; put the value in the code instead of input()")


def _format_figure(figure: Any) -> bytes:
    from inferlab.execution.figure_backend import render_png

    return render_png(figure)


def create_shell() -> Shell:
    with tempfile.TemporaryDirectory() as directory:
        shell: Shell = Shell.instance(
            config=Config({"HistoryManager": {"enabled": False}}),
            ipython_dir=directory,
            input_transformer_manager=CellTransformer(),
            displayhook_class=_CapturingDisplayHook,
            display_pub_class=_CapturingPublisher,
            colors="nocolor",
            xmode="Minimal",  # IPython formats each traceback for its history, which can take a second
        )
    shell.outputs = Outputs()
    shell.register_magics(KernelMagics)
    shell.set_hook("show_in_pager", lambda *args, **options: None, 99)  # a pager's text is no output
    formatter: Any = shell.display_formatter
    formatter.active_types = DISPLAY_MIME_TYPES
    formatter.formatters["image/png"].for_type_by_name("matplotlib.figure", "Figure", _format_figure)
    builtins.input = getpass.getpass = _reject_input
    sys.breakpointhook = lambda *args, **options: None  # as if the student had typed "continue"
    return shell
