"""Which results are computed in one loop nest, and which must pass through the workspace.

Every view is folded into the address of a load, so a stage is arithmetic on loads over a set of axes.
Its reductions all run over the same axes. Whatever does not fit that is computed by an earlier stage.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.generate.graph.arithmetic import as_float
from tilewright.generate.graph.factors import LOOKUP, DTypes, place_of, whole
from tilewright.generate.graph.nodes import LEAVES, STRUCTURES, Graph, Kind, Node, Tensor, position
from tilewright.generate.graph.sizes import ONE, ZERO, Shape, Size, address_of, size, strides_of
from tilewright.generate.graph.views import narrow

MAX_STAGES = 32
MAX_EXPRESSIONS = 4000
PART = "#part"


@dataclass(frozen=True)
class Access:
    """`address` counts elements. Its symbols are sizes, axes (`#`) and lookups (`@`)."""

    tensor: Tensor
    address: Size


@dataclass(frozen=True, eq=False)
class Expression:
    """A node at one index. `detail` is the Access of a `load`, the Size of a `count`, or as in the node."""

    operation: str
    operands: tuple["Expression", ...]
    kind: Kind
    detail: Any = None
    dtype: DType | None = None
    text: str = ""
    depth: int = 0  # of the reductions in it


@dataclass
class Stage:
    """The sizes of its axes, by name. `parts` is set if the cores share the reduced ones.

    A lookup is an index that is read from GM, with the length of the axis that it points into.
    """

    kept: dict[str, Size]
    reduced: dict[str, Size]
    parts: Size | None = None
    loads: list[Access] = field(default_factory=list)
    stores: list[tuple[Access, Expression]] = field(default_factory=list)
    lookups: dict[str, tuple[Access, Size]] = field(default_factory=dict)
    expressions: dict[tuple[Node, Shape], Expression] = field(default_factory=dict)

    @property
    def is_product(self) -> bool:
        """If so, its loads are the two factors, and its one store takes the sums."""
        return self.stores[0][1].operation == "product"

    @property
    def addresses(self) -> list[Size]:
        """All that count along its axes."""
        accesses = [
            *(each for each, _ in self.stores),
            *self.loads,
            *(each for each, _ in self.lookups.values()),
        ]
        return [each.address for each in accesses] + [each.detail for each in self.each("count")]

    def each(self, operation: str) -> list[Expression]:
        return [each for each in dict.fromkeys(self.expressions.values()) if each.operation == operation]

    def axes_of(self, address: Size) -> set[str]:
        """All that it varies with, through lookups too."""
        direct = {name for name in address.symbols if name.startswith("#")}
        return direct.union(
            *(self.axes_of(self.lookups[name][0].address) for name in address.symbols & set(self.lookups))
        )


@dataclass(frozen=True)
class _Piece:
    """A node, and where in a tensor it goes."""

    node: Node
    tensor: Tensor
    offset: Size
    strides: Shape

    @property
    def axes(self) -> dict[str, Size]:
        return {f"#{axis}": length for axis, length in enumerate(self.node.shape) if length != ONE}

    def index(self, names: list[str]) -> Shape:
        """With these names for its axes."""
        given = iter(names)
        return tuple(ZERO if length == ONE else size(next(given)) for length in self.node.shape)


@dataclass
class _Group:
    """The pieces of one stage, each with its names for the axes. `whole` is the order of all the axes."""

    stage: Stage
    key: object
    whole: list[str]
    pieces: list[tuple[_Piece, list[str]]] = field(default_factory=list)


def fuse(graph: Graph) -> tuple[list[Stage], list[Tensor]]:
    """The stages in order, and the tensors that they keep in the workspace."""
    fuser = _Fuser(graph)
    fuser.compute(graph.outputs)
    return fuser.stages, fuser.workspace


def _operand_index(node: Node, operand: Node, index: Shape) -> Shape:
    if node.operation == "view":
        positions = {str(position(axis)): each for axis, each in enumerate(index)}
        index = tuple(each.substitute(positions) for each in node.detail)
    own = index[len(index) - len(operand.shape) :]
    return tuple(ZERO if length == ONE else each for each, length in zip(own, operand.shape, strict=True))


def _part_at(node: Node, index: Shape, axes: dict[str, Size]) -> tuple[Node, Shape] | None:
    """The part of a concatenation that holds the whole range of the index, if one is sure to."""
    axis, start = node.detail, ZERO
    place = index[axis]
    ends = {
        name: (ZERO, length - 1) if place.coefficient(name).is_never_negative else (length - 1, ZERO)
        for name, length in axes.items()
    }
    low, high = (place.substitute({name: pair[side] for name, pair in ends.items()}) for side in (0, 1))
    for part in node.operands:
        end = start + part.shape[axis]
        if (low - start).is_never_negative and (end - 1 - high).is_never_negative:
            return part, _operand_index(node, part, (*index[:axis], place - start, *index[axis + 1 :]))
        start = end
    return None


def _structures(piece: _Piece) -> Iterator[tuple[Node, Shape]]:
    """The nearest reductions, scans, products and undecided concatenations, with their indices."""
    waiting, seen = [(piece.node, piece.index(list(piece.axes)))], set()
    while waiting:
        node, index = item = waiting.pop()
        if item in seen:
            continue
        seen.add(item)
        if len(seen) > MAX_EXPRESSIONS:
            raise InputError("generate.formula.too_many_operations", limit=MAX_EXPRESSIONS)
        if node.operation == "concatenate" and (part := _part_at(node, index, piece.axes)):
            waiting.append(part)
        elif node.operation in ("concatenate", "reduce", "scan", "product"):
            yield item
        elif node.operation == "view" or node.operation not in STRUCTURES:
            waiting += [(each, _operand_index(node, each, index)) for each in reversed(node.operands)]


def _products(piece: _Piece) -> set[Node]:
    return {node for node, _ in _structures(piece) if node.operation == "product"}


def _reduced_sizes(node: Node) -> list[Size]:
    return [node.operands[0].shape[axis] for axis in node.detail[1]]


@dataclass
class _Fuser:
    graph: Graph
    stages: list[Stage] = field(default_factory=list)
    spills: dict[Node, Tensor] = field(default_factory=dict)
    factors: dict[tuple[Node, DTypes], Tensor] = field(default_factory=dict)
    workspace: list[Tensor] = field(default_factory=list)

    def compute(self, results: dict[Tensor, Node]) -> None:
        pieces = [piece for tensor, node in results.items() for piece in self._pieces_of(tensor, node)]
        groups: list[_Group] = []
        for piece in [piece for piece in pieces if not self._join_reduction(piece, groups)]:
            self._join_elementwise(piece, groups)
        for group in groups:
            for piece, names in group.pieces:
                index = piece.index(names)
                access = Access(piece.tensor, piece.offset + address_of(index, piece.strides))
                group.stage.stores.append((access, self._at(group.stage, piece.node, index)))
            self.stages.append(group.stage)
        if len(self.stages) > MAX_STAGES:
            raise InputError("generate.graph.too_many_stages", limit=MAX_STAGES)

    def _pieces_of(self, tensor: Tensor, node: Node) -> list[_Piece]:
        while node.operation == "reshape":
            node = node.operands[0]
        return list(self._split(_Piece(node, tensor, ZERO, strides_of(node.shape))))

    def _split(self, piece: _Piece) -> Iterator[_Piece]:
        """At the joints of its concatenations, so that each piece reads one part of them."""
        for node, index in _structures(piece):
            name = str(index[node.detail]) if node.operation == "concatenate" else ""
            if name in piece.axes and piece.axes[name] == node.shape[node.detail]:
                axis, start = int(name[1:]), ZERO
                for part in node.operands:
                    narrowed = narrow(self.graph, piece.node, axis, start, part.shape[node.detail])
                    offset = piece.offset + start * piece.strides[axis]
                    yield from self._split(_Piece(narrowed, piece.tensor, offset, piece.strides))
                    start += part.shape[node.detail]
                return
        yield piece

    def _join_reduction(self, piece: _Piece, groups: list[_Group]) -> bool:
        axes = piece.axes
        if piece.node.operation == "partial":
            kept = {f"#k{number}": length for number, length in enumerate(list(axes.values())[1:])}
            reduced = {f"#r{number}": length for number, length in enumerate(_reduced_sizes(piece.node))}
            groups.append(
                _Group(Stage(kept, reduced, piece.node.shape[0]), None, [], [(piece, [PART, *kept])])
            )
            return True
        for node, index in _structures(piece):
            if node.operation in ("concatenate", "product") or node in self.spills:
                continue
            along, sizes = node.detail[1], _reduced_sizes(node)
            used = set().union(*(each.symbols for axis, each in enumerate(index) if axis not in along))
            free = [name for name in axes if name not in used]
            fits = [axes[name] for name in free] == sizes
            if (
                (fits and [index[along[0]]] == [size(free[0])])
                if node.operation == "scan"
                else (fits or not free)
            ):
                rows = [name for name in axes if name in used]
                kept = {f"#k{number}": axes[name] for number, name in enumerate(rows)}
                reduced = {f"#r{number}": length for number, length in enumerate(sizes)}
                names = dict(zip([*rows, *free], [*kept, *reduced], strict=False))
                key = (list(kept.values()), sizes, along)
                group = next((each for each in groups if each.key == key), None)
                if group is None:
                    inner = dict(zip(along, reduced, strict=True))
                    whole = [
                        inner.get(axis) or names.get(str(each), "")
                        for axis, each in enumerate(index)
                        if axis in inner or each != ZERO
                    ]
                    groups.append(group := _Group(Stage(kept, reduced), key, whole))
                group.pieces.append((piece, [names[name] for name in axes]))
                return True
        return False

    def _join_elementwise(self, piece: _Piece, groups: list[_Group]) -> None:
        """Results of different products stay apart, so that each can follow its own."""
        sizes, products = list(piece.axes.values()), _products(piece)
        for group in groups:
            axes = group.stage.kept | group.stage.reduced
            theirs = set().union(*(_products(each) for each, _ in group.pieces))
            if (products or theirs) and not products & theirs:
                continue
            if sorted(group.whole) == sorted(axes) and [axes[name] for name in group.whole] == sizes:
                group.pieces.append((piece, group.whole))
                return
        kept = {f"#k{number}": length for number, length in enumerate(sizes)}
        groups.append(_Group(Stage(kept, {}), None, list(kept), [(piece, list(kept))]))

    def _in_gm(self, node: Node) -> Tensor:
        while node.operation == "reshape":
            node = node.operands[0]
        if node.operation == "input":
            return self.graph.inputs[node.detail]
        if node not in self.spills:
            tensor = self._new_spill(node, (parse_dtype("float32" if node.kind == "float" else "int32"),))
            if node.operation == "product":
                self._multiply(node, tensor)
            else:
                self.compute({tensor: node})
            self.spills[node] = tensor
        return self.spills[node]

    def _new_spill(self, node: Node, dtypes: DTypes) -> Tensor:
        alike = next((name for name, each in self.graph.inputs.items() if each.dtypes == dtypes), "")
        self.workspace.append(Tensor(f"_spill{len(self.workspace) + 1}", node.shape, dtypes, alike))
        return self.workspace[-1]

    def _multiply(self, node: Node, sums: Tensor) -> None:
        lengths, rank = node.shape + node.operands[0].shape[len(node.shape) :], len(node.shape)
        names = [f"#p{axis}" for axis in range(len(lengths))]
        axes = list(zip(names, lengths, strict=True))
        positions = {str(position(axis)): size(name) for axis, name in enumerate(names)}
        stage = Stage(dict(axes[:rank]), dict(axes[rank:]))
        for factor, line in zip(node.operands, (rank - 2, rank - 1), strict=True):
            place = place_of(factor)
            if not place.is_matrix(line, len(lengths) - 1):
                place = whole(factor)
            name = f"{LOOKUP}{line}"
            if lookup := place.lookup:
                places = Access(self._in_gm(lookup.places), lookup.address.substitute(positions))
                stage.lookups[name] = (places, lookup.length)
            address = place.address.substitute(positions | {LOOKUP: size(name)})
            stage.loads.append(Access(self._factor_in_gm(place.base, node.detail), address))
        value = Expression("product", (), node.kind, text=self.graph.texts.get(node, ""))
        stage.stores.append((Access(sums, whole(node).address.substitute(positions)), value))
        self.stages.append(stage)

    def _factor_in_gm(self, node: Node, dtypes: DTypes) -> Tensor:
        if node.operation == "input" and self.graph.inputs[node.detail].dtypes == dtypes:
            return self.graph.inputs[node.detail]
        if (node, dtypes) not in self.factors:
            tensor = self.factors[node, dtypes] = self._new_spill(node, dtypes)
            self.compute({tensor: as_float(self.graph, node) if dtypes[0].kind == "float" else node})
        return self.factors[node, dtypes]

    def _load(self, stage: Stage, node: Node, index: Shape) -> Expression:
        tensor = self._in_gm(node)
        access = Access(tensor, address_of(index, strides_of(node.shape)))
        load = Expression("load", (), "float" if node.kind == "float" else "int", access)
        stage.loads.append(access)
        if node.kind != "bool":
            return load
        return Expression(
            "!=", (Expression("to_float", (load,), "float"), Expression("number", (), "float", 0.0)), "bool"
        )

    def _at(self, stage: Stage, node: Node, index: Shape) -> Expression:
        """A chain of arithmetic may be thousands long, so it is followed without recursion."""
        waiting = [(node, index)]
        while waiting:
            item = waiting[-1]
            if item in stage.expressions:
                waiting.pop()
            elif missing := [each for each in self._operands(*item) if each not in stage.expressions]:
                waiting.append(missing[0])
            elif len(stage.expressions) > MAX_EXPRESSIONS:
                raise InputError("generate.formula.too_many_operations", limit=MAX_EXPRESSIONS)
            else:
                stage.expressions[item] = self._new(stage, *item)
        return stage.expressions[node, index]

    def _operands(self, node: Node, index: Shape) -> list[tuple[Node, Shape]]:
        """Those of a view, or of a node that works element by element."""
        if node in self.spills or (node.operation != "view" and node.operation in STRUCTURES):
            return []
        return [(each, _operand_index(node, each, index)) for each in node.operands]

    def _new(self, stage: Stage, node: Node, index: Shape) -> Expression:
        operation, text = node.operation, self.graph.texts.get(node, "")
        if operation in ("input", "reshape", "product") or node in self.spills:
            return self._load(stage, node, index)
        if operation == "arange":
            return Expression("count", (), "int", index[0])
        if operation in LEAVES:
            return Expression(operation, (), node.kind, node.detail)
        if operation == "concatenate":
            part = _part_at(node, index, stage.kept | stage.reduced)
            return self._at(stage, *part) if part else self._load(stage, node, index)
        if operation == "take":
            return self._lookup(stage, node, index)
        if operation in ("reduce", "partial", "scan"):
            return self._reduction(stage, node, index) or self._load(stage, node, index)
        operands = tuple(stage.expressions[each] for each in self._operands(node, index))
        if operation in ("view", "same"):
            return operands[0]
        depth = max(each.depth for each in operands)
        return Expression(operation, operands, node.kind, node.detail, node.dtype, text, depth)

    def _lookup(self, stage: Stage, node: Node, index: Shape) -> Expression:
        (table, places), axis = node.operands, node.detail
        end = axis + len(places.shape)
        found = Access(self._in_gm(places), address_of(index[axis:end], strides_of(places.shape)))
        name = f"@{len(stage.lookups)}"
        stage.lookups[name] = (found, table.shape[axis])
        return self._load(stage, table, (*index[:axis], size(name), *index[end:]))

    def _reduction(self, stage: Stage, node: Node, index: Shape) -> Expression | None:
        """None if it does not run over this stage's axes."""
        operator, along = node.detail
        is_partial = node.operation == "partial"
        if (stage.parts != node.shape[0] or index[0] != size(PART)) if is_partial else stage.parts:
            return None
        index = index[is_partial:]
        inner = dict(zip(along, map(size, stage.reduced), strict=False))
        used = set().union(*(stage.axes_of(each) for axis, each in enumerate(index) if axis not in along))
        if _reduced_sizes(node) != list(stage.reduced.values()) or used != set(stage.kept):
            return None
        is_scan = node.operation == "scan"
        if is_scan and index[along[0]] != inner[along[0]]:
            return None
        operand = self._at(
            stage, node.operands[0], tuple(inner.get(axis, each) for axis, each in enumerate(index))
        )
        text, depth = self.graph.texts.get(node, ""), operand.depth + (not is_scan)
        return Expression(
            "scan" if is_scan else "reduce", (operand,), node.kind, operator, text=text, depth=depth
        )
