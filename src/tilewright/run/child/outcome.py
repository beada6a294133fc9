"""What a run in the child process came to, before it is graded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tilewright.core.faults import CallSite, Fault, call_site_of
from tilewright.core.messages import say
from tilewright.source.model import Cores


@dataclass(frozen=True)
class Reach:
    """In bytes of a tensor: the furthest place at which a core began, and where the furthest access ends."""

    nbytes: int
    start: int
    end: int
    stored_bytes: int
    end_site: CallSite | None


@dataclass(frozen=True)
class Activity:
    """What all cores did, the same on any computer. Only a run with no data has `reaches`, by tensor."""

    instructions: int = 0
    scalar_accesses: int = 0
    operand_bytes: int = 0
    multiplies: int = 0
    reaches: Mapping[str, Reach] = field(default_factory=dict)
    work_seconds: float = 0.0  # Of a reference computer.


@dataclass(frozen=True)
class Launch:
    """One kernel launch. It is `partial` if only a sample of its blocks ran, or it has `cut_cores`.

    `wide_tiling` holds the bytes of the tiling data's 64-bit integers. `cores` says why it is of its `kind`.
    """

    kernel: str
    block_dim: int
    kind: str
    host_seconds: float
    completed: bool
    partial: bool = False
    tiling: Mapping[str, Any] = field(default_factory=dict)
    tiling_key: int = 0
    trace_file: Path | None = None
    wide_tiling: tuple[bytes, ...] = ()
    activity: Activity = Activity()
    cpu_seconds: float = 0.0
    cores: Cores | None = None
    cut_cores: int = 0  # Those that were stopped at a limit of work.

    @property
    def kind_reason(self) -> str:
        if not self.cores:
            return ""
        site = self.cores.site
        call, place = (site.call, f"{Path(site.file).name}:{site.line}") if site else ("", "")
        return say(f"report.cores_reason.{self.cores.reason}", call=call, place=place)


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
        activity=_activity_of(event["activity"]),
        cpu_seconds=event["cpu_seconds"],
        cut_cores=event["cut_cores"],
    )


def _activity_of(counts: Mapping[str, Any]) -> Activity:
    reaches = {
        each["name"]: Reach(
            each["bytes"], each["start"], each["end"], each["stored_bytes"], call_site_of(each["site"])
        )
        for each in counts["reaches"]
    }

    return Activity(
        counts["instructions"],
        counts["scalar_accesses"],
        counts["bytes"],
        counts["multiplies"],
        reaches,
        counts["work"] / 1e9,
    )
