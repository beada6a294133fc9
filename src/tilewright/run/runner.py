"""The protocol that every kind of project follows, and the grading that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, TypeVar

from tilewright.build import BuildOptions
from tilewright.build.editor import EditorView
from tilewright.cases.case import Case
from tilewright.chips import AscendChip
from tilewright.chips.loading import rules_apply
from tilewright.core.errors import InputError, KernelError
from tilewright.core.faults import Fault
from tilewright.core.findings import Location
from tilewright.core.messages import Message
from tilewright.core.prototype import Prototype
from tilewright.findings import Circumstances, gaps_in, grade, known_code
from tilewright.project import AnyProject, OperatorProject
from tilewright.run.child.outcome import Outcome
from tilewright.run.options import Options
from tilewright.run.result import Result, Setup
from tilewright.source.model import Entry

SomeRunner = TypeVar("SomeRunner", bound="Runner")


class TilingDeclined(InputError):
    """The operator's host code refused the case."""


class InferenceDeclined(TilingDeclined):
    """It did so while it inferred the outputs."""


class Runner(ABC):
    """A project with its options, ready to run cases. What a kind cannot do is an InputError.

    `options` may be replaced between runs. A child process may last until `close`.
    """

    # Whether we make its tensors. A program makes its own.
    takes_tensors: ClassVar[bool] = False
    # The operators that it is or may call, and the sources that launch kernels themselves.
    operators: tuple[OperatorProject, ...] = ()
    main_sources: tuple[Path, ...] = ()
    # Where to look for cases and a reference. Files beside a lone source may belong to its neighbours.
    case_folder: Path | None = None

    def __init__(self, project: AnyProject, name: str, entries: Sequence[Entry], options: Options) -> None:
        chip = options.ascend_chip
        starts = tuple(Location(str(each.file), each.line) for each in entries)
        starts = starts or (Location(str(self.main_sources[0]), 1),)
        self.project = project
        self.setup = Setup(name, project.root, starts[0], chip, True, "default", [*map(str, project.notes)])
        if options.auto_sync is not None:
            self.setup = replace(self.setup, auto_sync=options.auto_sync, auto_sync_from="option")
        elif project.auto_sync is not None:
            self.setup = replace(self.setup, auto_sync=project.auto_sync, auto_sync_from="project")
        self.options = replace(
            options, chip=chip, auto_sync=self.setup.auto_sync, debug_at=starts if options.debug else ()
        )
        folders = tuple(folder.absolute() for folder in options.include_dirs)
        own = BuildOptions(
            chip, options.defines, folders, options.debug, self.setup.notes, profiled=options.profiled
        )
        self.build_options = own.for_project(project)
        self._ignored = {known_code(code) for code in options.ignore}

    def __enter__(self: SomeRunner) -> SomeRunner:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, InputError) and error.findings:
            error.findings = tuple(each.relative_to(self.setup.root) for each in error.findings)
            if self.project.notes:
                error.reword(Message("build.with_notes", cause=error.message, notes=self.project.notes))
        self.close()

    @abstractmethod
    def build(self, case: Case) -> None:
        """Compile without running the kernel, for the dtypes that the case states."""

    @abstractmethod
    def run(self, case: Case) -> Result: ...

    @abstractmethod
    def run_without_data(self, case: Case, options: Options | None = None) -> Result:
        """Check only addresses, at any size that the chip can hold. No instruction moves or computes data."""

    @abstractmethod
    def prototype_for(self, case: Case) -> Prototype:
        """The inputs, outputs and attributes to which the case is bound."""

    @abstractmethod
    def close(self) -> None: ...

    def launch(self, arguments: Sequence[object], block_dim: int) -> Result:
        """Call a bare kernel in place, on the caller's own arrays."""
        raise InputError("run.kernel.launch_of_other")

    def editor_view(self) -> EditorView:
        return EditorView(self.main_sources, self.build_options)

    @property
    def prototype(self) -> Prototype | None:
        """Only an operator declares one."""
        return None

    def registered_chips(self) -> Sequence[str]:
        """What an operator gives to AddConfig. It may be empty where that is only the default chip."""
        return ()

    def called_operators(self) -> Sequence[Prototype]:
        """The chips that they register bear on how a fault is graded."""
        return [self.prototype] if self.prototype else []

    def graded(self, outcome: Outcome, *, verified: bool, rejected: bool = False) -> Result:
        """`verified` says that a reference or verifier passed, and `rejected` that a test failed."""
        prototypes = self.called_operators()
        applies = rules_apply(self.setup.chip, [name for each in prototypes for name in each.chips])
        faults = [
            *outcome.faults,
            *(fault for each in prototypes for fault in _unregistered(each, self.setup.chip)),
            *(
                Fault("launch.stopped", facts={"kernel": x.kernel})
                for x in outcome.launches
                if not x.completed
            ),
        ]
        has_copy_pad = self.setup.chip.architecture.has_call("DataCopyPad")
        circumstances = Circumstances(
            self.setup.root, verified, applies, self.setup.auto_sync, has_copy_pad, rejected
        )
        kept = (finding for finding in grade(faults, circumstances) if finding.code not in self._ignored)
        findings = tuple(
            replace(finding, severity="error")
            if self.options.strict and finding.severity == "warning"
            else finding
            for finding in kept
        )
        gaps = gaps_in(faults, circumstances)
        return Result(findings=findings, launches=outcome.launches, printed=outcome.printed, gaps=gaps)

    def require_device_language(self, faults: Sequence[Fault]) -> None:
        """For a build with no run: code that the device compiler refuses has not been built."""
        if (result := self.graded(Outcome(tuple(faults)), verified=False)).status == "failed":
            raise KernelError(result.findings)

    def needs_serial_repeat(self, outcome: Outcome) -> bool:
        """Cores that race give other results each time, unless one thread runs them in order."""
        is_serial = self.options.threads == 1 or self.options.debug
        return not is_serial and any(fault.kind.startswith("core.") for fault in outcome.faults)


def _unregistered(prototype: Prototype, chip: AscendChip) -> Iterator[Fault]:
    registered, config = [name.lower() for name in prototype.chips], chip.config
    if registered and config not in registered:
        facts = {"operator": prototype.name, "config": config, "chip": chip.name}
        yield Fault("operator.chip_not_registered", facts=facts | {"registered": ", ".join(registered)})
