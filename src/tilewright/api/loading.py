"""From a path to the runner for its kind of project."""

import os

from tilewright.api.options import Options
from tilewright.api.runner import Runner
from tilewright.project import KernelProject, OperatorProject, discover


def open_runner(path: str | os.PathLike[str], options: Options) -> Runner:
    kernel = options.kernel and options.kernel.partition("<")[0].strip()
    project = discover(path, op=options.op, kernel=kernel, harness=options.harness)
    # Each kind brings modules of its own, and start-up time is a feature.
    if isinstance(project, OperatorProject):
        from tilewright.api.operator_runner import OperatorRunner

        return OperatorRunner(project, options)
    if isinstance(project, KernelProject):
        from tilewright.api.kernel_runner import KernelRunner

        return KernelRunner(project, options)
    from tilewright.api.program_runner import ProgramRunner

    return ProgramRunner(project, options)
