"""What a plain vector kernel pays for the cube and the high-level APIs that `kernel_operator.h` also holds.

The baseline is the same build with a header of the vector API alone, and nothing precompiled.
"""

import re
import resource
import uuid
from pathlib import Path
from unittest.mock import patch

from targets import finish, report

from tilewright.build import BuildOptions, Generated, build_library
from tilewright.build.runtime import NATIVE
from tilewright.chips import DEFAULT_CHIP, load_ascend_chip

KERNEL = Path(__file__).parents[1] / "examples" / "tutorial" / "add.cpp"
REPEATS = 9


def build_seconds(headers=()):
    """CPU time, of this process and the compiler. A fresh comment keeps the cache out of it."""

    def spent():
        return sum(
            sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )

    source = Generated("add.cpp", f"{KERNEL.read_text()}// {uuid.uuid4()}\n")
    before = spent()
    build_library([source], BuildOptions(load_ascend_chip(DEFAULT_CHIP)), headers=headers)
    return spent() - before


def baseline_seconds():
    whole = (NATIVE / "include" / "kernel_operator.h").read_text()
    vector_only = re.sub(r'#include "(ascendc/(cube|library)|kernel_tiling/\w+)\.h"', "", whole)
    with patch("tilewright.build.user.precompile", return_value=None):
        return build_seconds([Generated("kernel_operator.h", vector_only)])


def main():
    ours, baseline = map(
        min, zip(*((build_seconds(), baseline_seconds()) for _ in range(REPEATS)), strict=True)
    )
    detail = f"{ours:.2f} s against the baseline's {baseline:.2f} s"
    report("Building a plain vector kernel", ours / baseline, most=1, unit="{:.2f}×", detail=detail)
    finish()


if __name__ == "__main__":
    main()
