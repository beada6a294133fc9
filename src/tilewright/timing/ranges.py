"""How far off a prediction may be, from the errors on measured kernels of its kind."""

from dataclasses import dataclass
from typing import Literal

from tilewright.timing.timeline import Timeline

KernelClass = Literal["short", "scalar", "cube", "memory", "vector"]

# Measured over predicted time. benchmarks/silicon/public_kernels.py derives them, and a test checks that.
RATIOS: dict[KernelClass, tuple[float, float]] = {
    "short": (0.9, 2.72),
    "scalar": (0.57, 1.39),
    "cube": (0.81, 1.11),
    "memory": (0.9, 1.1),
    "vector": (0.41, 3.18),
}
_MAX_SHORT_US = 50
_MIN_SCALAR_SHARE = 0.5


@dataclass(frozen=True)
class TimeRange:
    kernel_class: KernelClass
    low_us: float
    high_us: float


def class_of(timeline: Timeline, bound: str) -> KernelClass:
    if timeline.predicted_us < _MAX_SHORT_US:
        return "short"
    slowest = max(timeline.cores, key=lambda core: core.duration_ns)
    if slowest.busy_ns["scalar"] >= _MIN_SCALAR_SHARE * slowest.duration_ns:
        return "scalar"
    if timeline.cube_operations:
        return "cube"
    return "memory" if bound in ("hbm", "l2") else "vector"


def time_range(timeline: Timeline, bound: str) -> TimeRange | None:
    """None for a chip on which nothing was measured."""
    if not timeline.chip.calibrated:
        return None
    name = class_of(timeline, bound)
    return TimeRange(name, *(timeline.predicted_us * ratio for ratio in RATIOS[name]))
