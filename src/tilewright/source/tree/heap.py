"""Blocks from `new` and `malloc` that may hold a part which is never set. They are painted like locals."""

from collections.abc import Iterator, Sequence

from tilewright.source.tree.code import Function, ancestors, emitted, is_users
from tilewright.source.tree.flows import gifts, identity_of
from tilewright.source.tree.libclang import Kind, Node, TypeKind
from tilewright.source.tree.unset_parts import TELLING_BYTES, unset_parts

_MAX_ALIGNMENT = 16  # Of a plain `new`.


def unset_blocks(function: Function) -> Iterator[Node]:
    """For objects and wide integers. Floats and bytes are data, whose loops must stay fast."""
    made = [each for each in function.nodes if each.kind == Kind.NEW]
    made += (x for x, callee in function.calls if x.kind == Kind.CALL and callee.name == "malloc")
    for node in made:
        typed = node if node.kind == Kind.NEW else next(x for x in ancestors(node) if x.kind != Kind.IMPLICIT)
        element, _ = typed.type.canonical.pointee.elements
        is_wide_integer = TypeKind.BOOL < element.kind < TypeKind.FLOAT and element.nbytes >= TELLING_BYTES
        is_wanted = is_wide_integer or (element.kind == TypeKind.RECORD and unset_parts(element))
        if is_wanted and element.alignment <= _MAX_ALIGNMENT:
            yield node


def takers_of(blocks: Sequence[Node], function: Function) -> Iterator[int]:
    """The identities of the variables that get them, and less that of the function if it returns one."""
    places = {each.start for each in blocks}
    returns = [x for x in function.nodes if x.kind == Kind.RETURN]
    given = [(identity_of(taker), value) for taker, value in gifts(function) if is_users(taker)]
    for taker, value in (*given, *((-function.node.identity, each) for each in returns)):
        if any(x.kind in (Kind.NEW, Kind.CALL) and x.start in places for x in emitted([value])):
            yield taker
