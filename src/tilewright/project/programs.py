"""Putting together a program from the source that has its `main`."""

import re
from collections.abc import Sequence
from pathlib import Path

from tilewright.project.cmake import CMakeSettings, read_cmake
from tilewright.project.includes import read_with_includes
from tilewright.project.lexing import code_of
from tilewright.project.model import ProgramProject
from tilewright.project.scripts import read_steps
from tilewright.project.survey import SOURCE_SUFFIXES, Source, Tree, entries_by_source

CPU_BRANCH = {"ASCENDC_CPU_DEBUG": "1", "__CCE_KT_TEST__": "1"}
_ACL_LAUNCH = re.compile(rb"< ?< ?<|ACLRT_LAUNCH_KERNEL|aclrtlaunch_|aclrtLaunchKernel")
_NEEDS_PYTHON = re.compile(rb'#\s*include\s*[<"](?:pybind11|torch|Python\.h)')
_RETURNS_A_VERDICT = re.compile(
    rb"return\b(?!\s*\w*\(?acl)[^;]{0,80}?(?:compar|verif|check|match|correct|close|pass|\bok\b|wrong|errors)",
    re.IGNORECASE,
)
_SOURCE_FOLDERS = ("src", "source", "host")


def program_root(main: Path) -> Path:
    return main.parent.parent if main.parent.name in _SOURCE_FOLDERS else main.parent


def program_of(main: Source, tree: Tree, *, library_root: Path | None = None) -> ProgramProject:
    """`tree` holds the sources that may belong to it. `library_root` is a folder above, with its kernels."""
    root = program_root(main.path)
    cmake = read_cmake([root, main.path.parent, *filter(None, [library_root])], root)
    own = tree.under(library_root or root)
    conventional = [folder for folder in (root / "inc", root / "include") if folder.is_dir()]
    include_dirs = tuple(dict.fromkeys([*cmake.include_dirs, root, *conventional, *own.header_dirs]))
    listed = _listed_with(main, cmake)
    kernels = entries_by_source(listed or [main.path], include_dirs)
    if not any(kernels.values()):
        kernels = entries_by_source(dict.fromkeys([main.path, *listed, *_companions(own)]), include_dirs)
    sources = tuple(dict.fromkeys([main.path, *kernels]))
    steps = read_steps(root, main.text.decode(errors="replace"))
    return ProgramProject(
        root=root,
        entries=tuple(entry for found in kernels.values() for entry in found),
        include_dirs=include_dirs,
        defines=cmake.defines | (CPU_BRANCH if _has_only_a_cpu_branch(sources, include_dirs) else {}),
        auto_sync=cmake.auto_sync,
        sources=sources,
        directory=steps.directory,
        arguments=steps.arguments,
        default_arguments=steps.default_arguments,
        generators=steps.generators,
        verifiers=steps.verifiers,
        checks_itself=bool(_RETURNS_A_VERDICT.search(main.main_body or b"")),
    )


def _listed_with(main: Source, cmake: CMakeSettings) -> list[Path]:
    """The sources of the target that has `main`, and of the libraries; nothing if CMake does not list it."""
    targets = [
        [main if path == main.path else Source(path) for path in paths if path.suffix in SOURCE_SUFFIXES]
        for paths in cmake.targets.values()
    ]
    if not any(main in target for target in targets):
        return []
    wanted = (target for target in targets if main in target or all(map(_can_join, target)))
    return [source.path for target in wanted for source in target if source == main or _can_join(source)]


def _companions(tree: Tree) -> list[Path]:
    return [source.path for source in tree.sources if _can_join(source) and not source.mentioned_ops]


def _can_join(source: Source) -> bool:
    return not source.has_main and not _NEEDS_PYTHON.search(source.text)


def _has_only_a_cpu_branch(sources: Sequence[Path], include_dirs: Sequence[Path]) -> bool:
    """The ACL branch is preferred: it shows what the host copies in and out."""
    texts = read_with_includes(sources, include_dirs).values()
    if not any(b"ICPU_RUN_KF" in text for text in texts):
        return False
    return not any(b"aclrt" in text for text in texts) or not any(
        _ACL_LAUNCH.search(code_of(t)) for t in texts
    )
