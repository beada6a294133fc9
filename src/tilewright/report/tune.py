"""The results of `tune` as text and as JSON."""

import shlex
from collections.abc import Mapping, Sequence

from tilewright.api.run_result import setup_notes
from tilewright.api.tune_result import TuneResult
from tilewright.cases.case import case_text
from tilewright.core.messages import say
from tilewright.core.units import format_us
from tilewright.report.calibration import calibration_label
from tilewright.report.findings import finding_json, tally
from tilewright.report.profile.words import bound_name
from tilewright.report.results import attributes_json, compared_text, setup_text
from tilewright.report.style import bar, note_line, paint, term
from tilewright.timing.candidate import Candidate

_MAX_RANKED = 12

Values = Mapping[str, Sequence[str]]


def tune_json(tuned: TuneResult) -> dict[str, object]:
    return attributes_json(tuned, "name chip auto_sync notes calibrated compared message") | {
        "candidates": [
            {
                "defines": dict(each.defines),
                "status": each.status,
                "predicted_us": each.predicted_us,
                "bound": each.bound,
                "message": each.message or None,
                "findings": [finding_json(finding) for finding in each.findings],
            }
            for each in tuned.candidates
        ],
    }


def tune_text(tuned: TuneResult) -> str:
    setup, candidates = tuned.setup, tuned.candidates
    tried = {(name, value) for each in candidates for name, value in each.defines.items()}
    values = {
        name: [each for each in offered if (name, each) in tried] for name, offered in tuned.values.items()
    }
    times = [(each, each.predicted_us) for each in candidates if each.predicted_us is not None]
    label = calibration_label(setup.chip)
    charted = [name for name in values if len(values[name]) > 1 and times]
    parts = [
        setup_text(setup),
        *(_chart(name, values, times, label) for name in charted),
        _ranking(times, label) if times else "",
        "\n".join(_dropped_text(each) for each in candidates if each.predicted_us is None),
        "\n".join(note_line(note) for note in tuned.notes if note not in setup_notes(setup)),
        _verdict(tuned, label),
    ]
    return "\n\n".join(filter(None, parts))


def _words(candidate: Candidate) -> str:
    return case_text(candidate.defines)


def _chart(name: str, values: Values, times: Sequence[tuple[Candidate, float]], label: str) -> str:
    """`times` is fastest first, so the first with a value is the best with it."""
    best = {each.defines[name]: us for each, us in reversed(times)}
    others = [other for other in values if other != name and len(values[other]) > 1]
    rows = [paint(say("report.tune.chart", label=label, name=name, others=others), "bold")]
    width = max(map(len, values[name]))
    for value in values[name]:
        if (us := best.get(value)) is None:
            rows.append(f"  {value:>{width}}  {paint(term('dropped'), 'dim')}")
        else:
            mark = "  " + paint(term("fastest"), "ok") if us == times[0][1] else ""
            rows.append(f"  {value:>{width}}  {bar(us / max(best.values()), 40)} {format_us(us):>12}{mark}")
    return "\n".join(rows)


def _ranking(times: Sequence[tuple[Candidate, float]], label: str) -> str:
    rows = [paint(say("report.tune.ranking", label=label), "bold")]
    width = max(len(_words(each)) for each, _ in times)
    for each, us in times[:_MAX_RANKED]:
        remarks = say(
            "report.tune.remarks",
            bound=bound_name(each.bound or ""),
            findings=each.findings and tally(each.findings),
        )
        rows.append(f"  {_words(each):{width}}  {format_us(us):>12}  {us / times[0][1]:5.2f}×  {remarks}")
    if len(times) > _MAX_RANKED:
        rows.append("  " + say("report.tune.more", count=len(times) - _MAX_RANKED))
    return "\n".join(rows)


def _dropped_text(candidate: Candidate) -> str:
    first, _, rest = candidate.message.partition("\n")
    # A compiler says much else before its first error.
    errors = [line for line in rest.splitlines() if "error" in line]
    reason = "\n    ".join([first, *errors[:1]])
    return f"{paint(term('dropped'), 'warning')} {_words(candidate)}: {reason}"


def _verdict(tuned: TuneResult, label: str) -> str:
    status, candidates, best = tuned.status, tuned.candidates, tuned.candidates[0]
    if best.predicted_us is None:
        return say("report.tune.all_dropped", status=paint(status, status))
    words = (["-D"] * (name in tuned.macros) + [f"{name}={value}"] for name, value in best.defines.items())
    flags = shlex.join(word for each in words for word in each)
    passed = sum(each.status == "ok" for each in candidates)
    return say(
        "report.tune.verdict",
        status=paint(status, status),
        time=best.predicted_us,
        tried=len(candidates),
        compared=compared_text(best.compared),
        flags=flags,
        label=label,
        passed=passed,
    )
