"""Finding a fast point of a grid without trying them all."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import inf, prod
from random import Random

Point = tuple[int, ...]  # A position on each axis.

_STARTS = 16
_DESCENTS = 3
_PROBES_PER_AXIS = 5


def descend(sizes: Sequence[int], times_of: Callable[[list[Point]], list[float]], max_tries: int) -> None:
    """Calls `times_of` with batches of new points, whose time is infinite if they fail.

    A grid of at most `max_tries` is tried whole. In a larger one, the best of some scattered points are
    improved one axis at a time, which may end at a local best. The choice never depends on the computer.
    """
    if prod(sizes) <= max_tries:
        times_of(list(product(*map(range, sizes))))
        return
    times: dict[Point, float] = {}

    def best_of(points: list[Point]) -> Point:
        new = [each for each in dict.fromkeys(points) if each not in times][: max_tries - len(times)]
        times.update(zip(new, times_of(new), strict=True))
        return min(points, key=lambda each: times.get(each, inf))

    draws = Random(0)
    for _ in range(max_tries // _STARTS + 1):
        best_of([tuple(size // 2 for size in sizes), *_scattered(sizes, draws)])
        if min(times.values()) < inf:
            break
    for point in sorted((each for each in times if times[each] < inf), key=times.__getitem__)[:_DESCENTS]:
        earlier = None
        while point != earlier:
            earlier = point
            for axis, size in enumerate(sizes):
                point = _best_along(point, axis, size, best_of)
            point = best_of([point, *_trades(point, sizes)])


def _scattered(sizes: Sequence[int], draws: Random) -> list[Point]:
    """A Latin hypercube: each axis is covered evenly."""
    strata = [draws.sample(range(_STARTS), _STARTS) for _ in sizes]
    axes = [
        [int((x + draws.random()) * size / _STARTS) for x in each]
        for each, size in zip(strata, sizes, strict=True)
    ]
    return list(zip(*axes, strict=True))


def _best_along(point: Point, axis: int, size: int, best_of: Callable[[list[Point]], Point]) -> Point:
    """Probes the whole axis, and then ever closer around the best."""
    low, high = 0, size - 1
    while True:
        step = max(-(-(high - low) // (_PROBES_PER_AXIS - 1)), 1)
        point = best_of([point, *(_moved(point, axis, each) for each in (*range(low, high, step), high))])
        if step == 1:
            return point
        low, high = max(point[axis] - step + 1, 0), min(point[axis] + step - 1, size - 1)


def _trades(point: Point, sizes: Sequence[int]) -> Iterator[Point]:
    """One step up on an axis and one down on another, as where two sizes share a buffer."""
    for up, down in product(range(len(sizes)), repeat=2):
        if up != down and point[up] + 1 < sizes[up] and point[down] > 0:
            yield _moved(_moved(point, up, point[up] + 1), down, point[down] - 1)


def _moved(point: Point, axis: int, position: int) -> Point:
    return (*point[:axis], position, *point[axis + 1 :])
