from pathlib import Path

import pytest

import tilewright as tw

GRIDS = Path(__file__).with_name("grids.asc")


def test_a_grid_of_blocks_shares_dynamic_ub_and_waits_on_flags():
    run = tw.run_cases(GRIDS, arguments=["256"])
    [result] = run.results
    assert (run.status, list(result.findings)) == ("ok", [])
    expected = [2 * (1000 * y + 100 * x + 63 - own) for y in range(2) for x in range(3) for own in range(64)]
    assert list(map(int, result.printed.split())) == [*expected, 3, 2, 1, *range(1, 9), 100 + 64]


@pytest.mark.parametrize(
    ("size", "code"), [(252, "local-out-of-bounds"), (216 * 1024 + 1, "local-memory-full")]
)
def test_dynamic_ub_is_as_large_as_the_launch_says(size, code):
    [result] = tw.run_cases(GRIDS, arguments=[str(size)]).results
    assert {each.code for each in result.findings} == {code}


def test_the_example_counts_as_numpy_does():
    example = Path(__file__).parents[3] / "examples" / "simt_histogram"
    assert tw.run_cases(example, case=example / "cases.json").status == "ok"
