"""From a failing case to the smallest that fails for the same cause."""

from bisect import bisect_left
from collections.abc import Iterator

from tilewright.api.search.edges import sizes_of
from tilewright.api.search.trials import Trial, Trials, largest_tensor_elements
from tilewright.run.cases.case import Case

_SMALL_SIZES = 34  # So many of the least sizes are tried one by one.


def shrink(failed: Trial, family: Case, trials: Trials) -> Iterator[Trial]:
    """Every trial made on the way down, of which the last with the same cause is the smallest.

    Failing is not monotonic in size, since aligned sizes often pass. Taking off a large power of two
    keeps the tail that a fault may need, so the steps go from large to small, until none helps.
    """
    best, has_shrunk = failed, True
    while has_shrunk:
        has_shrunk = False
        for symbol in family.free_symbols:
            allowed = sizes_of(family, symbol)
            start = bisect_left(allowed, best.case.sizes[symbol])
            position = start
            for step in _steps(start, best):
                case = best.case.at({symbol: allowed[max(position - step, 0)]})
                if step <= position and largest_tensor_elements(case) is not None:
                    yield (trial := trials.run(case))
                    if trial.cause == failed.cause:
                        best, position = trial, position - step
            for size in allowed[:position] if position <= _SMALL_SIZES else ():
                if largest_tensor_elements(case := best.case.at({symbol: size})) is not None:
                    yield (trial := trials.run(case))
                    if trial.cause == failed.cause:
                        best = trial
                        break
            has_shrunk |= best.case.sizes[symbol] < allowed[start]


def _steps(position: int, trial: Trial) -> list[int]:
    """Powers of two, and the operator's own periods: a tile on every core, and an element on every core."""
    cores = trial.launch.block_dim if trial.launch else 1
    periods = {1, cores, cores * trial.tile_elements} - {0}
    steps = {period << shift for period in periods for shift in range(position.bit_length())}
    return sorted((step for step in steps if step <= position), reverse=True)
