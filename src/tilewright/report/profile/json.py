"""A profile as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tilewright.api.profile_result import ProfileResult, Suggestion, TimedLaunch
from tilewright.report.results import attributes_json, run_json

_FIGURES = (
    "predicted_us range_us least_us warm_l2_us busy_us busy_share bound overlap balance hbm_bytes loop_us"
    " extrapolated notes"
)


def profile_json(profile: ProfileResult, files: Sequence[Path]) -> dict[str, object]:
    """That of `run`, with more keys in each launch."""
    body = run_json(profile)
    launches = body["launches"]
    assert isinstance(launches, list)
    return body | {
        "calibrated": profile.calibrated,
        "launches": [
            launch | _times_json(each) for launch, each in zip(launches, profile.launches, strict=True)
        ],
        "baseline": [asdict(each) for each in profile.baseline],
        "measured": [asdict(each) for each in profile.measured],
        "budget_us": profile.budget_us,
        "over_budget": [asdict(each) for each in profile.over_budget],
        "files": [str(path) for path in files],
    }


def _times_json(launch: TimedLaunch) -> dict[str, object]:
    return attributes_json(launch, _FIGURES) | {
        "lines": [asdict(line) for line in launch.lines],
        "advice": None if launch.advice is None else [_advice_json(each) for each in launch.advice],
        "together": _advice_json(launch.together) if launch.together else None,
    }


def _advice_json(advice: Suggestion) -> dict[str, object]:
    return asdict(advice) | {"related": [attributes_json(each, "file line") for each in advice.related]}
