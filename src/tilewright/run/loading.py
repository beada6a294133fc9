"""From a path to the runner for its kind of project."""

import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from tilewright.cases.choice import CaseChoice, gives_no_case
from tilewright.chips import chip_for
from tilewright.core.errors import InputError
from tilewright.project import AnyProject, KernelProject, OperatorProject, configured, discover
from tilewright.project.answers import is_answer, unpacked
from tilewright.project.harnesses import harness_for
from tilewright.project.own_sources import newer_part_needed
from tilewright.run.options import Options
from tilewright.run.runner import Runner
from tilewright.source.includes import plain_path


def open_runner(path: str | os.PathLike[str], options: Options, choice: CaseChoice | None = None) -> Runner:
    """If `choice` gives an operator no case, its own test program is opened instead, where it has one."""
    path = unpacked(Path(path)) if is_answer(Path(path)) else path
    kernel = options.kernel and options.kernel.partition("<")[0].strip()
    project = discover(path, op=options.op, kernel=kernel, harness=options.harness)
    if choice and isinstance(project, OperatorProject) and gives_no_case(choice, project.root):
        project = discover(
            path, op=options.op, kernel=kernel, harness=harness_for(plain_path(Path(path)), project)
        )
    if options.chip is None and (newer := newer_part_needed(project, options.ascend_chip)):
        options = replace(options, chip=newer)
    runner = _runner_for(project, options)
    if options.chip is None and (chip := chip_for(_registered_chips(runner))) != runner.setup.chip:
        runner.close()
        return _runner_for(project, replace(options, chip=chip))
    return runner


def watching_32_bits(runner: Runner) -> Runner:
    """Another runner of its project, whose builds also report sizes that change as they become 32 bits."""
    other = _runner_for(runner.project, runner.options)
    other.build_options = replace(runner.build_options, watches_32_bits=True, notes=[])
    return other


def _registered_chips(runner: Runner) -> list[str]:
    """As the operators' host code says when it runs. What stops it is reported when the case is run."""
    registered: list[str] = []
    for project in runner.operators:
        with suppress(InputError), ExitStack() as stack:
            is_own = project is runner.project
            asked = runner if is_own else stack.enter_context(_runner_for(project, runner.options))
            registered += asked.registered_chips()
    return registered


def _runner_for(project: AnyProject, options: Options) -> Runner:
    project = configured(project, options.ascend_chip)
    # Each kind brings modules of its own, and start-up time is a feature.
    if isinstance(project, OperatorProject):
        from tilewright.run.operator.runner import OperatorRunner

        return OperatorRunner(project, options)
    if isinstance(project, KernelProject):
        from tilewright.run.kernel.runner import KernelRunner

        return KernelRunner(project, options)
    from tilewright.run.program.runner import ProgramRunner

    return ProgramRunner(project, options)
