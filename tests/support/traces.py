"""Traces written by hand, and a chip whose round constants make their times a matter of arithmetic."""

from dataclasses import replace

import numpy as np

from tilewright.chips import load_ascend_chip
from tilewright.core.trace import (
    EFFECTS,
    OPERAND,
    PIPES,
    REASONS,
    RECORD,
    SPACES,
    TYPES,
    Allocation,
    CoreTrace,
    Trace,
)
from tilewright.timing.program import read_program
from tilewright.timing.schedule import schedule_program

GM_BYTES = 2**24


def round_chip(l2_bytes=2**20, **constants):
    """1 GHz and 4 vector cores. A core moves 100 B/ns, HBM 200 and L2 1,000; what is not named is free."""
    chip = load_ascend_chip("Ascend910B1")
    free = dict.fromkeys(vars(chip.timing), 0)
    rates = {name: 100 for name in free if "bytes_per_cycle" in name} | {"l2_bytes_per_cycle_per_core": 500}
    shares = ("l2_usable_share", "matmul_miss_share", "staggered_launch_share")
    ones = dict.fromkeys(("hbm_efficiency", "cube_hbm_cost", *shares), 1)
    timing = replace(chip.timing, **(free | rates | ones | constants))
    return replace(chip, clock_mhz=1000, ai_cores=2, hbm_gb_per_s=200, l2_bytes=l2_bytes, timing=timing)


def span(space, offset, size, inner=(1, 0), outer=(1, 0), *, dtype="float32", bypass=False):
    """An operand; `inner` and `outer` are a count and a stride."""
    row = np.zeros((), OPERAND)
    fields = {"offset": offset, "bytes": size, "space": SPACES.index(space), "type": TYPES.index(dtype)}
    fields |= {
        "inner_count": inner[0],
        "inner_stride": inner[1],
        "outer_count": outer[0],
        "outer_stride": outer[1],
    }
    for name, value in (fields | {"allocation": space == "GM", "bypasses_l2": bypass}).items():
        row[name] = value
    return row


class Core:
    """Each method returns the number of its last record."""

    def __init__(self, kind="vector"):
        self.kind, self.rows, self.operands = kind, [], []

    def add(self, opcode, pipe, *operands, work=(), site=0):
        for place, operand in enumerate(operands):
            self.operands.append(operand.copy())
            self.operands[-1]["effect"] = EFFECTS.index("read" if place else "write")
        self.rows.append((site, opcode, PIPES.index(pipe), len(operands), (*work, 0, 0, 0, 0)[:4]))
        return len(self.rows) - 1

    def load(self, offset, size, *strides, bypass=False, site=0):
        source = span("GM", offset, size, *strides, bypass=bypass)
        return self.add("copy", "MTE2", span("UB", 0, size), source, site=site)

    def store(self, offset, size):
        return self.add("copy", "MTE3", span("GM", offset, size), span("UB", 0, size))

    def vector(self, repeats, *addresses, opcode="add", dtype="float32", site=0):
        """Contiguous operands, the destination first."""
        operands = (span("UB", address, repeats * 256, dtype=dtype) for address in addresses or (65536, 0))
        return self.add(opcode, "V", *operands, work=[repeats], site=site)

    def wait(self, pipe, cause, reason="flag", queue=0):
        return self.add("wait", pipe, work=[cause, REASONS.index(reason), queue])

    def order(self, first, then):
        return self.wait(then, self.add("set", first))


def schedule(trace, chip):
    return schedule_program(read_program(trace, chip), chip)


def trace_of(*cores, kind="vector", block_dim=None, issued=None):
    opcodes = tuple(dict.fromkeys(row[1] for core in cores for row in core.rows))
    each = {"mixed_1_1": 2, "mixed_1_2": 3}.get(kind, 1)
    traces = tuple(
        CoreTrace(
            index, core.kind, index // each, 0, issued or len(core.rows),
            np.array([(site, opcodes.index(opcode), *rest) for site, opcode, *rest in core.rows], RECORD),
            np.array(core.operands, OPERAND), (), is_cut=bool(issued),
        )
        for index, core in enumerate(cores)
    )  # fmt: skip
    allocations = {1: Allocation("x", GM_BYTES, 4)}
    return Trace(
        "kernel", kind, block_dim or len(cores) // each, len(cores), opcodes, (None,) * 4, allocations, traces
    )
