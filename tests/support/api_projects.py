"""The projects under tests/api/projects, which the tests of `run`, `check` and `load` share."""

import re
from pathlib import Path

PROJECTS = Path(__file__).parent.parent / "api" / "projects"
MOODY, PICK, KERNELS = PROJECTS / "moody", PROJECTS / "pick", PROJECTS / "kernels.asc"
MOODY_KERNEL = MOODY / "op_kernel" / "moody.cpp"
MOODS = re.findall(r"^    ([A-Z_0-9]+),", (MOODY / "moods.h").read_text(), re.MULTILINE)


def mood(name):
    return f"--attr=mood={MOODS.index(name)}"


def line_marked(path, mark):
    return next(
        number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(f"// {mark}")
    )


def errors(report):
    return [finding for finding in report["findings"] if finding["severity"] == "error"]
