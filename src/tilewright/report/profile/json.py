"""A profile as JSON."""

from collections.abc import Sequence
from pathlib import Path

from tilewright.core.faults import CallSite, location_of
from tilewright.report.calibration import chip_notes
from tilewright.report.results import results_json, setup_json
from tilewright.run.result import Result, Setup
from tilewright.timing.advice import Advice
from tilewright.timing.launch_profile import LaunchProfile


def profile_json(
    setup: Setup, results: Sequence[Result], profiles: Sequence[LaunchProfile], files: Sequence[Path]
) -> dict[str, object]:
    """That of `run`, with more keys in each launch."""
    body = results_json(setup, results) | setup_json(setup, chip_notes(setup.chip))
    launches = body["launches"]
    assert isinstance(launches, list)
    return body | {
        "calibrated": setup.chip.calibrated,
        "launches": [
            launch | _launch_json(each, setup.root) for launch, each in zip(launches, profiles, strict=True)
        ],
        "files": [str(path) for path in files],
    }


def _launch_json(profile: LaunchProfile, root: Path) -> dict[str, object]:
    summary = profile.summary
    if summary is None:
        return {"predicted_us": None, "busy_us": None}
    return {
        "predicted_us": summary.predicted_us,
        "warm_l2_us": profile.warm_l2_us,
        "busy_us": summary.busy_us,
        "busy_share": {
            kind: {use.pipe: use.share for use in summary.pipes if use.kind == kind}
            for kind in summary.core_us
        },
        "bound": summary.bound,
        "overlap": summary.overlap,
        "balance": summary.balance,
        "hbm_bytes": round(summary.hbm_bytes),
        "loop_us": summary.loop_us,
        "extrapolated": summary.extrapolated,
        "notes": summary.notes,
        "lines": [
            _place_json(line.site, root)
            | {
                "call": line.site.call,
                "pipe": line.pipe,
                "busy_us": line.busy_us,
                "waiting_us": line.waiting_us,
            }
            for line in summary.lines
        ],
        "advice": None if profile.advice is None else [_advice_json(each, root) for each in profile.advice],
    }


def _advice_json(advice: Advice, root: Path) -> dict[str, object]:
    change = advice.change
    places = [_place_json(site, root) for site in change.sites] or [{"file": None, "line": None}]
    return {
        "code": change.code,
        "message": change.message,
        "why": change.why,
        "hint": change.how,
        **places[0],
        "related": places[1:],
        "predicted_us": advice.predicted_us,
        "gain_us": advice.gain_us,
        "best_case": change.is_best_case,
    }


def _place_json(site: CallSite, root: Path) -> dict[str, object]:
    location = location_of(site, root)
    return {"file": location.file, "line": location.line}
