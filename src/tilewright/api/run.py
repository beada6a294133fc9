"""`run_cases`. It is not called `run`, which is the name of a subpackage."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tilewright.api.case_keywords import RunKeywords, choice_from
from tilewright.api.keywords import PATH, required, several
from tilewright.api.options import options_from
from tilewright.api.run_result import RunResult
from tilewright.cases.case import Case
from tilewright.cases.changes import changed
from tilewright.cases.choice import CaseChoice, gives_no_case, left_out_cases, runnable_cases
from tilewright.cases.reference import ModelClass
from tilewright.core.errors import InputError, TilewrightError, within
from tilewright.core.messages import Message, say
from tilewright.project.answers import binding_sources
from tilewright.project.discovery import PathLike, program_including
from tilewright.project.harnesses import SeveralHarnesses
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.run.result import Outputs, Result
from tilewright.run.runner import Runner
from tilewright.source.includes import shown_path

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run_cases(
    path: PathLike,
    *,
    arguments: Iterable[str] = (),
    build_only: bool = False,
    save: PathLike | None = None,
    force: bool = False,
    no_data: bool = False,
    after: Iterable[str] = (),
    debug: bool = False,
    on_case: Callable[[RunResult], object] | None = None,
    **keywords: Unpack[RunKeywords],
) -> RunResult:
    """What `tilewright run` does: run the case that the keywords state, or those of a case file.

    With neither, each of an operator's own test programs is a case. `on_case` is called as each case ends,
    with the result of that case alone.
    """
    required("run_cases", path, PATH, "path")
    folder = None if save is None else Path(required("save", save, PATH, "path"))
    choice, options = choice_from(keywords), options_from(keywords, arguments, debug=debug)
    if not options.kernel and gives_no_case(choice, None):
        path = program_including(Path(path)) or path
    if build_only:
        return built(path, options, choice)
    changes = several("after", after, str, "words")
    return run_chosen(path, options, choice, _Extras(folder, force, no_data, changes, on_case))


@dataclass(frozen=True)
class _Extras:
    """The keywords of `run_cases` that are neither options nor part of a case."""

    folder: Path | None = None
    force: bool = False
    no_data: bool = False
    after: Sequence[str] = ()
    on_case: Callable[[RunResult], object] | None = None


def built(path: PathLike, options: Options, choice: CaseChoice) -> RunResult:
    with open_runner(path, options) as runner:
        runner.build(choice.stated)
        return RunResult(runner.setup, ())


def run_chosen(
    path: PathLike, options: Options, choice: CaseChoice, extras: _Extras | None = None
) -> RunResult:
    extras = extras or _Extras()
    try:
        runner = open_runner(path, options, choice)
    except SeveralHarnesses as error:
        if options.debug:
            raise
        return _run_harnesses(path, error.harnesses, options, choice, extras)
    with runner:
        return _run_on(through_binding(runner, options, choice), choice, extras)


def through_binding(runner: Runner, options: Options, choice: CaseChoice) -> Runner:
    """A task that gives its own inputs is run as its benchmark would: through the project's torch binding."""
    is_task = isinstance(choice.stated.reference, ModelClass) and not (choice.stated.inputs or choice.file)
    if not (is_task and runner.operators and runner.takes_tensors and binding_sources(runner.setup.root)):
        return runner
    from tilewright.toolkit.tasks.runner import TaskRunner

    return TaskRunner(runner, options)


def _run_on(runner: Runner, choice: CaseChoice, extras: _Extras) -> RunResult:
    folder, results = extras.folder, []
    _require_possible(runner, folder, extras.no_data)
    cases, left_out = runnable_cases(choice, runner.case_folder), left_out_notes(choice, runner)
    cases = [*(changed(cases[0], changes) for changes in extras.after), *cases]
    for number, case in enumerate(cases, 1):
        results.append(result := run_named(runner, case, no_data=extras.no_data))
        if folder:
            _save(result.outputs, folder / str(number) if len(cases) > 1 else folder, extras.force)
        if extras.on_case:
            extras.on_case(RunResult(runner.setup, (result,)))
    return RunResult(runner.setup, tuple(results), left_out=left_out)


def _run_harnesses(
    path: PathLike, harnesses: Sequence[Path], options: Options, choice: CaseChoice, extras: _Extras
) -> RunResult:
    """Each test program is a case. One that cannot be run is inconclusive, and stops no other."""
    setup, results, errors = None, [], []
    for harness in harnesses:
        try:
            with open_runner(path, replace(options, harness=harness)) as runner:
                root = Path(os.path.commonpath([runner.setup.root, *harnesses]))
                name = runner.operators[0].op_type if runner.operators else None
                runner.setup = replace(runner.setup, root=root, name=name or runner.setup.name)
                (result,) = _run_on(runner, choice, replace(extras, on_case=None)).results
        except TilewrightError as error:
            errors.append(error)
            results.append(Result(name=shown_path(harness), gaps=(str(error),)))
            continue
        setup = setup or runner.setup
        results.append(result := replace(result, name=shown_path(harness)))
        if extras.on_case:
            extras.on_case(RunResult(runner.setup, (result,)))
    if setup is None:
        raise errors[0]
    run = RunResult(setup, tuple(results))
    # Where another has failed, the run has no message that would name these.
    unrun = (each for each in results if run.status == "failed" and each.message)
    return replace(run, left_out=tuple(say("api.case_message", name=x.name, cause=x.message) for x in unrun))


def run_named(runner: Runner, case: Case, *, no_data: bool = False) -> Result:
    """An error says which case it was."""
    with within(Message("api.case", name=case.name)) if case.name else nullcontext():
        return runner.run_without_data(case) if no_data else runner.run(case)


def left_out_notes(choice: CaseChoice, runner: Runner) -> tuple[str, ...]:
    cases = left_out_cases(choice, runner.case_folder)
    return tuple(say("api.case_left_out", name=each.name, dims=each.free_symbols) for each in cases)


def _require_possible(runner: Runner, folder: Path | None, no_data: bool) -> None:
    if folder and folder.exists() and not folder.is_dir():
        raise InputError("api.save_to_file", path=folder)
    if folder and not runner.takes_tensors:
        raise InputError("api.save_from_program")
    if no_data and (folder or not runner.takes_tensors):
        raise InputError("api.no_data_misused")


def _save(outputs: Outputs, folder: Path, overwrite: bool) -> None:
    arrays = {folder / f"{name.replace('/', '_')}.npy": each for name, each in outputs.items()}
    if not overwrite and (taken := next(filter(Path.exists, arrays), None)):
        raise InputError("api.save_exists", path=taken)
    for path, array in arrays.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".npy.part")
        try:
            with unfinished.open("wb") as file:
                np.save(file, array)
            unfinished.replace(path)
        except OSError as error:  # NumPy tells a short write only by its byte counts.
            raise InputError("api.cannot_save", path=path, cause=error.strerror) from None
        finally:
            unfinished.unlink(missing_ok=True)
