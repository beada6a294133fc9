from hypothesis import given
from hypothesis import strategies as st

from tilewright.plan.rows_rule import Loops, RowFootprint, choose_row_tile

SIZES = st.integers(0, 40) | st.integers(0, 10**7)
UB_BYTES = 192 * 1024


@given(
    st.tuples(SIZES, SIZES, SIZES, st.integers(1, 40)),
    st.sampled_from(
        [
            (False, False, False, False),
            (True, False, True, False),
            (False, True, True, False),
            (False, True, False, True),
        ]
    ),
    st.booleans(),
    st.builds(
        RowFootprint, *[st.integers(1, 400)] * 3, *[st.integers(0, 40_000)] * 2, st.sampled_from([16, 32])
    ),
    st.integers(1, 96),
)
def test_a_tile_fits_ub_and_the_repeats_of_one_instruction(sizes, reduces, transposes, use, cores):
    loops = Loops(*sizes, *reduces, transposes)
    tile = choose_row_tile(loops, use, cores, UB_BYTES)

    def needed(rows, columns):
        padding = use.padding * bool(columns % 512)
        return (
            rows * columns * use.per_element
            + rows * use.per_row
            + columns * use.per_column
            + use.fixed
            + padding
        )

    step = use.align if transposes else 1
    assert (tile.rows > 0) == (needed(step, use.align) <= UB_BYTES)
    if tile.rows:
        assert needed(tile.rows, tile.columns) <= UB_BYTES
        assert (tile.rows % step, tile.columns % use.align) == (0, 0)
        assert tile.rows <= 255
        assert tile.rows * tile.columns <= 255 * 64
        assert tile.parts == 1 or (tile.units <= cores and not tile.is_whole), (
            "each part has a core and a tile"
        )
