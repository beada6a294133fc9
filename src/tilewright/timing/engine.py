"""The call of the event loop in native/timing. Its problem.h says what each field means."""

import ctypes
from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from functools import cache

import numpy as np

from tilewright.build import build_event_loop
from tilewright.timing.records import SYNC_OPCODES, Array

ACTIONS = ("work", "transfer", *SYNC_OPCODES)
NO_RECORD = -1
INSTRUCTION = np.dtype(
    [
        ("issue_ns", "f4"),
        ("hold_ns", "f4"),
        ("latency_ns", "f4"),
        ("link", "i4"),
        ("pipe", "u1"),
        ("action", "u1"),
    ],
    align=True,
)
TRANSFER = np.dtype(
    [
        *(("address", "i8"), ("inner_stride", "i8"), ("outer_stride", "i8")),
        *(("bytes", "u4"), ("inner_count", "u4"), ("outer_count", "u4")),
        *(("l2_ns", "f4"), ("hbm_weight", "f4"), ("miss_ns_per_byte", "f4")),
        *(("uncached_bytes", "f4"), ("effect", "u1")),
    ],
    align=True,
)


@dataclass(frozen=True)
class Machine:
    block_count: int
    cores_per_block: int
    resident_blocks: int
    queue_depth: int
    signal_count: int
    line_bytes: int
    memory_lines: int
    l2_lines: int
    starts_warm: int
    start_interval_ns: float
    block_start_ns: float
    hbm_ns_per_byte: float
    turnaround_cost: float


@dataclass(frozen=True)
class Times:
    issue_ns: Array
    start_ns: Array
    end_ns: Array
    busy_ns: Array
    waited_for: Array
    fetched_bytes: Array
    written_back_bytes: Array
    core_start_ns: Array
    core_end_ns: Array
    core_place: Array


_MACHINE = np.dtype([(each.name, "i8" if each.type is int else "f8") for each in fields(Machine)])


def run_event_loop(machine: Machine, first_of_core: Array, instructions: Array, transfers: Array) -> Times:
    count, cores = len(instructions), len(first_of_core) - 1
    times = Times(
        issue_ns=np.zeros(count),
        start_ns=np.zeros(count),
        end_ns=np.full(count, -1.0),
        busy_ns=np.zeros(count, np.float32),
        waited_for=np.full(count, NO_RECORD, np.int32),
        fetched_bytes=np.zeros(len(transfers), np.float32),
        written_back_bytes=np.zeros(len(transfers), np.float32),
        core_start_ns=np.zeros(cores),
        core_end_ns=np.full(cores, -1.0),
        core_place=np.zeros(cores, np.int64),
    )
    arrays = [first_of_core.astype(np.int64), instructions, transfers, *vars(times).values()]
    problem = np.array([each.ctypes.data for each in arrays], np.uintp)
    figures = np.array([astuple(machine)], _MACHINE)
    finished = _event_loop()(figures.ctypes.data, problem.ctypes.data)
    if finished != machine.block_count:
        raise RuntimeError("the cores of a launch that ran to its end wait for each other in its schedule")
    return times


@cache
def _event_loop() -> Callable[[int, int], int]:
    function = ctypes.CDLL(str(build_event_loop())).tilewright_schedule
    function.argtypes, function.restype = [ctypes.c_void_p, ctypes.c_void_p], ctypes.c_int64
    return function
