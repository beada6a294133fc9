"""The ranges of `profile` and the scalar constants are those that the measured rows give."""

import runpy
from pathlib import Path

from pytest import approx

from tilewright.chips import load_ascend_chip
from tilewright.timing.ranges import RATIOS

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "silicon" / "public_kernels.py"


def test_the_ratios_come_from_the_rows_that_were_left_out():
    script = runpy.run_path(str(SCRIPT))
    assert script["ranges"](script["read_rows"]()) == RATIOS


def test_the_scalar_constants_are_what_their_fit_gives(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPT.parent)
    script = runpy.run_path(str(SCRIPT.with_name("scalar_fit.py")))
    _, costs, rest = script["read_counts"]()
    timing = load_ascend_chip("Ascend910B1").timing
    assert [getattr(timing, name) for name in script["PRIORS"]] == approx(
        script["fit"](costs, rest), rel=0.01
    )
