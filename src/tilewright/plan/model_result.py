"""What planning a model gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from tilewright.chips import Accelerator, Chip
from tilewright.core.errors import Status, worst_status
from tilewright.plan.energy import HasUsage, Usage, sram_usage, traffic_usage, vector_usage
from tilewright.plan.importers.layers import Skipped
from tilewright.plan.result import Plan

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class OtherNode:
    """A node that is no layer, priced by its traffic. `fused` lists the operators that run with it."""

    name: str
    op: str
    fused: tuple[str, ...]
    operations: int
    dram_bytes: int
    predicted_us: float
    tensor_bytes: int  # What it reads and writes on chip.


@dataclass(frozen=True)
class ModelPlan(HasUsage):
    """Its steps run one after another. `kept_weight_bytes` of the weights stay on chip from run to run."""

    name: str
    chip: Chip
    layers: tuple[Plan, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    other_nodes: tuple[OtherNode, ...]
    parameters: int
    weight_bytes: int
    memory_bytes: int
    kept_weight_bytes: int
    kept_activations: int

    @property
    def status(self) -> Status:
        return worst_status(
            ["inconclusive" if self.skipped else "ok", *(layer.status for layer in self.layers)]
        )

    def total(self, measure: Callable[["ModelPlan"], Number]) -> Number:
        """`measure` of one pass through the model, summed over all passes."""
        return measure(self)

    @property
    def predicted_us(self) -> float:
        return self.total(lambda run: float(sum(step.predicted_us for step in run._steps)))

    @property
    def dram_bytes(self) -> int:
        return self.total(lambda run: sum(step.dram_bytes for step in run._steps))

    @property
    def macs(self) -> int:
        return self.total(lambda run: sum(layer.workload.macs for layer in run.layers))

    @cached_property
    def usage(self) -> Usage | None:
        if not isinstance(self.chip, Accelerator):
            return None

        def summed(part: str) -> dict[str, float]:
            def total(name: str) -> float:
                return self.total(lambda run: float(getattr(run._pass_usage, part).get(name, 0)))

            return {name: total(name) for name in getattr(self._pass_usage, part)}

        return Usage(summed("accesses"), summed("energy"))

    @cached_property
    def _pass_usage(self) -> Usage:
        chip, usage = self.chip, Usage()
        assert isinstance(chip, Accelerator)
        for layer in self.layers:
            usage += layer.usage or Usage()
        for node in self.other_nodes:
            usage += vector_usage(chip, node.operations) + sram_usage(chip, node.tensor_bytes)
            usage += traffic_usage(chip, node.dram_bytes)
        return usage

    @property
    def capacity_bytes(self) -> int | None:
        return self.chip.dram_size_bytes if isinstance(self.chip, Accelerator) else self.chip.hbm_bytes

    @property
    def fits(self) -> bool | None:
        """`None` if the chip's file does not give the size of its memory."""
        return None if self.capacity_bytes is None else self.memory_bytes <= self.capacity_bytes

    @property
    def _steps(self) -> Iterable[Plan | OtherNode]:
        return (*self.layers, *self.other_nodes)
