"""From the syntax trees of one source to a `Reading`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tilewright.core.faults import CallSite, Fault
from tilewright.source.model import (
    Entry,
    Kernel,
    Language,
    Parameter,
    Probe,
    RawRead,
    Reading,
    Request,
    StructView,
)
from tilewright.source.placing import with_expansions
from tilewright.source.structs import Struct
from tilewright.source.tree.code import OUR_HEADERS, Function, Functions, is_users
from tilewright.source.tree.cores import Evidence
from tilewright.source.tree.counting import counting_probes, scalar_functions
from tilewright.source.tree.expansions import Macros
from tilewright.source.tree.language import Judge
from tilewright.source.tree.libclang import FUNCTIONS, Kind, Node, TranslationUnit, TypeKind
from tilewright.source.tree.probing import Prober
from tilewright.source.tree.tiling_reads import PointerReads, members_used, uses_of
from tilewright.source.tree.types import Layouts, scalar_name
from tilewright.source.tree.variables import variable_faults

_SCOPES = (Kind.NAMESPACE, Kind.LINKAGE, Kind.STRUCT, Kind.CLASS)
_TYPES = (Kind.STRUCT, Kind.CLASS, Kind.TYPEDEF, Kind.ALIAS)
_WANTED = {*_SCOPES, *_TYPES, *FUNCTIONS, Kind.FUNCTION_TEMPLATE, Kind.VARIABLE}
_TEMPLATE_PARAMETERS = (Kind.TYPE_PARAMETER, Kind.VALUE_PARAMETER, Kind.TEMPLATE_PARAMETER)
_QUALIFIER = re.compile(r" ?__attribute__\(\(noderef\)\)|\b__\w+__ ?| ?__restrict\b| (?=[*&])")


@dataclass
class _Found:
    """One kernel so far."""

    kernel: Kernel
    evidence: Evidence = field(default_factory=Evidence)
    faults: list[Fault] = field(default_factory=list)
    tiling_keys: dict[int | None, CallSite] = field(default_factory=dict)
    members: dict[tuple[str, str], CallSite] = field(default_factory=dict)
    tiling_reads: dict[str, list[RawRead | StructView]] = field(default_factory=dict)

    def add_tiling_reads(self, reached: Sequence[Function]) -> None:
        """The tiling data is the last parameter, or one that is named for it."""
        self.members = dict(reversed([*self.members.items(), *members_used(reached)]))
        parameters = reached[0].node.arguments
        for parameter in parameters:
            may_be_tiling = parameter is parameters[-1] or "tiling" in parameter.name.lower()
            if (
                may_be_tiling
                and _parameter(parameter).is_pointer
                and (uses := uses_of(parameter, reached[0]))
            ):
                found = self.tiling_reads.setdefault(parameter.name, [])
                if any(each.name != "tiling_at" for each in uses):  # That is the call in GET_TILING_DATA.
                    pointer = PointerReads(parameter, reached)
                    found += [*pointer.reads(), *pointer.views()]


def read(request: Request, language: Language) -> Reading:
    """Where a probe belongs inside a macro, the source is read again with that use of it written out."""

    def reader() -> Reader:
        made = Reader(language, request)
        for arguments in request.arguments:
            made.add(TranslationUnit(arguments, bodies=request.bodies))
        return made

    first = reader()
    reading = first.reading()
    if not first.expansions:
        return reading
    outline = first.outline()
    for path in {each.file for each in first.expansions}:
        copy = Path(request.copies[path])
        directive, _, text = copy.read_bytes().partition(b"\n")
        expanded = with_expansions(text, (each for each in first.expansions if each.file == path))
        copy.write_bytes(b"%s\n%s" % (directive, expanded))
    if (second := reader()).outline() != outline:
        return reading
    again = second.reading()
    probes = tuple(sorted({*first.expansions, *again.probes}))
    return replace(reading, probes=probes, counting_probes=again.counting_probes)


class Reader:
    def __init__(self, language: Language, request: Request) -> None:
        self._language, self._copies, self._profiled = language, request.copies, request.profiled
        self._max_narrow_bytes = 4 if request.watches_32_bits else 2
        self._counting: dict[object, Probe] = {}
        self._kernels: dict[str, _Found] = {}
        self._structs: dict[str, Struct | None] = {}
        self._skipped: dict[Path, frozenset[int]] = {}
        self._host_lines: dict[Path, list[range]] = {}
        self._host_faults: list[Fault] = []
        self._probes: set[Probe] = set()
        self._externals: set[str] = set()
        self._is_cube_only = False
        self._functions: list[Function] = []
        self.expansions: set[Probe] = set()

    def add(self, unit: TranslationUnit) -> None:
        """The source as it is compiled for one kind of core."""
        functions, layouts = Functions(), Layouts()
        judge = Judge(self._language, functions)
        kernels, on_host, outside = [], [], Evidence()
        for node in _declarations(unit.root):
            if node.kind in _TYPES and node.is_definition:
                self._add_struct(node, layouts.of(node.type))
            elif node.kind == Kind.VARIABLE:
                outside.add_marks(node)
                self._is_cube_only |= "cube_only" in node.annotations
                if not node.definition and node.scope.kind not in (Kind.STRUCT, Kind.CLASS):
                    self._externals.add(node.symbol)
            elif node.kind == Kind.FUNCTION_TEMPLATE:
                if "global" in node.annotations and node.is_definition:
                    self._found(node)
            elif node.kind in FUNCTIONS and node.is_definition and (function := functions.of(node)):
                if "global" in function.marks:
                    kernels.append(function)
                elif not judge.is_for_device(function):
                    on_host.append(function)
        on_device = self._add_kernels(unit, kernels, judge)
        # What a kernel reaches is device code, whatever its marks say.
        on_host = [each for each in on_host if id(each) not in on_device and not each.node.is_constexpr]
        for function in on_host:
            self._host_faults += judge.host_call(function)
            lines = self._host_lines.setdefault(Path(function.node.site.file), [])
            lines.append(unit.lines_of(function.node))
        prober = Prober(unit, functions, self._copies)
        self._probes.update(prober.probes(list(on_device.values()), on_host, self._max_narrow_bytes))
        self._add_expansions(unit, prober.macro_uses)
        self._functions += (*on_device.values(), *on_host)
        if self._profiled:
            scalar = scalar_functions(list(on_device.values()), functions, has_threads=judge.has_threads)
            for probe in (*counting_probes(scalar, self._copies), *prober.steering_probes(scalar)):
                # The instances of a template share their source, and so the probes of the first.
                self._counting.setdefault(replace(probe, detail=""), probe)
        for found in self._kernels.values():
            found.evidence.declared = found.evidence.declared or outside.declared
        self._add_skipped_lines(unit)

    def reading(self) -> Reading:
        kernels = (
            replace(
                found.kernel,
                cores=found.evidence.cores(is_cube_only=self._is_cube_only),
                cores_by_tiling_key=found.evidence.by_tiling_key,
                matmul_client=None if self._is_cube_only else found.evidence.matmul_client,
                tiling_keys=found.tiling_keys,
                faults=_distinct(found.faults),
                members=found.members,
                tiling_reads=found.tiling_reads,
            )
            for found in self._kernels.values()
        )
        structs = {name: struct for name, struct in self._structs.items() if struct}
        return Reading(
            tuple(kernels),
            structs,
            self._skipped,
            self._host_lines,
            _distinct(self._host_faults),
            tuple(sorted(self._probes)),
            tuple(sorted(self._externals)),
            tuple(self._counting.values()),
        )

    def outline(self) -> list[tuple[int, str]]:
        """The same for two sources that differ only in macros that are written out."""
        nodes = (node for each in self._functions for node in (each.node, *each.nodes))
        return [(x.kind, x.name if x.kind in (Kind.NAME, Kind.MEMBER, Kind.FUNCTION) else "") for x in nodes]

    def _add_expansions(self, unit: TranslationUnit, uses: set[tuple[Path, int]]) -> None:
        if uses:
            sources = {path: Path(copy).read_bytes() for path, copy in self._copies.items()}
            defined = (x for x in unit.root.children if x.kind == Kind.MACRO_DEFINITION)
            active = {each.name.encode() for each in defined if Path(each.site.file) in sources}
            self.expansions.update(Macros(sources.values(), active).probes(sources, uses))

    def _found(self, node: Node) -> _Found:
        entry = _entry_of(node)
        if entry.qualified_name not in self._kernels:
            parameters = tuple(_parameter(each) for each in node.children if each.kind == Kind.PARAMETER)
            names = tuple(each.name or "_" for each in node.children if each.kind in _TEMPLATE_PARAMETERS)
            self._kernels[entry.qualified_name] = _Found(
                Kernel(entry, parameters, names, batch_mode="schedmode 1" in node.annotations)
            )
        found = self._kernels[entry.qualified_name]
        found.evidence.add_marks(node)
        return found

    def _add_kernels(
        self, unit: TranslationUnit, kernels: Sequence[Function], judge: Judge
    ) -> dict[int, Function]:
        """Gives the functions that they reach, by their ids."""
        on_device: dict[int, Function] = {}
        errors = list(unit.errors())
        for kernel in kernels:
            found = self._found(kernel.node)
            found.kernel = replace(found.kernel, parameters=tuple(map(_parameter, kernel.node.arguments)))
            reached, faults = judge.kernel(kernel)
            found.evidence.add_code(reached)
            found.add_tiling_reads(reached)
            found.faults += [*faults, *_unread(unit, reached, errors), *variable_faults(unit, reached)]
            for call, callee in (each for function in reached for each in function.calls):
                if callee.name == "tiling_key_is":
                    key = call.arguments[0].value
                    found.tiling_keys.setdefault(key % 2**64 if isinstance(key, int) else None, call.site)
            on_device |= {id(each): each for each in reached}
        return on_device

    def _add_struct(self, node: Node, struct: Struct | None) -> None:
        """By its full name, and by its own unless another struct has that too."""
        self._structs["::".join([*_scopes_of(node), node.name])] = struct
        is_shared = self._structs.get(f"*{node.name}", struct) != struct
        self._structs[f"*{node.name}"] = None if is_shared else struct

    def _add_skipped_lines(self, unit: TranslationUnit) -> None:
        for path, copy in self._copies.items():
            if (skipped := unit.skipped_lines(copy)) is not None:
                lines = frozenset(line for each in skipped for line in each[1:-1])
                self._skipped[path] = lines & self._skipped.get(path, lines)


def _declarations(scope: Node) -> Iterator[Node]:
    """At the top, these include each instance of a function template that the code needs."""
    for node in scope.children:
        if node.kind in _WANTED and (is_users(node) or node.name == "tilewright_cube_only"):
            yield node
            yield from _declarations(node) if node.kind in _SCOPES else ()


def _scopes_of(node: Node) -> list[str]:
    if (scope := node.scope).kind not in _SCOPES:
        return []
    return [*_scopes_of(scope), *filter(None, [scope.name])]


def _entry_of(node: Node) -> Entry:
    is_template = node.kind == Kind.FUNCTION_TEMPLATE or bool(node.template)
    return Entry(node.name, Path(node.site.file), node.site.line, "::".join(_scopes_of(node)), is_template)


def _parameter(node: Node) -> Parameter:
    written = _QUALIFIER.sub("", node.type.spelling.replace("__gm_byte__ *", "GM_ADDR"))
    is_pointer = node.type.bare.kind in (TypeKind.POINTER, TypeKind.ARRAY, TypeKind.UNSIZED_ARRAY)
    return Parameter(
        node.name, written, is_pointer, scalar_name(node.type), "system_workspace" in node.annotations
    )


def _unread(
    unit: TranslationUnit, functions: Sequence[Function], errors: Sequence[tuple[CallSite, str]]
) -> Iterator[Fault]:
    """The first error in them or in our headers. clang leaves out what it cannot make sense of."""
    for site, text in errors:
        is_inside = any(
            site.file == x.node.site.file and site.line in unit.lines_of(x.node) for x in functions
        )
        if is_inside or site.file.startswith(OUR_HEADERS):
            yield Fault(
                "language.unread", site if is_inside else functions[0].node.site, facts={"cause": text}
            )
            return


def _distinct(faults: Sequence[Fault]) -> tuple[Fault, ...]:
    """One of each kind for a line, whatever the number of instances."""
    first: dict[object, Fault] = {}
    for fault in faults:
        first.setdefault((fault.kind, fault.site), fault)
    return tuple(first.values())
