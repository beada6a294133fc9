"""Host code that computes a reference beside a kernel, which the compiler must not slow with checks."""

from collections.abc import Sequence
from functools import cache

from tilewright.source.tree.code import Function, ancestors
from tilewright.source.tree.libclang import LOOPS


def has_nested_loops(functions: Sequence[Function]) -> bool:
    """Also by way of calls. Other code is over too soon to be worth the second start of a compile."""
    by_identity = {each.node.identity: each for each in functions}
    entered: set[int] = set()

    @cache
    def depth(identity: int) -> int:
        if identity in entered:  # Recursion.
            return 1
        entered.add(identity)
        function = by_identity[identity]
        inner = [(node, 1) for node in function.nodes if node.kind in LOOPS]
        for call, callee in function.calls:
            if (definition := callee.definition) and definition.identity in by_identity:
                inner.append((call, depth(definition.identity)))
        return max((own + sum(x.kind in LOOPS for x in ancestors(node)) for node, own in inner), default=0)

    return any(depth(identity) > 1 for identity in by_identity)
