"""Profiled times for Ascend 950 against the published ones in profile_measured_950.csv.

    python benchmarks/profile_accuracy_950.py

The kernels are our own, written from each row's description. The rows marked `left out` were not used when
the constants in chips/families/950.toml and chips/architectures/950.toml were chosen.
"""

import csv
from pathlib import Path
from statistics import median

from targets import finish, report

import tilewright as tw

HERE = Path(__file__).parent
MAX_MEDIAN_ERROR = 0.15
# Threads need their data.
TIMING_ONLY = ("add", "gelu", "multiply")


def read_rows():
    with (HERE / "profile_measured_950.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def profiled_us(row):
    tensor, *names = row["inputs"].split() or [None]
    result = tw.profile(
        HERE / "kernels" / "timings_950.cpp",
        kernel=row["kernel"],
        chip="Ascend950PR",
        block_dim=int(row["block_dim"]),
        inputs=dict.fromkeys(names, f"{tensor}:=0"),
        outputs={"z": tensor} if tensor else {},
        attrs={name: int(value) for name, value in (pair.split("=") for pair in row["arguments"].split())},
        timing_only=row["kernel"] in TIMING_ONLY,
    )
    return result.profiles[0].summary.predicted_us


def main():
    for half in ("fit", "left out"):
        rows = [row for row in read_rows() if row["half"] == half]
        errors = [profiled_us(row) / float(row["measured_us"]) - 1 for row in rows]
        what, detail = (
            f"median error of {len(rows)} rows, {half}",
            f"from {min(errors):+.0%} to {max(errors):+.0%}",
        )
        report(what, median(map(abs, errors)), most=MAX_MEDIAN_ERROR, unit="{:.1%}", detail=detail)
    finish()


if __name__ == "__main__":
    main()
