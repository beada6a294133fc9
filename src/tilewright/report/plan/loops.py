"""A plan's loop nest as pseudocode."""

from collections.abc import Mapping, Sequence

from tilewright.chips import Accelerator
from tilewright.core.messages import say
from tilewright.plan.levels.cost import Problem
from tilewright.plan.levels.planner import axis_name
from tilewright.plan.mappings import (
    AXES_OF,
    REUSE_AXIS,
    CubeSteps,
    DirectSteps,
    FlashSteps,
    LevelSteps,
    Schedule,
)
from tilewright.plan.result import LoweredSteps, Plan
from tilewright.plan.workloads import Attention, Conv, Matmul
from tilewright.report.columns import left, width_of
from tilewright.report.plan.workload import times
from tilewright.report.style import term

Line = tuple[int, str, str]  # Depth, statement, comment.


def loop_nest(plan: Plan) -> str:
    lines = [("  " * depth + statement, comment) for depth, statement, comment in _lines(plan)]
    width = max((width_of(code) for code, comment in lines if comment), default=0)
    return "\n".join(f"{left(code, width)}  # {comment}" if comment else code for code, comment in lines)


def _lines(plan: Plan) -> list[Line]:
    work, steps = plan.workload, plan.steps
    if isinstance(steps, LoweredSteps):
        copy = (0, "A = im2col(input)", say("plan_report.loop.im2col"))
        return [copy] * steps.copied + _lines(steps.matmul)
    if (
        isinstance(steps, LevelSteps)
        and isinstance(plan.chip, Accelerator)
        and not isinstance(work, Attention)
    ):
        return _levels(Problem(work, plan.chip), steps)
    if isinstance(steps, FlashSteps) and isinstance(work, Attention):
        return _flash(plan, work, steps)
    if isinstance(steps, DirectSteps) and isinstance(work, Conv):
        return _repeated(work.groups // steps.merged_groups, "group", _direct(plan, work, steps))
    assert isinstance(work, Matmul)
    if isinstance(steps, CubeSteps):
        return _repeated(work.batch, "matrix", _cube(steps))
    assert isinstance(steps, Schedule)
    loops = {axis: _loop(axis, work.extents[axis], size) for axis, size in zip("mnk", plan.tile, strict=True)}
    skip = (
        say("plan_report.loop.skip", operand=work.mask.operand, axes=", ".join(AXES_OF[work.mask.operand]))
        if work.mask
        else ""
    )
    return _repeated(work.batch, "matrix", _nest(steps, loops, skip=skip))


def _loop(name: str, extent: int, step: int) -> tuple[str, str]:
    whole, tail = divmod(extent, step)
    tiles = say("plan_report.loop.tiles", whole=whole, tail=tail)
    return f"for {name} in range(0, {extent}, {step}):", tiles


def _repeated(count: int, noun: str, body: Sequence[Line]) -> list[Line]:
    if count == 1:
        return list(body)
    return [(0, f"for {noun} in range({count}):", ""), *_indented(body)]


def _indented(lines: Sequence[Line]) -> list[Line]:
    return [(depth + 1, statement, comment) for depth, statement, comment in lines]


def _nest(
    schedule: Schedule, loops: Mapping[str, tuple[str, str]], *, skip: str = "", a_is: str = ""
) -> list[Line]:
    before: dict[int, list[Line]] = {2: [], 3: [(3, skip, "")] if skip else []}
    after: dict[int, list[Line]] = {2: [], 3: []}
    for operand, axes in AXES_OF.items():
        tile, reuse = f"{operand}[{', '.join(axes)}]", REUSE_AXIS[operand]
        depth = 2 if reuse == schedule.order[-1] else 3
        first, last = (
            (f"if {reuse} == 0: ", f"if {reuse} is last: ") if operand in schedule.resident else ("", "")
        )
        role = term("stationary") if depth == 2 else term("resident") if first else term("streamed")
        if operand != "C":
            comment = say("report.clauses", parts=[role, a_is]) if a_is and operand == "A" else role
            before[depth].append((depth, f"{first}load {tile}", comment))
            continue
        start = (
            f"{tile} = 0 if k == 0 else load it" if schedule.is_streamed(operand) else f"{first}{tile} = 0"
        )
        before[depth].append((depth, start, role))
        after[depth].append((depth, f"{last}store {tile}", ""))
    outer, middle, inner = ((depth, *loops[axis]) for depth, axis in enumerate(schedule.order))
    product = (3, "C[m, n] += A[m, k] @ B[k, n]", "")
    return [outer, middle, *before[2], inner, *before[3], product, *after[3], *after[2]]


def _direct(plan: Plan, work: Conv, steps: DirectSteps) -> list[Line]:
    *pixels, filters, channels = plan.tile
    outputs = times((work.images, work.rows.outputs, work.cols.outputs))
    cores = plan.details.get("block_dim", 1)
    walk = say("plan_report.loop.pixels", cores=cores)
    loops = {
        "m": (f"for m in tiles({outputs}, {times(pixels)}):", walk),
        "n": (_loop("n", work.group_filters * steps.merged_groups, filters)[0], term("filters")),
        "k": (_loop("k", work.group_channels * steps.merged_groups, channels)[0], term("channels")),
    }
    patch = say("plan_report.loop.patch_with_lines") if steps.line_buffer else say("plan_report.loop.patch")
    return _nest(steps.schedule, loops, a_is=patch)


def _levels(problem: Problem, steps: LevelSteps) -> list[Line]:
    work, outer, depth = problem.work, problem.extents, 0
    lines: list[Line] = []
    for tile, boundaries in steps.chain():
        for axis in (axis for axis in tile if tile[axis] < outer[axis]):
            lines.append((depth, *_loop(axis_name(work, axis), outer[axis], tile[axis])))
            depth += 1
        for operand, level in boundaries:
            if inner := problem.inner((operand, level)):
                source = problem.paths[operand][level].name
                lines.append(
                    (
                        depth,
                        f"{inner.name} = {source}[{operand}]",
                        say("energy.loop.stored") * (operand == "C"),
                    )
                )
        outer = dict(tile)
    along = [f"{axis_name(work, axis)} {count}" for axis, count in steps.unrolling if count > 1]
    lines.append((depth, "C += A @ B", say("energy.loop.array", along=along)))
    return _repeated(problem.repeats, "group" if isinstance(work, Conv) else "matrix", lines)


def _cube(steps: CubeSteps) -> list[Line]:
    schedule = steps.schedule
    grid = times(steps.cores[axis] for axis in "mnk")
    lines = [
        (
            0,
            say("plan_report.loop.each_core", share=times(steps.single[axis] for axis in "mnk")),
            say("plan_report.loop.grid", grid=grid),
        )
    ]
    for depth, axis in enumerate(schedule.order[:2], start=1):
        lines.append((depth, *_loop(axis, steps.single[axis], steps.base[axis])))
    lines.append((3, *_loop("k", steps.single["k"], steps.chunk_k)))
    for operand in "AB":
        first = f"if {REUSE_AXIS[operand]} == 0: " if operand in schedule.resident else ""
        lines.append(
            (4, f"{first}load {operand}[{', '.join(AXES_OF[operand])}]", say("plan_report.loop.load"))
        )
    lines += [
        (4, f"for j in range(k, k + {steps.chunk_k}, {steps.base['k']}):", ""),
        (5, "C[m, n] += A[m, j] @ B[j, n]", say("plan_report.loop.multiply")),
        (3, f"{'add' if steps.cores['k'] > 1 else 'store'} C[m, n]", say("plan_report.loop.store")),
    ]
    return _repeated(steps.passes, "slab", lines)


def _flash(plan: Plan, work: Attention, steps: FlashSteps) -> list[Line]:
    queries, keys = plan.tile
    over_keys = _loop("j", work.kv_seq, keys)
    lines = [
        (0, *_loop("i", work.seq, queries)),
        (
            1,
            "load Q[i];  O = 0, top = -inf, total = 0",
            say("plan_report.loop.heads", heads=steps.heads) if steps.heads > 1 else "",
        ),
        (
            1,
            over_keys[0],
            say("plan_report.loop.split_keys", kv_splits=steps.kv_splits)
            if steps.kv_splits > 1
            else over_keys[1],
        ),
        *[(2, say("plan_report.loop.causal_stop"), term("causal"))] * work.causal,
        (2, "load K[j], V[j]", say("plan_report.loop.first_use") if steps.kv_resident else ""),
        (2, "S = Q[i] @ K[j].T * scale", ""),
        (2, "new = max(top, rowmax(S));  P = exp(S - new)", ""),
        (2, "total = total * exp(top - new) + rowsum(P)", ""),
        (2, "O = O * exp(top - new) + P @ V[j];  top = new", ""),
        (1, "store O / total", say("plan_report.loop.merge") if steps.kv_splits > 1 else ""),
    ]
    return _repeated(work.batch * work.heads // steps.heads, "head", lines)
