"""Fit the scalar constants of the 910B family to scalar_counts.csv.

    python benchmarks/silicon/scalar_fit.py [--write]

That file has the rows of EvoKernel's fit that take over 50 µs, and spend over half of their predicted time in
scalar code. Under each constant's name is how often the fullest core pays it, as counted in the trace of
`profile --timing-only`. `other_ms` is the rest of the predicted time. --write updates the family file, and
`left_out_ms` in public_kernels.csv.
"""

import csv
import sys

import numpy as np
from public_kernels import FOLDER, read_rows, write_rows
from rows import write_family

CLOCK_MHZ = 1850
# A round guess for each, and the weight of the pull towards it. No row says much about a division.
PRIORS = {
    "scalar_ub_cycles": (2, 0.3),
    "scalar_gm_cycles": (1, 0.3),
    "scalar_integer_cycles": (0.7, 0.3),
    "scalar_float_cycles": (0.7, 0.3),
    "scalar_division_cycles": (12, 30),
    "scalar_branch_cycles": (5, 0.3),
    "scalar_stack_cycles": (3, 0.3),
    "scalar_ub_wait_cycles": (25, 0.3),
    "scalar_miss_cycles": (40, 0.3),
    "scalar_miss_wait_cycles": (100, 0.3),
    "scalar_hbm_ns": (200, 0.3),
}
# Of the logarithm of predicted over measured: a smaller error counts as this, and a larger one ever less.
SMALL_ERROR, LARGE_ERROR = 0.05, 0.5
STEPS, MAX_STEP = 80, 0.5


def read_counts():
    """The names; and as shares of the measured time, the cost of each constant at 1, and the rest."""
    measured = {row["operator"]: float(row["measured_ms"]) for row in read_rows() if row["split"] == "fit"}
    with (FOLDER / "scalar_counts.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    names = [row["operator"] for row in rows]
    unit_ms = [1e-6 if name.endswith("_ns") else 1e-3 / CLOCK_MHZ for name in PRIORS]
    table = np.array([[float(row[name]) for name in (*PRIORS, "other_ms")] for row in rows])
    shares = table * [*unit_ms, 1] / [[measured[name]] for name in names]
    return names, shares[:, :-1], shares[:, -1]


def fit(costs, rest):
    """Gauss-Newton on the logarithms, with the rows weighed anew at each step."""
    guesses, pulls = np.array(list(PRIORS.values())).T
    logs = np.log(guesses)
    for _ in range(STEPS):
        predicted = rest + costs @ np.exp(logs)
        errors, slopes = np.log(predicted), costs * np.exp(logs) / predicted[:, None]
        weights = 1 / np.sqrt(np.maximum(abs(errors), SMALL_ERROR) * (1 + (errors / LARGE_ERROR) ** 2))
        matrix = np.vstack([slopes * weights[:, None], np.diag(pulls)])
        wanted = -np.concatenate([errors * weights, pulls * (logs - np.log(guesses))])
        logs += np.clip(np.linalg.lstsq(matrix, wanted, rcond=None)[0], -MAX_STEP, MAX_STEP)
    return np.exp(logs)


def main() -> None:
    names, costs, rest = read_counts()
    constants = dict(zip(PRIORS, fit(costs, rest), strict=True))
    left_out = {
        name: rest[i] + costs[i] @ fit(np.delete(costs, i, 0), np.delete(rest, i))
        for i, name in enumerate(names)
    }
    errors = abs(np.array(list(left_out.values())) - 1)
    print(*(f"{name} = {value:.3g}" for name, value in constants.items()), sep="\n")
    print(f"{len(names)} rows, each left out: median error {np.median(errors):.1%}, ", end="")
    print(f"{np.mean(errors <= 0.25):.0%} within 25%")
    if "--write" in sys.argv:
        write_family(constants)
        rows = read_rows()
        for row in rows:
            if row["operator"] in left_out:
                row["left_out_ms"] = f"{left_out[row['operator']] * float(row['measured_ms']):.5g}"
        write_rows(rows)


if __name__ == "__main__":
    main()
