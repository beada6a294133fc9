"""The records of all cores of a launch in one run of arrays, so that they are priced together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tilewright.core.trace import OPERAND, PIPES, RECORD, SCALAR_WORK, TYPE_BITS, Trace

Array: TypeAlias = NDArray[Any]

_TYPE_BYTES = np.array(TYPE_BITS) / 8
SYNC_OPCODES = ("set", "wait", "barrier", "barrier_all", "signal", "await")


@dataclass(frozen=True)
class Records:
    """`rows` and `operands` have the fields of core/trace.py. A record's number is its place in `rows`.

    Core `i` of `trace.cores` has the records from `first_of_core[i]` up to `first_of_core[i + 1]`.
    """

    trace: Trace
    rows: Array
    operands: Array
    first_of_core: Array

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def first_operand(self) -> Array:
        counts = self.rows["operand_count"]
        firsts: Array = np.cumsum(counts, dtype=np.int32) - counts
        return firsts

    @cached_property
    def record_of_operand(self) -> Array:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.rows["operand_count"])

    @cached_property
    def operand_bytes(self) -> Array:
        operands = self.operands
        sizes: Array = (
            operands["bytes"].astype(np.float64) * operands["inner_count"] * operands["outer_count"]
        )
        return sizes

    @cached_property
    def scalar_work(self) -> tuple[Array, Array]:
        """The rows of all cores, and the number of each one's record."""
        cores = self.trace.cores
        kept = [core.scalar_work[core.scalar_work["record"] < len(core.records)] for core in cores]
        rows = _joined(kept, SCALAR_WORK)
        return rows, rows["record"] + np.repeat(self.first_of_core[:-1], [len(each) for each in kept])

    @cached_property
    def sample_weights(self) -> Array:
        """How many records each stands for, because turns of loops were left out."""
        weights = np.ones(len(self), np.float32)
        for core, first in zip(self.trace.cores, self.first_of_core, strict=False):
            if core.sampled_at:
                starts = np.minimum(core.scalar_work["record"], count := len(core.records))
                lengths = np.diff(starts, prepend=0, append=count)
                weights[first : first + count] = np.repeat(np.append(1, core.scalar_work["weight"]), lengths)
        return weights

    @cached_property
    def cut_scale(self) -> Array:
        """By core: all that it issued, over what the trace's records stand for."""
        cores, firsts = self.trace.cores, self.first_of_core
        kept = [self.sample_weights[first:end].sum(dtype=np.float64) for first, end in pairwise(firsts)]
        return np.array(
            [core.issued / each if core.is_cut else 1 for core, each in zip(cores, kept, strict=True)]
        )

    @cached_property
    def weights(self) -> Array:
        """How many records of its core's whole run each stands for."""
        weights: Array = self.sample_weights * np.repeat(
            self.cut_scale.astype(np.float32), np.diff(self.first_of_core)
        )
        return weights

    def source_of(self, numbers: Array) -> Array:
        """Each instruction's first operand after its destination, or its only one."""
        sources: Array = self.first_operand[numbers] + (self.rows["operand_count"][numbers] > 1)
        return sources

    def source_element_bytes(self, numbers: Array) -> Array:
        sizes: Array = _TYPE_BYTES[self.operands["type"][self.source_of(numbers)]]
        return sizes

    def core_of(self, numbers: Array) -> Array:
        return np.searchsorted(self.first_of_core, numbers, side="right") - 1

    def named(self, *opcodes: str) -> Array:
        """Whether each record has one of these opcodes."""
        chosen: Array = np.array([name in opcodes for name in self.trace.opcodes], bool)[self.rows["opcode"]]
        return chosen

    def at(self, sites: Iterable[int]) -> Array:
        """Whether each record was issued at one of these places in `trace.sites`."""
        return np.isin(self.rows["site"], list(sites))

    def instructions_on(self, *pipes: str) -> Array:
        """The numbers of the records that give these pipes work to do."""
        on_pipe = np.array([name in pipes for name in PIPES])[self.rows["pipe"]]
        return np.flatnonzero(on_pipe & (self.rows["operand_count"] > 0))


def flatten(trace: Trace) -> Records:
    """The cores of the result's `trace` are views of its arrays, so the original can be let go."""
    rows = _joined([core.records for core in trace.cores], RECORD)
    operands = _joined([core.operands for core in trace.cores], OPERAND)
    firsts = np.cumsum([0, *(len(core.records) for core in trace.cores)])
    first_operands = np.cumsum([0, *(len(core.operands) for core in trace.cores)])
    cores = tuple(
        replace(
            core,
            records=rows[firsts[i] : firsts[i + 1]],
            operands=operands[first_operands[i] : first_operands[i + 1]],
        )
        for i, core in enumerate(trace.cores)
    )
    return Records(replace(trace, cores=cores), rows, operands, firsts)


def group_alike(columns: Iterable[Array]) -> tuple[Array, Array]:
    """A member of each group of equal rows, and each row's group. Values are from 0 to 2**32."""
    members, groups = np.zeros(0, np.int64), np.zeros(1, np.int64)
    for column in columns:
        key = groups << 32 | column.astype(np.int64)
        _, members, groups = np.unique(key, return_index=True, return_inverse=True)
    return members, groups


def _joined(parts: list[Array], dtype: np.dtype[Any]) -> Array:
    # As bytes, because NumPy would copy field by field.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(dtype)
