"""Running the operator on the NPU, whole or as a sample, and fetching what it wrote."""

import importlib
import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from tilewright.cases.compare import POISON
from tilewright.cases.contents import Array, as_array, is_torch_tensor
from tilewright.cases.reference import ReferenceFailed
from tilewright.cases.task import results_in
from tilewright.cases.torch_calls import import_torch
from tilewright.core.prototype import Shape
from tilewright.toolkit.client import ask
from tilewright.toolkit.tasks.samples import Sample
from tilewright.toolkit.tasks.trial import INPUT_WRITTEN, NEXT_STAGE, Stage, Trial

# One call, with its builds and launches, may take this many times as long as one launch.
_MAX_TIMEOUTS = 20
_PIECE_ELEMENTS = 2**20
_MAX_SAMPLED_ELEMENTS = 2**24
_ELEMENT_SECONDS = 3e-9  # To make a tensor on the NPU, or to fetch it.


@dataclass(frozen=True)
class Output:
    """Of a sample, only the `values` at `offsets`, which are spread over the `written` elements."""

    shape: Shape
    values: Array
    offsets: Array | None = None
    written: int = 0

    @property
    def size(self) -> int:
        return prod(self.shape)


@dataclass(frozen=True)
class Blank:
    """The results when every launch is skipped. A piece whose elements are all alike has only one."""

    stage: Stage
    shapes: Sequence[Shape] = ()
    pieces: Sequence[Sequence[Array]] = ()
    failure: ReferenceFailed | None = None

    @property
    def is_untouched(self) -> bool:
        """Whether they are new memory or zeros, so that no later step can have mixed their elements."""
        every = [piece for each in self.pieces for piece in each]
        return all(x.size == 1 and x.tobytes() in (bytes(x.nbytes), (POISON * 4)[: x.nbytes]) for x in every)


@dataclass(frozen=True)
class Observed:
    """`stages` have its findings, and the first of them its launches."""

    stages: tuple[Stage, ...]
    outputs: Sequence[Output] = ()
    is_as_blank: bool = False
    failure: ReferenceFailed | None = None

    @property
    def is_partial(self) -> bool:
        return any(each.partial for each in self.stages[0].launches)

    @property
    def written_share(self) -> float:
        return sum(each.written for each in self.outputs) / max(sum(each.size for each in self.outputs), 1)


class Device:
    """`spent_seconds` counts the work of all its calls."""

    def __init__(self, trial: Trial) -> None:
        self.spent_seconds = 0.0
        self._alarm_seconds = min(round(_MAX_TIMEOUTS * trial.timeout_seconds) + 60, 2**30)
        self._runtime = importlib.import_module("torch_npu._runtime").acl

    def put(self, value: Any) -> Any:
        if not is_torch_tensor(value):
            return value
        self.spent_seconds += value.numel() * _ELEMENT_SECONDS
        return value.detach().contiguous().to("npu")

    def blank(self, call: Callable[[], object]) -> Blank:
        _next_stage(skips=True)
        try:
            results = self._results(call)
        except ReferenceFailed as failure:
            return Blank(_next_stage(), failure=failure)
        pieces = [
            [(x if (x != x[0]).any() else x[:1]).copy() for x in map(_bits, _pieces(each))]
            for each in results
        ]
        return Blank(_next_stage(), [tuple(each.shape) for each in results], pieces)

    def observe(self, call: Callable[[], object], sample: Sample, blank: Blank) -> Observed:
        for setting in sample.settings():
            self._runtime.tilewright_change_setting(setting.encode())
        _next_stage()
        try:
            results = self._results(call)
        except ReferenceFailed as failure:
            return Observed((_next_stage(),), failure=failure)
        observed = Observed((stage := _next_stage(),))
        self.spent_seconds += sum(each.activity.work_seconds for each in stage.launches)
        if sample.constant_inputs and INPUT_WRITTEN in stage.fault_kinds:
            return self.observe(call, replace(sample, constant_inputs=False), blank)
        is_alike = [tuple(each.shape) for each in results] == blank.shapes
        if observed.is_partial:  # What fetching them finds is due to the blocks that did not run.
            return replace(observed, outputs=[*map(_changed, results, blank.pieces)] if is_alike else ())
        outputs = [Output(tuple(each.shape), as_array(each.cpu().contiguous())) for each in results]
        is_as_blank = is_alike and all(map(_is_unchanged, outputs, blank.pieces))
        return Observed((stage, _next_stage()), outputs, is_as_blank)

    def _results(self, call: Callable[[], object]) -> list[Any]:
        signal.alarm(self._alarm_seconds)
        try:
            results = list(map(import_torch().as_tensor, results_in(call())))
        finally:
            signal.alarm(0)
        self.spent_seconds += sum(each.numel() for each in results) * _ELEMENT_SECONDS
        return results


def _next_stage(*, skips: bool = False) -> Stage:
    (reply,) = ask(NEXT_STAGE, pid=os.getpid(), skips=skips)
    stage: Stage = pickle.loads(bytes.fromhex(reply.decode()))
    return stage


def _pieces(tensor: Any) -> Iterator[Array]:
    """Each takes the place of the last, since new memory would cost more than the copy."""
    buffer = import_torch().empty(min(tensor.numel(), _PIECE_ELEMENTS), dtype=tensor.dtype)
    for piece in tensor.reshape(-1).split(_PIECE_ELEMENTS) if tensor.numel() else ():
        yield as_array(buffer[: len(piece)].copy_(piece))


def _changed(tensor: Any, blank: Sequence[Array]) -> Output:
    offsets, values = [np.zeros(0, int)], [as_array(tensor.reshape(-1)[:0].cpu())]
    written, step = 0, 1
    for number, (piece, before) in enumerate(zip(_pieces(tensor), blank, strict=True)):
        places = np.flatnonzero(_bits(piece) != before)
        written += places.size
        offsets.append(number * _PIECE_ELEMENTS + places[::step])
        values.append(piece[places[::step]])
        if written > step * _MAX_SAMPLED_ELEMENTS:
            step *= 3  # Odd, so that it keeps in step with no tile.
            offsets, values = ([np.concatenate(each)[::3]] for each in (offsets, values))
    return Output(tuple(tensor.shape), np.concatenate(values), np.concatenate(offsets), written)


def _is_unchanged(output: Output, blank: Sequence[Array]) -> bool:
    bits = _bits(output.values)
    return all((bits[n * _PIECE_ELEMENTS :][:_PIECE_ELEMENTS] == each).all() for n, each in enumerate(blank))


def _bits(array: Array) -> Array:
    return array.reshape(-1).view(f"u{array.itemsize}" if array.itemsize <= 8 else f"V{array.itemsize}")
