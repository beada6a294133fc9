"""`editor_flags` and `write_compile_commands`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast

from tilewright.api.keywords import PATH, require_known, required
from tilewright.api.options import ProjectKeywords, options_from
from tilewright.build.editor import FOLDER_NAME, EditorView, common_flags, view_flags
from tilewright.chips import ChipLike
from tilewright.core.errors import InputError, TilewrightError
from tilewright.core.files import save_text
from tilewright.core.messages import say
from tilewright.project import OperatorProject, find_projects
from tilewright.project.choices import address_of
from tilewright.project.discovery import PathLike, with_op_type
from tilewright.project.harnesses import harnesses_for
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.source.includes import plain_path, shown_path
from tilewright.toolkit.editor import torch_view

if TYPE_CHECKING:
    from typing_extensions import Unpack


class EditorKeywords(TypedDict, total=False):
    op: str | None
    defines: Mapping[str, object] | None
    include_dirs: Iterable[PathLike] | None


@dataclass(frozen=True)
class CompileCommands:
    """`notes` name the projects that are left out, and say why."""

    file: Path
    sources: tuple[Path, ...]
    notes: tuple[str, ...]


def editor_flags(
    chip: ChipLike | None = None, path: PathLike | None = None, **keywords: Unpack[EditorKeywords]
) -> list[str]:
    """The compiler flags that let an editor read Ascend C, as in compile_flags.txt.

    With `path` they are that project's, with its tiling struct, and the macros for its first dtypes.
    """
    options = _options(chip, keywords)
    if path is None and options.op is None:
        return common_flags(options.ascend_chip, options.include_dirs, options.defines)
    top = plain_path(Path(required("editor_flags", "." if path is None else path, PATH, "path")))
    extension = torch_view(top, options)
    if extension and not any(isinstance(each, OperatorProject) for each in find_projects(top)):
        return view_flags(extension)
    views = filter(None, (_view_of(top, options), extension))
    return list(dict.fromkeys(flag for view in views for flag in view_flags(view)))


def write_compile_commands(
    path: PathLike, *, chip: ChipLike | None = None, force: bool = False, **keywords: Unpack[EditorKeywords]
) -> CompileCommands:
    """Write compile_commands.json into the folder `path`, for all the projects below it.

    It replaces a file that another tool wrote only with `force`.
    """
    options = _options(chip, keywords)
    top = plain_path(Path(required("write_compile_commands", path, PATH, "path")))
    file = (top.parent if top.is_file() else top) / "compile_commands.json"
    if not force and file.exists() and FOLDER_NAME.encode() not in file.read_bytes():
        raise InputError("editor.other_commands", file=shown_path(file))
    flags_of: dict[Path, list[str]] = {}
    errors: list[tuple[Path, TilewrightError]] = []
    if extension := torch_view(top, options):
        flags_of |= dict.fromkeys(extension.sources, view_flags(extension))
    for place, picked in _places(top, options):
        try:
            if place not in flags_of:
                view = _view_of(place, picked)
                flags_of = dict.fromkeys(view.sources, view_flags(view)) | flags_of
        except TilewrightError as error:
            errors.append((place, error))
    if not flags_of:
        raise errors[0][1] if errors else InputError("project.no_kernel", path=top)
    commands = [
        {"directory": str(source.parent), "file": str(source), "arguments": ["clang++", *flags, str(source)]}
        for source, flags in flags_of.items()
    ]
    save_text(file, json.dumps(commands, indent=2, ensure_ascii=False) + "\n")
    notes = (say("editor.left_out", path=shown_path(place), cause=error) for place, error in errors)
    return CompileCommands(file, tuple(flags_of), tuple(notes))


def _options(chip: ChipLike | None, keywords: EditorKeywords) -> Options:
    require_known(keywords, EditorKeywords.__annotations__)
    return options_from(cast(ProjectKeywords, {"chip": chip, **keywords}))


def _places(top: Path, options: Options) -> Iterator[tuple[Path, Options]]:
    """Each project, and each test program of an operator."""
    projects = find_projects(top)
    for project in projects if options.op is None else with_op_type(projects, options.op):
        address = address_of(project, projects)
        picked = replace(options, op=address.op, kernel=address.kernel)
        yield address.path, picked
        for harness in harnesses_for(project.root, project) if isinstance(project, OperatorProject) else ():
            if harness.is_relative_to(top):
                yield address.path, replace(picked, harness=harness)


def _view_of(path: Path, options: Options) -> EditorView:
    with open_runner(path, options) as runner:
        return runner.editor_view()
