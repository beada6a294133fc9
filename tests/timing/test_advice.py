"""Each piece of advice is followed: the changed kernel is run, and its time held against the promise."""

import re

import pytest
from support.api_projects import line_marked
from support.tunable import TUNABLE, absolute, add, launch_of, normalise, read_rows

SUM = '</script><b id="leak">'


@pytest.fixture
def profile(cli):
    def launch(words):
        (only,) = cli("profile", *words, "--json").json["launches"]
        return only

    return launch


def advice_of(launch, code):
    (advice,) = (each for each in launch["advice"] if each["code"] == code)
    return advice


def number_in(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


def assert_gain_is_real(before, advice, after):
    gain_us = before["predicted_us"] - after["predicted_us"]
    assert advice["gain_us"] == pytest.approx(gain_us, rel=0.15)
    assert advice["code"] not in [each["code"] for each in after["advice"]]


@pytest.mark.parametrize(("tile", "next_tile"), [(4096, 4096), (16384, 8192)])
def test_double_buffering(profile, tile, next_tile):
    before = profile(add(2**20, blocks=2, tile=tile, buffers=1, rounds=3))
    advice = advice_of(before, "double-buffer")
    lines = {each["line"] for each in (advice, *advice["related"])}
    assert lines == {line_marked(TUNABLE, f"{name} buffer") for name in "xyz"}
    assert ("half the size" in advice["message"]) == (next_tile < tile)
    assert_gain_is_real(before, advice, profile(add(2**20, blocks=2, tile=next_tile, buffers=2, rounds=3)))


@pytest.mark.parametrize(("blocks", "tile", "buffers"), [(48, 64, 2), (8, 256, 1), (4, 512, 2)])
def test_a_larger_tile(profile, blocks, tile, buffers):
    before = profile(add(2**20, blocks=blocks, tile=tile, buffers=buffers))
    advice = advice_of(before, "larger-tile")
    assert advice["line"] in [line_marked(TUNABLE, copy) for copy in ("load x", "load y", "store z")]
    after = profile(add(2**20, blocks=blocks, tile=tile * number_in(advice["message"]), buffers=buffers))
    assert_gain_is_real(before, advice, after)


def test_double_buffering_with_flags(profile):
    before = profile(absolute(blocks=2, tiles=64, buffers=1))
    advice = advice_of(before, "double-buffer")
    assert advice["line"] == line_marked(TUNABLE, "load values")
    assert_gain_is_real(before, advice, profile(absolute(blocks=2, tiles=64)))


def test_reading_past_l2(profile):
    before, after = (
        profile([*absolute(blocks=40, tiles=96, bypass=on), "--chip=Ascend910B4"]) for on in (0, 1)
    )
    advice = advice_of(before, "bypass-l2")
    assert advice["line"] == line_marked(TUNABLE, "load values")
    assert_gain_is_real(before, advice, after)


def test_even_shares(profile):
    before = profile(absolute(blocks=4, tiles=32, extra=64))
    assert_gain_is_real(before, advice_of(before, "uneven-cores"), profile(absolute(blocks=4, tiles=48)))


def test_moving_a_buffer(profile):
    before = profile(add(2**18, blocks=2, tile=4096, rounds=16))
    advice = advice_of(before, "move-buffer")
    assert (advice["message"], advice["line"]) == (
        "move this buffer 256 B further into UB",
        line_marked(TUNABLE, "y buffer"),
    )
    assert [each["line"] for each in advice["related"]] == [line_marked(TUNABLE, SUM)]
    assert_gain_is_real(before, advice, profile(add(2**18, blocks=2, tile=4096, rounds=16, gap=256)))


def test_moving_a_buffer_when_ub_is_full(profile):
    before = profile(add(2**18, blocks=2, tile=8192, rounds=16))
    advice = advice_of(before, "move-buffer")
    assert "make each tile 512 B smaller" in advice["hint"]
    assert_gain_is_real(before, advice, profile(add(2**18, blocks=2, tile=8192 - 128, rounds=16, gap=256)))


def test_padding_rows_in_ub(profile):
    before = profile(launch_of("read_columns", 1, pitch=16))
    advice = advice_of(before, "pad-rows")
    assert advice["line"] == line_marked(TUNABLE, "columns")
    assert_gain_is_real(before, advice, profile(launch_of("read_columns", 1, pitch=17)))


def test_aligning_a_pitch(profile):
    before = profile(read_rows(pitch=544))
    advice = advice_of(before, "align-copy")
    assert (advice["message"], advice["line"]) == (
        "align this pitch to 512 B",
        line_marked(TUNABLE, "load rows"),
    )
    assert_gain_is_real(before, advice, profile(read_rows(pitch=number_in(advice["hint"]))))


def test_staggering_shared_reads(profile):
    before = profile(read_rows(tiles=192, shared=1))
    advice = advice_of(before, "stagger-copy")
    assert_gain_is_real(before, advice, profile(read_rows(tiles=192, shared=1, turn=1)))


@pytest.mark.parametrize(("length", "blocks"), [(3 * 2**20, 8), (3 * 2**20, 1), (2**18, 2)])
def test_more_cores(profile, length, blocks):
    before = profile(add(length, blocks=blocks, tile=4096))
    advice = advice_of(before, "more-cores")
    assert "void add(" in TUNABLE.read_text().splitlines()[advice["line"] - 1]
    assert_gain_is_real(before, advice, profile(add(length, blocks=number_in(advice["message"]), tile=4096)))


def test_fewer_blocks_gain_at_least_their_start(profile):
    before, after = (profile(add(3 * 2**18, blocks=blocks, tile=256)) for blocks in (3072, 48))
    advice = advice_of(before, "fewer-blocks")
    assert advice["message"] == "use 48 blocks instead of 3,072"
    assert advice["gain_us"] == pytest.approx((3072 / 48 - 1) * 0.35, rel=0.05)
    assert after["predicted_us"] < advice["predicted_us"]


def test_fewer_cores_for_a_small_input(profile):
    before = profile(add(48 * 256, blocks=48, tile=256, buffers=1))
    advice = advice_of(before, "fewer-cores")
    after = profile(add(48 * 256, blocks=number_in(advice["message"]), tile=256, buffers=1))
    assert_gain_is_real(before, advice, after)


def test_replacing_a_scalar_loop(profile):
    before = profile(add(2**17, blocks=8, tile=4096, scalar=1))
    advice = advice_of(before, "scalar-loop")
    assert (before["bound"], advice["line"]) == ("scalar", line_marked(TUNABLE, "loop"))
    assert before["advice"][0] == advice
    assert_gain_is_real(before, advice, profile(add(2**17, blocks=8, tile=4096)))


def test_advice_is_ranked_by_gain(profile):
    gains = [each["gain_us"] for each in profile(add(2**18, blocks=2, tile=128, buffers=1))["advice"]]
    assert len(gains) >= 3
    assert gains == sorted(gains, reverse=True)


def test_a_well_tuned_kernel_gets_none(profile):
    launch = profile(add(3 * 2**21, blocks=48, tile=4096, gap=256))
    assert (launch["advice"], launch["bound"]) == ([], "hbm")


@pytest.mark.parametrize(
    ("code", "mark", "followed"),
    [("prefetch", "load row", {"ahead": 1}), ("fold-reduction", "sum row", {"fold": 1})],
)
def test_advice_on_a_row_that_is_reduced(profile, code, mark, followed):
    before = profile(normalise())
    advice = advice_of(before, code)
    assert advice["line"] == line_marked(TUNABLE, mark)
    assert_gain_is_real(before, advice, profile(normalise(**followed)))


def test_changes_together(profile):
    before = profile(normalise())
    assert_gain_is_real(before, before["together"], profile(normalise(ahead=1, fold=1)))
