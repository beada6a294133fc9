"""What an importer gives."""

from dataclasses import dataclass

from tilewright.plan.workloads import Conv, Matmul


@dataclass(frozen=True)
class Layer:
    """The workload's dtype is the file's; its `out_dtype` is settled once the chip is known."""

    name: str
    workload: Matmul | Conv
    b_is_weight: bool = True  # Only a weight can be re-laid ahead of time.


@dataclass(frozen=True)
class Skipped:
    name: str
    op: str
    reason: str


@dataclass(frozen=True)
class Network:
    layers: tuple[Layer, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
