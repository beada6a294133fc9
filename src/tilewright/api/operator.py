"""`load`, and the object that it returns."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tilewright.api.case_keywords import ReferenceLike, RunKeywords, ToleranceLike, choice_from
from tilewright.api.keywords import PATH, require_known, required
from tilewright.api.options import ProjectKeywords, options_from
from tilewright.cases.case import Case, by_parameter, members
from tilewright.cases.contents import as_torch_tensor, is_torch_tensor
from tilewright.cases.outputs import UnknownOutputShape
from tilewright.cases.reference import reference_beside
from tilewright.core.errors import InconclusiveError, InputError, KernelError, unknown_name
from tilewright.core.messages import Message
from tilewright.core.prototype import Prototype
from tilewright.project.discovery import PathLike
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.run.result import Outputs, Result
from tilewright.run.runner import Runner
from tilewright.source.includes import plain_path

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from tilewright.api.profile_result import ProfileResult


def load(path: PathLike, **keywords: Unpack[ProjectKeywords]) -> Operator:
    """Open an operator project, a program with its own `main`, or a file with a bare kernel.

    The keywords are the options of `tilewright run`: chip, op, kernel, harness, defines, include_dirs,
    auto_sync, python, timeout, max_memory, blocks, ignore and strict. None means the default.
    Nothing is compiled until it is needed.
    """
    require_known(keywords, ProjectKeywords.__annotations__)
    return Operator(required("load", path, PATH, "path"), options_from(keywords))


class Operator:
    """Code that `load` has found. Its child process is reused, until `close` or the end of a `with`."""

    def __init__(self, path: PathLike, options: Options) -> None:
        self._runner = runner = open_runner(path, options)
        # `profile` opens it again, perhaps from another working directory.
        self._path = plain_path(Path(path))
        self._options = replace(
            options,
            chip=runner.setup.chip,
            harness=options.harness and plain_path(options.harness),
            include_dirs=tuple(map(plain_path, options.include_dirs)),
        )
        self._lock = threading.RLock()
        self._found_reference = reference_beside(runner.case_folder) if runner.case_folder else None
        weakref.finalize(self, runner.close)

    def __call__(
        self,
        /,
        *inputs: object,
        outputs: Mapping[str, object] | None = None,
        inout: Iterable[str] = (),
        **named: object,
    ) -> Any:
        """The operator's output, or a tuple if it has several. Raises KernelError for an error finding."""
        try:
            result = self.run(*inputs, outputs=outputs, inout=inout, reference=False, **named)  # type: ignore[arg-type]
        except UnknownOutputShape:
            result = self.run(*inputs, outputs=outputs, inout=inout, **named)  # type: ignore[arg-type]
        values = tuple(by_parameter(_checked(result).outputs).values())
        return values if len(values) > 1 else next(iter(values), None)

    def run(
        self,
        /,
        *inputs: object,
        outputs: Mapping[str, object] | None = None,
        inout: Iterable[str] = (),
        reference: ReferenceLike = True,
        tolerance: ToleranceLike = None,
        **named: object,
    ) -> Result:
        """Run once and return the findings with the outputs. Inputs and attributes go by position or name.

        `reference` is an expression, `file.py:function` or a function; True uses a reference.py beside
        the operator if there is one. `tolerance` is for all outputs, or a dict by output.
        """
        stated = RunKeywords(outputs=outputs, inout=inout, reference=reference, tolerance=tolerance)
        with self._lock:
            return self._run(self._runner, inputs, named, stated)

    def profile(
        self,
        /,
        *inputs: object,
        outputs: Mapping[str, object] | None = None,
        inout: Iterable[str] = (),
        reference: ReferenceLike = True,
        tolerance: ToleranceLike = None,
        timing_only: bool = False,
        **named: object,
    ) -> ProfileResult:
        """Run once as `run` does, predict the time on the chip, and give advice.

        A bare kernel takes the arguments of `launch` instead, with `block_dim`.
        """
        from tilewright.api.profiler import Profiler
        from tilewright.api.tracing import open_tracing_runner

        stated = RunKeywords(outputs=outputs, inout=inout, reference=reference, tolerance=tolerance)
        options = replace(self._options, timing_only=required("timing_only", timing_only, bool, "bool"))
        with self._lock, open_tracing_runner(self._path, options) as runner:
            if runner.prototype or not runner.takes_tensors:
                result = self._run(runner, inputs, named, stated)
            elif set(named) != {"block_dim"} or outputs or inout or not isinstance(reference, bool):
                raise InputError("api.profile_of_bare_kernel", name=runner.setup.name)
            else:
                result = runner.launch(inputs, named["block_dim"])  # type: ignore[arg-type]
            profiler = Profiler(runner)
            profiler.add(result)
        return profiler.result()

    def launch(self, *arguments: object, block_dim: int, check: bool = True) -> Result:
        """Call a bare kernel with its own arguments, changing the arrays in place.

        With `check`, an error finding raises KernelError.
        """
        with self._lock:
            result = self._runner.launch(arguments, block_dim)
        return _checked(result) if check else result

    def close(self) -> None:
        """End the child process. A later call starts another."""
        with self._lock:
            self._runner.close()

    def __enter__(self) -> Operator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        setup = self._runner.setup
        return f"<tilewright.Operator {setup.name} from {setup.root} on {setup.chip.name}>"

    def _run(
        self, runner: Runner, positional: Sequence[object], named: Mapping[str, object], stated: RunKeywords
    ) -> Result:
        if runner.takes_tensors and not runner.prototype:
            raise InputError("api.run_of_bare_kernel", name=runner.setup.name)
        if not runner.prototype:
            if positional or named or stated["outputs"] or not isinstance(stated["reference"], bool):
                raise InputError("api.program_has_own_data")
            return runner.run(Case())
        inputs, attrs = _inputs_and_attributes(runner.prototype, positional, named)
        case = choice_from({**stated, "inputs": inputs, "attrs": attrs}).stated
        result = runner.run(
            replace(case, reference=self._found_reference) if stated["reference"] is True else case
        )
        if not any(map(is_torch_tensor, inputs.values())):
            return result
        return replace(
            result, outputs=Outputs({name: as_torch_tensor(a) for name, a in result.outputs.items()})
        )


def _checked(result: Result) -> Result:
    if result.status == "failed":
        raise KernelError(result.findings)
    if result.status == "inconclusive":
        raise InconclusiveError("core.verbatim", text=result.message)
    return result


def _inputs_and_attributes(
    prototype: Prototype, positional: Sequence[object], named: Mapping[str, object]
) -> tuple[dict[str, object], dict[str, object]]:
    """The input tensors and the attributes. Positions run through the inputs and then the attributes."""
    inputs = [each.name for each in prototype.inputs]
    names = [*inputs, *(each.name for each in prototype.attributes)]
    if len(positional) > len(names):
        raise InputError(
            "api.too_many_arguments", operator=prototype.name, names=names, count=len(positional)
        )
    values = dict(zip(names, positional, strict=False))
    for name, value in named.items():
        if name not in names:
            raise unknown_name(Message("api.input_or_attribute"), name, names)
        if name in values:
            raise InputError("api.given_twice", name=name)
        values[name] = value
    lists = [each.name for each in prototype.inputs if each.presence == "list"]
    tensors = members({name: value for name, value in values.items() if name in inputs}, lists)
    return tensors, {name: value for name, value in values.items() if name not in inputs}
