"""The process that runs the task's model on the CPU and the operator's on the NPU, and compares them."""

import importlib
import os
import pickle
import runpy
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from tilewright.cases.contents import as_array, is_torch_tensor, type_of
from tilewright.cases.reference import ModelClass, time_limit
from tilewright.cases.task import Task
from tilewright.core.errors import InputError, TilewrightError
from tilewright.core.text import decoded
from tilewright.toolkit.tasks.extension import MODULE_NAME, build_extension
from tilewright.toolkit.tasks.guessing import Guessing
from tilewright.toolkit.tasks.judging import Judge
from tilewright.toolkit.tasks.signatures import signature_in
from tilewright.toolkit.tasks.trial import Report, Trial
from tilewright.toolkit.tasks.verdict import whole_verdict

_MODEL_NAME = "ModelNew"


def judged(trial: Trial, keep: Callable[[Report], None]) -> Report:
    """That of the first group of inputs that does not pass, or else of the last, with all their findings."""
    reference = trial.case.reference
    assert isinstance(reference, ModelClass)
    sys.path.insert(0, str(build_extension(trial.binding_sources).parent))
    importlib.import_module("torch_npu")
    with time_limit(trial.timeout_seconds):
        task = Task(reference, trial.case)
        groups = task.input_groups()
    report = Report()

    def after(earlier: Report, latest: Report) -> Report:
        types = {name: str(type_of(as_array(x))) for name, x in task.inputs.items() if is_torch_tensor(x)}
        stages, shown = earlier.stages + latest.stages, earlier.shown + latest.shown
        return replace(latest, inputs=tuple(types.items()), stages=stages, shown=shown)

    for task.inputs in groups:
        keep_group = partial(lambda earlier, latest: keep(after(earlier, latest)), report)
        keep_group(Report(is_open=True))
        if trial.model_file or _MODEL_NAME in task.names:
            latest = _report_on_model(task, trial, keep_group)
        else:
            signature = signature_in("\n".join(decoded(each.read_bytes()) for each in trial.binding_sources))
            with task.seeded():
                module = importlib.import_module(MODULE_NAME)
            latest = Guessing(task, trial, signature, module, keep_group).report()
        if not (report := after(report, latest)).has_passed:
            break
    return report


def _report_on_model(task: Task, trial: Trial, keep: Callable[[Report], None]) -> Report:
    """As in the benchmarks, its file sees the task's names, and it is built from the same seed."""
    judge = Judge(trial, partial(InputError, "task.model_failed", dims=list(trial.case.dims)))

    def call() -> object:
        with task.seeded():
            names = runpy.run_path(str(trial.model_file), task.names) if trial.model_file else task.names
        if _MODEL_NAME not in names:
            raise InputError("task.no_model")
        with task.seeded():
            model = task.build(names[_MODEL_NAME]).to("npu")
        with task.seeded(2):
            return model(*map(judge.device.put, task.inputs.values()))

    verdict = partial(whole_verdict, task, trial.case, is_guess=False)
    return judge.report_on(call, judge.device.blank(call), verdict, keep)


def _main(folder: Path, trial: Path, report: Path) -> None:
    os.chdir(folder)  # The case names its files from there.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())

    def keep(found: Report) -> None:
        report.write_bytes(pickle.dumps(found))

    try:
        keep(judged(pickle.loads(trial.read_bytes()), keep))
    except TilewrightError as error:
        so_far = pickle.loads(report.read_bytes()) if report.exists() else Report()
        keep(replace(so_far, error=so_far.error or error, is_open=False))


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
