"""Sum up public_kernels.csv: the errors on other people's kernels, and the ranges that `profile` gives.

    python benchmarks/silicon/public_kernels.py [--write]

The file has a row for each time that EvoKernel records, from the `result.json` of each operator in
KernelHive/ascendc-skill@c78f267d0423. `predicted_ms` is that of `profile --timing-only` on Ascend910B1, and
`left_out_ms` is the same with the scalar constants fitted to the other rows. A row with a `reason` is in no
accuracy figure. --write puts the tables into docs/accuracy.md.
"""

import csv
import re
import sys
from pathlib import Path
from statistics import median

FOLDER = Path(__file__).parent
PAGE = FOLDER.parents[1] / "docs" / "accuracy.md"
CLASSES = ("scalar", "vector", "memory", "cube", "short")
# Each side of a range leaves out at most this share of the rows, and is at least this wide.
TAIL, MIN_WIDTH = 0.05, 0.1
# A row further off than this has a wrong record or a broken kernel, and is in no range.
MAX_FACTOR = 10


def read_rows() -> list[dict[str, str]]:
    with (FOLDER / "public_kernels.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_rows(rows) -> None:
    with (FOLDER / "public_kernels.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def ratio(row, column="predicted_ms") -> float:
    """Measured over predicted."""
    return float(row["measured_ms"]) / float(row[column])


def left_out_ratios(rows, kind) -> list[float]:
    """Of the test rows, and of the fit's rows as predicted without themselves."""
    own = [row for row in rows if row["class"] == kind]
    ratios = [ratio(row, "left_out_ms") for row in own if row["left_out_ms"]]
    ratios += [ratio(row) for row in own if row["split"] == "test" and not row["reason"]]
    return sorted(each for each in ratios if 1 / MAX_FACTOR < each < MAX_FACTOR)


def is_in_range(row, rows) -> bool:
    """In the range that all other rows give."""
    low, high = ranges([other for other in rows if other is not row])[row["class"]]
    return low <= ratio(row) <= high


def ranges(rows) -> dict[str, tuple[float, float]]:
    found = {}
    for name in CLASSES:
        ratios = left_out_ratios(rows, name)
        rank = max(int(TAIL * (len(ratios) + 1)), 1)
        low, high = min(ratios[rank - 1], 1 - MIN_WIDTH), max(ratios[-rank], 1 + MIN_WIDTH)
        found[name] = round(low, 2), round(high, 2)
    return found


def figures(rows, column="predicted_ms") -> str:
    errors = [abs(1 / ratio(row, column) - 1) for row in rows]
    close = sum(error <= 0.25 for error in errors)
    return f"{len(rows)} | {median(errors):.1%} | {close / len(rows):.0%} | {max(errors):.0%}"


def tables(rows) -> dict[str, list[str]]:
    test, fit = ([x for x in rows if x["split"] == split and not x["reason"]] for split in ("test", "fit"))
    summary = ["| | Rows | Median error | Within 25% | Worst |", "|---|---|---|---|---|"]
    summary += [f"| **Test rows** | {figures(test)} |"]
    summary += [f"| Rows of the fit, each left out of it | {figures(fit, 'left_out_ms')} |"]
    by_class = [
        "| Kind | Range | From rows | Test rows | Median error | Within 25% | Worst | In the range |",
        "|---|---|---|---|---|---|---|---|",
    ]
    inside = 0
    for name, (low, high) in ranges(rows).items():
        own = [row for row in test if row["class"] == name]
        basis = len(left_out_ratios(rows, name))
        inside += (held := sum(is_in_range(row, rows) for row in own))
        by_class += [f"| `{name}` | {low:.2f} to {high:.2f} | {basis} | {figures(own)} | {held} |"]
    by_class += [
        "",
        f"The range from the others holds {inside} of the {len(test)} test rows: {inside / len(test):.0%}.",
    ]
    return {"public": summary, "ranges": by_class}


def write_parts(parts: dict[str, list[str]]) -> None:
    """Each goes between the page's two comments with its name."""
    text = PAGE.read_text(encoding="utf-8")
    for name, lines in parts.items():
        before, _, after = re.split(rf"(?s)(<!-- {name} -->.*<!-- /{name} -->)", text)
        text = "\n".join([f"{before}<!-- {name} -->", *lines, "", f"<!-- /{name} -->{after}"])
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parts = tables(read_rows())
    print(*parts["public"], "", *parts["ranges"], sep="\n")
    if "--write" in sys.argv:
        write_parts(parts)
