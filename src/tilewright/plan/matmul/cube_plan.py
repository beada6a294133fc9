"""A matmul on Ascend, from the request to a plan in the terms of TCubeTiling."""

import numpy as np

from tilewright.chips import AscendChip
from tilewright.core.errors import InputError
from tilewright.core.messages import Message, say
from tilewright.plan import sparsity
from tilewright.plan.amounts import cut, cut_again, pieces
from tilewright.plan.banks import lay_out_banks, ub_banks
from tilewright.plan.bounds import matmul_lower_bound, tile_intensity
from tilewright.plan.cube_time import MAX_MMAD_SIZE, reads_compressed
from tilewright.plan.dram import Relaying, StoredMatrix, tiled_bytes
from tilewright.plan.limits import describe_tile, whole_number
from tilewright.plan.mappings import AXES_OF
from tilewright.plan.matmul.cube_cost import OWN_AXIS, CubeMatmul, block_starts
from tilewright.plan.matmul.cube_search import CubeSearch
from tilewright.plan.result import Layout, Plan, require_fit, with_runners_up
from tilewright.plan.workloads import ACCUMULATOR_BYTES, Matmul, Request

MAX_UNCHECKED_ROW = 65535


def plan_on_cube(work: Matmul, chip: AscendChip, request: Request) -> Plan:
    search = CubeSearch(work, chip, request)
    _check_request(search)
    for buffers in request.buffer_counts:
        if pool := search.explore(buffers):
            return with_runners_up([_plan(search.matmul(*candidate)) for candidate in pool.best()])
    what = describe_tile(request.tile)
    if request.dataflow in ("ws", "is") or request.resident:
        what = Message("plan.subject.resident_k", tile=what)
    budgets = [search.matmul(schedule, search.smallest()).budget() for schedule in search.schedules(buffers)]
    require_fit(what, min(budgets, key=lambda budget: sum(budget["L1"].values())), chip)
    raise AssertionError("the smallest candidate fits, yet none was found")


def _check_request(search: CubeSearch) -> None:
    work, request = search.work, search.request
    if request.order and request.order[-1] != "k":
        raise InputError("plan.error.cube_order", order=request.order)
    if request.split_k and work.out_dtype.size != ACCUMULATOR_BYTES:
        raise InputError("plan.error.split_k_dtype", out_dtype=work.out_dtype)
    for axis, size in zip("mnk", request.tile or (), strict=False):
        name, multiple = f"base{axis.upper()}", search.multiple(axis)
        whole_number(name, size, most=MAX_MMAD_SIZE)
        if size % multiple:
            raise InputError(
                "plan.error.fractal_multiple", name=name, size=size, excess=size % multiple, multiple=multiple
            )


def _plan(matmul: CubeMatmul) -> Plan:
    work, chip, steps = matmul.work, matmul.chip, matmul.steps
    task = matmul.task()
    stored, details, notes = _stored_bytes(matmul)
    traffic = {each: work.batch * stored.pop(each) * matmul.hbm_sweeps(each) for each in "AB"}
    resident = steps.schedule.resident
    return Plan(
        workload=work,
        chip=chip,
        steps=steps,
        tile=tuple(steps.base[axis] for axis in "mnk"),
        tile_axes=("m", "n", "k"),
        dataflow="is" if resident == "A" else "ws" if resident else "os",
        buffers=steps.schedule.buffers,
        budget=matmul.budget(),
        traffic={**traffic, "C": task.result_bytes, **stored},
        dram_lower_bound_bytes=matmul_lower_bound(work, chip),
        compute_cycles=round(task.cube_cycles(chip)),
        times_us=task.times_us(chip),
        predicted_us=task.duration_ns(chip) / 1000,
        layout=_layout(matmul),
        details={
            "order": steps.schedule.order,
            "resident": list(resident),
            "tile_flops_per_byte": tile_intensity(work, steps.base["m"], steps.base["n"]),
            "block_dim": task.cores,
            "core_grid": {"batch": steps.batch_cores, **steps.cores},
            "passes": steps.passes,
            "gm_bytes": task.gm_read_bytes + task.gm_written_bytes,
            "cube_tiling": _cube_tiling(matmul),
            **details,
        },
        notes=(*notes, *_api_notes(matmul)),
    )


