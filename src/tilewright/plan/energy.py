"""The bytes that each memory reads and writes, and the energy that a piece of work takes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from tilewright.chips import Accelerator
from tilewright.chips.costs import Amount


@dataclass(frozen=True)
class Usage:
    """`accesses` has bytes by memory. `energy` has pJ by memory, and for "array" and "vector"."""

    accesses: Mapping[str, Amount] = field(default_factory=dict)
    energy: Mapping[str, Amount] = field(default_factory=dict)

    @property
    def whole_accesses(self) -> dict[str, int]:
        return {name: round(size) for name, size in self.accesses.items()}

    @property
    def energy_pj(self) -> Amount:
        return sum(self.energy.values())

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(_summed(self.accesses, other.accesses), _summed(self.energy, other.energy))


class HasUsage(ABC):
    """What the plan of a layer and that of a model both say about their usage."""

    @property
    @abstractmethod
    def usage(self) -> Usage | None:
        """`None` on Ascend, which has no published energies."""

    @property
    def accesses(self) -> dict[str, int]:
        """The bytes that each memory of an accelerator reads and writes."""
        return self.usage.whole_accesses if self.usage else {}

    @property
    def energy_pj(self) -> float | None:
        return self.usage.energy_pj if self.usage else None


def memory_names(chip: Accelerator) -> tuple[str, str]:
    """Of the SRAM, or the largest memory on chip, and of DRAM."""
    levels = chip.hierarchy
    return (levels.largest_on_chip.name, levels.dram.name) if levels else ("SRAM", "DRAM")


def sram_usage(chip: Accelerator, size_bytes: Amount) -> Usage:
    name, _ = memory_names(chip)
    return Usage({name: size_bytes}, {name: size_bytes * chip.sram_pj_per_byte})


def vector_usage(chip: Accelerator, operations: Amount) -> Usage:
    return Usage(energy={"vector": operations * chip.vector_pj})


def traffic_usage(chip: Accelerator, dram_bytes: Amount) -> Usage:
    """A byte that is read from DRAM is written on chip, and the other way round."""
    sram, dram = memory_names(chip)
    off_chip = Usage({dram: dram_bytes}, {dram: dram_bytes * chip.dram_pj_per_byte})
    return off_chip if sram == dram else sram_usage(chip, dram_bytes) + off_chip


def _summed(first: Mapping[str, Amount], second: Mapping[str, Amount]) -> dict[str, Amount]:
    return {key: first.get(key, 0) + second.get(key, 0) for key in (*first, *second)}
