"""The words of each kind of fault name only facts that the code which reports it gives."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from support.catalogue import PACKAGE, messages, sources, templates_in

from tilewright.core.faults import CallSite, Fault
from tilewright.core.messages import entries_of
from tilewright.core.templates import placeholders
from tilewright.core.toml import parse_toml
from tilewright.core.translations import CATALOGUE
from tilewright.findings import CODES
from tilewright.findings.kinds import kinds
from tilewright.findings.phrases import PHRASES, Vocabulary
from tilewright.findings.wording import words_for

NATIVE = PACKAGE / "native"
REPORTING = {"Fault", "fault", "faults", "report_now", "end_process", "send_all"}
SITE = CallSite("add.cpp", 41, "CopyIn", "DataCopy")
# A value for each fact that is not a number.
SAMPLES = {
    "allocation": {"name": "z", "bytes": 64, "type": "half", "element_bytes": 2, "allocated_at": {}},
    "runs": [[0, 2]],
    "parts": [[2, 64]],
    "allowed": ["half"],
    "targets": ["UB"],
    "cause": "stale",
    "verb": "reads",
    "other_verb": "writes",
    "text": "",
}


@dataclass(eq=False)
class Piece:
    """A function or a class at the top of a file. `helpers` are the names by which it hands facts on."""

    file: Path
    strings: set[str]
    facts: set[str]
    calls: set[str]
    helpers: set[str]


def cpp_pieces(path):
    code = re.sub(r"(?m)^\s*//.*", "", path.read_text("utf-8"))
    for text in re.split(r"(?m)^\};?$", code):
        functions = re.findall(r"(?m)^ *([\w:<>*&\[\] ]+[ :](\w+)\([^;{}]*\))[\w ]* \{", text)
        yield Piece(
            path,
            strings=set(re.findall(r'"([\w.-]+)"', text)),
            facts=set(re.findall(r'\bwith\(\s*"(\w+)"', text)),
            calls=set(re.findall(r"(\w+)[(.]", text)),
            helpers={name for head, name in functions if re.search(r"JsonObject|char\* \w*kind", head)},
        )


def python_pieces(path, tree):
    for top in tree.body:
        for piece in top.body if isinstance(top, ast.ClassDef) else [top]:
            nodes = list(ast.walk(piece))
            keys = [key for node in nodes if isinstance(node, ast.Dict) for key in node.keys]
            keys += [n.slice for n in nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)]
            called = [node.func for node in nodes if isinstance(node, ast.Call)]
            compared = {part for node in nodes if isinstance(node, ast.Compare) for part in ast.walk(node)}
            yield Piece(
                path,
                strings={n.value for n in nodes if isinstance(n, ast.Constant) and n not in compared},
                facts={key.value for key in keys if isinstance(key, ast.Constant)},
                calls={getattr(each, "id", None) or getattr(each, "attr", None) for each in called},
                helpers={piece.name} if isinstance(piece, ast.FunctionDef) else set(),
            )


@cache
def pieces():
    found = [
        piece for path in NATIVE.rglob("*") if path.suffix in (".h", ".cpp") for piece in cpp_pieces(path)
    ]
    return found + [piece for path, tree in sources().items() for piece in python_pieces(path, tree)]


@cache
def pieces_by(field):
    by_name = defaultdict(list)
    for piece in pieces():
        for name in getattr(piece, field):
            by_name[name].append(piece)
    return by_name


@cache
def stem_of(path):
    return str(path.with_suffix(""))


@cache
def with_helpers(piece):
    """A helper is looked for in its caller's file, and then, in C++, everywhere."""
    reached = [piece]
    for caller in reached:
        for name in caller.calls:
            named = [each for each in pieces_by("helpers")[name] if each is not caller]
            near = [each for each in named if stem_of(each.file) == stem_of(caller.file)]
            far = [each for each in named if ".py" not in (each.file.suffix, caller.file.suffix)]
            reached += [each for each in near or far if each not in reached]
    return reached


def reports(piece):
    return any(each.calls & REPORTING for each in with_helpers(piece))


def reporters_of(kind):
    """A function that only chooses the kind leaves the facts to its callers."""
    for piece in pieces_by("strings")[kind]:
        callers = [each for each in pieces() if each.calls & piece.helpers and each.file == piece.file]
        yield from filter(reports, [piece] if reports(piece) else callers)


@pytest.mark.parametrize("kind", kinds())
def test_the_words_of_a_fault_need_only_the_facts_that_it_has(kind):
    entries = entries_of(f"faults/{kinds()[kind].area}")[kind].values()
    needed = {name for entry in entries for text in templates_in(entry) for name in placeholders(text)}
    reporters = list(reporters_of(kind))
    assert reporters
    for reporter in reporters:
        facts = {name: SAMPLES.get(name, 1) for each in with_helpers(reporter) for name in each.facts}
        fault = Fault(kind, SITE, SITE, facts)
        assert needed - {*Vocabulary(fault), *PHRASES} == set(), reporter.file
        assert words_for(fault).message, reporter.file
        assert "DataCopyPad" not in words_for(fault, has_copy_pad=False).hint


def test_every_kind_that_the_source_names_is_known():
    families = {kind.partition(".")[0] for kind in kinds()}
    strings = {
        each for piece in pieces() if reports(piece) for each in piece.strings if isinstance(each, str)
    }
    named = {each for each in strings if re.fullmatch(r"[a-z]+\.(?!(h|cpp|py|json|so)$)[\w-]+", each)}
    assert {each for each in named if each.partition(".")[0] in families} - {*kinds(), *messages()} == set()


def test_no_words_are_without_a_kind():
    paths = (CATALOGUE / "en/faults").glob("*.toml")
    worded = {(kind, path.stem) for path in paths for kind in parse_toml(path.read_text("utf-8"))}
    assert worded == {(name, kind.area) for name, kind in kinds().items()}


def test_every_kind_is_well_formed():
    for name, kind in kinds().items():
        assert kind.code in (*CODES, "unsupported", "error", "inconclusive"), name
        assert kind.severity in ("error", "warning", "note"), name
        assert {*kind.harmful_with, *kind.only_with} <= set(CODES), name
