import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support.traces import Core, round_chip, schedule, span, trace_of

from tilewright.core.messages import say
from tilewright.core.trace import PIPES
from tilewright.timing import WhatIf, retimed_us


def task_ns(*cores, chip=None, **launch):
    return schedule(trace_of(*cores, **launch), chip or round_chip()).predicted_us * 1000


def computing(repeats):
    core = Core()
    core.vector(repeats)
    return core


def staged(tiles, buffers):
    """Loads of 100 ns into a queue, each followed by 100 ns of arithmetic."""
    core, freed = Core(), []
    for tile in range(tiles):
        if tile >= buffers:
            core.wait("MTE2", freed[tile - buffers], "queue_free", queue=7)
        core.load(tile * 10_240, 10_000)
        core.order("MTE2", "V")
        core.vector(100)
        freed.append(core.add("set", "V"))
    return core


def test_pipes_run_side_by_side_until_a_flag_orders_them():
    free, ordered = Core(), Core()
    free.load(0, 51_200), free.vector(100)
    loaded, wait, added = ordered.load(0, 51_200), ordered.order("MTE2", "V"), ordered.vector(100)
    assert task_ns(free) == approx(512)
    timeline = schedule(trace_of(ordered), round_chip())
    assert (timeline.start_ns[added], timeline.end_ns[added]) == approx((512, 612))
    assert timeline.waited_for[timeline.waited_for[wait]] == loaded
    assert timeline.busy_us == approx(dict.fromkeys(timeline.busy_us, 0) | {"mte2": 0.512, "vec": 0.1})


def test_a_second_buffer_overlaps_the_stages_and_retiming_foresees_it():
    single = schedule(trace_of(staged(10, 1)), round_chip())
    assert single.predicted_us == approx(2.0)
    assert task_ns(staged(10, 2)) == approx(1100)
    assert retimed_us(single, WhatIf(one_more_buffer=[7])) == approx(1.1)
    assert retimed_us(single, WhatIf(one_more_buffer=[8])) == approx(2.0)


def test_latency_is_paid_once_by_a_stream_and_each_time_behind_barriers():
    stream, fenced = Core(), Core()
    for tile in range(5):
        stream.load(tile * 1024, 1000)
        fenced.load(tile * 1024, 1000), fenced.add("barrier", "MTE2")
    chip = round_chip(load_latency_ns=200)
    assert (task_ns(stream, chip=chip), task_ns(fenced, chip=chip)) == approx((250, 1050))
    assert schedule(trace_of(stream), chip).busy_us["mte2"] == approx(0.25)


def test_vector_start_up_shows_only_between_instructions_that_depend_on_each_other():
    apart, in_place = Core(), Core()
    for index in range(10):
        apart.vector(4, 65536 + index * 1024, 0)
        in_place.vector(4)
    chip = round_chip(vector_start_cycles=22)
    assert (task_ns(apart, chip=chip), task_ns(in_place, chip=chip)) == approx((40 + 22, 10 * 26))


def test_a_full_queue_holds_back_the_scalar_pipe():
    core = Core()
    for _ in range(40):
        core.vector(10)
    late = core.load(0, 512)
    assert schedule(trace_of(core), round_chip()).start_ns[late] == approx((40 - 32) * 10)


def test_scalar_work_delays_all_that_follows_and_clock_marks_time_it():
    core = Core()
    core.add("clock", "S")
    core.add("scalar", "S", work=[20, 10, 1, 1], site=2)
    core.vector(50)
    core.add("barrier_all", "S")
    core.add("clock", "S")
    timeline = schedule(trace_of(core), round_chip(scalar_ub_cycles=10, scalar_gm_cycles=100))
    assert (timeline.loop_us, timeline.busy_us["scalar"]) == approx((0.55, 0.5))
    assert retimed_us(timeline, WhatIf(scaled_at={2: 0})) == approx(0.05)


def test_cores_wait_for_the_last_of_them():
    cores = [computing(repeats) for repeats in (10, 200, 30)]
    for core in cores:
        core.add("signal", "V", work=[16, 3, 0])
        core.add("await", "S", work=[16, 3, 0])
    cores[0].vector(50)
    timeline = schedule(trace_of(*cores), round_chip(cross_core_ns=100))
    assert [core.end_ns for core in timeline.cores] == approx([350, 300, 300])
    assert timeline.waited_for[2] == timeline.cores[1].records.start + 1


def test_a_mixed_block_ends_with_its_last_core():
    cube, vector = Core("cube"), Core()
    cube.add("mmad", "M", span("L0C", 0, 64), span("L0A", 0, 64, dtype="float16"), work=[64, 64, 64])
    cube.add("signal", "M", work=[1, 2, 0])
    vector.add("await", "S", work=[1, 2, 0]), vector.vector(36)
    timeline = schedule(trace_of(cube, vector, Core(), kind="mixed_1_2"), round_chip())
    assert timeline.predicted_us == approx(0.1)
    assert (timeline.busy_us["mac"], timeline.busy_us["vec"]) == approx((0.064, 0.018))
    assert timeline.cube_operations == 2 * 64**3


@pytest.mark.parametrize(
    ("opcode", "dtype", "depth"),
    [("mmad", "int8", 32), ("mmad", "bfloat16", 16), ("mmad_hf32", "float32", 8), ("mmad", "float32", 4)],
)
def test_the_cube_takes_whole_fractals_at_the_rate_of_their_type(opcode, dtype, depth):
    core = Core("cube")
    core.add(opcode, "M", span("L0C", 0, 64), span("L0A", 0, 64, dtype=dtype), work=[17, 64, 48])
    assert task_ns(core, kind="cube") == approx(2 * 3 * 64 / depth)


