"""Test cases for a graph: sizes that its pattern allows, and values for which its results are finite."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np

from tilewright.cases.contents import new_array
from tilewright.cases.specs import parse_spec
from tilewright.core.errors import InputError
from tilewright.generate.graph.nodes import Graph, Tensor
from tilewright.generate.graph.signature import symbols_of
from tilewright.generate.graph.sizes import LEADING, Size, product, size

MAX_CASE_ELEMENTS = 2**20
MAX_SEARCH_ELEMENTS = 2**23
_MAX_TRIED_ELEMENTS = 2**26  # Of any value on the way to a result.
_TRIES = 300
_PRIMES = (2, 3, 5, 7, 11, 13, 19, 37, 77, 131, 263, 523, 1031, 4099, 10_007, 40_009)
_BOUNDS = ("", ":0.01..1", ":1..10", ":-10..10", ":-1000..1000")
_SEEDS = 32

Dims = dict[str, int]


def case_name(symbol: str, symbols: Sequence[str]) -> str:
    """Leading axes are one axis in a case."""
    if symbol != LEADING:
        return symbol
    return "ROWS" + "_" * ("ROWS" in symbols) if symbols[1:] else "N"


def spec_of(tensor: Tensor, symbols: Sequence[str]) -> str:
    lengths = (each.text(lambda name: case_name(name, symbols)).replace(" ", "") for each in tensor.shape)
    return f"{tensor.dtype or ''}[{','.join(lengths)}]"


def sample_sizes(graph: Graph, work: Sequence[Size]) -> dict[str, Dims]:
    """By the name of the case: the smallest sizes, ordinary ones, and each size as long as it can be."""
    symbols, random = symbols_of(graph.inputs.values()), Random(0)
    elements = partial(_elements, graph, work)
    draws = [dict.fromkeys(symbols, length) for length in (1, *_PRIMES)]
    for _ in range(_TRIES):
        lengths = (1, *_PRIMES[: random.randint(2, len(_PRIMES))])
        draws.append({name: random.choice(lengths) for name in symbols})
    draws += [
        dict.fromkeys(symbols, length) | {name: long}
        for name in symbols
        for length in (3, 19)
        for long in _PRIMES
    ]
    allowed = [dims for dims in draws if all(each.value(dims) >= 0 for each in graph.requirements)]
    if not allowed:
        raise InputError(
            "generate.graph.no_sizes", conditions=[f"{each} >= 0" for each in graph.requirements]
        )
    smallest = min(allowed, key=elements)
    # Where fixed sizes are large, the free ones must still get past 1.
    most = max(MAX_CASE_ELEMENTS, min(8 * elements(smallest), MAX_SEARCH_ELEMENTS), elements(smallest))
    allowed = [dims for dims in allowed if elements(dims) <= most]
    cases = {
        "odd sizes": max(
            allowed,
            key=lambda dims: (min(dims.values(), default=0) * len(set(dims.values())), elements(dims)),
        ),
        "smallest": smallest,
    }
    for name in symbols:
        cases[f"long {case_name(name, symbols)}"] = max(
            allowed, key=lambda dims: (dims[name], min(dims.values()))
        )
    return {
        name: dims for name, dims in cases.items() if name == next(key for key in cases if cases[key] == dims)
    }


def size_ranges(graph: Graph, work: Sequence[Size], smallest: Dims) -> dict[str, str]:
    """What `check` searches."""
    longest = round((4 * MAX_CASE_ELEMENTS) ** (1 / len(smallest)))
    while longest > 2 and _elements(graph, work, dict.fromkeys(smallest, longest)) > MAX_SEARCH_ELEMENTS:
        longest = longest * 3 // 4
    return {name: f"{low}..{max(longest, 2 * low)}" for name, low in smallest.items()}


def _elements(graph: Graph, work: Sequence[Size], dims: Dims) -> int:
    return max(each.value(dims) for each in (*work, *(product(each.shape) for each in graph.inputs.values())))


@dataclass(frozen=True)
class Trial:
    """Tries a reference on drawn inputs, since a case with no finite result verifies nothing.

    `given` has the bounds that some inputs already have.
    """

    graph: Graph
    reference: Callable[..., Any]
    given: Mapping[str, str]

    def finite_bounds(self, dims: Dims) -> str:
        """For the other floats: the first with no NaN, or else with any finite result."""
        if max(product(each.shape).value(dims) for each in self.graph.inputs.values()) > MAX_CASE_ELEMENTS:
            return ""
        partly = []
        for bounds in _BOUNDS:
            results = self._results(dims, bounds, 0)
            if any(np.isfinite(each).any() for each in results):
                if not any(np.isnan(each).any() for each in results):
                    return bounds
                partly.append(bounds)
        return next(iter(partly), "")

    def finite_seed(self, dims: Dims, bounds: str) -> int:
        """For a case of very few elements."""
        if max(product(each.shape).value(dims) for each in self.graph.inputs.values()) > _SEEDS:
            return 0
        draws = ((seed, self._results(dims, bounds, seed)) for seed in range(_SEEDS))
        return next((seed for seed, results in draws if any(np.isfinite(each).any() for each in results)), 0)

    def _results(self, dims: Dims, bounds: str, seed: int) -> tuple[Any, ...]:
        if any(
            product(each).value(defaultdict(int, dims)) > _MAX_TRIED_ELEMENTS for each in self.graph.shapes
        ):
            return ()
        numbers = {name: size(length) for name, length in dims.items()}

        def draw(tensor: Tensor) -> Any:
            shape = ",".join(str(each.substitute(numbers)) for each in tensor.shape)
            is_float = tensor.dtypes[0].kind == "float"
            spec = parse_spec(
                f"{tensor.dtypes[0]}[{shape}]{self.given.get(tensor.name) or bounds * is_float}"
            )
            array = new_array(spec.sized(dims), name=tensor.name, seed=seed)
            return array.astype(np.float64) if is_float else array

        # Python's own numbers raise where NumPy's give infinity.
        with np.errstate(all="ignore"), suppress(ArithmeticError, IndexError):
            results = self.reference(*map(draw, self.graph.inputs.values()))
            return results if isinstance(results, tuple) else (results,)
        return ()
