"""What a run in the child process came to, before it is graded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tilewright.core.faults import Fault


@dataclass(frozen=True)
class Launch:
    """One kernel launch. It is `partial` if only a sample of its blocks ran."""

    kernel: str
    block_dim: int
    kind: str
    host_seconds: float
    completed: bool
    partial: bool = False
    tiling: Mapping[str, Any] = field(default_factory=dict)
    tiling_key: int = 0
    trace_file: Path | None = None


@dataclass(frozen=True)
class Outcome:
    """`printed` is the end of what the child wrote to its standard output and error."""

    faults: tuple[Fault, ...] = ()
    launches: tuple[Launch, ...] = ()
    printed: str = ""


def launch_of(event: Mapping[str, Any]) -> Launch:
    """Read the runtime's `launch` event."""
    return Launch(
        kernel=event["kernel"],
        block_dim=event["block_dim"],
        kind=event["kind"],
        host_seconds=event["host_seconds"],
        completed=event["completed"],
        partial=event["partial"],
        tiling_key=event["tiling_key"],
        trace_file=Path(event["trace"]) if event["trace"] else None,
    )
