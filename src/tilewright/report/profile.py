"""The results of `profile` as text and as JSON."""

from collections.abc import Sequence

from tilewright.chips import AscendChip
from tilewright.report.results import results_json, setup_json
from tilewright.run.result import Result, Setup
from tilewright.timing import Timeline


def chip_notes(chip: AscendChip) -> list[str]:
    if chip.calibrated:
        return []
    return [f"times for {chip.name} are uncalibrated: no measurement of it is known"]


def profile_json(
    setup: Setup, results: Sequence[Result], times: Sequence[dict[str, object]]
) -> dict[str, object]:
    """`times` has the `timeline_json` of every launch of the results, in order."""
    body = results_json(setup, results) | setup_json(setup, chip_notes(setup.chip))
    launches = body["launches"]
    assert isinstance(launches, list)
    return body | {
        "calibrated": setup.chip.calibrated,
        "launches": [launch | time for launch, time in zip(launches, times, strict=True)],
    }


def timeline_json(timeline: Timeline | None) -> dict[str, object]:
    if timeline is None:
        return {"predicted_us": None, "busy_us": None}
    return {
        "predicted_us": timeline.predicted_us,
        "busy_us": timeline.busy_us,
        "loop_us": timeline.loop_us,
        "extrapolated": timeline.extrapolated,
        "notes": timeline.notes,
    }


def timeline_text(timeline: Timeline) -> str:
    label = "" if timeline.chip.calibrated else " (uncalibrated)"
    busy = ", ".join(f"{key} {us:,.2f}" for key, us in timeline.busy_us.items() if us)
    lines = [
        f"{timeline.trace.kernel}: predicted {timeline.predicted_us:,.2f} µs{label}; busy µs a core: {busy}"
    ]
    return "\n".join(lines + [f"note: {note}" for note in timeline.notes])
