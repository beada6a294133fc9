"""Which sizes to try: the edges of the hardware, and those that the operator shows as it runs."""

import random
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from math import gcd

from tilewright.api.search.source_hints import SourceHints
from tilewright.api.search.trials import Trial, Trials, largest_tensor_elements
from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.units import round_up
from tilewright.run.cases.case import Case
from tilewright.run.cases.contents import stated_dtype
from tilewright.run.cases.formula import Dims

MOST_ELEMENTS = 2**23  # Of one tensor, unless --dim asks for more.

_ANY_SIZE = range(1, 2**40)
_ROUND_SIZES = (64, 256, 16, 128, 1024, 8, 2)
_GROWING_ELEMENTS = (2**11, 2**14, 2**16, 2**18, 2**20, 2**22)
_TIMED_FROM_ELEMENTS = 2**11
_MIXED_CASES = 12
_TRY_ALL_UP_TO = 64


def sizes_of(family: Case, symbol: str) -> Sequence[int]:
    """The sizes that a dimension may take, in rising order."""
    return family.dims.get(symbol, _ANY_SIZE)


def nearest_sizes(family: Case, wanted: Dims) -> dict[str, int]:
    """For each dimension, the first allowed size that is no smaller than the one wanted, or else the last."""
    sizes = {}
    for symbol, size in wanted.items():
        allowed = sizes_of(family, symbol)
        sizes[symbol] = allowed[min(bisect_left(allowed, size), len(allowed) - 1)]
    return sizes


