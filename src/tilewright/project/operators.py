"""Finding operator projects: kernels together with host code that registers them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tilewright.chips import DEFAULT_CHIP, load_ascend_chip
from tilewright.core.names import same_name
from tilewright.project.cmake import read_cmake
from tilewright.project.model import OperatorProject
from tilewright.project.survey import Source, Tree, entries_by_source
from tilewright.source.model import Entry

_SHARED_FOLDERS = ("common/include", "common/inc", "utils/inc")
_MAX_LEVELS_UP = 4
_TEST_FOLDERS = {"tests", "test", "ut", "st", "examples"}


def find_operators(tree: Tree, kernel_folder: str = "op_kernel") -> list[OperatorProject]:
    roots = dict.fromkeys(operator_root(source.path) for source in tree.sources if source.mentioned_ops)
    return [operator for root in roots for operator in operators_in(root, tree, kernel_folder)]


def operator_root(file: Path) -> Path:
    """The folder that holds op_host and op_kernel; in a flat project, the file's own."""
    halves = (folder for folder in file.parents if folder.name in ("op_host", "op_kernel"))
    return next(halves, file).parent


def operators_in(root: Path, whole: Tree, kernel_folder: str = "op_kernel") -> Iterator[OperatorProject]:
    tree = whole.under(root)
    is_flat = not (root / kernel_folder).is_dir()
    folders = [root] if is_flat else [root / kernel_folder, root / "op_host"]
    nearby = [folder for half in folders for folder in tree.under(half).header_dirs]
    include_dirs = tuple(dict.fromkeys([*folders, *nearby, root, *_library_headers(root, tree)]))
    kernel_side = _sources_in(folders[0], tree, deep=not is_flat)
    kernels = entries_by_source([source.path for source in kernel_side], include_dirs)
    if kernel_side and not is_flat and not any(kernels.values()):  # Its entry may be in a header elsewhere.
        cmake = read_cmake([root, *folders], load_ascend_chip(DEFAULT_CHIP))
        include_dirs = (*include_dirs, *cmake.include_dirs)
        kernels = entries_by_source([source.path for source in kernel_side], include_dirs)
    host_side = [
        each for each in _sources_in(folders[-1], tree, deep=not is_flat) if not kernels.get(each.path)
    ]
    op_types = [name for source in host_side for name in source.defined_ops]
    op_types = list(
        dict.fromkeys(op_types or [name for source in host_side for name in source.mentioned_ops])
    )
    for op_type in op_types:
        if not any(same_name(entry.name, op_type) for found in kernels.values() for entry in found):
            kernels |= entries_by_source(_kernels_beside(root, whole, op_type, kernel_folder), include_dirs)
    entries = [(source, entry) for source, found in kernels.items() for entry in found]
    for op_type in op_types:
        for kernel_source, entry in _entries_for(op_type, entries, is_only_op=len(op_types) == 1):
            yield OperatorProject(
                root=root,
                entries=tuple(kernels[kernel_source]),
                include_dirs=include_dirs,
                cmake_folders=(root, *folders),
                kernel_source=kernel_source,
                entry=entry,
                host_sources=tuple(each.path for each in host_side if _serves(each, op_type, op_types)),
                op_type=op_type,
            )


def _kernels_beside(root: Path, whole: Tree, op_type: str, kernel_folder: str) -> list[Path]:
    """One host source may define two operators, of which the second has a folder with only its kernel."""
    return [
        source.path
        for source in whole.sources
        if (own := operator_root(source.path)).parent == root.parent
        and own != root
        and same_name(own.name, op_type)
        and source.path.is_relative_to(own / kernel_folder)
        and not (own / "op_host").is_dir()
    ]


def _library_headers(root: Path, tree: Tree) -> list[Path]:
    """An operator of a library, known by its <op>_def.cpp, shares headers with the others from above."""
    if not any(source.path.stem.endswith("_def") for source in tree.sources):
        return []
    folders = (above / name for above in root.parents[:_MAX_LEVELS_UP] for name in _SHARED_FOLDERS)
    return [folder for folder in folders if folder.is_dir()]


def _sources_in(folder: Path, tree: Tree, *, deep: bool) -> list[Source]:
    return [
        source
        for source in tree.under(folder).sources
        if (deep or source.path.parent == folder)
        and not _TEST_FOLDERS & set(source.path.relative_to(folder).parts)
        and not source.path.name.startswith("aclnn_")
        and not source.has_main
    ]


def _entries_for(
    op_type: str, entries: Sequence[tuple[Path, Entry]], *, is_only_op: bool
) -> Sequence[tuple[Path, Entry]]:
    """Several remain only where nothing tells them apart, as with a spare copy of the kernel."""
    by_name = [(source, entry) for source, entry in entries if same_name(entry.name, op_type)]
    by_file = [(source, entry) for source, entry in by_name or entries if same_name(source.stem, op_type)]
    return by_file or by_name or (entries if is_only_op else [])


def _serves(source: Source, op_type: str, op_types: Sequence[str]) -> bool:
    """A source that is about no operator in particular may be a helper of each."""
    return op_type in source.mentioned_ops or not set(source.mentioned_ops) & set(op_types)
