"""What the process does: it answers one request, in the folder that holds it."""

import os
import pickle
import sys
from pathlib import Path

from tilewright.source.model import Request
from tilewright.source.tree.libclang import TranslationUnit


def answer(request_file: str) -> None:
    request: Request = pickle.loads(Path(request_file).read_bytes())
    if request.language is None:
        TranslationUnit(request.arguments[0], to_save=True).save(request.output)
    else:
        from tilewright.source.tree.reader import read

        sys.setrecursionlimit(10_000)  # Templates may call each other 1,024 deep.
        Path(request.output).write_bytes(pickle.dumps(read(request, request.language)))
    os._exit(0)  # Freeing the trees would take as long as walking them.
