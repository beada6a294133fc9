"""The catalogue and the package's source, for the tests that hold one against the other."""

import ast
from functools import cache

from tilewright.core.toml import parse_toml
from tilewright.core.translations import CATALOGUE

PACKAGE = CATALOGUE.parent


@cache
def sources():
    return {path: ast.parse(path.read_text("utf-8")) for path in sorted(PACKAGE.rglob("*.py"))}


def templates_in(entry):
    """One for each caller, where their words differ."""
    return [entry] if isinstance(entry, str) else list(entry.values())


def flattened(prefix, table):
    for key, entry in table.items():
        if isinstance(entry, dict) and set(entry) != {"cli", "python"}:
            yield from flattened(f"{prefix}.{key}", entry)
        else:
            yield f"{prefix}.{key}", entry


@cache
def messages():
    """The English entry of each id. Faults, explanations and the styles of lists are no messages."""
    paths = (path for path in (CATALOGUE / "en").glob("*.toml") if path.stem not in ("explanations", "lists"))
    return dict(pair for path in paths for pair in flattened(path.stem, parse_toml(path.read_text("utf-8"))))
