"""What planning a matmul, a convolution or an attention gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tilewright.chips import Accelerator, AscendChip, Chip, costs
from tilewright.chips.accelerator import Dataflow
from tilewright.core.errors import Status
from tilewright.core.messages import Message
from tilewright.plan.banks import BankLayout
from tilewright.plan.dram import DramLayout, Relaying
from tilewright.plan.energy import HasUsage, Usage, memory_names, traffic_usage
from tilewright.plan.limits import does_not_fit
from tilewright.plan.mappings import CubeSteps, DirectSteps, FlashSteps, LevelSteps, Schedule
from tilewright.plan.workloads import Workload

# Bytes held, by memory and then by what they hold: {"SRAM": {"A": 1024, ...}}.
Budget = Mapping[str, Mapping[str, int]]

COMPUTING = ("array", "cube", "vector")


@dataclass(frozen=True)
class Layout:
    dram: Mapping[str, DramLayout] = field(default_factory=dict)
    relayout_b: Relaying | None = None
    sram: Mapping[str, BankLayout] = field(default_factory=dict)
    format: str = ""


@dataclass(frozen=True)
class Verified:
    """What a replay found. `overflow` says which buffer was too small, if one was."""

    matches: bool
    dram_bytes: int
    overflow: str | None = None
    accesses: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class LoweredSteps:
    """A convolution as a matmul. `copied` is false where the input already is the matrix."""

    matmul: "Plan"
    copied: bool


Steps = Schedule | CubeSteps | DirectSteps | LoweredSteps | FlashSteps | LevelSteps


@dataclass(frozen=True)
class Plan(HasUsage):
    """`traffic` is DRAM bytes by operand, and `times_us` how long each resource is busy.

    `details` holds what only one kind of plan has. On Ascend the budget is that of one core.
    """

    workload: Workload
    chip: Chip
    steps: Steps
    tile: tuple[int, ...]
    tile_axes: tuple[str, ...]
    dataflow: Dataflow
    buffers: int
    budget: Budget
    traffic: Mapping[str, int]
    dram_lower_bound_bytes: int
    compute_cycles: int
    times_us: Mapping[str, float]
    predicted_us: float
    layout: Layout
    performed_share: float = 1.0  # Of the dense multiplications, where hardware skips the others.
    details: Mapping[str, object] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    runners_up: tuple["Plan", ...] = ()
    verified: Verified | None = None
    name: str = ""  # Of a model's layer.
    own_usage: Usage | None = None  # On an accelerator. `usage` adds the traffic that this leaves out.

    @property
    def usage(self) -> Usage | None:
        if not (self.own_usage and isinstance(self.chip, Accelerator)):
            return None
        covered = self.own_usage.accesses.get(memory_names(self.chip)[1], 0)
        return self.own_usage + traffic_usage(self.chip, self.dram_bytes - covered)

    @property
    def onchip_bytes(self) -> int:
        return sum(sum(held.values()) for memory, held in self.budget.items() if memory != "L2")

    @property
    def dram_bytes(self) -> int:
        return sum(self.traffic.values())

    @property
    def flops_per_byte(self) -> float:
        return 2 * self.workload.macs / max(1, self.dram_bytes)

    @property
    def peak_flops_per_s(self) -> float:
        chip = self.chip
        if isinstance(chip, Accelerator):
            macs_per_cycle = chip.multipliers * chip.rate(self.workload.dtype)
        else:
            macs_per_cycle = costs.cube_macs_per_cycle(chip, self.workload.dtype.size)
        return 2 * macs_per_cycle * chip.clock_mhz * 1e6

    @property
    def dram_bytes_per_s(self) -> float:
        chip = self.chip
        if isinstance(chip, Accelerator):
            return chip.dram_bytes_per_s * len(chip.operand_bytes or [chip.sram_bytes])
        return float(1e9 / costs.hbm_ns(chip, 1))

    @property
    def balance_flops_per_byte(self) -> float:
        """The intensity above which DRAM can keep up with the multipliers."""
        return self.peak_flops_per_s / self.dram_bytes_per_s

    @property
    def utilization(self) -> float:
        """The share of all multipliers' time that goes into the workload."""
        flops = 2 * self.workload.macs * self.performed_share
        return flops / (self.peak_flops_per_s * self.predicted_us * 1e-6)

    @property
    def bottleneck(self) -> str:
        return max(self.times_us, key=self.times_us.__getitem__)

    @property
    def bound(self) -> str:
        if self.bottleneck == "launch":
            return "launch"
        return "compute" if self.bottleneck in COMPUTING else "memory"

    @property
    def status(self) -> Status:
        return "failed" if self.verified and not self.proven else "ok"

    @property
    def proven(self) -> bool:
        """Whether a replay was right, stayed inside its buffers and moved the predicted bytes."""
        replay = self.verified
        if not replay or not replay.matches or replay.overflow:
            return False
        return replay.dram_bytes == self.dram_bytes and replay.accesses == self.accesses


def with_runners_up(ranked: Sequence[Plan]) -> Plan:
    return replace(ranked[0], runners_up=tuple(ranked[1:]))


def capacities(chip: Chip) -> dict[str, int]:
    """Each memory that a budget can name. UB is that of all vector cores beside one cube."""
    if not isinstance(chip, AscendChip):
        memories = chip.hierarchy.memories if chip.hierarchy else ()
        return {"SRAM": chip.sram_bytes} | {memory.name: memory.size_bytes for memory in memories}
    return {
        "L2": chip.l2_bytes,
        "L1": chip.l1_bytes,
        "L0A": chip.l0a_bytes,
        "L0B": chip.l0b_bytes,
        "L0C": chip.l0c_bytes,
        "UB": chip.ub_bytes * chip.vector_cores_per_ai_core,
    }


def budget_fits(budget: Budget, chip: Chip) -> costs.Amount:
    """Also for a budget whose sizes are arrays."""
    fits: costs.Amount = True
    for memory, held in budget.items():
        fits = fits & (sum(held.values()) <= capacities(chip)[memory])
    return fits


def require_fit(what: Message, budget: Budget, chip: Chip) -> None:
    for memory, held in budget.items():
        if sum(held.values()) > capacities(chip)[memory]:
            raise does_not_fit(what, sum(held.values()), memory, capacities(chip)[memory])
