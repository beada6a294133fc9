"""Code that a project keeps for one architecture alone, as the `sources` of its table describe it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.chips import AscendChip
from tilewright.core.names import same_name
from tilewright.project.model import AnyProject, OperatorProject, ProgramProject
from tilewright.project.survey import Source, entries_by_source, survey
from tilewright.source.includes import included_names, read_with_includes
from tilewright.source.lexing import code_of

_DIRECTIVE = re.compile(rb"[ \t]*#[ \t]*(ifndef|if|el|endif)")


def with_own_sources(project: OperatorProject, chip: AscendChip) -> OperatorProject:
    """With the kernel and the host code that are built for `chip`, where those differ from the usual ones."""
    table = chip.architecture
    halves = [folder for folder in project.cmake_folders if folder.name.startswith(("op_kernel", "op_host"))]
    folders = [half / name for half in halves for name in table.source_marks("folder")]
    trees = {folder: survey(folder) for folder in folders if folder.is_dir()}
    own_dirs = [each for tree in trees.values() for each in tree.header_dirs]
    include_dirs = tuple(dict.fromkeys([*project.include_dirs, *own_dirs]))
    project = replace(project, include_dirs=include_dirs)

    usual = project.kernel_source
    candidates = [usual.with_stem(usual.stem + suffix) for suffix in table.source_marks("suffix")]
    candidates += [usual.parent / name / usual.name for name in table.source_marks("folder")]
    for source, entries in entries_by_source(filter(Path.is_file, candidates), include_dirs).items():
        if entry := next((each for each in entries if same_name(each.name, project.entry.name)), None):
            project = replace(project, kernel_source=source, entry=entry, entries=tuple(entries))

    added = [
        source
        for folder, tree in trees.items()
        for source in tree.sources
        if folder.parent.name == "op_host" and _is_about(source, project)
    ]
    older = set(table.source_marks("older"))
    kept = [
        path
        for path in project.host_sources
        if not older & set(path.relative_to(project.root).parts)
        and not any(_replaces(source, Source(path)) for source in added)
    ]
    return replace(project, host_sources=tuple(dict.fromkeys([*kept, *(source.path for source in added)])))


def newer_part_needed(project: AnyProject, chip: AscendChip) -> str | None:
    """The part whose words its kernels use outside any #if, so that `chip` cannot run them."""
    roots = project.sources if isinstance(project, ProgramProject) else (project.kernel_source,)
    files = read_with_includes(roots, project.include_dirs)
    for part, words in chip.architecture.table["sources"]["newer"].items():
        if any(word.encode() in text for word in words.split() for text in files.values()):
            word = re.compile(rb"\b(?:%s)\b" % "|".join(map(re.escape, words.split())).encode())
            if any(word.search(code_of(text)) for text in _always_compiled(roots, files)):
                return str(part)
    return None


def _is_about(source: Source, project: OperatorProject) -> bool:
    return not source.mentioned_ops or project.op_type in source.mentioned_ops


def _replaces(own: Source, usual: Source) -> bool:
    return own.path.name == usual.path.name or bool({*own.defined_ops} & {*usual.defined_ops})


def _always_compiled(roots: Sequence[Path], files: dict[Path, bytes]) -> Iterator[bytes]:
    reached = list(roots)
    for path in reached:
        yield (text := _outside_conditions(files.get(path, b"")))
        names = {Path(name).name for name in included_names(text)}
        reached += [each for each in files if each.name in names and each not in reached]


def _outside_conditions(text: bytes) -> bytes:
    """An #ifndef is most often an include guard, so it counts as no condition."""
    kept, guards = [], list[bool]()
    for line in text.splitlines():
        directive = match[1] if (match := _DIRECTIVE.match(line)) else None
        if directive in (b"el", b"endif"):
            del guards[-1:]
        if directive and directive != b"endif":
            guards.append(directive == b"ifndef")
        kept += [line] * all(guards)
    return b"\n".join(kept)
