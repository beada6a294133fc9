"""How much of a launch is run follows from the work that a probe counts."""

import pytest

from tilewright.run.child.outcome import Activity, Launch
from tilewright.toolkit.tasks.samples import Samples

BLOCKS = 40


def launch(work_seconds, cut_cores=BLOCKS):
    return Launch(
        "op",
        BLOCKS,
        "vector",
        0,
        True,
        True,
        activity=Activity(work_seconds=work_seconds),
        cut_cores=cut_cores,
    )


@pytest.mark.parametrize(
    ("whole_seconds", "blocks", "reaches_ends"),
    [(5, (), True), (20, (0, 1, 20, 39), True), (9000, (0, 1, 20, 39), False)],
)
def test_the_sample_is_as_much_as_fits(whole_seconds, blocks, reaches_ends):
    sample = Samples(60).better(launch(0.5), written_share=0.5 / whole_seconds)
    assert sample.blocks == blocks
    assert (sample.work_seconds > whole_seconds * (len(blocks) or BLOCKS) / BLOCKS) == reaches_ends
    assert sample.work_seconds < 60


def test_one_busy_block_gets_the_time_of_the_idle_ones():
    sample = Samples(60).better(launch(0.01, cut_cores=1), written_share=0.01 / 5)
    assert sample.work_seconds / BLOCKS > 5


def test_a_sample_that_writes_nothing_grows_and_then_ends():
    samples, seconds = Samples(60), []
    while sample := samples.better(launch(1), 0) or samples.longer(launch(1), needs_all=False):
        seconds.append(sample.work_seconds)
    assert len(seconds) > 1
    assert seconds == sorted(seconds)
    assert sum(seconds) < 60


def test_blocks_that_need_each_other_all_run():
    samples = Samples(60)
    samples.better(launch(0.5), 0)
    assert samples.longer(launch(1), needs_all=True).blocks == ()


@pytest.mark.parametrize(
    ("whole_seconds", "blocks"), [(28, ()), (100, (0, 1, 39)), (800, (0, 1)), (9000, None)]
)
def test_a_start_that_shows_nothing_is_followed_to_the_ends_of_neighbours(whole_seconds, blocks):
    samples = Samples(60)
    samples.better(launch(0.5), written_share=0.5 / whole_seconds)
    sample = samples.further(launch(1))
    assert (sample and sample.blocks) == blocks
    if sample:
        assert whole_seconds * (len(blocks) or BLOCKS) / BLOCKS < sample.work_seconds < 60
        assert samples.further(launch(1)) is None
