"""`run --watch`: the same command again, each time that one of its files is saved."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import watchfiles

from tilewright.core.errors import InputError
from tilewright.core.messages import say
from tilewright.core.text import is_file
from tilewright.project import OperatorProject, ProgramProject, discover
from tilewright.project.survey import SOURCE_SUFFIXES
from tilewright.source.includes import HEADER_SUFFIXES, plain_path, read_with_includes, shown_path

# Not just any file, or a log that is kept beside the sources would start run after run.
_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".py", ".sh", ".json", ".cmake", "cmakelists.txt")


def run_on_each_save(path: Path, **keywords: Any) -> None:
    """Each run is a new process, which a save ends. Returns on Ctrl-C."""
    arguments = sys.argv[1:]
    arguments.remove("--watch")
    folders, recursive = _folders_of(path, keywords)
    is_no_draft = watchfiles.DefaultFilter()

    def announce(changes: set[tuple[watchfiles.Change, str]]) -> None:
        print(say("cli.changed", files=sorted({shown_path(Path(name)) for _, name in changes})), flush=True)

    print(say("cli.watching"), flush=True)
    watchfiles.run_process(
        *folders,
        target=shlex.join([sys.executable, "-m", "tilewright", *arguments]),
        target_type="command",
        watch_filter=lambda change, name: name.lower().endswith(_SUFFIXES) and is_no_draft(change, name),
        callback=announce,
        recursive=recursive,
        ignore_permission_denied=True,
    )


def _folders_of(path: Path, keywords: dict[str, Any]) -> tuple[set[Path], bool]:
    """And whether to watch all below them: not for a lone file, which may lie in a home folder."""
    if not path.exists():
        raise InputError("project.no_such_path", path=path)
    headers = [plain_path(Path(each)) for each in keywords.get("include_dirs", ())]
    named = (Path(str(keywords.get(name)).partition(":")[0]) for name in ("reference", "case"))
    files = {plain_path(each) for each in named if is_file(each)}
    trees = {path} if path.is_dir() else set()
    with suppress(InputError):  # The run will say what is wrong, and a save may fix it.
        project = discover(path, op=keywords.get("op"), harness=keywords.get("harness"))
        headers += project.include_dirs
        operators = project.operators if isinstance(project, ProgramProject) else ()
        trees |= {each.root for each in (project, *operators) if isinstance(each, OperatorProject)}
    if not trees:
        return {each.parent for each in (*read_with_includes([plain_path(path)], headers), *files)}, False
    trees = {*map(plain_path, trees), *filter(Path.is_dir, headers)}
    # A watch on a file itself would end with the first editor that saves by renaming.
    if outside := {each.parent for each in files if trees.isdisjoint(each.parents)}:
        return outside | {Path(folder) for tree in trees for folder, _, _ in os.walk(tree)}, False
    return trees, True
