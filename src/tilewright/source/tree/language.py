"""Judging the code that a kernel reaches by the rules of the device language."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tilewright.core.faults import Fault
from tilewright.source.model import Language
from tilewright.source.tree.calls import call_faults
from tilewright.source.tree.code import Function, Functions
from tilewright.source.tree.libclang import Kind, TypeKind
from tilewright.source.tree.memory import host_only_part, memory_faults
from tilewright.source.tree.scalars import scalar_faults

_USUAL_SPACE = "aicore"
_THREAD_SPACE = "simt"


class Judge:
    """A function is judged by the rules of its execution space, which is the keyword that marks it."""

    def __init__(self, language: Language, functions: Functions) -> None:
        self._language, self._functions = language, functions
        self._judged: dict[tuple[int, str], list[Fault]] = {}

    @property
    def has_threads(self) -> bool:
        return _THREAD_SPACE in self._language.rules

    def is_for_device(self, function: Function) -> bool:
        return any(mark == "global" or mark in self._language.rules for mark in function.marks)

    def kernel(self, kernel: Function) -> tuple[list[Function], list[Fault]]:
        """The functions that it reaches, itself first, and their faults."""
        reached: dict[int, Function] = {}
        faults = self._kept(_signature_faults(kernel), kernel, _USUAL_SPACE)
        own_spaces = self._language.rules.keys() - {_USUAL_SPACE}

        def visit(function: Function, space: str, callers: tuple[int, ...]) -> None:
            # Threads call functions that are marked only as __aicore__, and those stay in their space.
            space = next((mark for mark in function.marks if mark in own_spaces), space)
            reached[id(function)] = function
            faults.extend(self._own_faults(function, space))
            for call, callee in self._functions.called_by(function):
                facts = {"name": callee.node.name}
                if id(callee) in (*callers, id(function)):
                    found = [Fault("language.recursion", call.site, facts=facts)]
                elif not self._may_call(callee):
                    found = [Fault("language.host-function", call.site, callee.node.site, facts)]
                else:
                    found = []
                faults.extend(self._kept(found, function, space))
                if id(callee) not in reached:
                    visit(callee, space, (*callers, id(function)))

        # A kernel that names no kind of core is run by threads, where there are any.
        is_threaded = kernel.marks == ["global"] and self.has_threads
        visit(kernel, _THREAD_SPACE if is_threaded else _USUAL_SPACE, ())
        return list(reached.values()), faults

    def host_call(self, function: Function) -> Iterator[Fault]:
        """Of a host function that calls one for the device alone."""
        for call, callee in self._functions.called_by(function):
            is_shared = "host" in callee.marks or "global" in callee.marks
            if (
                call.kind == Kind.CALL
                and self.is_for_device(callee)
                and not (is_shared or callee.node.is_constexpr)
            ):
                fault = Fault(
                    "language.device-function", call.site, callee.node.site, {"name": callee.node.name}
                )
                yield from self._kept([fault], function, _USUAL_SPACE)

    def _may_call(self, callee: Function) -> bool:
        node = callee.node
        return self.is_for_device(callee) or node.is_defaulted or callee.is_lambda or node.is_constexpr

    def _own_faults(self, function: Function, space: str) -> list[Fault]:
        if (key := (id(function), space)) not in self._judged:
            checks = (
                scalar_faults(function),
                call_faults(function),
                memory_faults(function, self._language.max_stack_bytes),
            )
            # A host function is reported once, where it is called.
            is_judged = self._may_call(function)
            self._judged[key] = [x for each in checks if is_judged for x in self._kept(each, function, space)]
        return self._judged[key]

    def _kept(self, faults: Iterable[Fault], function: Function, space: str) -> list[Fault]:
        return [
            replace(fault, site=replace(fault.site, function=function.node.name))
            for fault in faults
            if fault.site and fault.kind.removeprefix("language.") in self._language.rules[space]
        ]


def _signature_faults(kernel: Function) -> Iterator[Fault]:
    node = kernel.node
    if node.result_type.canonical.kind != TypeKind.VOID:
        yield Fault(
            "language.kernel-result", node.site, facts={"name": node.name, "type": node.result_type.spelling}
        )
    for parameter in node.arguments:
        if host_only := host_only_part(parameter.type):
            yield Fault(
                "language.kernel-parameter", parameter.site, facts={"name": parameter.name, "type": host_only}
            )
