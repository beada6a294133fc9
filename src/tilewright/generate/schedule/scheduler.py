"""From a graph to its stages, each with its passes over a tile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tilewright.chips import AscendChip
from tilewright.chips.ascend import BLOCK_BYTES
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.generate.graph.nodes import Graph, Tensor
from tilewright.generate.graph.sizes import Size, product
from tilewright.generate.schedule.addresses import Addresses
from tilewright.generate.schedule.buffers import Fixed, dtype_in
from tilewright.generate.schedule.fusion import Access, fuse
from tilewright.generate.schedule.instructions import Scalar
from tilewright.generate.schedule.layout import Level
from tilewright.generate.schedule.lowering import PassBuilder
from tilewright.generate.schedule.placement import place
from tilewright.generate.schedule.precision import may_stay_half
from tilewright.generate.schedule.products import CubeProduct
from tilewright.generate.schedule.scalars import HostScalars
from tilewright.generate.schedule.stages import ScheduledStage
from tilewright.generate.schedule.steps import Step, in_steps

SELECT_RESERVE_BYTES = 8 * 1024
LIBRARY_RESERVE_BYTES = 32 * 1024
_FLOAT, _HALF = map(parse_dtype, ("float32", "float16"))


@dataclass(frozen=True)
class Schedule:
    steps: Sequence[Step]
    stages: Sequence[ScheduledStage]
    spills: Sequence[Tensor]
    scalars: HostScalars
    align: int
    numbers: tuple[DType, ...]  # in which floats are computed, for each combination of the prototype

    @property
    def products(self) -> list[CubeProduct]:
        return [step.product for step in self.steps if step.product]

    @property
    def has_followers(self) -> bool:
        return any(step.product and step.stage for step in self.steps)

    @property
    def is_mixed(self) -> bool:
        """Whether its products need vector cores beside them even where K is not split."""
        return bool(self.stages) or any(step.synchronises for step in self.steps)

    @property
    def joins(self) -> bool:
        return any(stage.fixed.joins for stage in self.stages)

    @property
    def has_workspace(self) -> bool:
        return bool(self.spills or self.joins or self.products)

    @property
    def lookups(self) -> list[tuple[Access, Size]]:
        layouts = [*(each.layout for each in self.stages), *(each.layout for each in self.products)]
        return [lookup for layout in layouts for lookup in layout.stage.lookups.values()]

    def followed_by(self, stage: ScheduledStage) -> CubeProduct | None:
        return next(step.product for step in self.steps if step.stage is stage.addresses)

    def stage_of(self, step: Step) -> ScheduledStage | None:
        return next((each for each in self.stages if each.addresses is step.stage), None)

    @property
    def stays_half(self) -> bool:
        return _HALF in self.numbers

    @property
    def is_flat(self) -> bool:
        return all(stage.layout.is_flat for stage in self.stages)

    @property
    def outer_axes(self) -> int:
        return max(1, *(len(each.layout.looped(each.layout.kept)) for each in self.stages))

    @property
    def inner_axes(self) -> int:
        return max(1, *(len(each.layout.looped(each.layout.reduced)) for each in self.stages))

    def element_bytes(self, combination: int) -> int:
        """Of the widest whole tensor, by which the planner counts the work."""
        slots = [slot for stage in self.stages for slot in stage.fixed.slots if slot.room.level is Level.TILE]
        return max((dtype_in(each.access.tensor, combination).size for each in slots), default=_FLOAT.size)

    def literal(self, value: Scalar | float) -> str:
        text = self.scalars.in_kernel(value)
        return f"static_cast<Number>({text})" if self.stays_half else text

    @property
    def parts(self) -> list[str]:
        return [str(parts) for stage in self.stages if (parts := stage.parts)]

    @property
    def element_counts(self) -> list[Size]:
        """What the stages work through, unless they follow the cube or join the parts of a reduction."""
        counts = dict.fromkeys(product(stage.space) for stage in self.stages if not self.followed_by(stage))
        return [count for count in counts if not count.symbols & set(self.parts)]

    @property
    def read_once(self) -> dict[Tensor, ScheduledStage]:
        """The inputs that L2 need not keep, if their stage makes one pass."""
        reads = [(stage, slot) for stage in self.stages for slot in stage.fixed.loads.values()]
        tensors = [slot.access.tensor for _, slot in reads]
        factors = [each.access.tensor for cube in self.products for each in cube.factors]
        return {
            tensor: stage
            for (stage, slot), tensor in zip(reads, tensors, strict=True)
            if tensors.count(tensor) == 1
            and tensor not in (*self.spills, *factors, *(each.sums for each in self.products))
            and slot.route.way == "direct"
            and set(stage.layout.kept | stage.layout.reduced) <= slot.access.address.symbols
            and product(stage.space) == product(tensor.shape)
        }


def schedule(graph: Graph, attributes: Sequence[str], chip: AscendChip) -> Schedule:
    stages, spills = fuse(graph)
    tensors = [*graph.inputs.values(), *graph.outputs]
    align = BLOCK_BYTES // min(2, *(dtype.size for tensor in tensors for dtype in tensor.dtypes))
    numbers = (_FLOAT,) * len(tensors[0].dtypes)
    scalars = [Scalar(name) for name in attributes]
    steps = list(_numbered(in_steps(stages, align)))
    is_alone = len(stages) == 1 and not spills
    scheduled = [_scheduled(step.stage, scalars, numbers, is_alone) for step in steps if step.stage]
    if is_alone and may_stay_half(scheduled[0], chip):
        numbers = tuple(_HALF if each == _HALF else _FLOAT for each in tensors[-1].dtypes)
        scheduled = [_scheduled(scheduled[0].addresses, scalars, numbers, is_alone)]
    # What one stage needs free stays free for the whole kernel.
    passes = [each for stage in scheduled for each in stage.all_passes]
    reserved = max(
        (
            LIBRARY_RESERVE_BYTES
            if each.builder.calls_library
            else SELECT_RESERVE_BYTES * each.builder.selects
            for each in passes
        ),
        default=0,
    )
    scheduled = [
        replace(stage, reserved_bytes=reserved, suffix=f"_{number + 1}" * (len(scheduled) > 1))
        for number, stage in enumerate(scheduled)
    ]
    if not all(stage.fits(combination, chip) for stage in scheduled for combination in range(len(numbers))):
        raise InputError("generate.formula.too_large", ub_bytes=chip.ub_bytes)
    used = [scalar for each in passes for scalar in each.scalars]
    spills = [each for each in spills if each not in {step.handed_over for step in steps}]
    return Schedule(steps, scheduled, spills, HostScalars(scalars, used), align, numbers)


def _numbered(steps: list[Step]) -> Iterator[Step]:
    suffixes = (f"_{number + 1}" for number in range(len(steps)))
    for step in steps:
        yield replace(step, product=step.product and replace(step.product, suffix=next(suffixes)))


def _scheduled(
    addresses: Addresses, scalars: list[Scalar], numbers: tuple[DType, ...], is_alone: bool
) -> ScheduledStage:
    """A reduction that needs the results of others runs one pass after them, and reads its inputs again."""
    layout = addresses.layout
    # All cores must wait equally often, which a stage can see to only if it chooses their number.
    joins = (
        is_alone and layout.result_level is Level.ROW and bool(layout.kept) and not layout.stage.each("scan")
    )
    fixed = Fixed(numbers, joins)
    reductions, stores = layout.stage.each("reduce"), layout.stage.stores
    results = [store for store in stores if layout.is_result(store[0])]
    elements = [store for store in stores if store not in results]
    count = max([1, *(each.depth for each in reductions), *(value.depth + 1 for _, value in elements)])

    def builder(*, is_whole: bool, complete_depth: int = 0) -> PassBuilder:
        return PassBuilder(
            scalars,
            layout=layout,
            addresses=addresses,
            fixed=fixed,
            is_whole=is_whole,
            complete_depth=complete_depth,
        )

    passes = []
    for number in range(count):
        each = builder(is_whole=False, complete_depth=number)
        for access, value in elements:
            if value.depth == number:
                each.store(access, value)
        for reduction in reductions:
            if reduction.depth == number + 1:
                each.value(reduction)
        tail = len(each.calls)
        for access, value in results if number + 1 == count else ():
            each.store(access, value)
        passes.append(place(each, tail))
    whole = None
    if count > 1:
        each = builder(is_whole=True)
        for access, value in sorted(stores, key=lambda store: store[1].depth):
            each.store(access, value)
        whole = place(each, len(each.calls))
    return ScheduledStage(layout, addresses, fixed, passes, whole)
