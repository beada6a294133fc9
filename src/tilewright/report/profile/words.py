"""The sentences that the terminal and the page share."""

from pathlib import Path

from tilewright.chips import AscendChip
from tilewright.core.messages import say
from tilewright.report.calibration import calibration_label
from tilewright.timing.advice import Advice
from tilewright.timing.advice.ranking import MIN_GAIN_SHARE
from tilewright.timing.ranges import TimeRange
from tilewright.timing.summary import Summary

# In the order that data flows.
PIPE_ORDER = ("scalar", "mte2", "mte1", "mac", "vec", "fix", "mte3")
_MIN_STALL_SHARE = 0.03
_MAX_STALLS = 3


def no_advice_text() -> str:
    return say("profile.text.no_advice", share=MIN_GAIN_SHARE)


def pipe_job(pipe: str) -> str:
    return say(f"profile.pipe.{pipe}")


def pipe_name(pipe: str) -> str:
    return pipe_job(pipe) if pipe == "scalar" else f"{pipe.upper()} ({pipe_job(pipe)})"


def bound_name(bound: str) -> str:
    return pipe_name(bound) if bound in PIPE_ORDER else say(f"profile.bound.{bound}")


def bound_text(summary: Summary) -> str:
    match summary.bound:
        case "hbm":
            return say("profile.bound_by.hbm", size=round(summary.hbm_bytes), share=summary.hbm_share)
        case "l2":
            return say("profile.bound_by.l2", share=summary.l2_share)
        case "launch":
            return say("profile.bound_by.launch", share=summary.launch_share)
        case "waiting":
            return say(
                "profile.bound_by.waiting", pipe=summary.busiest.pipe.upper(), share=summary.busiest.share
            )
    share = max((use.share for use in summary.pipes if use.pipe == summary.bound), default=0)
    return say("profile.bound_by.pipe", pipe=pipe_name(summary.bound), share=share)


def range_text(likely: TimeRange) -> str:
    return say("profile.text.range", low=likely.low_us, high=likely.high_us)


def least_text(summary: Summary) -> str:
    return say("profile.text.least", time=summary.least_us)


def stalls_text(summary: Summary) -> str:
    """Empty if the scalar pipe hardly waits."""
    share = summary.stalled_us / max(summary.core_us.values()) if summary.stalled_us else 0
    if share < _MIN_STALL_SHARE:
        return ""
    lines = sorted((each for each in summary.lines if each.stalled_us), key=lambda each: -each.stalled_us)
    places = [
        say("profile.text.stall", file=Path(each.site.file).name, line=each.site.line, time=each.stalled_us)
        for each in lines[:_MAX_STALLS]
    ]
    return say("profile.text.stalls", share=min(share, 1), places=places)


def roofline_text(summary: Summary, roof: str, share: float) -> str:
    """`roof` is the bound that the chart suggests, of which the launch reaches `share`."""
    if summary.bound == roof:
        reason = "agrees"
    elif summary.bound in ("launch", "waiting", "hbm"):
        reason = summary.bound
    else:
        reason = "computing" if summary.bound in ("vec", "mac") else "not_drawn"
    names = {"roof": bound_name(roof), "bound": bound_name(summary.bound)}
    parts = [say("profile.roofline.under", share=share, **names), say(f"profile.roofline.{reason}", **names)]
    return say("report.sentences", parts=parts)


def overlap_text(summary: Summary) -> str:
    if summary.overlap is None:
        return say("profile.text.no_overlap")
    return say("profile.text.overlap", share=summary.overlap, is_serial=summary.overlap < 0.1)


def balance_text(summary: Summary) -> str:
    return say(
        "profile.text.balance",
        used=summary.cores_used,
        available=summary.cores_available,
        balance=summary.balance,
    )


def gain_text(advice: Advice, chip: AscendChip) -> str:
    return say(
        "profile.text.gain",
        is_best_case=advice.change.is_best_case,
        share=min(advice.gain_share, 0.99),
        time=advice.predicted_us,
        label=calibration_label(chip),
    )
