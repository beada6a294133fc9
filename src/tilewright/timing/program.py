"""All that is known of a launch before any time is given to it. Re-timing starts from here."""

from dataclasses import dataclass

import numpy as np

from tilewright.chips import AscendChip
from tilewright.core.trace import Trace
from tilewright.core.units import ceil_div
from tilewright.timing.engine import ACTIONS, NO_RECORD
from tilewright.timing.records import Array, Records, flatten, group_alike
from tilewright.timing.transfers import Transfers, find_transfers
from tilewright.timing.vector import VectorWork, price_vector

_CORES_PER_BLOCK = {"mixed_1_1": 2, "mixed_1_2": 3}


@dataclass(frozen=True)
class Blocks:
    """Of the `launched` blocks, `traced` are in the trace, and the chip runs `at_once` at a time."""

    launched: int
    traced: int
    at_once: int
    cores_each: int

    @property
    def resident(self) -> int:
        return min(self.traced, self.at_once)

    @property
    def per_core(self) -> float:
        """The mean number that a physical core in use runs."""
        return max(1, self.launched / self.at_once)

    @property
    def chip_share(self) -> float:
        """The part of the shared memory that falls to the traced blocks."""
        return self.resident / min(self.launched, self.at_once)

    @property
    def untraced_waves(self) -> int:
        return ceil_div(self.launched, self.at_once) - ceil_div(self.traced, self.at_once)


@dataclass(frozen=True)
class Program:
    """`actions` and `links` are those of the event loop's instructions."""

    records: Records
    blocks: Blocks
    actions: Array
    links: Array
    signal_count: int
    vector: VectorWork
    transfers: Transfers


def read_program(trace: Trace, chip: AscendChip) -> Program:
    records = flatten(trace)
    cores_each = _CORES_PER_BLOCK.get(trace.kind, 1)
    at_once = chip.vector_cores if trace.kind.startswith("vector") else chip.ai_cores
    blocks = Blocks(trace.block_dim, len(trace.cores) // cores_each, at_once, cores_each)
    transfers = find_transfers(records, chip, at_once * cores_each)

    by_opcode = [ACTIONS.index(name if name in ACTIONS else "work") for name in trace.opcodes]
    actions = np.array(by_opcode, np.uint8)[records.rows["opcode"]]
    actions[transfers.records] = ACTIONS.index("transfer")
    work = records.rows["work"]
    links = np.full(len(records), NO_RECORD, np.int32)
    links[transfers.records] = np.arange(len(transfers.records))
    waits = np.flatnonzero(actions == ACTIONS.index("wait"))
    causes = records.first_of_core[records.core_of(waits)] + work[waits, 0]
    if np.any(causes >= waits):
        raise RuntimeError("a wait in the trace names a later record")
    links[waits] = causes
    crossing = np.flatnonzero(records.named("signal", "await"))
    signals, links[crossing] = group_alike(work[crossing, part] for part in range(3))
    return Program(records, blocks, actions, links, len(signals), price_vector(records, chip), transfers)
