"""Generated projects at random sizes, against NumPy."""

from targets import require

import tilewright as tw


def runs_are_clean(project, chip, inputs, sizes_of_runs, label):
    """Whether each run had no finding. Its sizes replace the letters in the shapes of `inputs`."""
    with tw.load(project.path, chip=chip, auto_sync=False) as operator:
        for sizes in sizes_of_runs:
            digits = {ord(name): str(size) for name, size in sizes.items()}
            result = operator.run(**{name: spec.translate(digits) for name, spec in inputs.items()})
            for finding in result.findings:
                print(f"{label}, at {sizes}\n  {finding}", flush=True)
            yield not result.findings


def require_all_clean(runs):
    require("runs with no finding", all(runs), f"{sum(runs)} of {len(runs)}", "all")
