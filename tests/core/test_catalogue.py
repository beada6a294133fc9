"""Every message that the source makes is in the catalogue, with the arguments that its words need."""

import ast
import re
from functools import cache

import jinja2
import pytest
from support.catalogue import PACKAGE, flattened, messages, sources, templates_in

from tilewright.core.errors import InputError
from tilewright.core.templates import fields_in, placeholders
from tilewright.core.toml import parse_toml

ID = re.compile(r"[a-z_]+(\.[\w*-]+)+")


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


@cache
def nodes():
    trees = {path.relative_to(PACKAGE): tree for path, tree in sources().items()}
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree)]


@cache
def error_classes():
    classes = [node for _, node in nodes() if isinstance(node, ast.ClassDef)]
    names = ["TilewrightError"]
    for name in names:
        names += [each.name for each in classes if name in map(name_of, each.bases)]
    return set(names)


def texts_of(node):
    """The strings that an expression may be, with `*` for what an f-string puts in."""
    if isinstance(node, ast.IfExp):
        return texts_of(node.body) + texts_of(node.orelse)
    if isinstance(node, ast.BinOp):
        return [f"{text} *" for text in texts_of(node.left) + texts_of(node.right)]
    if isinstance(node, ast.JoinedStr):
        return ["".join(part.value if isinstance(part, ast.Constant) else "*" for part in node.values)]
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


@cache
def ids_like(text):
    if "*" not in text:
        return [text] if text in messages() else []
    pattern = re.escape(text).replace(r"\*", "[^.]+")
    return [id for id in messages() if re.fullmatch(pattern, id)] if ID.fullmatch(text) else []


@cache
def calls_in_pages():
    """The function, first argument and keywords of each `say` and `term` in the HTML templates."""
    return [
        (f"{path.name}:{call.lineno}", call.node.name, call.args[0].value, {each.key for each in call.kwargs})
        for path in PACKAGE.glob("report/templates/*.j2")
        for call in jinja2.Environment().parse(path.read_text("utf-8")).find_all(jinja2.nodes.Call)
        if getattr(call.node, "name", "") in ("say", "term") and isinstance(call.args[0], jinja2.nodes.Const)
    ]


@cache
def calls():
    return list(each_call())


def each_call():
    """Each call that makes a message or hands an id on: its place, its first argument and its keywords."""
    for place, function, text, given in calls_in_pages():
        yield place, f"report.term.{text}" if function == "term" else text, given
    for path, node in nodes():
        if isinstance(node, ast.Call) and node.args:
            if name_of(node.func) == "term" and path.parts[0] == "report":
                yield from (
                    (f"{path}:{node.lineno}", f"report.term.{key}", set()) for key in texts_of(node.args[0])
                )
            makes_one = name_of(node.func) in {"Message", "say", *error_classes()}
            for text in texts_of(node.args[0]):
                if makes_one or ids_like(text):
                    yield f"{path}:{node.lineno}", text, {each.arg for each in node.keywords}


def needs_of(id):
    return {name for template in templates_in(messages()[id]) for name in placeholders(template)}


def test_every_id_has_words():
    assert [(place, text) for place, text, _ in calls() if ID.fullmatch(text) and not ids_like(text)] == []


def test_every_message_has_the_arguments_that_its_words_need():
    """It may have more: facts that a program or another language can use."""
    lacking = [
        (place, id, needs_of(id) - given)
        for place, text, given in calls()
        for id in ids_like(text)
        if None not in given and needs_of(id) - given
    ]
    assert lacking == []


def test_no_words_are_unused():
    templates = [template for entry in messages().values() for template in templates_in(entry)]
    tables = {f"{spec[1:]}.*" for each in templates for _, spec in fields_in(each) if spec.startswith("@")}
    texts = {text for _, node in nodes() for text in texts_of(node)} | {text for _, text, _ in calls()}
    assert set(messages()) - {id for text in texts | tables for id in ids_like(text)} == set()


def test_no_error_is_raised_with_plain_words():
    assert [place for place, text, _ in calls() if not ID.fullmatch(text)] == []


def test_no_flag_is_spelled_out_for_python_callers():
    """`{--flag}` reads as a keyword in Python. A flag may stand as it is in a whole command."""
    entries = {id: entry for id, entry in messages().items() if not id.startswith("help.")}
    for path in (PACKAGE / "catalogue/en/faults").glob("*.toml"):
        entries.update(flattened(f"faults.{path.stem}", parse_toml(path.read_text("utf-8"))))
    words = {id: entry if isinstance(entry, str) else entry["python"] for id, entry in entries.items()}
    flag = re.compile(r"(?<![{\w-])(?<!\brun )(?<!\bcheck )--[a-z]")
    assert [id for id, text in words.items() if flag.search(text)] == []


@pytest.mark.parametrize("text", ["free text", "", "core", "core.none", "a/b. {c}", "x" * 999, "\0"], ids=len)
def test_an_error_with_a_users_own_words_prints_them(text):
    assert str(InputError(text)) == text