@pytest.mark.parametrize(("reason", "expected_ns"), [("flag", 64 + 50), ("unit_flag", 64)])
def test_a_unit_flag_lets_fixpipe_run_alongside_mmad(reason, expected_ns):
    core = Core("cube")
    product = core.add(
        "mmad", "M", span("L0C", 0, 64), span("L0A", 0, 64, dtype="float16"), work=[64, 64, 64]
    )
    core.wait("FIX", product, reason)
    core.add("fixpipe", "FIX", span("GM", 0, 5000), span("L0C", 0, 5000))
    assert task_ns(core, kind="cube") == approx(expected_ns)


def test_blocks_beyond_the_cores_take_the_first_that_is_free():
    timeline = schedule(trace_of(*map(computing, (200, 10, 50, 50, 100, 100))), round_chip())
    assert [(core.place, core.start_ns) for core in timeline.cores[4:]] == [(1, 10), (2, 50)]
    assert timeline.predicted_us == approx(0.2)
    assert timeline.busy_us["vec"] == approx(0.51 / 4)


def test_a_launch_costs_more_with_more_cores():
    chip = round_chip(launch_ns=500, launch_per_core_ns=40, block_start_ns=300)
    assert (task_ns(Core(), chip=chip), task_ns(Core(), Core(), Core(), chip=chip)) == approx((840, 920))


def test_cores_wait_out_together_the_part_of_the_launch_that_is_not_staggered():
    chip = round_chip(launch_per_core_ns=100, staggered_launch_share=0.25)
    timeline = schedule(trace_of(computing(1000), Core(), Core()), chip)
    assert [core.start_ns for core in timeline.cores] == [25, 50, 75]
    assert timeline.predicted_us == approx((3 * 75 + 25 + 1000) / 1000)


@pytest.mark.parametrize(("in_library", "expected_ns"), [(True, 3000 + 4 * (80 + 200)), (False, 0)])
def test_only_a_matmul_object_pays_for_its_start_its_copies_and_its_steps(in_library, expected_ns):
    core = Core("cube")
    for _ in range(4):
        core.add("copy", "MTE2", span("L1", 0, 512), span("GM", 0, 512))
        core.add("mmad", "M", span("L0C", 0, 1024), span("L0A", 0, 512), work=(16, 16, 16))
    for operand in core.operands:
        operand["in_library"] = in_library
    chip = round_chip(matmul_start_ns=3000, matmul_copy_cycles=80, matmul_step_cycles=200)
    assert schedule(trace_of(core, kind="cube"), chip).busy_us["scalar"] == approx(expected_ns / 1000)


def test_sampled_blocks_stand_for_the_others_and_say_so():
    def loading(block):
        core = Core()
        core.load(block * 102_400, 102_400)
        return core

    whole = schedule(trace_of(*map(loading, range(12))), round_chip())
    sample = schedule(trace_of(loading(0), loading(11), block_dim=12), round_chip())
    assert sample.predicted_us == approx(whole.predicted_us) == 12 * 102_400 / 200e3
    assert sample.busy_us == approx(whole.busy_us)
    assert sample.traffic["HBM"] == whole.traffic["HBM"]
    assert (whole.extrapolated, whole.notes, sample.extrapolated) == (False, (), True)
    assert sample.notes[0] == say("timing.note.sampled_blocks", traced=2, launched=12)


def test_a_cut_trace_is_extrapolated_and_says_so():
    core = computing(100)
    core.add("await", "S", work=[1, 1, 1])
    timeline = schedule(trace_of(core, issued=8), round_chip())
    assert (timeline.predicted_us, timeline.busy_us["vec"]) == approx((0.4, 0.4))
    assert timeline.extrapolated and timeline.notes[0] == say("timing.note.trace_limit", percent=25)


STEP = st.tuples(st.sampled_from(["load", "store", "vector", "order", "all"]), st.integers(1, 60))


@settings(max_examples=40)
@given(st.lists(st.lists(STEP, max_size=60), min_size=1, max_size=6))
def test_any_program_keeps_its_order_and_the_limits_of_the_memory(programs):
    cores = [Core() for _ in programs]
    for core, steps in zip(cores, programs, strict=True):
        for name, size in steps:
            if name in ("load", "store"):
                getattr(core, name)(size**3 * 32, size * 200)
            elif name == "order":
                core.order(PIPES[size % 6], PIPES[size // 10])
            else:
                core.vector(size) if name == "vector" else core.add("barrier_all", "S")
    chip = round_chip(l2_bytes=16_384, issue_cycles=3, load_latency_ns=90, vector_start_cycles=22)
    timeline = schedule(trace_of(*cores), chip)
    assert np.all((timeline.issue_ns <= timeline.start_ns) & (timeline.start_ns <= timeline.end_ns))
    waits = timeline.waited_for >= 0
    assert np.all(timeline.end_ns[waits] >= timeline.end_ns[timeline.waited_for[waits]])
    for core in timeline.cores:
        pipes, starts = core.trace.records["pipe"], timeline.start_ns[core.records]
        assert all(np.all(np.diff(starts[pipes == pipe]) >= 0) for pipe in range(len(PIPES)))
        assert max(core.busy_ns.values()) <= core.duration_ns + 0.01
    assert timeline.predicted_us * 1000 >= sum(vars(timeline.traffic["HBM"]).values()) / 200 - 0.01
