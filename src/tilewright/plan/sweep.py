"""One model on many designs of a chip, and the designs that no other beats."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tilewright.chips import Accelerator, Chip
from tilewright.core.errors import InputError, Status
from tilewright.plan.importers.layers import Skipped
from tilewright.plan.llm import LlmPlan
from tilewright.plan.model_result import ModelPlan

Planner = Callable[[Chip], ModelPlan]
Variant = tuple[Mapping[str, object], Chip]  # The values that were varied, and the chip that they make.


@dataclass(frozen=True)
class Design:
    """One choice of `values`. Where the model cannot be planned on it, `error` says why.

    `pareto` says that no other design is as good in time, energy and area, and better in one.
    """

    values: Mapping[str, object]
    predicted_us: float | None = None
    energy_pj: float | None = None
    area_mm2: float | None = None
    dram_bytes: int | None = None
    tokens_per_second: float | None = None
    fits: bool | None = None
    pareto: bool = False
    error: str | None = None


@dataclass(frozen=True)
class SweepPlan:
    """`chip` is the first design. The figures leave out the nodes that were `skipped`."""

    name: str
    chip: Chip
    designs: tuple[Design, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]

    @property
    def status(self) -> Status:
        return "inconclusive" if self.skipped else "ok"

    @property
    def pareto(self) -> tuple[Design, ...]:
        return tuple(design for design in self.designs if design.pareto)


_Outcome = tuple[Design, tuple[Skipped, ...], tuple[str, ...]]
_planner: Planner  # In a worker.


def sweep(
    name: str,
    planner: Planner,
    variants: Sequence[Variant],
    jobs: int,
    progress: Callable[[float], None] | None,
) -> SweepPlan:
    outcomes = []
    for outcome in _outcomes(planner, variants, min(jobs, len(variants))):
        outcomes.append(outcome)
        if progress:
            progress(len(outcomes) / len(variants))
    designs, skipped, notes = zip(*outcomes, strict=True)
    if all(design.error for design in designs):
        raise InputError("sweep.no_design", cause=designs[0].error)
    skipped, notes = (tuple(dict.fromkeys(chain(*each))) for each in (skipped, notes))
    return SweepPlan(name, variants[0][1], _with_front(designs), skipped, notes)


def _outcomes(planner: Planner, variants: Sequence[Variant], jobs: int) -> Iterator[_Outcome]:
    if jobs == 1:
        yield from (_outcome(planner, *each) for each in variants)
        return
    # A fork shares the model, and does not run the caller's script again.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (planner,))
    try:
        yield from pool.map(_outcome_in_worker, variants)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(planner: Planner) -> None:
    global _planner
    _planner = planner
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _outcome_in_worker(variant: Variant) -> _Outcome:
    return _outcome(_planner, *variant)


def _outcome(planner: Planner, values: Mapping[str, object], chip: Chip) -> _Outcome:
    area_mm2 = chip.area_mm2 if isinstance(chip, Accelerator) else None
    try:
        plan = planner(chip)
    except InputError as error:
        return Design(values, area_mm2=area_mm2, error=str(error)), (), ()
    rate = plan.tokens_per_second if isinstance(plan, LlmPlan) else None
    design = Design(values, plan.predicted_us, plan.energy_pj, area_mm2, plan.dram_bytes, rate, plan.fits)
    return design, plan.skipped, plan.notes


def _with_front(designs: Sequence[Design]) -> tuple[Design, ...]:
    """A design whose DRAM cannot hold the model is on no front."""

    def figures(design: Design) -> list[float]:
        if design.error or design.fits is False:
            return [np.inf] * 3
        return [design.predicted_us or 0, design.energy_pj or 0, design.area_mm2 or 0]

    table = np.array([figures(design) for design in designs])
    beaten = (
        np.isinf(row[0]) or ((table <= row).all(axis=1) & (table < row).any(axis=1)).any() for row in table
    )
    return tuple(replace(design, pareto=not lost) for design, lost in zip(designs, beaten, strict=True))
