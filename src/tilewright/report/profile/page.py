"""A profile as one offline page."""

from collections.abc import Sequence

from tilewright.api.run_result import chip_notes
from tilewright.cases.case import case_text
from tilewright.chips import costs
from tilewright.chips.ascend import REPEAT_BYTES
from tilewright.core.messages import say
from tilewright.core.units import format_us
from tilewright.report.calibration import calibration_label
from tilewright.report.html import render_page
from tilewright.report.profile import words
from tilewright.report.profile.page_memory import memory_maps
from tilewright.report.profile.page_source import Sources
from tilewright.report.profile.page_timeline import timeline_data
from tilewright.report.results import tiling_text
from tilewright.report.roofline import Mark, Roofline, roofline
from tilewright.report.style import term
from tilewright.run.result import Result, Setup
from tilewright.timing import Timeline
from tilewright.timing.launch_profile import LaunchProfile
from tilewright.timing.summary import Summary

_MAX_LAUNCHES_LISTED = 20


def profile_page(
    setup: Setup,
    results: Sequence[Result],
    launches: Sequence[LaunchProfile],
    featured: LaunchProfile,
    timeline: Timeline,
) -> str:
    chip, summary, advice = setup.chip, featured.summary, featured.advice or ()
    assert summary
    result = next(each for each in results if any(launch is featured.launch for launch in each.launches))
    sites = [line.site for line in summary.lines] + [site for each in advice for site in each.change.sites]
    sites += [buffer.site for core in timeline.cores for buffer in core.trace.buffers if buffer.site]
    sources = Sources(sites, setup.root)
    lines = {(site.file, site.line) for site in sites}
    places = [
        [sources.anchor(site), sources.place(site), sources.text(site).strip()]
        if site and (site.file, site.line) in lines
        else None
        for site in timeline.trace.sites
    ]
    timed = [(each, each.summary) for each in launches if each.summary]
    longest = sorted(timed, key=lambda pair: -pair[1].predicted_us)[:_MAX_LAUNCHES_LISTED]
    chart, caption = _roofline(timeline, summary)
    return render_page(
        "profile.html.j2",
        title=say("profile.page.title", kernel=featured.launch.kernel, chip=chip.name),
        figures=[
            (say("profile.page.time", label=calibration_label(chip)), format_us(summary.predicted_us)),
            *((say("profile.label.range_title"), words.range_text(x)) for x in [summary.likely] if x),
            (say("profile.label.least_title"), format_us(summary.least_us)),
            (term("bound_by_title"), words.bound_name(summary.bound)),
            (term("overlap_title"), term("none") if summary.overlap is None else f"{summary.overlap:.0%}"),
            (
                term("cores_title"),
                say(
                    "profile.page.cores",
                    cores_used=summary.cores_used,
                    cores_available=summary.cores_available,
                ),
            ),
            (term("hbm_traffic"), f"{summary.hbm_bytes / summary.predicted_us / 1000:,.0f} GB/s"),
        ],
        words=words,
        format_us=format_us,
        calibration=calibration_label(chip),
        chip=chip,
        summary=summary,
        advice=advice,
        facts=_facts(featured, result),
        notes=[*summary.notes, *chip_notes(chip)],
        findings=[each for each in result.findings if each.severity != "note"],
        launches=[
            (
                each.number,
                each.launch.kernel,
                each.case_name,
                words.bound_name(its.bound),
                format_us(its.predicted_us),
            )
            for each, its in longest
        ],
        sources=sources,
        memories=memory_maps(timeline, sources),
        chart=chart,
        caption=caption,
        timeline=timeline_data(timeline) | {"places": places},
    )


def _facts(featured: LaunchProfile, result: Result) -> list[tuple[str, str]]:
    summary, launch = featured.summary, featured.launch
    assert summary
    facts = {
        term("bound_title"): words.bound_text(summary),
        say("profile.label.least_title"): words.least_text(summary),
        say("profile.label.stalls_title"): words.stalls_text(summary),
        term("overlap_title"): words.overlap_text(summary),
        term("balance_title"): words.balance_text(summary),
        term("case_title"): " ".join(filter(None, [result.name, case_text(result.case)])),
        term("tiling_title"): tiling_text(launch.tiling),
    }
    return [(label, text) for label, text in facts.items() if text]


def _roofline(timeline: Timeline, summary: Summary) -> tuple[Roofline | None, str]:
    """With its caption. The roof is the cube's if that is used, for the narrowest type it computes on."""
    chip, records, hbm_bytes = timeline.chip, timeline.records, summary.hbm_bytes
    on_cube = timeline.cube_operations > 0
    operations = timeline.cube_operations if on_cube else timeline.vector_operations
    if not (operations and hbm_bytes):
        return None, say("profile.page.no_roofline")
    element_bytes = records.source_element_bytes(records.instructions_on("M" if on_cube else "V")).min()
    if on_cube:
        per_cycle = 2 * costs.cube_macs_per_cycle(chip, element_bytes)
    else:
        # Narrower operands are masks, and no arithmetic has more lanes than that on halves.
        per_cycle = chip.vector_cores * REPEAT_BYTES // max(int(element_bytes), 2)
    mark = Mark(term("this_launch"), operations / hbm_bytes, operations / timeline.predicted_us * 1e6)
    peak, bandwidth = per_cycle * chip.clock_mhz * 1e6, chip.hbm_gb_per_s * 1e9
    height, roof = min((peak, "mac" if on_cube else "vec"), (mark.flops_per_byte * bandwidth, "hbm"))
    return roofline(peak, bandwidth, [mark]), words.roofline_text(summary, roof, mark.flops_per_s / height)
