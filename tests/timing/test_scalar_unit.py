"""What the scalar unit computes is counted from the source, and long loops are sampled."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tilewright.api.tracing import open_tracing_runner, timelines_of
from tilewright.build.toolchain import Compiler
from tilewright.core.errors import UnsupportedError
from tilewright.core.trace import SCALAR_COUNTS
from tilewright.run.options import Options

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
enum Way { kDot, kStrided, kScan, kBatchedScan, kNested, kUneven, kPrefetched, kWaiting, kForms,
           kOdometer, kGrouped, kTallied, kWindow, kTemplate, kUnsynced, kFunction };
#define TWICE(statement) do { statement; statement; } while (0)
struct Tile { int rows = 0; LocalTensor<float> data; };
constexpr int Triangle(int n) { int sum = 0; for (int i = 0; i < n; ++i) sum += i; return sum; }
template <bool kDivides>
__aicore__ inline float Scaled(float x, float by) {
    if constexpr (kDivides) return x / by;
    else return x * by;
}

extern "C" __global__ __aicore__ void work(GM_ADDR x, int64_t n, int step, int way) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 16384);
    LocalTensor<float> data = buffer.Get<float>();
    GlobalTensor<float> from;
    from.SetGlobalBuffer((__gm__ float*)x);
    for (int i = 0; way == kUnsynced && i < n; ++i) {
        DataCopy(data, from, 4096);
        Exp(data, data, 4096);
    }
    if (way == kUnsynced) return;
    Duplicate(data, 1.0f, 4096);
    PipeBarrier<PIPE_ALL>();
    float sum = 0;
    if (way == kDot) {
        for (int i = 0; i < n; ++i) sum += from.GetValue(i) * from.GetValue(i + 4 * 4096 / step);
    } else if (way == kStrided) {
        for (int i = 0; i < 100; ++i)
            for (int j = 0; j < n; ++j) sum += from.GetValue(j * step);
    } else if (way == kScan) {
        for (int i = 0; i < n; i += 2) {
            data(i) = sum += data(i);
            data(i + 1) = sum += data(i + 1);
        }
    } else if (way == kBatchedScan) {
        for (int i = 0; i < n; i += 2) {
            const float first = data(i), second = data(i + 1);
            data(i) = sum += first;
            data(i + 1) = sum += second;
        }
    } else if (way == kNested) {
        for (int64_t row = n; row > 0; --row) {
            int k = 0;
            for (; k + 1 < step; k += 2) sum += from.GetValue(k) + from.GetValue(k + 1);
            for (; k < step; ++k) sum += from.GetValue(k);
        }
    } else if (way == kUneven) {
        int64_t done = 0;
        for (int column = 0; done < n; column = (column + 1) % 7) {
            const int count = column ? 4 : 1;
            for (int i = 0; i < count; ++i) sum += from.GetValue(column + i);
            done += count;
        }
    } else if (way == kPrefetched) {
        SetFlag<HardEvent::MTE2_V>(0);
        for (int64_t i = 0; i < n; ++i) {
            if (i + 1 < n) SetFlag<HardEvent::MTE2_V>((i + 1) % 2);
            WaitFlag<HardEvent::MTE2_V>(i % 2);
            Exp(data, data, 4096);
            PipeBarrier<PIPE_V>();
        }
    } else if (way == kWaiting) {
        while (data.ReinterpretCast<int32_t>().GetValue(0) != 0x3F800000) {}
    } else if (way == kOdometer) {
        int row = 0, plane = 0;
        for (int64_t i = 0; i < n; ++i) {
            for (int k = 0; k < (plane ? 30 : 10); ++k) sum += from.GetValue(k);
            if (++row == step) {  // The first plane is a border.
                row = 0;
                ++plane;
            }
        }
    } else if (way == kTallied) {
        int tally[2] = {};
        for (int i = 0; i < n; ++i) tally[i % 2] += from.GetValue(0) > 0;
        if (tally[0] + tally[1] != n) WaitFlag<HardEvent::MTE2_V>(0);
    } else if (way == kWindow) {
        for (int i = 0; i < n; ++i) {
            for (int k = 0; k < 4; ++k) {
                sum += from.GetValue(i + k) * from.GetValue(i + k + 1);
                if (step) data.SetValue(k, sum);
            }
        }
    } else if (way == kTemplate) {
        for (int i = 0; i < n; ++i) sum = Scaled<true>(Scaled<false>(Scaled<false>(sum, 2), 2), 3);
    } else if (way == kFunction) {
        if (step == 0) Tanh(data, data[2048], n);
        if (step == 1) Sinh(data, data[2048], n);
        if (step == 2) Cosh(data, data[2048], n);
        if (step == 3) Asinh(data, data[2048], n);
        if (step == 4) Acosh(data, data[2048], n);
        if (step == 5) Atanh(data, data[2048], n);
    } else if (way == kGrouped) {
        for (int64_t i = 0; i < n; ++i) {
            if (i % step == 0) SetFlag<HardEvent::MTE2_V>(i / step % 2);
            Abs(data, data, 64);
            if (i % step == step - 1) WaitFlag<HardEvent::MTE2_V>(i / step % 2);
        }
    } else {
        static_assert(Triangle(4) == 6);
        Tile tile, other{Triangle(step), data};
        tile = other;
        int total = tile.rows;
#pragma unroll
        for (int i = 0; i < n; ++i)
            if (i % 2) continue;
            else if (i > 6) break;
            else TWICE(++total);
        switch (step) {
            case 3: ++total;
            case 4: ++total; break;
            default: total = 0;
        }
        do --total; while (total > 20);
        for (int i = 0; i < total; ++i) Abs(data, data, 64);
    }
}
"""
DOT, STRIDED, SCAN, BATCHED_SCAN, NESTED, UNEVEN, PREFETCHED, WAITING, FORMS = range(9)
ODOMETER, GROUPED, TALLIED, WINDOW, TEMPLATE, UNSYNCED, FUNCTION = range(9, 16)
WITH_VECTOR_FUNCTION = """
#include "kernel_operator.h"
using namespace AscendC;
__simd_vf__ inline void Twice(__ubuf__ float* p, uint16_t n) {
    Reg::RegTensor<float> r; Reg::MaskReg m = Reg::CreateMask<float>();
    for (uint16_t i = 0; i < n; ++i) {
        Reg::LoadAlign(r, p + i * 64); Reg::Add(r, r, r, m); Reg::StoreAlign(p + i * 64, r, m);
    }
}
extern "C" __global__ __vector__ void k(int n, int v) {
    TPipe pipe; TBuf<> b; pipe.InitBuffer(b, 65536); auto t = b.Get<float>();
    Duplicate(t, 1.0f, 16384); PipeBarrier<PIPE_ALL>();
    asc_vf_call<Twice>((__ubuf__ float*)t.GetPhyAddr(), v);
    float s = 1; for (int i = 0; i < n; ++i) s = s * 1.5f + 1;
}
"""
X = np.ones(2**16, np.float32)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("scalar_unit") / "work.cpp"
    path.write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def full(source):
    with open_tracing_runner(source, Options()) as runner:
        yield runner


