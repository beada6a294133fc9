"""From a path to the project that it holds."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message
from tilewright.core.names import same_name
from tilewright.core.text import is_file
from tilewright.project.choices import SeveralProjects, address_of, several_projects
from tilewright.project.extensions import how_to_run_extension
from tilewright.project.harnesses import further_operators, harness_for, harnesses_for, several_harnesses
from tilewright.project.model import AnyProject, KernelProject, OperatorProject, ProgramProject
from tilewright.project.operators import find_operators, operator_root
from tilewright.project.programs import find_programs, has_kernels, program_of, program_root
from tilewright.project.survey import SOURCE_SUFFIXES, Source, Tree, entries_by_source, survey
from tilewright.source.includes import HEADER_SUFFIXES, included_names, plain_path

PathLike = str | os.PathLike[str]


def discover(
    path: PathLike, *, op: str | None = None, kernel: str | None = None, harness: PathLike | None = None
) -> AnyProject:
    """The one project at `path`.

    `op` picks an operator by its type. `kernel` picks one by its entry, or else takes that kernel bare,
    without the program around it. `harness` is the folder of the program to run, or its source with `main`.
    """
    top = _existing(path)
    if harness is not None:
        return _harness(top, _existing(top / harness if (top / harness).exists() else harness), op, kernel)
    projects = _picked(top, op, kernel)
    if not projects and (own := harness_for(top)):
        program = _harness(top, own, op, kernel)
        projects = [program] if program.operators else []
    if not projects:
        raise InputError(_why_nothing(top))
    if len(projects) > 1:
        raise several_projects(projects, top)
    return projects[0]


def program_including(file: Path) -> Path | None:
    """The one source with a `main` beside `file` that includes it, as main.asc includes kernel.asc."""
    if not is_file(file) or not file.name.lower().endswith(SOURCE_SUFFIXES) or Source(file).has_main:
        return None
    mains = []
    for each in (each for each in file.parent.iterdir() if each.name.lower().endswith(SOURCE_SUFFIXES)):
        with suppress(InputError):
            source = Source(each)
            mains += [each] if file.name in included_names(source.text) and source.has_main else []
    return mains[0] if len(mains) == 1 else None


def find_projects(path: PathLike) -> list[AnyProject]:
    """Every operator and program at or below `path`; where there are none, every bare kernel."""
    top = _existing(path)
    if not top.is_dir():
        return _projects_of_file(top)
    if top.name.startswith(("op_host", "op_kernel")):
        # A project may keep another kernel beside op_kernel, for its install script to choose.
        kernel_folder = top.name if top.name.startswith("op_kernel") else "op_kernel"
        operators = find_operators(survey(top.parent), kernel_folder)
        if own := [operator for operator in operators if operator.root == top.parent]:
            return [*own]
    tree = survey(top)
    projects: list[AnyProject] = [*find_operators(tree), *filter(has_kernels, find_programs(tree, top))]
    return projects or [*_bare_kernels([source.path for source in tree.sources], top, tree.header_dirs)]


def _picked(top: Path, op: str | None, kernel: str | None) -> list[AnyProject]:
    try:
        projects = find_projects(top)
    except InputError as error:
        # Read one by one, the subfolders may hold projects that are sound.
        raise SeveralProjects(error.message) if top.is_dir() else error from None
    if op is not None and top.is_file():
        projects = [*_operators_with(top)]
    if op is not None and (projects or not harnesses_for(top)):
        projects = [*_outermost(with_op_type(projects, op), top)]
    return projects if kernel is None else _with_kernel(projects, kernel, top)


def _outermost(operators: Sequence[OperatorProject], top: Path) -> list[OperatorProject]:
    """An operator in the folder that was named hides the copies of it below."""
    own = {each.op_type for each in operators if each.root == top}
    return [each for each in operators if each.root == top or each.op_type not in own]


def _operators_with(file: Path) -> list[OperatorProject]:
    operators = find_operators(survey(operator_root(file)))
    return [each for each in operators if file in (each.kernel_source, *each.host_sources)]


def _existing(path: PathLike) -> Path:
    if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on names that are too long)
        raise InputError("project.no_such_path", path=os.fspath(path))
    return plain_path(Path(path))


def _projects_of_file(file: Path) -> list[AnyProject]:
    if not file.is_file() or not file.name.lower().endswith((*SOURCE_SUFFIXES, *HEADER_SUFFIXES)):
        raise InputError("project.not_source", file=file)
    source = Source(file)
    if source.has_main:
        alone = program_of(source, Tree((source,), ()))
        return [alone if has_kernels(alone) else program_of(source, survey(alone.root))]
    if (operator_root(file) != file.parent or source.mentioned_ops) and (operators := _operators_with(file)):
        return [*operators]
    return [*_bare_kernels([file], file.parent, [])]


def _bare_kernels(sources: Sequence[Path], root: Path, header_dirs: Sequence[Path]) -> list[KernelProject]:
    include_dirs = tuple(dict.fromkeys([root, *header_dirs]))
    return [
        KernelProject(
            root=root,
            entries=tuple(entries),
            include_dirs=include_dirs,
            cmake_folders=(root,),
            kernel_source=source,
            entry=entry,
        )
        for source, entries in entries_by_source(sources, include_dirs).items()
        for entry in entries
    ]


def _harness(top: Path, named: Path, op: str | None, kernel: str | None) -> ProgramProject:
    """`named` is its folder, or its source with `main`."""
    programs = find_programs(survey(program_root(named) if named.is_file() else named), top)
    programs = [each for each in programs if not named.is_file() or each.sources[0] == named]
    if not programs:
        raise InputError("project.harness_without_main", folder=named)
    if len(programs) > 1:
        raise several_harnesses([address_of(each, programs).path for each in programs])
    if has_kernels(program := programs[0]):
        return program
    found = _outermost([each for each in _picked(top, op, kernel) if isinstance(each, OperatorProject)], top)
    if operators := (*found, *further_operators(program, found)):
        return replace(program, operators=operators)
    return program_of(Source(program.sources[0]), survey(top), library_root=top)


def with_op_type(projects: Sequence[AnyProject], op: str) -> list[OperatorProject]:
    operators = [project for project in projects if isinstance(project, OperatorProject)]
    if chosen := [each for each in operators if same_name(each.op_type or "", op)]:
        return chosen
    raise unknown_name(Message("project.operator"), op, (each.op_type or "" for each in operators))


def _with_kernel(projects: Sequence[AnyProject], name: str, top: Path) -> list[AnyProject]:
    kernels: list[OperatorProject | KernelProject] = []
    for project in projects:
        if isinstance(project, ProgramProject):
            sources = [top] if top.is_file() else project.sources
            kernels += _bare_kernels(sources, project.root, project.include_dirs)
        else:
            kernels.append(project)
    if chosen := [each for each in kernels if name in (each.entry.name, each.entry.qualified_name)]:
        return [*chosen]
    raise unknown_name(Message("project.kernel"), name, (each.entry.name for each in kernels))


def _why_nothing(top: Path) -> Message:
    if advice := how_to_run_extension(top):
        return advice
    if top.is_dir() and any(source.has_main for source in survey(top).sources):
        return Message("project.program_without_kernel", path=top)
    return Message("project.no_kernel", path=top)