class Sweep:
    """The trials of one family: a case whose dtypes are settled and whose dimensions are free."""

    def __init__(self, family: Case, trials: Trials, hints: SourceHints) -> None:
        self._family = family
        self._trials = trials
        self._cores = trials.cores
        self._hints = hints
        self._symbols = family.free_symbols
        self._seconds_by_elements: dict[int, float] = {}
        self.skipped: list[Case] = []
        dtypes = filter(None, map(stated_dtype, (*family.inputs.values(), *family.outputs.values())))
        self._blocks = sorted({BLOCK_BYTES // dtype.size for dtype in dtypes}) or [BLOCK_BYTES // 2]

    def thorough(self) -> Iterator[Trial]:
        """Take each dimension through its edges while the others keep a size that works, then mix them."""
        if not self._symbols:
            yield self._trials.run(self._family, {})
            return
        base: Dims = {}
        for size in _ROUND_SIZES:
            if trial := self._run(dict.fromkeys(self._symbols, size)):
                yield trial
                base = base or trial.sizes
                if trial.result and not trial.errors:
                    base = trial.sizes
                    break
        base = base or {symbol: sizes_of(self._family, symbol)[0] for symbol in self._symbols}
        for symbol in self._symbols:
            yield from self._along(symbol, base)
        if len(self._symbols) > 1:
            yield from self.brief()

    def brief(self) -> Iterator[Trial]:
        """The least size in every dimension, and some mixtures of small edges."""
        generator = random.Random(self._family.seed or 0)
        choices = [size for size in self._hardware_edges() if size ** len(self._symbols) <= 2**32]
        mixtures = [dict.fromkeys(self._symbols, 0)]
        for _ in range(_MIXED_CASES * 50):
            sizes = {symbol: generator.choice(choices) for symbol in self._symbols}
            elements = largest_tensor_elements(self._family.at(sizes))
            if len(mixtures) <= _MIXED_CASES and elements is not None and elements <= MOST_ELEMENTS // 32:
                mixtures.append(sizes)
        yield from filter(None, map(self._run, mixtures))

    def _along(self, symbol: str, base: Dims) -> Iterator[Trial]:
        seen: dict[int, Trial] = {}

        def run(sizes: Iterable[int]) -> Iterator[Trial]:
            for size in sorted(set(sizes)):
                if trial := self._run({**base, symbol: size}):
                    seen[trial.sizes[symbol]] = trial
                    yield trial

        allowed = sizes_of(self._family, symbol)
        if len(allowed) <= _TRY_ALL_UP_TO:
            yield from run(allowed)
            return
        # A boundary counts elements, of which one step in this dimension may add many.
        steps = {1, self._elements_per_step(symbol, base)}
        yield from run([0, *self._hardware_edges()])
        yield from run(elements // max(steps) for elements in _GROWING_ELEMENTS)
        boundaries = [hint + offset for hint in self._hints.numbers for offset in (-1, 0, 1)]
        for (tile, cores), step in product(_tiles_and_cores(seen), steps):
            boundaries += _tile_edges(max(tile // step, 1), cores, self._blocks[-1] if step == 1 else 1)
        # An operator that has accepted only multiples of some number would decline the edges as they are.
        grain = gcd(*(size for size, trial in seen.items() if trial.result)) or 1
        yield from run([grain, 3 * grain, *(round_up(size, grain) for size in boundaries)])
        if allowed is not _ANY_SIZE:
            yield from run([allowed[1], allowed[2], allowed[len(allowed) // 3], allowed[-2], allowed[-1]])
        for low, high in _tiling_key_switches(seen):
            while high - low > 1 and (middle := next(run([(low + high) // 2]), None)):
                yield middle
                is_low = _tiling_key(middle) == _tiling_key(seen[low])
                size = middle.sizes[symbol]
                if not low < size < high:
                    break
                low, high = (size, high) if is_low else (low, size)

    def _hardware_edges(self) -> list[int]:
        """One element, around 32 B and 256 B, and fewer or more blocks of 32 B than there are cores."""
        sizes = {1, 2, 3, 7, 1000, self._cores - 1, self._cores + 1}
        for block in self._blocks:
            for edge in (block, block * REPEAT_BYTES // BLOCK_BYTES, block * self._cores):
                sizes |= {edge - 1, edge, edge + 1}
            sizes |= {block * 3, block * (self._cores + 1)}
        return sorted(sizes - {0})

    def _elements_per_step(self, symbol: str, base: Dims) -> int:
        small, large = (largest_tensor_elements(self._family.at({**base, symbol: n})) for n in (2**20, 2**21))
        return max((large - small) // 2**20, 1) if small and large else 1

    def _run(self, wanted: Dims) -> Trial | None:
        """At the nearest sizes that are allowed. None if they make no shape, or one too large or slow."""
        sizes = nearest_sizes(self._family, wanted)
        elements = largest_tensor_elements(self._family.at(sizes))
        is_asked_for = all(symbol in self._family.dims for symbol in self._symbols)
        if elements is None or (elements > MOST_ELEMENTS and not is_asked_for):
            return None
        unbounded = [size for symbol, size in sizes.items() if symbol not in self._family.dims]
        if self._hints.most_size and max(unbounded, default=0) > self._hints.most_size:
            return None
        is_listed = all(len(sizes_of(self._family, symbol)) <= _TRY_ALL_UP_TO for symbol in self._symbols)
        if not is_listed and self._expected_seconds(elements) > self._trials.most_case_seconds:
            self.skipped.append(self._family.at(sizes))
            return None
        trial = self._trials.run(self._family, sizes)
        if trial.result and not trial.timed_out:
            self._seconds_by_elements[elements] = trial.seconds
        return trial

    def _expected_seconds(self, elements: int) -> float:
        """By the faster of the two largest cases so far, since one of them may have been held up."""
        largest = sorted(self._seconds_by_elements.items())[-2:]
        if len(largest) < 2 or largest[0][0] < _TIMED_FROM_ELEMENTS or elements <= largest[-1][0]:
            return 0
        fixed = min(self._seconds_by_elements.values())
        return fixed + elements * min((seconds - fixed) / size for size, seconds in largest)


def _tile_edges(tile: int, cores: int, block: int) -> list[int]:
    """Around one tile and one tile for each core, then several with a tail in the last core or in all."""
    row = tile * cores
    around = [edge + offset for edge in (tile, row) for offset in (-1, 0, 1, block)]
    several = [2 * row + tail for tail in (0, 1, block, cores * block, row // 2, row - 1)]
    return [*around, 2 * tile + 1, row + cores * block, *several, 4 * row + block + 1]


def _tiles_and_cores(seen: Mapping[int, Trial]) -> list[tuple[int, int]]:
    """How the largest case was split, and the largest that passed."""
    launched = [trial for _, trial in sorted(seen.items()) if trial.tile_elements]
    chosen = launched[-1:] + [trial for trial in launched if not trial.errors][-1:]
    return sorted({(trial.tile_elements, trial.launch.block_dim) for trial in chosen if trial.launch})


def _tiling_key(trial: Trial) -> int | None:
    return trial.launch.tiling_key if trial.launch else None


def _tiling_key_switches(seen: Mapping[int, Trial]) -> list[tuple[int, int]]:
    """Neighbouring sizes with different keys, once for each pair of keys."""
    keys = [(size, _tiling_key(trial)) for size, trial in sorted(seen.items()) if trial.launch]
    switches: dict[frozenset[int | None], tuple[int, int]] = {}
    for (low, low_key), (high, high_key) in pairwise(keys):
        if low_key != high_key:
            switches.setdefault(frozenset((low_key, high_key)), (low, high))
    return list(switches.values())
