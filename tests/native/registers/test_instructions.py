"""Each instruction on registers against NumPy and ml_dtypes, in every spelling."""

import numpy as np
import pytest
from support.ascend950 import accesses, arithmetic, casts, masks, numbers, pairs, rearranging

TABLES = (arithmetic, masks, rearranging, accesses, casts, pairs)


@pytest.mark.parametrize("row", [row for table in TABLES for row in table.ROWS], ids=str)
def test_an_instruction_gives_what_numpy_does(row):
    row.check()


def test_the_tests_read_hifloat8_as_the_reference_lists_it():
    listed = {0x08: 1, 0x09: 1.125, 0x10: 2, 0x18: 0.5, 0xAE: -14, 0x6E: 2**15, 0x7E: 2**-15, 0x01: 2**-22}
    listed |= {0x6F: np.inf}
    assert numbers.CODES["hifloat8_t"][[*listed]].tolist() == [*listed.values()]
