"""Real traces, through `profile` and its API."""

from html import unescape

import numpy as np
import pytest
from pytest import approx

from tilewright.api.tracing import open_tracing_runner, timelines_of
from tilewright.core.messages import say
from tilewright.run.options import Options
from tilewright.timing import WhatIf, retimed_us

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
enum Mood { kPlain, kRacing, kStuck, kMeeting,
            kScaling, kChoosing, kLeaving, kGathering, kCounting, kRelayed };
struct Reader {
    int last = 0;
    __aicore__ inline void Keep(const LocalTensor<float>& data) { last = data.GetValue(1); }  // kGathering
    __aicore__ inline void Pass(const LocalTensor<float>& data, float& to) { to = data(2); }  // kCounting
};

extern "C" __global__ __aicore__ void staged(GM_ADDR x, int tiles, int buffers, int mood) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, buffers, 16384);
    GlobalTensor<float> from;
    from.SetGlobalBuffer((__gm__ float*)x);
    if (mood == kStuck) WaitFlag<HardEvent::V_MTE3>(0);
    for (int tile = 0; tile < tiles * (mood == kMeeting ? GetBlockIdx() : 1); ++tile) {
        LocalTensor<float> data = queue.AllocTensor<float>();
        DataCopy(data, from, 4096);
        if (mood == kRacing) Abs(data, data, 4096);
        queue.EnQue(data);
        data = queue.DeQue<float>();
        for (int i = 0; i < 4; ++i) Exp(data, data, 4096);
        PipeBarrier<PIPE_V>();
        Reader reader;
        float count = 0;
        if (mood == kScaling) Muls(data, data, 1 / data.GetValue(0), 64);  // kScaling
        if (mood == kChoosing) {
            float best = data.GetValue(3);  // kChoosing
            if (best < 0.7f) best = 0.7f;
            Duplicate(data, best > 0.9f ? 0.9f : best, 64);
        }
        if (mood == kLeaving && data.GetValue(0) < 0) break;  // kLeaving
        if (mood == kGathering) reader.Keep(data);
        if (mood == kGathering) from.GetValue(reader.last);
        if (mood == kCounting) reader.Pass(data, count);
        if (mood == kCounting) Abs(data, data, count > 0.7f ? 64 : 128);
        if (mood == kRelayed) {
            auto* numbers = (__ubuf__ int*)data.GetPhyAddr();
            const int turns = numbers[8];  // kRelayed
            for (int i = 0; i < turns; ++i) Abs(data, data, 64);
        }
        queue.FreeTensor(data);
    }
    if (mood == kMeeting) SyncAll();
}
"""
PLAIN, RACING, STUCK, MEETING, SCALING = range(5)
READING = ("kScaling", "kChoosing", "kLeaving", "kGathering", "kCounting", "kRelayed")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("timing") / "staged.cpp"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def profile(cli, source):
    def run(*words, mood=PLAIN, blocks=2):
        attributes = ("--attr", "tiles=20", "--attr", "buffers=2", "--attr", f"mood={mood}")
        return cli(
            "profile", source, "--input", "x=float32[4096]", *attributes, "--block-dim", blocks, *words
        )

    return run


def timeline_of(source, *arguments, blocks=1, **limits):
    with open_tracing_runner(source, Options(), **limits) as runner:
        result = runner.launch([np.zeros(4096, np.float32), *arguments], blocks)
        (timeline,) = timelines_of(result, runner.setup.chip)
        assert not list(runner.options.trace_directory.iterdir())
    return timeline


def test_json_has_the_times_and_timing_only_gives_the_same(profile):
    full, quick = (profile("--json", *words).json for words in ((), ("--timing-only",)))
    (launch,) = full["launches"]
    assert (full["status"], full["calibrated"], launch["extrapolated"]) == ("ok", True, False)
    assert set(launch["busy_us"]) == {"scalar", "vec", "mac", "mte1", "mte2", "mte3", "fix"}
    # An Exp of 64 repeats takes 22 + 2 x 64 cycles at 1850 MHz.
    assert launch["busy_us"]["vec"] == approx(20 * 4 * 150 / 1850)
    assert quick["launches"][0]["predicted_us"] == launch["predicted_us"]


def test_a_run_with_errors_is_timed_if_it_reaches_its_end(profile):
    racing, stuck = (profile("--json", mood=mood) for mood in (RACING, STUCK))
    assert (racing.exit_code, stuck.exit_code) == (1, 1)
    assert racing.json["launches"][0]["predicted_us"] > 20 * 4 * 150 / 1850
    assert stuck.json["launches"][0]["predicted_us"] is None


def test_timing_only_goes_on_past_a_computed_value(profile):
    full, quick = (profile("--json", *words, mood=SCALING).json for words in ((), ("--timing-only",)))
    (launch,) = quick["launches"]
    assert (quick["status"], launch["predicted_us"]) == ("ok", full["launches"][0]["predicted_us"])


def test_timing_only_says_whether_a_stand_in_steers_the_kernel(source):
    with open_tracing_runner(source, Options(timing_only=True)) as runner:
        for mood, name in enumerate(READING, SCALING):
            result = runner.launch([np.ones(4096, np.float32), 2, 2, mood], 1)
            (timeline,) = timelines_of(result, runner.setup.chip)
            note = "stand_ins" if name in ("kScaling", "kChoosing") else "steering_stand_ins"
            line = SOURCE[: SOURCE.index(f"// {name}")].count("\n") + 1
            assert timeline.notes == (say(f"timing.note.{note}", file="staged.cpp", line=line),), name


def test_a_prediction_lies_in_its_range_which_only_a_measured_chip_has(profile):
    (launch,) = profile("--json").json["launches"]
    assert launch["range_us"][0] < launch["predicted_us"] < launch["range_us"][1]
    assert say("profile.range.short") in profile().out
    assert profile("--chip", "Ascend310P3", "--json").json["launches"][0]["range_us"] is None


def test_a_chip_without_measurements_says_so(profile):
    assert "uncalibrated" in profile("--chip", "Ascend310P3").out
    assert profile("--chip", "Ascend310P3", "--json").json["calibrated"] is False
    assert "uncalibrated" not in profile().out


def test_a_sample_of_the_blocks_is_close_to_all_of_them(profile):
    whole, sample = (
        profile("--json", *words, blocks=144).json["launches"][0] for words in ((), ("--blocks", "0,last"))
    )
    assert sample["extrapolated"] and sample["notes"]
    assert sample["predicted_us"] == approx(whole["predicted_us"], rel=0.1)


def test_retiming_foresees_a_second_buffer(source):
    single, double = (timeline_of(source, 20, buffers, PLAIN) for buffers in (1, 2))
    (buffer,) = single.cores[0].trace.buffers
    assert double.predicted_us < 0.75 * single.predicted_us
    assert retimed_us(single, WhatIf(one_more_buffer=[buffer.queue])) == approx(double.predicted_us, rel=0.01)


def test_a_trace_at_its_limit_is_extrapolated(source):
    whole, cut = (timeline_of(source, 1000, 2, PLAIN, max_records=limit) for limit in (10**6, 3000))
    assert (whole.extrapolated, cut.extrapolated) == (False, True)
    assert cut.predicted_us == approx(whole.predicted_us, rel=0.02)


def test_cores_leave_sync_all_together(source):
    ends = [core.end_ns for core in timeline_of(source, 5, 2, MEETING, blocks=4).cores]
    assert min(ends) == approx(max(ends)) and min(ends) > 15 * 4 * 150 / 1.85


def test_the_line_where_the_scalar_pipe_waits_for_a_value(profile):
    plain, peeking = (profile("--json", mood=mood).json["launches"][0] for mood in (PLAIN, SCALING))
    assert not any(each["stalled_us"] for each in plain["lines"])
    (stall,) = (each for each in peeking["lines"] if each["stalled_us"])
    assert "GetValue" in stall["source"]
    assert stall["stalled_us"] >= 0.9 * 20 * 4 * 150 / 1850
    assert f"staged.cpp:{stall['line']}" in profile(mood=SCALING).out


def test_the_page_has_the_help_of_an_error(profile, tmp_path):
    (finding, *_) = profile("--json", "--out", tmp_path, mood=RACING).json["findings"]
    assert finding["hint"] and finding["hint"] in unescape((tmp_path / "report.html").read_text())