def _cube_tiling(matmul: CubeMatmul) -> dict[str, int]:
    """For one matrix of the batch, and one pass."""
    work, steps = matmul.work, matmul.steps
    (step_m, step_ka, a_buffers), (step_n, step_kb, b_buffers) = matmul.l1_blocks("A"), matmul.l1_blocks("B")
    return {
        "usedCoreNum": steps.cores["m"] * steps.cores["n"] * steps.cores["k"],
        **{"M": work.m, "N": work.n, "Ka": work.k, "Kb": work.k},
        **{f"singleCore{axis.upper()}": steps.single[axis] for axis in "mnk"},
        **{f"base{axis.upper()}": steps.base[axis] for axis in "mnk"},
        **{"stepM": step_m, "stepN": step_n, "stepKa": step_ka, "stepKb": step_kb},
        "depthA1": step_m * step_ka * a_buffers,
        "depthB1": step_n * step_kb * b_buffers,
        "iterateOrder": int(steps.schedule.order[0] == "m"),
        "dbL0A": steps.schedule.buffers,
        "dbL0B": steps.schedule.buffers,
        "dbL0C": matmul.result_buffers(),
    }


def _stored_bytes(matmul: CubeMatmul) -> tuple[dict[str, int], dict[str, object], list[str]]:
    """The size of one A and one B without the zeros that stay behind, and what there is to say of those."""
    work, chip, steps = matmul.work, matmul.chip, matmul.steps
    stored = {each: work.extents[OWN_AXIS[each]] * work.k * work.dtype.size for each in "AB"}
    depth = cut_again(cut(work.k, steps.single["k"]), steps.chunk_k)
    stored["B"] = work.n * depth.total(sparsity.column_bytes(work.b_dtype, work.pattern))
    if not (work.pattern or work.mask):
        return (
            stored,
            {},
            [say("plan.note.widened", weights=work.weights, dtype=work.dtype)] if work.weights else [],
        )
    sizes = steps.base | {"k": steps.chunk_k}
    if work.mask:
        axes = AXES_OF[work.mask.operand]
        starts = [block_starts(work.extents[axis], steps.single[axis], sizes[axis]) for axis in axes]
        heights, widths = (
            np.diff(each, append=work.extents[axis]) for each, axis in zip(starts, axes, strict=True)
        )
        live = sparsity.live_tiles(work.mask, *starts)
        stored[work.mask.operand] = int(heights @ live @ widths) * work.dtype.size
        stored["descriptors"] = sparsity.descriptor_bytes(live.size)
        details = sparsity.mask_details(work.mask, live)
        return stored, {"mask": details}, [say("plan.note.no_skipping", chip=chip.name)]
    assert work.pattern
    hardware = reads_compressed(chip, work.dtype, work.pattern)
    details = sparsity.pattern_details(work.pattern, depth, work.batch * work.n, has_hardware=hardware)
    note = say("plan.note.no_sparse_hardware", chip=chip.name, pattern=work.pattern, dtype=work.dtype)
    if hardware:
        note = say("plan.note.sparse_mmad")
    return stored, {"sparsity": details}, [note]


def _layout(matmul: CubeMatmul) -> Layout:
    """In GM lines between L2 and a core, which cost time but no HBM traffic."""
    work, chip, steps = matmul.work, matmul.chip, matmul.steps
    sizes = steps.base | {"k": steps.chunk_k}
    cuts = {axis: cut(extent, min(sizes[axis], extent)) for axis, extent in work.extents.items()}
    matrices = {}
    for operand, dtype in (("A", work.dtype), ("B", work.dtype), ("C", work.out_dtype)):
        rows, cols = work.stored_axes(operand)
        matrices[operand] = StoredMatrix(cuts[rows], cuts[cols], dtype.size, chip.gm_line_bytes)
    b = matrices["B"]
    relaid = tiled_bytes(cuts["k"], cuts["n"], sparsity.column_bytes(work.dtype, None), chip.gm_line_bytes)
    one_off_bytes = 2 * work.batch * work.k * work.n * work.dtype.size
    relaying = Relaying(False, b.in_place_bytes(), b.tiles, relaid, b.tiles, one_off_bytes)
    row_bytes = steps.base["n"] * work.out_dtype.size
    banks = lay_out_banks(ub_banks(chip), steps.base["m"], row_bytes, can_swizzle=False, can_pad=True)
    dram = {operand: matrix.layout() for operand, matrix in matrices.items()}
    return Layout(dram, relaying, {"C": banks}, "ND")


def _api_notes(matmul: CubeMatmul) -> list[str]:
    work, steps = matmul.work, matmul.steps
    notes = []
    if steps.passes > 1:
        axis = steps.schedule.order[1]
        width = steps.single[axis] * steps.cores[axis]
        notes.append(say("plan.note.passes", passes=steps.passes, width=width, axis=axis.upper()))
    if work.batch > 1:
        rounds = pieces(work.batch, steps.batch_cores)
        notes.append(say("plan.note.batch_rounds", batch_cores=steps.batch_cores, rounds=rounds))
    if steps.cores["k"] > 1:
        notes.append(say("plan.note.split_k"))
    if max(work.extents[work.stored_axes(each)[1]] for each in "AB") > MAX_UNCHECKED_ROW:
        notes.append(say("plan.note.long_row", longest_unchecked_row=MAX_UNCHECKED_ROW))
    return notes