@pytest.fixture(scope="module")
def quick(source):
    with open_tracing_runner(source, Options(timing_only=True)) as runner:
        yield runner


def timeline_of(runner, way, n, step=1, blocks=1):
    result = runner.launch([X, n, step, way], blocks)
    assert (result.status, runner.setup.notes) == ("ok", [])
    (timeline,) = timelines_of(result, runner.setup.chip)
    return timeline


def counts_of(timeline):
    """Of one core, over the whole run."""
    records = timeline.records
    rows, numbers = records.scalar_work
    weights = records.weights.astype(float) / len(timeline.cores)
    counts = dict(zip(SCALAR_COUNTS, weights[numbers] @ rows["counts"], strict=True))
    return counts | {
        "gm_reads": (weights * records.named("scalar")) @ records.rows["work"][:, 2],
        "exp": weights @ records.named("exp"),
        "abs": weights @ records.named("abs"),
    }


def test_a_turn_counts_only_what_the_loop_changes(full):
    short, long = (counts_of(timeline_of(full, DOT, n)) for n in (1600, 3200))
    each = {name: (long[name] - short[name]) / 1600 for name in SCALAR_COUNTS}
    # The index, ++i, and the test. Two lines of 16 floats run out in the same turn.
    expected = {"integer": 3, "turn": 1, "float": 2, "misses": 2 / 16, "miss_waits": 1 / 16}
    assert each == approx(dict.fromkeys(SCALAR_COUNTS, 0) | expected)
    assert long["division"] == 1


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
def test_the_counts_do_not_depend_on_the_compiler(source, full, monkeypatch):
    def all_counts(runner):
        return [counts_of(timeline_of(runner, way, 64, 3)) for way in range(FORMS + 1)]

    expected = all_counts(full)
    clang = Compiler((shutil.which("clang++"),), is_clang=True)
    monkeypatch.setattr("tilewright.build.user.find_compiler", lambda: clang)
    with open_tracing_runner(source, Options()) as runner:
        assert all_counts(runner) == expected


@pytest.mark.parametrize(
    ("lines", "step", "misses"),
    [(512, 16, 512), (1024, 16, 102_400), (4, 2048, 4), (5, 2048, 500)],
    ids=["32 KiB fit", "64 KiB do not", "a set holds four", "and not five"],
)
def test_the_data_cache_keeps_the_latest_lines_of_each_set(full, lines, step, misses):
    assert counts_of(timeline_of(full, STRIDED, lines, step))["misses"] == misses


