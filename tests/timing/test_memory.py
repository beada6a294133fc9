import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.traces import GM_BYTES, Core, round_chip, schedule, span, trace_of

from tilewright.chips import costs
from tilewright.timing import Traffic, WhatIf, retimed_us, warm_l2_us
from tilewright.timing.transfers import line_factor

KIB = 1024


def loading(*copies, **options):
    core = Core()
    for copy in copies:
        core.load(*copy, **options)
    return core


@pytest.mark.parametrize(("cores", "expected_ns"), [(1, 1024), (2, 1024), (4, 2048)])
def test_cores_share_hbm_once_they_want_more_than_it_gives(cores, expected_ns):
    trace = trace_of(*(loading((core * 100 * KIB, 100 * KIB)) for core in range(cores)))
    timeline = schedule(trace, round_chip())
    assert timeline.predicted_us * 1000 == approx(expected_ns)
    assert warm_l2_us(timeline) == approx(1.024)


def test_a_core_gets_the_share_of_one_that_has_finished():
    chip = round_chip(core_load_bytes_per_cycle=1000, core_miss_bytes_per_cycle=1000)
    timeline = schedule(trace_of(loading((0, 50 * KIB)), loading((50 * KIB, 150 * KIB))), chip)
    assert [core.end_ns for core in timeline.cores] == approx([512, 1024])


def test_hits_share_the_bandwidth_of_l2():
    trace = trace_of(*(loading((core * 100 * KIB, 100 * KIB)) for core in range(4)))
    assert warm_l2_us(schedule(trace, round_chip(l2_bytes_per_cycle_per_core=50))) == approx(4.096)


def test_inputs_larger_than_l2_cannot_be_warm():
    assert warm_l2_us(schedule(trace_of(loading((0, 1536 * KIB))), round_chip())) is None


@pytest.mark.parametrize(("writers", "slower"), [(0, 1), (2, 1.2), (4, 1)])
def test_hbm_is_slower_only_while_reads_and_writes_mix(writers, slower):
    chip, cores = round_chip(turnaround_cost=0.8), [Core() for _ in range(4)]
    for number, core in enumerate(cores):
        for _ in range(50):
            both = [span("UB", 0, 10_240), span("GM", number * 10_240, 10_240, bypass=True)]
            core.add("copy", *(["MTE3", *both[::-1]] if number < writers else ["MTE2", *both]))
    assert schedule(trace_of(*cores), chip).predicted_us == approx(10.24 * slower, rel=0.01)
    assert costs.hbm_ns(chip, (4 - writers) * 512_000, writers * 512_000) == approx(10_240 * slower)


@pytest.mark.parametrize(
    ("swept_kib", "bypass", "sweeps_fetched"), [(512, False, 1), (1536, False, 3), (512, True, 3)]
)
def test_a_sweep_hits_if_it_fits_in_l2_and_may_use_it(swept_kib, bypass, sweeps_fetched):
    core = loading(*[(0, swept_kib * KIB)] * 3, bypass=bypass)
    timeline = schedule(trace_of(core), round_chip())
    assert timeline.traffic["HBM"] == Traffic(sweeps_fetched * swept_kib * KIB, 0)
    assert timeline.traffic["L2"].read_bytes == (0 if bypass else 3 * swept_kib * KIB)


def test_lines_in_use_outlast_a_stream():
    hot = (0, 128 * KIB)
    core = loading(*(copy for step in range(1, 33) for copy in (hot, (step * 128 * KIB, 128 * KIB))))
    assert schedule(trace_of(core), round_chip()).traffic["HBM"].read_bytes <= (32 + 2) * 128 * KIB


def test_a_short_burst_fetches_its_whole_line_and_its_neighbour_hits():
    core = loading((0, 128, (10, 4096)), (128, 128, (10, 4096)))
    timeline = schedule(trace_of(core), round_chip(core_miss_bytes_per_cycle=50, burst_overhead_bytes=72))
    assert timeline.traffic["HBM"] == Traffic(5120, 0)
    assert timeline.busy_ns.tolist() == approx([20 + 51.2, 20])


def test_only_the_writes_that_l2_cannot_hold_reach_hbm():
    core = Core()
    core.store(0, 1536 * KIB), core.order("MTE3", "MTE2"), core.load(1024 * KIB, 512 * KIB)
    assert schedule(trace_of(core), round_chip()).traffic["HBM"] == Traffic(0, 512 * KIB)


def test_a_misaligned_burst_pays_for_its_extra_line():
    timeline = schedule(
        trace_of(loading((32, 1024, (100, 2048)), site=1)),
        round_chip(core_miss_bytes_per_cycle=1e9, hbm_efficiency=9),
    )
    assert (timeline.predicted_us, timeline.misaligned_cycles[0]) == approx((1.536, 512))
    assert retimed_us(timeline, WhatIf(aligned_at=[1])) == approx(1.024)


@given(st.integers(0, 4096), st.integers(1, 3000), st.integers(1, 3000))
def test_the_line_factor_is_what_counting_lines_gives(offset, size, gap):
    starts = offset + np.arange(512) * (size + gap)
    touched = (starts + size - 1) // 512 - starts // 512 + 1
    operand = span("GM", offset, size, (512, size + gap)).reshape(1)
    assert line_factor(operand, 512)[0] == approx(touched.mean() / -(-size // 512))


def test_cores_that_read_the_same_lines_in_step_are_slower_than_staggered_ones():
    def sweep(first):
        return loading(*(((first + i) % 4 * 100 * KIB, 100 * KIB) for i in range(4)), bypass=True, site=1)

    chip = round_chip(same_line_cost=0.4)
    in_step = schedule(trace_of(*(sweep(0) for _ in range(4))), chip)
    staggered = schedule(trace_of(*map(sweep, range(4))), chip)
    assert (in_step.predicted_us, staggered.predicted_us) == approx((8.192 * 1.3, 8.192))
    assert retimed_us(in_step, WhatIf(staggered_at=[1])) == approx(8.192)


@pytest.mark.parametrize("offset", [-(2**40), GM_BYTES - 512, 2**50])
def test_a_copy_outside_its_allocation_is_timed_too(offset):
    assert schedule(trace_of(loading((offset, 51_200))), round_chip()).predicted_us == approx(0.512)
