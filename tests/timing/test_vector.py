import pytest
from pytest import approx
from support.traces import Core, round_chip, schedule, span, trace_of

from tilewright.timing import WhatIf, retimed_us

REPEATS = 64


def timeline_of(core):
    return schedule(trace_of(core), round_chip(read_write_conflict_cycles=0.75))


@pytest.mark.parametrize(
    ("addresses", "cycles"),
    [
        ((0x10000, 0, 0x4000), 2),  # The sources are whole turns of the groups apart.
        ((0x10000, 0, 0x4100), 1),
        ((0x10000, 0, 0), 1),  # One source, named twice.
        ((0, 0, 0x10100), 1),  # In place.
        ((0x4020, 0, 0x10100), 1.75),  # One block off a source in the same banks.
        ((0x24020, 0, 0x10100), 1),
    ],
)
def test_conflicts_follow_from_the_addresses(addresses, cycles):
    core = Core()
    core.vector(REPEATS, *addresses, site=3)
    timeline = timeline_of(core)
    assert (timeline.busy_ns[0], timeline.conflict_cycles[0]) == approx(
        (REPEATS * cycles, REPEATS * (cycles - 1))
    )
    assert retimed_us(timeline, WhatIf(no_conflicts_at=[3])) == approx(REPEATS / 1000)
    assert timeline.vector_operations == REPEATS * 64


@pytest.mark.parametrize("strided_side", [0, 1])
@pytest.mark.parametrize(
    ("block_stride", "cycles"), [(0, 1), (2, 1), (4, 2), (8, 4), (16, 8), (144, 8), (145, 1)]
)
def test_a_repeat_takes_as_long_as_its_fullest_group(block_stride, cycles, strided_side):
    operands = [span("UB", 0x10000, REPEATS * 256)]
    operands.insert(strided_side, span("UB", 0, 32, (8, block_stride * 32), (REPEATS, 32)))
    core = Core()
    core.add("copy", "V", *operands, work=[REPEATS])
    assert timeline_of(core).busy_ns[0] == approx(REPEATS * cycles)


@pytest.mark.parametrize(
    ("opcode", "dtype", "cycles"),
    [
        ("exp", "float32", 2),
        ("exp", "float16", 4),
        ("cadd", "float32", 7),
        ("cgmax", "float32", 2),
        ("div", "float32", 4),
    ],
)
def test_a_slow_instruction_hides_a_conflict(opcode, dtype, cycles):
    core = Core()
    core.vector(REPEATS, 0x10000, 0, 0x4000, opcode=opcode, dtype=dtype)
    assert timeline_of(core).busy_ns[0] == approx(REPEATS * cycles)


@pytest.mark.parametrize("addresses", [(0x10000, 0, 0x4100), (0x10000, 0, 0x4000), (0x20, 0x4000, 0x8100)])
def test_a_high_level_api_costs_the_same_wherever_its_values_lie(addresses):
    core = Core()
    core.vector(REPEATS, *addresses)
    for operand in core.operands:
        operand["in_library"] = True
    timeline = timeline_of(core)
    assert (timeline.busy_ns[0], timeline.conflict_cycles[0]) == (2 * REPEATS, 0)


def test_a_copy_inside_ub_moves_a_repeat_a_cycle():
    core = Core()
    core.add("copy", "V", span("UB", 0x4020, 25_600), span("UB", 0, 25_600))
    timeline = timeline_of(core)
    assert (timeline.busy_ns[0], timeline.vector_operations) == (100, 0)
