"""Running cases with a trace, and predicting the device time of each launch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tilewright.cases.choice import CaseChoice
from tilewright.chips import AscendChip
from tilewright.core.scratch import scratch_folder
from tilewright.run.child.outcome import Launch
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.run.result import Result
from tilewright.run.runner import Runner
from tilewright.timing import Timeline, schedule_file

# For all cores of a launch together. Timing this many takes about 1.5 GB.
MAX_TRACE_RECORDS = 6 * 2**20


@contextmanager
def open_tracing_runner(
    path: str | os.PathLike[str],
    options: Options,
    choice: CaseChoice | None = None,
    *,
    max_records: int = MAX_TRACE_RECORDS,
) -> Iterator[Runner]:
    """A runner whose results `timelines_of` can time, for as long as it is open."""
    with scratch_folder() as folder:
        tracing = replace(options, trace_directory=folder, max_trace_records=max_records, profiled=True)
        with open_runner(path, tracing, choice) as runner:
            yield runner


def timelines_of(result: Result, chip: AscendChip) -> tuple[Timeline | None, ...]:
    """One for each launch, or None where it did not reach its end. This uses up the result's trace files."""
    return tuple(_timeline_of(launch, chip) for launch in result.launches)


def _timeline_of(launch: Launch, chip: AscendChip) -> Timeline | None:
    if launch.trace_file is None:
        return None
    try:
        return schedule_file(launch.trace_file, chip) if launch.completed else None
    finally:
        launch.trace_file.unlink()