def test_loads_from_ub_are_waited_for_together_unless_a_store_comes_between(full):
    assert [counts_of(timeline_of(full, way, 1000))["ub_wait"] for way in (SCAN, BATCHED_SCAN)] == [1000, 500]


def test_probes_leave_every_form_of_statement_as_it_was(full):
    # 0 + 1 + 2, twice for each of i = 0, 2, 4 and 6, both cases, and one off.
    assert counts_of(timeline_of(full, FORMS, 100, 3))["abs"] == 3 + 8 + 2 - 1


def test_straight_code_loads_an_element_once_unless_a_store_comes_between(full):
    # A turn reads 8 elements, of which 5 differ.
    assert [counts_of(timeline_of(full, WINDOW, 100, step))["kept_loads"] for step in (0, 1)] == [300, 0]


def test_each_instance_of_a_template_counts_its_own_arm(full):
    counts = counts_of(timeline_of(full, TEMPLATE, 100))
    assert (counts["float"], counts["division"]) == (200, 100)


def test_on_ascend_950_a_loop_of_a_vector_function_is_no_scalar_work(tmp_path):
    (source := tmp_path / "registers.cpp").write_text(WITH_VECTOR_FUNCTION)
    with open_tracing_runner(source, Options(chip="Ascend950PR")) as runner:
        (timeline,) = timelines_of(runner.launch([100, 200], 1), runner.setup.chip)
    assert [counts_of(timeline)[name] for name in ("turn", "float")] == [100, 200]


def test_copies_and_vector_calls_with_no_sync_at_all_are_timed_in_turn(full):
    result = full.launch([X, 50, 1, UNSYNCED], 1)
    (timeline,) = timelines_of(result, full.setup.chip)
    assert result.findings and result.status == "ok"
    assert timeline.predicted_us > timeline.busy_us["vec"] + timeline.busy_us["mte2"]


# In a repeat of floats, Exp, Ln and Sqrt take 2 cycles, Div 4, and the others 1.
@pytest.mark.parametrize(("function", "cycles"), list(enumerate([11, 7, 7, 7, 7, 10])))
def test_tanh_and_its_kin_are_timed_as_their_plain_formulas(full, function, cycles):
    short, long = (timeline_of(full, FUNCTION, n, function).program.vector.cycles.sum() for n in (1024, 2048))
    assert long - short == approx(16 * cycles)


@settings(max_examples=4, deadline=None)
@given(rows=st.integers(10**5, 10**9), columns=st.integers(1, 2**16))
def test_sampled_loops_make_up_for_the_turns_left_out(quick, rows, columns):
    timeline = timeline_of(quick, NESTED, rows * 100, columns, blocks=8)
    assert timeline.extrapolated
    assert counts_of(timeline)["gm_reads"] == approx(rows * 100 * columns, rel=1e-4)


def test_a_loop_with_uneven_steps_is_sampled_too(quick):
    assert counts_of(timeline_of(quick, UNEVEN, 10**10, blocks=8))["gm_reads"] == approx(10**10, rel=1e-3)


def test_flags_that_take_turns_stay_in_step_and_the_time_is_that_of_all_turns(quick):
    turns = 10**9 + 1
    timeline = timeline_of(quick, PREFETCHED, turns, blocks=8)
    assert counts_of(timeline)["exp"] == approx(turns)
    # An Exp of 64 repeats takes 22 + 2 x 64 cycles at 1850 MHz.
    assert timeline.predicted_us == approx(turns * 150 / 1850, rel=0.01)


def test_a_row_and_a_plane_move_on_over_the_turns_left_out(quick):
    timeline = timeline_of(quick, ODOMETER, 400_000, 10_000, blocks=48)
    assert counts_of(timeline)["gm_reads"] == approx(10_000 * 10 + 390_000 * 30, rel=0.03)


def test_whole_groups_of_turns_are_left_out(quick):
    timeline = timeline_of(quick, GROUPED, 35_000_000, 35, blocks=48)
    assert counts_of(timeline)["abs"] == approx(35_000_000)


def test_a_launch_that_cannot_end_without_all_its_turns_runs_again(quick):
    timeline = timeline_of(quick, TALLIED, 1_000_000, blocks=48)
    assert (counts_of(timeline)["gm_reads"], timeline.extrapolated) == (approx(1_000_000), False)


def test_many_blocks_are_sampled_by_waves(full, quick):
    whole, sample = (timeline_of(runner, DOT, 64, blocks=1000) for runner in (full, quick))
    assert len(sample.cores) == 3 * 48 + 1000 % 48
    assert sample.predicted_us == approx(whole.predicted_us, rel=0.02)


def test_a_wait_for_a_value_that_was_not_computed_gives_no_time(quick):
    with pytest.raises(UnsupportedError, match=r"timing.only"):
        quick.launch([X, 0, 1, WAITING], 1)
