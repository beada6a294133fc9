"""What the command and the process that runs the model tell each other."""

from dataclasses import dataclass
from pathlib import Path

from tilewright.cases.case import Case
from tilewright.cases.compare import Comparison
from tilewright.core.errors import TilewrightError
from tilewright.core.faults import Fault
from tilewright.run.child.outcome import Launch

# Ends a stage, and asks what it came to. It says whether the launches of the next are to be skipped.
NEXT_STAGE = "next-stage"
# The kernel stored to an input, which was taken to be constant only to read it faster.
INPUT_WRITTEN = "gm.input-written"


@dataclass(frozen=True)
class Trial:
    """`model_file` has `ModelNew`, if the project has such a file. `blocks` are the user's own sample."""

    case: Case
    binding_sources: tuple[Path, ...]
    model_file: Path | None
    timeout_seconds: float
    blocks: tuple[int, ...]
    may_sample: bool


@dataclass(frozen=True)
class Stage:
    """`count` includes the launches that were skipped. It `needs_all` blocks if a sample says nothing."""

    number: int
    launches: tuple[Launch, ...]
    count: int
    faults: tuple[Fault, ...]
    has_error: bool
    needs_all: bool
    obstacle: TilewrightError | None

    @property
    def fault_kinds(self) -> set[str]:
        return {each.kind for each in self.faults}


@dataclass(frozen=True)
class Report:
    """`inputs` describes the task's inputs. An `error` may well follow from a fault of the kernel.

    The findings of `stages` count, and the launches of `shown` among them. If the process ends while it
    `is_open`, so does the stage under way.
    """

    inputs: tuple[tuple[str, str], ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    faults: tuple[Fault, ...] = ()
    notes: tuple[str, ...] = ()
    error: TilewrightError | None = None
    stages: tuple[int, ...] = ()
    shown: tuple[int, ...] = ()
    is_open: bool = False

    @property
    def has_passed(self) -> bool:
        return not (self.faults or self.error)
