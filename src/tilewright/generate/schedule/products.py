"""A product on the cube: which axes are M, N and K, and how its factors lie in GM."""

from dataclasses import dataclass, replace

from tilewright.generate.graph.nodes import Tensor
from tilewright.generate.graph.sizes import ONE, ZERO, Shape, Size, product, size
from tilewright.generate.schedule.addresses import Addresses, size_name
from tilewright.generate.schedule.fusion import Access, Stage
from tilewright.generate.schedule.layout import Layout, merge_axes

# What costs a test as much as what.
_MULTIPLICATIONS_PER_ELEMENT = 64
_ELEMENTS_PER_ROW = 16


class BlockAddresses(Addresses):
    """For the block `at`, which counts all outer axes as one, and for one `tap`."""

    def looped(self, axis: str) -> str:
        is_kept = axis in self.layout.kept
        axes = self.layout.looped(self.layout.kept if is_kept else self.layout.reduced)
        place = list(axes).index(axis)
        text, inside = "at.batch" if is_kept else "tap", product(list(axes.values())[place + 1 :])
        text += f" / {inside.factor(size_name, '/')}" * (inside != ONE)
        text += f" % {axes[axis].factor(size_name, '/')}" * (place > 0)
        return f"({text})" if " " in text else text


@dataclass(frozen=True)
class Factor:
    """It is turned if K runs down its columns."""

    access: Access
    pitch: Size
    is_turned: bool
    elements: Size


@dataclass(frozen=True)
class CubeProduct:
    """The rows and columns of its layout are M and N, and the reduced axes are the taps.

    It has no `result` if it hands its sums over.
    """

    layout: Layout
    depth_axis: str
    depth: Size
    result: Access | None
    has_relu: bool = False
    suffix: str = ""

    @property
    def sums(self) -> Tensor:
        return self.layout.stage.stores[0][0].tensor

    @property
    def text(self) -> str:
        return self.layout.stage.stores[0][1].text

    def start_of(self, address: Size) -> str:
        """As C++, where K is 0."""
        return BlockAddresses(self.layout, 1).at_start(address.substitute({self.depth_axis: ZERO}))

    @property
    def extents(self) -> Shape:
        """The batch, M, N, K and the taps."""
        layout = self.layout
        batch, taps = product(layout.looped(layout.kept).values()), product(layout.reduced.values())
        return batch, layout.length(layout.row), layout.length(layout.column), self.depth, taps

    @property
    def test_costs(self) -> Shape:
        """In elements: its sums, its multiplications, and the rows of B, which are searched for races."""
        batch, m, n, k, taps = self.extents
        rows = batch * k * taps
        return batch * m * n, rows * m * n // _MULTIPLICATIONS_PER_ELEMENT, rows * _ELEMENTS_PER_ROW

    @property
    def factors(self) -> list[Factor]:
        layout, factors = self.layout, []
        for access, line in zip(layout.stage.loads, (layout.row, layout.column), strict=True):
            along, across = (access.address.coefficient(each) for each in (self.depth_axis, str(line)))
            axes = layout.stage.axes_of(access.address)
            elements = product(
                length for name, length in (layout.kept | layout.reduced).items() if name in axes
            )
            is_turned = along != ONE
            factors.append(Factor(access, along if is_turned else across, is_turned, elements * self.depth))
        return factors

    @property
    def group(self) -> Size | None:
        """The lookup that gives each row its B, if there is one."""
        lookups = self.layout.stage.loads[1].address.symbols & set(self.layout.stage.lookups)
        return next(
            (size(each) for each in lookups if self.layout.row in self.layout.looked_up(size(each))), None
        )

    @property
    def groups(self) -> Size:
        return self.layout.stage.lookups[str(self.group)][1] if self.group else ZERO


def lay_out_product(stage: Stage, others: list[Size], result: Access | None) -> CubeProduct:
    """Its last kept axes are M and N, and its last reduced one is K. Merging keeps their names."""
    factors = replace(stage, stores=[]).addresses
    kept, reduced = merge_axes(stage.kept, factors + others), merge_axes(stage.reduced, factors)
    depth_axis, depth = reduced.popitem()
    gone = frozenset(stage.kept | stage.reduced) - set(kept | reduced)
    *_, row, column = kept
    return CubeProduct(Layout(stage, kept, reduced, gone, row, column), depth_axis, depth, result)
