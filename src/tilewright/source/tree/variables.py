"""What clang's own analysis finds wrong with the values of variables. build/reading.py turns it on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tilewright.core.faults import CallSite, Fault
from tilewright.source.tree.code import Function, changes_of, emitted, names_of
from tilewright.source.tree.libclang import Kind, Node, TranslationUnit, TypeKind

_UNSET = re.compile(r"(?:variable|field) '(\w+)' is uninitialized when used")
_MAYBE_UNSET = re.compile(r"variable '(\w+)' (?:is used|may be) uninitialized")
_PAINT = (0xFD, 0xFD - 256)  # As in native/src/checks/probed_values.cpp.
_NARROWED = re.compile(r"implicit conversion .* changes value from (-?\d+) to (-?\d+)$")


class Doubt(NamedTuple):
    """`only_value` is the one constant that it is ever given, if any."""

    function: Function
    variable: Node
    reads: list[Node]
    only_value: str
    paint_is_telling: bool


def variable_faults(unit: TranslationUnit, functions: Sequence[Function]) -> Iterator[Fault]:
    for _, site, text in _warnings_in(unit, functions):
        if unset := _UNSET.match(text):
            yield Fault("undefined.local", site, facts={"name": unset[1]})
        elif narrowed := _NARROWED.match(text):
            facts = {"value": int(narrowed[1]), "result": int(narrowed[2])}
            yield Fault("constant.narrowed", site, facts=facts)


def doubtful_variables(
    unit: TranslationUnit, functions: Sequence[Function], on_host: Sequence[Function]
) -> Iterator[Doubt]:
    """The locals that only a run can show to be set."""
    # clang gives no such warning after an error, or with Zig's headers. Then every local is in doubt.
    is_analysed = any("tilewright_never_set" in text for _, text in unit.warnings())
    for patterns, group in (([_MAYBE_UNSET], functions), ([_MAYBE_UNSET, _UNSET], on_host)):
        # clang takes a variable for set once a lambda has captured it.
        doubts = [(x, {each.name for each in x.lambdas if each.kind == Kind.NAME}) for x in group]
        if not is_analysed:
            doubts += [(x, {each.name for each in x.nodes if each.kind == Kind.VARIABLE}) for x in group]
        for function, _, text in _warnings_in(unit, group):
            doubts.append((function, {match[1] for pattern in patterns if (match := pattern.match(text))}))
        for function, names in doubts:
            nodes = [*function.nodes, *function.lambdas] if names else []
            for node in function.nodes if names else ():
                if node.kind == Kind.VARIABLE and node.name in names:
                    values = _values_given(changes_of(node, nodes))
                    if _can_be_painted(node):
                        only_value = str(*values) if len(values) == 1 and None not in values else ""
                        reads = [*filter(_is_read, names_of(node, nodes))]
                        yield Doubt(function, node, reads, only_value, _paint_is_telling(node, values))


def _warnings_in(
    unit: TranslationUnit, functions: Sequence[Function]
) -> Iterator[tuple[Function, CallSite, str]]:
    for site, text in unit.warnings():
        for function in functions:
            if site.file == function.node.site.file and site.line in unit.lines_of(function.node):
                yield function, site, text


def _can_be_painted(variable: Node) -> bool:
    kind = variable.type.canonical.kind
    is_scalar = TypeKind.BOOL <= kind <= TypeKind.POINTER or kind == TypeKind.ENUM
    return is_scalar and not (variable.initialiser or variable.is_static) and can_be_set_after(variable)


def can_be_set_after(variable: Node) -> bool:
    """A statement can follow its declaration, and no initialiser there can have set it."""
    statement = variable.parent
    if not statement or not statement.parent or statement.parent.kind != Kind.BLOCK:
        return False
    return not names_of(variable, emitted([statement]))


def _paint_is_telling(variable: Node, values: set[int | None]) -> bool:
    """It is not a value that the variable may really have."""
    is_flag = variable.type.canonical.kind == TypeKind.BOOL
    return variable.type.nbytes > 1 or is_flag or values.isdisjoint((None, *_PAINT))


def _values_given(changes: Sequence[Node]) -> set[int | None]:
    """None stands for all but integer constants."""
    values = (x.children[-1].value if x.kind == Kind.BINARY and x.operator == "=" else None for x in changes)
    return {each if isinstance(each, int) else None for each in values}


def _is_read(node: Node) -> bool:
    use = node.parent
    while use and use.kind in (Kind.PARENTHESES, Kind.CONDITIONAL):
        use = use.parent
    if use and use.kind == Kind.UNARY:
        return use.operator in ("++", "--")
    return bool(use and use.kind in (Kind.IMPLICIT, Kind.COMPOUND_ASSIGNMENT))
