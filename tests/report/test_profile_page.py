import re
from pathlib import Path

import pytest
from support.browser import ask_page, needs_chromium
from support.tunable import add

EXAMPLE = Path(__file__).parents[2] / "examples" / "add"
BOXES = """
const boxes = (pipe) => [...document.querySelectorAll(`#detail .work[data-pipe=${pipe}]`)]
  .map((box) => box.getBoundingClientRect()).map((box) => [box.left, box.right]);
const drawn = () => new Promise((done) => setTimeout(done, 20));
"""


def overlapping(ours, theirs):
    return sum(any(min(a[1], b[1]) - max(a[0], b[0]) > 1 for b in theirs) for a in ours)


@needs_chromium
@pytest.mark.parametrize("buffers", [1, 2])
def test_the_add_example_runs_in_turn_with_one_buffer_and_overlapped_with_two(cli, tmp_path, buffers):
    inputs = [f"--input={name}=float16[3072,2048]" for name in "xy"]
    assert cli("profile", EXAMPLE, *inputs, f"-DBUFFERS={buffers}", "--out", tmp_path).exit_code == 0
    loads, sums, stores = ask_page(
        tmp_path / "report.html", BOXES + 'return ["mte2", "vec", "mte3"].map(boxes);'
    )
    tiles = 3072 * 2048 * 2 * 3 * buffers // 48 // 196_608
    assert (len(loads), len(sums), len(stores)) == (2 * tiles, tiles, tiles)
    for y, sum_, store in zip(loads[1::2], sums, stores, strict=True):
        assert y[1] <= sum_[0] < sum_[1] <= store[0]
    if buffers == 1:
        assert overlapping(sums, loads) == overlapping(sums, stores) == 0
    else:
        assert overlapping(sums, loads) == overlapping(stores, loads) == tiles - 1


@needs_chromium
def test_the_page_zooms_points_at_lines_and_shows_markup_as_text(cli, tmp_path):
    cli("profile", *add(2**16, blocks=2, tile=4096, buffers=1, rounds=2), "--out", tmp_path)
    assert not re.search(r"https?:|\bsrc=|@import", (tmp_path / "report.html").read_text("utf-8"))
    seen = ask_page(
        tmp_path / "report.html",
        BOXES
        + """
        const width = () => Math.max(...boxes("vec").map(([left, right]) => right - left));
        const whole = width();
        document.getElementById("zoom-in").click();
        await drawn();
        const zoom = width() / whole;
        const box = document.querySelector("#detail .work[data-pipe=vec]").getBoundingClientRect();
        const at = { clientX: box.left + box.width / 2, clientY: box.top + 5 };
        document.getElementById("detail").dispatchEvent(new PointerEvent("pointermove", at));
        return {
          zoom,
          tip: document.getElementById("tip").textContent,
          leaked: document.querySelectorAll("#leak").length,
          source: document.querySelector(".source").textContent,
          arrows: document.querySelectorAll("#detail .arrow").length,
          buffers: [...document.querySelectorAll("#memory .map:not(.touched) i")].map((each) => each.title),
          advice: [...document.querySelectorAll(".advice a")].map((a) => !!document.querySelector(a.hash)),
          rooflines: document.querySelectorAll("svg[aria-label=Roofline] circle").length,
        };""",
    )
    assert seen["zoom"] == pytest.approx(2, rel=0.1)
    assert '// </script><b id="leak">' in seen["tip"]
    assert '// </script><b id="leak">' in seen["source"]
    assert (seen["leaked"], seen["rooflines"]) == (0, 1)
    assert seen["arrows"] > 0
    assert seen["buffers"] == [f"{name}Queue: 16 KiB from byte {16384 * i}" for i, name in enumerate("xyz")]
    assert set(seen["advice"]) == {True}
