"""The ranges of `profile` are those that the measured rows give."""

import runpy
from pathlib import Path

from tilewright.timing.ranges import RATIOS

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "silicon" / "public_kernels.py"


def test_the_ratios_come_from_the_rows_of_the_fit_alone():
    script = runpy.run_path(str(SCRIPT))
    assert script["ranges"]([row for row in script["read_rows"]() if row["split"] == "fit"]) == RATIOS
