from math import inf, prod

from hypothesis import given, settings
from hypothesis import strategies as st

from tilewright.timing.descent import descend


def tried(sizes, time_of, max_tries):
    points = []
    descend(sizes, lambda new: points.extend(new) or [time_of(each) for each in new], max_tries)
    return points


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_the_bottom_of_a_bowl_is_found_within_the_limit(sizes, draws):
    bottom = tuple(draws.randrange(size) for size in sizes)
    points = tried(sizes, lambda point: 1 + sum(abs(a - b) for a, b in zip(point, bottom, strict=True)), 128)
    assert bottom in points
    assert len(set(points)) == len(points) <= min(128, prod(sizes))


def test_the_edge_of_what_fits_is_found():
    """Larger tiles are faster until the buffer is full."""
    points = tried([1000, 2], lambda point: 1 / (1 + point[0]) if point[0] < 137 else inf, 80)
    assert max(tile for tile, _ in points if tile < 137) == 136


def test_a_space_in_which_all_fail_ends_at_the_limit():
    assert len(tried([100, 100], lambda point: inf, 40)) == 40
