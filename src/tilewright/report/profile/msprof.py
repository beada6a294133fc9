"""Tables with the column names of msprof's op_summary and PipeUtilization files.

Only the columns that the model can fill are there, and `Source`, which says that they are predicted.
"""

from collections.abc import Mapping, Sequence

from tilewright.api.profile_measured import PREDICTED_MARK
from tilewright.chips import AscendChip
from tilewright.report.tables import csv_text, text_cell
from tilewright.timing import Timeline
from tilewright.timing.launch_profile import LaunchProfile

_PREFIXES = {"cube": "aic", "vector": "aiv"}
_PIPE_COLUMNS = {
    "cube": {"mac": "mac", "scalar": "scalar", "mte1": "mte1", "mte2": "mte2", "fix": "fixpipe"},
    "vector": {"vec": "vec", "scalar": "scalar", "mte2": "mte2", "mte3": "mte3"},
}
_TASK_TYPES = {"cube": "AI_CORE", "mixed_1_1": "MIX_AIC", "mixed_1_2": "MIX_AIC"}
_VECTOR_CORES_PER_CUBE = {"mixed_1_1": 1, "mixed_1_2": 2}

Row = dict[str, object]


def op_summary_csv(launches: Sequence[LaunchProfile], chip: AscendChip) -> str:
    """A row for each launch that was timed, as if they ran back to back."""
    rows, start_us = [], 0.0
    for profile in launches:
        if not (summary := profile.summary):
            continue
        launch, paired = profile.launch, _VECTOR_CORES_PER_CUBE.get(summary.kind, 0)
        row: Row = {
            "Task ID": profile.number,
            "Op Name": launch.kernel,
            "OP Type": launch.kernel.partition("<")[0],
            "Task Type": _TASK_TYPES.get(summary.kind, "AI_VECTOR_CORE"),
            "Task Start Time(us)": start_us,
            "Task Duration(us)": summary.predicted_us,
            "Block Num": launch.block_dim,
            "Mix Block Num": launch.block_dim * paired,
        }
        for kind in _PREFIXES:
            cores = summary.cores_used // (1 + paired) * (paired if paired and kind == "vector" else 1)
            busy_us = {use.pipe: use.busy_us for use in summary.pipes if use.kind == kind}
            row |= _core_columns(kind, summary.core_us.get(kind), busy_us, cores * chip.clock_mhz)
        rows.append(row)
        start_us += summary.predicted_us
    return _table(rows, chip, renamed={"aic_time(us)": "aicore_time(us)"}, missing="N/A")


def pipe_utilization_csv(timeline: Timeline) -> str:
    """A row for each core of each block in the trace."""
    rows = []
    for core in timeline.cores:
        row: Row = {"block_id": core.trace.block, "sub_block_id": f"{core.trace.kind}{core.trace.sub_block}"}
        busy_us = {pipe: ns / 1000 for pipe, ns in core.busy_ns.items()}
        for kind in _PREFIXES:
            time_us = core.duration_ns / 1000 if kind == core.trace.kind else None
            row |= _core_columns(kind, time_us, busy_us, timeline.chip.clock_mhz)
        rows.append(row)
    renamed = {f"aic_mac_{figure}": f"aic_cube_{figure}" for figure in ("time(us)", "ratio")}
    return _table(rows, timeline.chip, renamed=renamed, missing="NA")


def _core_columns(kind: str, time_us: float | None, busy_us: Mapping[str, float], cycles_per_us: int) -> Row:
    """Without a time, there is no core of this kind, and every value is missing."""
    prefix = _PREFIXES[kind]
    row: Row = {
        f"{prefix}_time(us)": time_us,
        f"{prefix}_total_cycles": round((time_us or 0) * cycles_per_us),
    }
    for pipe, name in _PIPE_COLUMNS[kind].items():
        row[f"{prefix}_{name}_time(us)"] = busy_us.get(pipe, 0.0)
        row[f"{prefix}_{name}_ratio"] = busy_us.get(pipe, 0.0) / time_us if time_us else 0.0
    return dict.fromkeys(row) if time_us is None else row


def _table(rows: Sequence[Row], chip: AscendChip, *, renamed: Mapping[str, str], missing: str) -> str:
    def cell(value: object) -> object:
        if isinstance(value, str):
            return text_cell(value)
        return missing if value is None else f"{value:.3f}" if isinstance(value, float) else value

    headings = [*(renamed.get(name, name) for name in rows[0]), "Source"]
    source = f"{PREDICTED_MARK} {chip.name}{'' if chip.calibrated else ' (uncalibrated)'}"
    return csv_text([headings, *([*map(cell, row.values()), source] for row in rows)])
