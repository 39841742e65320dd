"""Decides which of the files beside a source notebook students get. docs/handing-out.md has the rules."""

import json
import re
from dataclasses import astuple, dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from inferlab.common.atomic import write_atomic
from inferlab.common.submission_files import Files
from inferlab.coursedir.containers import ExtractionError
from inferlab.coursedir.course import Course
from inferlab.coursedir.hidden_content import HiddenContent
from inferlab.coursedir.source_files import is_source_notebook
from inferlab.notebooks.spec import WithheldFile, WithholdingReason

BACKUP_PATH = re.compile(
    r"(?i)(^|/)\.(git|hg|svn|jj|ipynb_checkpoints|virtual_documents|history|trash[^/]*)/|(^|/)\.?#"
    r"|(~|\.(bak|backup|old|orig|rej|save|sw[a-p]|tmp))$|\.ipynb"
)
SOLUTION_PATH = re.compile(
    r"(?i)(?<![a-z])(sol(utio)?ns?|answers|answer.?key|rubrics?|mark(ing)?.?scheme|hidden.?tests?)(?![a-z])"
    r"|(^|/)(key|answer)\.\w+$"
)
EXPORT_SUFFIX = r"([-_. ][^/]*)?\.(html?|pdf|md|rmd|qmd|tex|rst|asciidoc|docx|odt)|_files/.*"
LINK = re.compile(r"""\]\([^)]*\)|(?:src|href)=["'][^"']*""")


def select_source_notebooks(files: Files) -> Files:
    return {name: data for name, data in files.items() if is_source_notebook(name)}


def is_declared_public(course: Course, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in course.get_setting("Inferlab.public_files", []))


def read_hidden_content(course: Course, files: Files) -> HiddenContent:
    return HiddenContent.from_notebooks(course, select_source_notebooks(files).items())


def load_withheld_files(course: Course, files: Files, cache_path: Path | None) -> dict[str, WithheldFile]:
    """Return ``find_withheld_files``, cached because it searches every data file."""
    if all(name.endswith(".ipynb") for name in files):
        return {}
    if cache_path and cache_path.exists():
        rows = json.loads(cache_path.read_bytes())
        return {name: WithheldFile(WithholdingReason(row[0]), *row[1:]) for name, row in rows.items()}
    withheld = find_withheld_files(course, files)
    if cache_path:
        write_atomic(cache_path, json.dumps({name: astuple(row) for name, row in withheld.items()}).encode())
    return withheld


def find_withheld_files(
    course: Course, files: Files, other_content: HiddenContent | None = None
) -> dict[str, WithheldFile]:
    """Return the files of one directory, other than notebooks, that students must not get.

    The passages searched for are those of ``other_content`` or, by default, of the notebooks in ``files``.
    """
    support = {name: data for name, data in files.items() if not name.endswith(".ipynb")}
    content = read_hidden_content(course, files)
    searched = other_content or content
    student_code = _add_imported_code(content.student_code, support)
    classifier = _FileClassifier(
        content=content,
        student_code=student_code,
        kernel_code=_add_imported_code(student_code + content.kernel_test_code, support),
        hidden_text=_add_imported_code("\n".join(content.passages), support),
        notebook_stems=searched.notebook_stems,
        patterns=searched.build_patterns(distinctive_only=False),
        distinctive_patterns=searched.build_patterns(distinctive_only=True),
    )
    return {
        name: withheld
        for name, data in sorted(support.items())
        if not is_declared_public(course, name) and (withheld := classifier.classify_file(name, data))
    }


@dataclass(frozen=True)
class _FileClassifier:
    content: HiddenContent
    student_code: str
    kernel_code: str
    hidden_text: str
    notebook_stems: list[str]
    patterns: set[bytes]
    distinctive_patterns: set[bytes]  # a helper that students use may share a line with a solution

    def classify_file(self, name: str, data: bytes) -> WithheldFile | None:
        if reason := self._classify_copy(name):
            return WithheldFile(reason, is_used_by_students=False, is_used_in_kernel=False)
        if reason := self._classify_original(name, data):
            is_used_in_kernel = _is_named(name, self.kernel_code) or (
                reason != WithholdingReason.HIDDEN_CONTENT and _matches_computed_path(name, self.kernel_code)
            )
            return WithheldFile(reason, _is_named(name, self.student_code), is_used_in_kernel)
        return None

    def _classify_copy(self, name: str) -> WithholdingReason | None:
        """Recognize a copy by its name: it can show answers as outputs or pictures, which no search finds."""
        if _is_named(name, "\n".join([self.kernel_code, *LINK.findall(self.content.visible_text)])):
            return None
        if BACKUP_PATH.search(name):
            return WithholdingReason.BACKUP
        exports = (rf"(?i)(.*/)?{re.escape(stem)}({EXPORT_SUFFIX})" for stem in self.notebook_stems)
        return WithholdingReason.EXPORT if any(re.fullmatch(export, name) for export in exports) else None

    def _classify_original(self, name: str, data: bytes) -> WithholdingReason | None:
        is_visible = _is_named(name, self.content.visible_text)
        is_needed = is_visible or _is_named(name, self.student_code)
        is_needed = is_needed or _matches_computed_path(name, self.student_code)
        # A model solution may read answers.csv as data, but a solution.py that it imports is the answer.
        if SOLUTION_PATH.search(name) and not (is_visible if name.endswith(".py") else is_needed):
            return WithholdingReason.SOLUTION_NAME
        try:
            if self.content.occurs_in(data, self.distinctive_patterns if is_needed else self.patterns):
                return WithholdingReason.HIDDEN_CONTENT
        except ExtractionError:
            return None if is_needed else WithholdingReason.UNREADABLE
        is_hidden_only = not is_needed and _is_named(name, self.hidden_text)
        return WithholdingReason.HIDDEN_REFERENCE if is_hidden_only else None


def _is_named(name: str, text: str) -> bool:
    """Return whether ``text`` has the file's name, or imports it as a module or as part of a package."""
    path = PurePosixPath(name)
    spellings = {path.name, path.name.replace(" ", "%20")}
    if any(s in text and re.search(rf"(?<![\w.-]){re.escape(s)}(?![\w~-]|\.\w)", text) for s in spellings):
        return True
    module = re.escape(path.parts[0].removesuffix(".py"))
    statement = rf"(?m)^\s*(from \.?|(import|%run|%load_ext|from \. import) ([\w., ]*, *)?){module}\b"
    return path.suffix == ".py" and bool(re.search(statement, text))


def _matches_computed_path(name: str, text: str) -> bool:
    """Return whether a string in ``text``, such as ``"data/*.csv"`` or ``f"{year}.csv"``, names the file."""
    path = PurePosixPath(name)
    for literal in re.findall(r"""["']([\w./*{}:-]+)["']""", text):
        pattern = re.sub(r"\{.*?\}", "*", literal).removeprefix("./").rstrip("/")
        if re.search(r"\w", pattern) and (
            fnmatchcase(name, pattern) or PurePosixPath(pattern) in path.parents
        ):
            return True
    return False


def _add_imported_code(code: str, files: Files) -> str:
    """Return ``code`` and the helper modules that it uses, directly or not, since they name files too."""
    modules = {name: data for name, data in files.items() if name.endswith(".py")}
    while imported := [name for name in modules if _is_named(name, code)]:
        code += "".join(f"\n{modules.pop(name).decode(errors='replace')}\n" for name in imported)
    return code
