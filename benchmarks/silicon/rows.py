"""The published measurements, and the `tilewright profile` command that re-creates each.

measurements.csv has times in µs: the whole task or the loop inside it, and the mean busy time of some pipes.
A busy time that is published as a share is that share of the task. Run this file to see the commands.
"""

import csv
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tilewright.chips.builtin import FAMILY_FOLDER

FOLDER = Path(__file__).parent
PIPES = ("vec", "mac", "mte1", "mte2", "mte3")
# The rows of this family are built-in operators with an unpublished tiling. They pin the cost of a launch.
# They were timed inside training steps, and their loads are faster than HBM, so L2 held their inputs.
STAND_INS = "small"

_FACTORS = "--input a=float16[{m},{k}] --input b=float16[{n},{k}]"
_SOURCES_AND_TENSORS = {
    "add": ("add.cpp", "--input x=float16[{m},{n}] --input y=float16[{m},{n}] --output z=float16[{m},{n}]"),
    "load_ub": ("load.cpp", "--input x=float16[{m},{n}]"),
    "load_l1": ("load.cpp", "--input x=float16[{m},{n}]"),
    "bank": ("bank.cpp", ""),
    "nd2nz": ("nd2nz.cpp", "--input x=float16[{m},{n}] --output z=float16[{n}//16,{m},16]"),
    "scale": ("elementwise.cpp", "--input x=float32[{n}] --output z=float32[{n}]"),
    "widen": ("elementwise.cpp", "--input x=float16[{n}] --output z=float32[{n}]"),
    "matmul_api": ("matmul.cpp", _FACTORS + " --output c=float16[{m},{n}]"),
    "mmad": ("mmad.cpp", _FACTORS + " --output c=float16[{m},{n}]"),
    "mmad_to_float": ("mmad.cpp", _FACTORS + " --output c=float32[{m},{n}]"),
    "conv": (
        "conv.cpp",
        "--input x=float16[{batch},{channels}//16,{height},{width},16] "
        "--input w=float16[{channels}//16*9,{filters},16] "
        "--output z=float16[{batch},{filters}//16,{height},{width},16]",
    ),
}


@dataclass(frozen=True)
class Row:
    """Rows of one `family` are variants of each other."""

    id: str
    family: str
    chip: str
    kernel: str
    block_dim: int
    arguments: Mapping[str, int]
    measured_us: float
    is_loop: bool
    busy_us: Mapping[str, float]
    source: str

    def words(self) -> list[str]:
        """What follows `tilewright run` or `tilewright profile`."""
        source, tensors = _SOURCES_AND_TENSORS[self.kernel]
        words = [str(FOLDER / "kernels" / source), "--kernel", self.kernel, "--chip", self.chip]
        words += ["--block-dim", str(self.block_dim), *tensors.format(**self.arguments).split()]
        return words + [
            word for name, value in self.arguments.items() for word in ("--attr", f"{name}={value}")
        ]

    def profile_words(self) -> list[str]:
        """Zeros are quicker to make than random data."""
        words = [f"{word}:=0" if flag == "--input" else word for flag, word in pairwise(["", *self.words()])]
        return ["profile", *words, "--timing-only"]


def read_rows() -> list[Row]:
    with (FOLDER / "measurements.csv").open(encoding="utf-8") as file:
        return [
            Row(
                id=cells["id"],
                family=cells["family"],
                chip=cells["chip"],
                kernel=cells["kernel"],
                block_dim=int(cells["block_dim"]),
                arguments={
                    name: int(value)
                    for name, value in (word.split("=") for word in cells["arguments"].split())
                },
                measured_us=float(cells["task_us"] or cells["loop_us"]),
                is_loop=not cells["task_us"],
                busy_us={pipe: float(cells[f"{pipe}_us"]) for pipe in PIPES if cells[f"{pipe}_us"]},
                source=cells["source"],
            )
            for cells in csv.DictReader(file)
        ]


def write_family(constants: dict[str, float]) -> None:
    file = FAMILY_FOLDER / "910B.toml"
    text = file.read_text(encoding="utf-8")
    for name, value in constants.items():
        setting = f"{name} = {value:.3g}"
        text = re.sub(rf"(?m)^{name} = \S+ *", lambda old, new=setting: f"{new} ".ljust(len(old[0])), text)
    file.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for row in read_rows():
        print(f"{row.id}: tilewright {shlex.join(row.profile_words())}")
