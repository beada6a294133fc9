"""The results of `run` as text and as JSON."""

import math
from collections.abc import Mapping

from tilewright.api.run_result import RunResult, setup_notes
from tilewright.cases.case import case_text
from tilewright.cases.compare import Comparison
from tilewright.core.messages import say
from tilewright.report.columns import left
from tilewright.report.findings import finding_json, finding_text, tally
from tilewright.report.style import note_line, paint, term
from tilewright.run.child.outcome import Launch
from tilewright.run.result import Compared, Result, Setup

_MAX_LAUNCHES_SHOWN = 8
_MAX_TILING_CHARACTERS = 200


def attributes_json(result: object, names: str) -> dict[str, object]:
    """A result's attributes are named like its keys. An empty `message` is left out."""
    values = {name: getattr(result, name) for name in names.split()}
    return {name: value for name, value in values.items() if value or name != "message"}


def run_json(run: RunResult) -> dict[str, object]:
    """The runs of several cases make one list of each kind, whose entries then say their `case_name`."""
    results = run.results

    def of(result: Result) -> dict[str, str]:
        return {"case_name": result.name} if len(results) > 1 else {}

    return attributes_json(run, "name chip auto_sync notes message compared partial printed") | {
        "results": [attributes_json(result, "name status message compared") for result in results],
        "findings": [finding_json(each) | of(result) for result in results for each in result.findings],
        "outputs": [each | of(result) for result in results for each in _outputs_json(result)],
        "launches": [_launch_json(each) | of(result) for result in results for each in result.launches],
    }


def _launch_json(launch: Launch) -> dict[str, object]:
    names = "kernel block_dim kind kind_reason tiling tiling_key host_seconds completed partial"
    return attributes_json(launch, names) | {"tiling": dict(launch.tiling)}


def compared_text(compared: Compared) -> str:
    return say(f"report.compared.{compared}")


def setup_text(setup: Setup) -> str:
    heading = say(
        "report.run.heading",
        name=paint(setup.name, "bold"),
        chip=setup.chip.name,
        auto_sync=setup.auto_sync,
        source=setup.auto_sync_from,
    )
    return "\n".join([heading, *map(note_line, setup_notes(setup))])


def result_text(setup: Setup, result: Result) -> str:
    """One case: what went in, what was launched, what came out, and the findings."""
    rows = [(term("case"), result.name)] if result.name else []
    rows += [(term("input"), case_text(result.case))] if result.case else []
    rows += [(term("note"), note) for note in result.notes]
    rows += [(term("launch"), _launch_text(launch)) for launch in result.launches[:_MAX_LAUNCHES_SHOWN]]
    if len(result.launches) > _MAX_LAUNCHES_SHOWN:
        rows.append(
            (
                term("launch"),
                say("report.run.more_launches", count=len(result.launches) - _MAX_LAUNCHES_SHOWN),
            )
        )
    if result.outputs and not (result.launches or result.findings):
        rows.append((term("launch"), say("report.run.no_launch")))
    comparisons = {each.name: each for each in result.comparisons}
    for name, array in result.outputs.items():
        verdict = (
            _comparison_text(comparisons[name]) if name in comparisons else say("report.run.not_compared")
        )
        rows.append(
            (term("output"), f"{name}={array.dtype.name}[{','.join(map(str, array.shape))}]: {verdict}")
        )
    summary = "\n".join(f"  {paint(left(label, 6), 'dim')}  {text}" for label, text in rows)
    return "\n\n".join(filter(None, [summary, *(finding_text(each, setup.root) for each in result.findings)]))


def verdict_text(run: RunResult) -> str:
    status = paint(run.status, run.status)
    if not run.results:
        return f"{setup_text(run.setup)}\n\n{say('report.check.only_built', status=status)}"
    parts = [tally(run.findings), compared_text(run.compared)]
    if len(run.results) > 1:
        passed = sum(result.status == "ok" for result in run.results)
        parts.insert(0, say("report.run.passed", ran=len(run.results), passed=passed))
    if run.partial:
        parts.append(say("report.run.partial"))
    verdict = say("report.run.verdict", status=status, parts=parts)
    return "\n".join(filter(None, [*map(note_line, run.left_out), verdict, run.message]))


def _outputs_json(result: Result) -> list[dict[str, object]]:
    comparisons = {each.name: each for each in result.comparisons}
    keys = ("matches", "max_abs_error", "mismatches", "rtol", "atol")
    return [
        {"name": name, "dtype": array.dtype.name, "shape": array.shape}
        | {key: getattr(comparisons[name], key) if name in comparisons else None for key in keys}
        for name, array in result.outputs.items()
    ]


def _launch_text(launch: Launch) -> str:
    text = say(
        "report.run.launch",
        kernel=launch.kernel,
        blocks=launch.block_dim,
        key=launch.tiling_key,
        completed=launch.completed,
        ms=launch.host_seconds * 1000,
    )
    if launch.kind_reason:
        cores = say("report.run.cores", kind=launch.kind, reason=launch.kind_reason)
        text += f"\n  {paint(left(term('cores'), 6), 'dim')}  {cores}"
    tiling = tiling_text(launch.tiling)
    return f"{text}\n  {paint(left(term('tiling'), 6), 'dim')}  {tiling}" if tiling else text


def tiling_text(fields: Mapping[str, object]) -> str:
    text = _fields_text(fields)
    return f"{text[:_MAX_TILING_CHARACTERS]}…" if len(text) > _MAX_TILING_CHARACTERS else text


def _fields_text(fields: Mapping[str, object]) -> str:
    return " ".join(
        f"{name}={{{_fields_text(value)}}}" if isinstance(value, Mapping) else f"{name}={value}"
        for name, value in fields.items()
    )


def _comparison_text(comparison: Comparison) -> str:
    largest = comparison.max_abs_error
    error = (
        say("report.run.largest_error", largest=largest)
        if math.isfinite(largest)
        else say("report.run.not_finite")
    )
    if not comparison.matches:
        return say("report.run.mismatch", mismatches=comparison.mismatches, error=error)
    return say("report.run.match", count=comparison.mismatches, error=error)
