"""The operator projects that a command may call through aclnn. Each is built when it is first needed."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tilewright.build.cpp_text import cpp_string
from tilewright.build.options import Generated
from tilewright.cases.case import Case
from tilewright.core.errors import InputError, TilewrightError, UnsupportedError
from tilewright.core.names import same_name
from tilewright.project import OperatorProject, configured
from tilewright.project.operators import find_operators, operator_root, operators_in
from tilewright.project.survey import Source, Tree, survey
from tilewright.run.operator.runner import OperatorRunner
from tilewright.run.options import Options
from tilewright.run.program.aclnn import open_operator
from tilewright.run.program.aclnn_header import aclnn_header, aclnn_signatures
from tilewright.source.includes import shown_path
from tilewright.toolkit.wrappers import notes_on_wrappers

_HEADER = re.compile(rb'#\s*include\s*["<](aclnn_(\w+)\.h)[">]')
_CALLED = re.compile(rb"\b(aclnn[A-Z]\w*?)GetWorkspaceSize\b|EXEC_\w+\s*\(\s*(aclnn[A-Z]\w*)\s*,")
_VARIANT = re.compile(r"(?:V\d+)?(?:Tensor)?$")


class Operators:
    """Of two `folders` that have an operator, the first is used. The last is the command's own."""

    def __init__(self, folders: Sequence[Path], options: Options, notes: list[str]) -> None:
        self.opened: dict[str, OperatorRunner] = {}
        self.built_ins_called: set[str] = set()
        self.header_failures: dict[str, TilewrightError] = {}
        self._folders, self._options, self._notes = folders, options, notes
        self._failures: dict[str, TilewrightError] = {}
        self._lock = threading.Lock()
        self._sources: list[Source] = []
        for folder in folders:
            with suppress(InputError):  # It is too large, which is said if an operator is then called.
                tree = survey(folder)
                self._sources += filter(_is_readable, (*tree.sources, *map(Source, tree.headers)))

    def function_names(self) -> set[str]:
        """With those that sources call and no project has, so that such a call can say what is missing."""
        called = (match for each in self._sources for match in _matches(_CALLED, each))
        own = (f"aclnn{name}" for each in self._sources for name in each.mentioned_ops)
        return {*own, *((match[1] or match[2]).decode() for match in called)}

    def headers(self) -> Iterator[Generated]:
        """Those that sources include. One whose operator cannot be built says why."""
        op_types = {name for each in self._sources for name in each.mentioned_ops}
        present = {each.path.name for each in self._sources}
        included = {x[1].decode(): x[2].decode() for each in self._sources for x in _matches(_HEADER, each)}
        for header, name in included.items():
            op_type = next((each for each in op_types if same_name(each, name)), None)
            if op_type and header not in present:
                yield Generated(header, self._header_text(header, op_type))

    def signature(self, function: str, *, has_built_in: bool) -> list[object]:
        """The type of the operator behind an aclnn function, and the function's parameters."""
        name = function.removeprefix("aclnn").removeprefix("Inner")
        for op_type in dict.fromkeys([name, name.removesuffix("Tensor"), _VARIANT.sub("", name, count=1)]):
            operator = self.open(op_type)
            if operator and (words := aclnn_signatures(operator.steps.definition).get(f"aclnn{name}")):
                notes = notes_on_wrappers(function, operator.project.root, words[3::3])
                self._notes += (note for note in notes if note not in self._notes)
                return words
        if has_built_in:
            self.built_ins_called.add(function)
            return ["built-in"]
        raise UnsupportedError("toolkit.no_operator", function=function)

    def open(self, op_type: str) -> OperatorRunner | None:
        with self._lock:
            if op_type in self._failures:
                raise self._failures[op_type]
            try:
                if op_type not in self.opened and (project := self._find(op_type)):
                    project_for_chip = configured(project, self._options.ascend_chip)
                    assert isinstance(project_for_chip, OperatorProject)
                    self.opened[op_type] = open_operator(project_for_chip, self._options, self._notes)
            except TilewrightError as error:
                self._failures[op_type] = error
                raise
            return self.opened.get(op_type)

    def build_below(self, folder: Path) -> None:
        """Compile the operators of a project, which must be those that are served."""
        projects = find_operators(survey(folder))
        if not projects:
            raise InputError("driver.no_operators", path=shown_path(folder))
        for project in projects:
            operator = self.open(project.op_type) if project.op_type else None
            if not (operator and operator.project.root.samefile(project.root)):
                raise InputError("driver.not_served", path=shown_path(folder))
            with self._lock:
                operator.build(Case())

    def _header_text(self, header: str, op_type: str) -> str:
        try:
            operator = self.open(op_type)
            return aclnn_header(operator.steps.definition) if operator else ""
        except TilewrightError as error:
            self.header_failures[header] = error
            return f"#error {cpp_string(str(error))}\n"

    def _find(self, op_type: str) -> OperatorProject | None:
        """The folders are read again, since the command may have made or changed a project."""
        for folder in self._folders:
            if found := _projects_of(op_type, survey(folder), folder):
                if len(found) > 1:
                    paths = [shown_path(each.root) for each in found]
                    raise InputError("toolkit.several_operators", op=op_type, paths=paths)
                return found[0]
        return None


def _projects_of(op_type: str, tree: Tree, top: Path) -> list[OperatorProject]:
    """One in the folder itself hides the copies below it, and a full project hides a flat one."""
    sources = (each for each in tree.sources if _is_readable(each) and op_type in each.mentioned_ops)
    roots = dict.fromkeys(operator_root(each.path) for each in sources)
    candidates = (each for root in roots for each in operators_in(root, tree))
    found = [each for each in candidates if each.op_type == op_type]
    found = [each for each in found if each.root == top] or found
    return [each for each in found if (each.root / "op_host").is_dir()] or found


def _is_readable(source: Source) -> bool:
    with suppress(InputError):
        return bool(source.text)
    return False


def _matches(pattern: re.Pattern[bytes], source: Source) -> list[re.Match[bytes]]:
    return list(pattern.finditer(source.text)) if b"aclnn" in source.text else []
