"""A user's own accelerator: an array of multipliers, one SRAM, and DRAM."""

from dataclasses import dataclass
from typing import Literal

Dataflow = Literal["os", "ws", "is"]
DATAFLOWS: tuple[Dataflow, ...] = ("os", "ws", "is")


@dataclass(frozen=True)
class Accelerator:
    """A limit that is `None` does not apply."""

    name: str
    clock_mhz: float
    rows: int
    cols: int
    sram_bytes: int
    dram_bytes_per_s: float
    systolic: bool = False
    dataflow: Dataflow | None = None
    max_accumulators: int | None = None
    sparsity: tuple[str, ...] = ()
    skips_empty_tiles: bool = False
    banks: int | None = None
    bank_width_bytes: int | None = None
    sram_bytes_per_s: float | None = None
    burst_bytes: int = 1
    dma_setup_cycles: int = 0
    dma_2d: bool = True
    assumptions: tuple[str, ...] = ()

    def per_cycle(self, per_second: float) -> float:
        return per_second / (self.clock_mhz * 1e6)

    @property
    def calibrated(self) -> bool:
        """Its times follow from its description alone: nothing was measured."""
        return False
