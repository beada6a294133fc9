"""Run `tilewright profile` on every row of measurements.csv, and compare.

    python benchmarks/silicon/accuracy.py [--write]

--write puts the tables into docs/accuracy.md and draws its chart. The exit code is 1 if a target is missed.
"""

import itertools
import json
import subprocess
import sys
from dataclasses import dataclass
from statistics import median

from chart import scatter_svg
from public_kernels import write_parts
from rows import FOLDER, PIPES, STAND_INS, Row, read_rows

sys.path.append(str(FOLDER.parent))

from targets import finish, report, require

DOCS = FOLDER.parents[1] / "docs"
# Variants that differ by less on the chip have no order to get right.
CLEAR_RATIO = 1.1


@dataclass(frozen=True)
class Prediction:
    """`us` is for the state of L2 in which the row was measured."""

    row: Row
    us: float
    empty_l2_us: float
    busy_us: dict[str, float]

    @property
    def error(self) -> float:
        return self.us / self.row.measured_us - 1


def predict(row: Row) -> Prediction:
    command = [sys.executable, "-m", "tilewright", *row.profile_words(), "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
    if "message" in answer:
        sys.exit(f"{row.id}: {answer['message']}")
    (launch,) = answer["launches"]
    us = launch["loop_us" if row.is_loop else "predicted_us"]
    return Prediction(row, launch["warm_l2_us"] if row.family == STAND_INS else us, us, launch["busy_us"])


def spread(errors) -> tuple[int, float, float, float]:
    """The count, the median, the share within 20%, and the worst."""
    sizes = [abs(error) for error in errors]
    return len(sizes), median(sizes), sum(size <= 0.2 for size in sizes) / len(sizes), max(sizes)


def busy_errors(predictions, pipe: str) -> list[float]:
    return [
        each.busy_us[pipe] / each.row.busy_us[pipe] - 1 for each in predictions if pipe in each.row.busy_us
    ]


def ordered_pairs(predictions) -> list[bool]:
    return [
        slow.us > fast.us
        for slow, fast in itertools.permutations(predictions, 2)
        if slow.row.family == fast.row.family and slow.row.measured_us > CLEAR_RATIO * fast.row.measured_us
    ]


def summary(kernels, stand_ins) -> list[str]:
    groups = {
        "Kernels: duration": [each.error for each in kernels],
        **{f"Kernels: `{pipe}` busy time": busy_errors(kernels, pipe) for pipe in PIPES},
        "Small operators: `warm_l2_us`": [each.error for each in stand_ins],
        "Small operators: `predicted_us`": [x.empty_l2_us / x.row.measured_us - 1 for x in stand_ins],
    }
    lines = ["| | Rows | Median error | Within 20% | Worst |", "|---|---|---|---|---|"]
    lines += [
        "| {} | {} | {:.1%} | {:.0%} | {:.0%} |".format(name, *spread(errors))
        for name, errors in groups.items()
    ]
    pairs = ordered_pairs(kernels)
    order = f"Of {len(pairs)} pairs of variants that differ by over 10%, {sum(pairs)} are in the right order."
    return [*lines, "", order]


def table(predictions) -> list[str]:
    sources = list(dict.fromkeys(each.row.source for each in predictions))
    lines = [
        "| Row | Chip | Measured µs | Predicted µs | Error | Source |",
        "|---|---|--:|--:|--:|---|",
    ]
    lines += [
        f"| {each.row.id} | {each.row.chip.removeprefix('Ascend')} | {each.row.measured_us:,.1f} "
        f"| {each.us:,.1f} | {each.error:+.1%} "
        f"| {sources.index(each.row.source) + 1} |"
        for each in predictions
    ]
    return [*lines, "", *(f"{number}. `{source}`" for number, source in enumerate(sources, 1))]


def report_targets(kernels) -> None:
    _, middle, close, worst = spread(each.error for each in kernels)
    report("median error", middle, most=0.05, unit="{:.1%}")
    report("rows within 20%", close, least=0.85, most=1, unit="{:.0%}")
    report("worst error", worst, most=0.4, unit="{:.1%}")
    for pipe in ("vec", "mac"):
        report(f"median error of {pipe}", spread(busy_errors(kernels, pipe))[1], most=0.02, unit="{:.1%}")
    pairs = ordered_pairs(kernels)
    require("pairs in the right order", all(pairs), f"{sum(pairs)} of {len(pairs)}", "all")


def write_docs(parts: dict[str, list[str]], kernels, stand_ins) -> None:
    write_parts(parts)
    series = {"Kernels": kernels, "Small operators (tiling not published)": stand_ins}
    points = {
        name: [(each.row.id, each.row.measured_us, each.us) for each in some] for name, some in series.items()
    }
    (DOCS / "accuracy.svg").write_text(scatter_svg(points), encoding="utf-8")


def main() -> None:
    predictions = [predict(row) for row in read_rows()]
    kernels = [each for each in predictions if each.row.family != STAND_INS]
    stand_ins = [each for each in predictions if each.row.family == STAND_INS]
    parts = {"summary": summary(kernels, stand_ins), "rows": table(predictions)}
    print(*parts["rows"], "", *parts["summary"], sep="\n")
    if "--write" in sys.argv:
        write_docs(parts, kernels, stand_ins)
    report_targets(kernels)
    finish()


if __name__ == "__main__":
    main()
