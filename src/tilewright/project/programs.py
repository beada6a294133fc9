"""Putting together a program from the source that has its `main`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tilewright.chips import DEFAULT_CHIP, AscendChip, load_ascend_chip
from tilewright.core.errors import InputError
from tilewright.project.cmake import CMakeSettings, read_cmake
from tilewright.project.model import ProgramProject
from tilewright.project.recipes import read_steps
from tilewright.project.steps import repository_of
from tilewright.project.survey import SOURCE_SUFFIXES, Source, Tree, entries_by_source, survey
from tilewright.source.includes import HEADER_SUFFIXES, plain_path, read_source, read_with_includes
from tilewright.source.lexing import code_of

CPU_BRANCH = {"ASCENDC_CPU_DEBUG": "1", "__CCE_KT_TEST__": "1"}
_ACL_LAUNCH = re.compile(rb"< ?< ?<|ACLRT_LAUNCH_KERNEL|aclrtlaunch_|aclrtLaunchKernel")
_KERNEL_LAUNCH = re.compile(_ACL_LAUNCH.pattern + rb"|ICPU_RUN_KF")
_LAUNCHES = re.compile(_KERNEL_LAUNCH.pattern + rb"|\baclrt")
_TILING_FILE = re.compile(rb"(\w{0,64}tiling\w{0,64}\.bin)\"")
_NEEDS_PYTHON = re.compile(rb'#\s*include\s*[<"](?:pybind11|torch|Python\.h)')
_RETURNS_A_VERDICT = re.compile(
    rb"return\b(?!\s*\w*\(?acl)[^;]{0,80}?(?:compar|verif|check|match|correct|pass|\bok\b|wrong|errors"
    rb"|(?:all|is|are)_?close|close_?enough)",
    re.IGNORECASE,
)
_PROVIDED_LIBRARY = re.compile(
    r"m|dl|rt|pthread|stdc\+\+\w*|c_sec|acl\w*|ascend(?:cl|alog)|cust_opapi|nnopbase|opapi|runtime|register"
    r"|platform|tiling_api|\w*graph\w*|unified_dlog"
)
_SOURCE_FOLDERS = ("src", "source", "host")


def find_programs(tree: Tree, top: Path) -> list[ProgramProject]:
    programs = []
    for main in (source for source in tree.sources if source.has_main):
        program = program_of(main, tree)
        lacks_kernels = not has_kernels(program) and not calls_aclnn(program)
        if lacks_kernels and (library_root := _library_above(main, top)):
            program = program_of(main, survey(library_root), library_root=library_root)
        programs.append(program)
    return programs


def has_kernels(program: ProgramProject) -> bool:
    """In its sources, or in strings that it compiles as it runs."""
    return bool(program.entries) or any(b"aclrtcCompileProg" in Source(x).text for x in program.sources)


def calls_aclnn(program: ProgramProject) -> bool:
    return any(b"GetWorkspaceSize" in Source(source).text for source in program.sources)


def program_root(main: Path) -> Path:
    return main.parent.parent if main.parent.name in _SOURCE_FOLDERS else main.parent


def program_of(main: Source, tree: Tree, *, library_root: Path | None = None) -> ProgramProject:
    """`tree` holds the sources that may belong to it. `library_root` is a folder above, with its kernels."""
    root = program_root(main.path)
    own = tree.under(library_root or root)
    conventional = [folder for folder in (root / "inc", root / "include") if folder.is_dir()]
    include_dirs = tuple(dict.fromkeys([root, *conventional, *own.header_dirs]))
    kernels = entries_by_source([main.path], include_dirs)
    if not any(kernels.values()):
        kernels = entries_by_source(dict.fromkeys([main.path, *_companions(main, own)]), include_dirs)
    sources = tuple(dict.fromkeys([main.path, *kernels]))
    steps = read_steps(root, main.text.decode(errors="replace"), main.path.stem)
    program = ProgramProject(
        root=root,
        entries=tuple(entry for found in kernels.values() for entry in found),
        include_dirs=include_dirs,
        defines=_branch(sources, include_dirs),
        cmake_folders=(root, main.path.parent, *filter(None, [library_root])),
        sources=sources,
        preparers=_preparers(main, tree.under(root)),
        checks_itself=bool(_RETURNS_A_VERDICT.search(main.main_body or b"")),
        **vars(steps),
    )
    if has_kernels(program):
        return program
    text = b"".join(Source(each).text for each in sources)
    if b"GetWorkspaceSize" in text or not (
        _KERNEL_LAUNCH.search(text) or any(root.parent.glob("*/op_kernel"))
    ):
        return program
    # Only CMake knows where its kernels lie, or the code that calls an operator.
    return configured_program(program, load_ascend_chip(DEFAULT_CHIP))


def configured_program(program: ProgramProject, chip: AscendChip) -> ProgramProject:
    """The sources that CMake lists replace those that were found, if there is a kernel among them."""
    main = Source(program.sources[0])
    cmake = read_cmake(program.cmake_folders, chip, main=main.path)
    if libraries := _libraries_beside(program, cmake.linked, chip):
        cmake = read_cmake([*program.cmake_folders, *libraries], chip, main=main.path)
    include_dirs = tuple(dict.fromkeys([*cmake.include_dirs, *program.include_dirs]))
    sources, entries, listed = program.sources, program.entries, _listed_with(main, cmake)
    if set(listed or sources) != set(sources) or set(include_dirs) != set(program.include_dirs):
        kernels = entries_by_source(listed or [main.path], include_dirs)
        if not any(kernels.values()):
            kernels = entries_by_source(dict.fromkeys([main.path, *listed, *sources]), include_dirs)
        sources = tuple(dict.fromkeys([main.path, *kernels]))
        entries = tuple(entry for found in kernels.values() for entry in found)
    defines = {name: _for_a_scratch_copy(text, program) for name, text in cmake.defines.items()}
    return replace(
        program,
        sources=sources,
        entries=entries,
        include_dirs=include_dirs,
        defines=defines | _branch(sources, include_dirs),
        auto_sync=cmake.auto_sync,
        notes=tuple(cmake.unread),
    )


def _for_a_scratch_copy(macro: str, program: ProgramProject) -> str:
    """A path such as "${CMAKE_SOURCE_DIR}/output" becomes relative, or the program would write there."""
    if not (quoted := re.fullmatch(r'"(/[^"]*?)(/?)"', macro)):
        return macro
    path = plain_path(Path(quoted[1]))
    is_included = path.suffix in (*HEADER_SUFFIXES, *SOURCE_SUFFIXES)
    if is_included or not path.is_relative_to(repository_of(program.root)):
        return macro
    return f'"{os.path.relpath(path, program.directory)}{quoted[2]}"'


def _library_above(main: Source, top: Path) -> Path | None:
    """The folder of a kernel library, if `main` is one of its examples or tests."""
    root = program_root(main.path)
    holder = next((each for each in (root, root.parent) if each.name in ("examples", "test", "tests")), None)
    if not holder or b"aclnn" in main.text or (holder.parent / "op_kernel").is_dir():
        return None
    is_built_there = (holder.parent / "CMakeLists.txt").is_file() or b"aclrtlaunch_" in main.text
    return holder.parent if holder.is_relative_to(top) or is_built_there else None


def _libraries_beside(program: ProgramProject, linked: set[str], chip: AscendChip) -> list[Path]:
    """The CMake folders of neighbouring projects that build nothing but a library that it links."""
    names, found = {name for name in linked if not _PROVIDED_LIBRARY.fullmatch(name)}, []
    for pattern in ("*/CMakeLists.txt", "*/src/CMakeLists.txt") if names else ():
        for file in sorted(program.root.parent.glob(pattern)):
            # A neighbour's faults are no reason to refuse this program.
            with suppress(InputError):
                text = read_source(file)
                if b"add_executable" not in text and any(name.encode() in text for name in names):
                    cmake = read_cmake([file.parent], chip)
                    found += [file.parent] if names & cmake.targets.keys() and not cmake.programs else []
    return found


def _preparers(main: Source, tree: Tree) -> tuple[Path, ...]:
    """Older samples work out their tiling in a program of its own, which saves it among their inputs."""
    return tuple(
        source.path
        for source in tree.sources
        if source.path.parent != main.path.parent
        and source.has_main
        and any(name in main.text for name in _TILING_FILE.findall(source.text))
        and not _LAUNCHES.search(code_of(source.text))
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


def _companions(main: Source, tree: Tree) -> list[Path]:
    """A folder below with a `main` of its own is another project."""
    roots = {program_root(source.path) for source in tree.sources if source.has_main}
    others = [root for root in roots if not main.path.is_relative_to(root)]
    return [
        source.path
        for source in tree.sources
        if _can_join(source) and not source.mentioned_ops and not any(map(source.path.is_relative_to, others))
    ]


def _can_join(source: Source) -> bool:
    return not source.has_main and not _NEEDS_PYTHON.search(source.text)


def _branch(sources: Sequence[Path], include_dirs: Sequence[Path]) -> dict[str, str]:
    return CPU_BRANCH if _has_only_a_cpu_branch(sources, include_dirs) else {}


def _has_only_a_cpu_branch(sources: Sequence[Path], include_dirs: Sequence[Path]) -> bool:
    """The ACL branch is preferred: it shows what the host copies in and out."""
    texts = read_with_includes(sources, include_dirs).values()
    if not any(b"ICPU_RUN_KF" in text for text in texts):
        return False
    return not any(b"aclrt" in text for text in texts) or not any(
        _ACL_LAUNCH.search(code_of(t)) for t in texts
    )
