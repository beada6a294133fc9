"""Learning which sizes an operator accepts in one dimension: multiples of a number, within a range."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import gcd

from tilewright.core.units import round_up
from tilewright.search.trial import Trial

# Runs these sizes, and adds their trials to those seen.
Run = Callable[[Iterable[int]], Iterator[Trial]]


@dataclass(frozen=True)
class Accepted:
    """`last` is None if no upper limit was met."""

    step: int = 1
    first: int = 0
    last: int | None = None

    def __contains__(self, size: int) -> bool:
        return size == self.nearest(size)

    @property
    def is_limited(self) -> bool:
        return self.step > 1 or self.first > 1 or self.last is not None

    def nearest(self, size: int) -> int:
        size = max(round_up(size, self.step), self.first)
        return size if self.last is None else min(size, self.last)


def learn_step(seen: Mapping[int, Trial], run: Run) -> Generator[Trial, None, int]:
    """The sizes accepted so far may share a factor by chance, so those between them are tried."""
    step = gcd(*_accepted(seen)) or 1
    for prime in (2, 3, 5, 7):
        while step % prime == 0:
            accepted = _accepted(seen)
            middle = accepted[len(accepted) // 2]
            yield from run([middle - step // prime, middle + step // prime])
            earlier, step = step, gcd(*_accepted(seen))
            if step == earlier:
                break
    return step


def learn_range(seen: Mapping[int, Trial], run: Run, step: int) -> Generator[Trial, None, Accepted]:
    accepted = _accepted(seen)
    if not accepted:
        return Accepted()
    declined = [size for size, trial in seen.items() if not trial.result and size % step == 0]
    first, last = 0, None
    if below := [size for size in declined if size < accepted[0]]:
        first = yield from _limit(accepted[0], max(below), step, seen, run)
    if above := [size for size in declined if size > accepted[-1]]:
        last = yield from _limit(accepted[-1], min(above), step, seen, run)
    return Accepted(step, max(first, step) if last == step else first, last)


def _limit(
    inside: int, outside: int, step: int, seen: Mapping[int, Trial], run: Run
) -> Generator[Trial, None, int]:
    """The accepted size next to a declined one."""
    while abs(outside - inside) > step:
        middle = (inside + outside) // 2 // step * step
        yield from run([middle])
        if middle not in seen:
            break
        inside, outside = (middle, outside) if seen[middle].result else (inside, middle)
    return inside


def _accepted(seen: Mapping[int, Trial]) -> list[int]:
    return sorted(size for size, trial in seen.items() if trial.result)
