"""The magics that ipykernel adds to IPython's. Importing its own would load ZeroMQ into every kernel."""

from pathlib import Path

from IPython.core.magic import Magics, line_magic, magics_class

# These act only on a front end, an editor or a pager.
FRONT_END_MAGICS = ("clear", "cls", "connect_info", "ed", "edit", "man", "qtconsole", "subshell")
STORE_DIRECTORY = ".ipython-store"  # in the working directory, so that a submission's next notebook gets it


@magics_class
class KernelMagics(Magics):
    def __init__(self, shell: object) -> None:
        super().__init__(shell)  # type: ignore[arg-type]
        self.magics["line"] |= dict.fromkeys(FRONT_END_MAGICS, lambda line: None)
        self.magics["line"]["more"] = self.magics["line"]["less"]

    @line_magic
    def autosave(self, line: str) -> None:
        print(f"Autosaving every {int(line)} seconds" if int(line) else "Autosave disabled")

    @line_magic
    def less(self, line: str) -> None:
        """Read the file, for its errors. A pager's text is no output of the cell."""
        Path(line).read_bytes()

    @line_magic
    def store(self, line: str) -> None:
        from IPython.extensions.storemagic import StoreMagics

        assert self.shell is not None
        self.shell.db = type(self.shell.db)(Path(STORE_DIRECTORY).absolute())
        self.shell.register_magics(StoreMagics)  # replaces this method
        self.shell.run_line_magic("store", line)
