"""Fit the timing constants of the 910B family to measurements.csv.

    python benchmarks/silicon/fit.py [--write] [--leave-one-out] [--steps N] [--traces DIR]

This is Gauss-Newton on the logarithms, with Huber's loss and a weak pull towards the PRIORS. It starts
from the family file, which --write updates. --leave-one-out predicts each row with constants that one more
step fits to all the other rows. It takes about 2 GB.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from rows import STAND_INS, Row, read_rows, write_family
from traces import timeline_of

from tilewright.chips import load_ascend_chip
from tilewright.timing import warm_l2_us

# What each would be without any row of measurements.csv: from the manual, from the published times of
# single instructions, or a round guess. The constants that are not listed keep such a value,
# or come from scalar_fit.py.
PRIORS = {
    "launch_ns": 500,
    "launch_per_core_ns": 30,
    "load_latency_ns": 150,
    "nd2nz_latency_ns": 300,
    "store_latency_ns": 85,
    "core_load_bytes_per_cycle": 135,
    "core_miss_bytes_per_cycle": 46,
    "burst_overhead_bytes": 128,
    "l2_bytes_per_cycle_per_core": 110,
    "l2_usable_share": 0.9,
    "hbm_efficiency": 0.85,
    "cube_hbm_cost": 1,
    "same_line_cost": 0.2,
    "read_write_conflict_cycles": 1,
    "mmad_start_cycles": 4,
    "mmad_latency_cycles": 40,
}
# The long products are slow to schedule, and hardly feel these.
NOT_FELT_BY_PRODUCTS = (
    "launch_ns",
    "launch_per_core_ns",
    "load_latency_ns",
    "store_latency_ns",
    "read_write_conflict_cycles",
)
PRIOR_WEIGHT = 0.03
# A copy pipe's busy time includes waiting for others, and stand-ins differ by 30% from run to run.
BUSY_WEIGHTS = {"vec": 1, "mac": 1, "mte1": 0, "mte2": 0.1, "mte3": 0.1}
STAND_IN_WEIGHT = 0.25
HUBER_LIMIT = 0.05
PROBE = 0.05
# Shortens the steps of the fit, whose slopes hold only nearby. Leaving a row out takes a whole step.
DAMPING = 0.1


def predicted_us(row: Row, timeline) -> float:
    if row.family == STAND_INS:
        return warm_l2_us(timeline)
    return timeline.loop_us if row.is_loop else timeline.predicted_us


def residuals(row: Row, logs, traces: Path):
    """The weighted logarithms of predicted over measured: the duration, then the busy times."""
    timeline = timeline_of(row, constants_of(logs), traces)
    busy_us = timeline.busy_us
    weight = STAND_IN_WEIGHT if row.family == STAND_INS else 1
    busy = [BUSY_WEIGHTS[pipe] * np.log(busy_us[pipe] / us) for pipe, us in row.busy_us.items()]
    return np.array([weight * np.log(predicted_us(row, timeline) / row.measured_us), *busy])


def constants_of(logs) -> dict[str, float]:
    return dict(zip(PRIORS, np.exp(logs).tolist(), strict=True))


def linearised(row: Row, logs, traces: Path):
    here = residuals(row, logs, traces)
    skipped = NOT_FELT_BY_PRODUCTS if "mac" in row.busy_us else ()
    slopes = [
        0 * here if name in skipped else (residuals(row, logs + PROBE * unit, traces) - here) / PROBE
        for name, unit in zip(PRIORS, np.eye(len(logs)), strict=True)
    ]
    return here, np.array(slopes).T


def solve(equations, logs, damping: float = 0):
    """The logarithms at which the linearised rows have the least loss."""
    errors, slopes = (np.concatenate(part) for part in zip(*equations, strict=True))
    pull = PRIOR_WEIGHT * (logs - np.log(list(PRIORS.values())))
    step, units = np.zeros(len(logs)), np.eye(len(logs))
    for _ in range(30):
        weights = np.sqrt(HUBER_LIMIT / np.maximum(np.abs(errors + slopes @ step), HUBER_LIMIT))
        matrix = np.vstack([weights[:, None] * slopes, PRIOR_WEIGHT * units, damping * units])
        wanted = -np.concatenate([weights * errors, pull, np.zeros(len(logs))])
        step = np.linalg.lstsq(matrix, wanted, rcond=None)[0]
    return logs + step


def leave_one_out(rows, equations, logs, traces: Path) -> dict[str, float]:
    predictions = {}
    for index, row in enumerate(rows):
        constants = constants_of(solve(equations[:index] + equations[index + 1 :], logs))
        predictions[row.id] = round(predicted_us(row, timeline_of(row, constants, traces)), 3)
    return predictions


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--leave-one-out", action="store_true")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--traces", type=Path, default=Path(tempfile.gettempdir(), "tilewright-silicon"))
    options = parser.parse_args()

    rows, timing = read_rows(), load_ascend_chip("Ascend910B1").timing
    fitted = np.log([getattr(timing, name) for name in PRIORS])
    for _ in range(max(1, options.steps)):
        logs = fitted
        with ProcessPoolExecutor(2) as pool:
            equations = list(pool.map(partial(linearised, logs=logs, traces=options.traces), rows))
        fitted = solve(equations, logs, DAMPING)
        print(" ".join(f"{name}={value:.3g}" for name, value in constants_of(fitted).items()), flush=True)
    if options.write:
        write_family(constants_of(fitted))
    if options.leave_one_out:
        print(json.dumps(leave_one_out(rows, equations, logs, options.traces), indent=1))


if __name__ == "__main__":
    main()
