"""A fused elementwise operator, from a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tilewright.chips import AscendChip
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.generate.formula.cpp import Listing, rounds_once
from tilewright.generate.formula.domain import finite_draw
from tilewright.generate.formula.lowering import lower
from tilewright.generate.formula.parsing import Equations, parse_equations
from tilewright.generate.formula.placement import place, repeat_cycles, start_ups
from tilewright.generate.formula.reference import numpy_lines
from tilewright.generate.graph.reference import numpy_helpers
from tilewright.generate.names import identifier
from tilewright.generate.project import Blueprint, Target
from tilewright.plan import vector_rule
from tilewright.plan.limits import LONGEST_VECTOR, whole_number
from tilewright.plan.vector import Elementwise, VectorPlan, tile_elementwise

DEFAULT_LENGTH = 2**24
# A position has 8 buffers for all its queues, and a queue takes two.
MAX_QUEUES = 4
_FLOAT = parse_dtype("float32")


@dataclass(frozen=True)
class Queue:
    """Each buffer of the queue holds one tile of each of `tensors`."""

    name: str
    local: str
    tensors: Sequence[str]


def elementwise_blueprint(
    target: Target, formula: str, attr: Mapping[str, float] | None = None, length: int = DEFAULT_LENGTH
) -> Blueprint:
    target.require_dtypes(Message("generate.kind.formula"))
    attributes, length = (
        attr or {},
        whole_number(Message("generate.quantity.length"), length, most=LONGEST_VECTOR),
    )
    try:
        equations = parse_equations(formula, attributes)
        listing = compile_equations(equations)
        reference_lines = numpy_lines(equations)
        bounds, seed = finite_draw(equations, attributes, target.dtypes[0])
    except RecursionError:
        raise InputError("generate.formula.too_deep") from None
    may_stay_half = any(dtype.name == "float16" for dtype in target.dtypes) and rounds_once(listing.program)
    listing = replace(listing, may_stay_half=may_stay_half)
    plans = [_plan(listing, dtype, length, target.chip) for dtype in target.dtypes]
    widened = [dtype for dtype in target.dtypes if _widens(listing, dtype)]
    return Blueprint(
        target,
        "elementwise",
        summary=equations.lines,
        inputs=dict.fromkeys(equations.inputs, f"[N]{bounds}"),
        outputs=equations.outputs,
        attributes=attributes,
        cases={
            "tail": {"dims": {"N": min(1_000_003, 8_000_003 // len(listing.tensors))}},
            "one element": {"dims": {"N": 1}} | ({"seed": seed} if seed else {}),
            "any length": {"dims": {"N": f"1..{2**24 // len(listing.tensors)}"}},
        },
        context={
            "listing": listing,
            "rule": vector_rule,
            "widened": widened,
            "direct": [dtype for dtype in target.dtypes if dtype not in widened],
            "in_queues": _queues(equations.inputs, "in"),
            "out_queues": _queues(equations.outputs, "out"),
            "plans": plans,
            "helpers": numpy_helpers(equations.operations),
            "reference_lines": reference_lines,
        },
        plan=plans[0],
        planned_for=Message("generate.shape.elementwise", length=length, dtype=target.dtypes[0]),
    )


def compile_equations(equations: Equations) -> Listing:
    program = lower(equations)
    return Listing(program, place(program), [*equations.inputs, *equations.outputs])


def _widens(listing: Listing, dtype: DType) -> bool:
    return dtype.name == "bfloat16" or (dtype.name == "float16" and not listing.may_stay_half)


def _plan(listing: Listing, dtype: DType, length: int, chip: AscendChip) -> VectorPlan:
    program = listing.program
    casts = len(listing.tensors) if _widens(listing, dtype) else 0
    number = _FLOAT if casts else dtype
    work = Elementwise(
        length,
        inputs=(dtype,) * program.input_count,
        outputs=(dtype,) * len(program.outputs),
        scratch=(number,) * (casts + len(listing.scratch)),
        reserved_bytes=listing.reserved_bytes,
    )
    try:
        plan = tile_elementwise(work, chip)
    except InputError as error:
        raise InputError("generate.formula.too_large", dtype=dtype, error=error) from None
    places = [(each.address, each.address + each.slot_bytes // 2) for each in plan.ub_layout[casts:]]
    cycles = casts + repeat_cycles(program, listing.placement, places, number.size, chip)
    instructions = casts + start_ups(program, plan.tile_length, chip.ub_bytes - plan.ub_bytes)
    return replace(plan, workload=replace(work, cycles=cycles, instructions=instructions))


def _queues(tensors: Sequence[str], role: str) -> list[Queue]:
    """Where tensors must share queues, neighbours still lie in different ones, half a turn apart."""
    alone = len(tensors) if len(tensors) <= MAX_QUEUES else len(tensors) % 2
    queues = [
        Queue(f"{identifier(name)}Queue", f"{identifier(name)}Local", [name]) for name in tensors[:alone]
    ]
    if shared := tensors[alone:]:
        queues += [Queue(f"{role}Queue{side}", f"{role}Buffer{side}", shared[side::2]) for side in (0, 1)]
    return queues
