"""Forms that public libraries for Ascend 950 use, and that the vendor's reference lacks."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support.kernels import Kernels, unwritten

from tilewright.findings.kinds import kinds

RNG = np.random.default_rng(8)


@pytest.fixture(scope="module")
def launch():
    kernels = Kernels(Path(__file__).with_name("public_forms.cpp"), chip="Ascend950PR", optimise=False)
    return lambda *given, **options: {fault.kind for fault in kernels.launch(*given, **options).faults}


def filtered(launch, waits=1, at=1):
    x = np.int16([7, *np.random.default_rng(3).integers(-99, 99, 511)])
    y, counts = np.zeros((2, 32), np.int16), np.zeros(2, np.uint32)
    found = launch("filter", x, y, counts, waits, at, auto_sync=False)
    read = x.reshape(2, 256)[:, :128]
    return found, read[read > 0], y, counts


def test_a_vector_function_reads_back_how_much_it_has_kept(launch):
    found, kept, y, counts = filtered(launch)
    assert not found
    np.testing.assert_array_equal(y[:, :16].ravel(), kept[:32])
    assert counts.tolist() == [2 * len(kept), len(kept) + 7]


def test_a_scalar_load_in_a_vector_function_needs_its_barrier(launch):
    assert filtered(launch, waits=0)[0] == {"register.scalar-load-after-store"}


def test_a_scalar_load_in_a_vector_function_needs_a_defined_value(launch):
    assert [kind.partition(".")[0] for kind in filtered(launch, at=2)[0]] == ["undefined"]


def test_a_cast_takes_its_slot_as_an_argument(launch):
    x, y = RNG.normal(size=256).astype(ml_dtypes.float8_e4m3fn), np.zeros((8, 2, 8), np.float32)
    assert not launch("third_bytes", x, y)
    np.testing.assert_array_equal(y, x[2::4].astype(np.float32).reshape(8, 1, 8).repeat(2, 1))


@pytest.mark.parametrize("at", [0, 766])
def test_the_cores_of_each_block_share_an_ssbuffer(launch, at):
    sums = np.zeros((3, 32), np.int32)
    assert not launch("add_through_ssbuffer", sums, at, blocks=3)
    assert sums[:, 0].tolist() == [3, 23, 43]


def test_pointers_that_a_trait_makes_from_numbers_reach_their_memories(launch):
    a, b = RNG.integers(-9, 9, (2, 16, 8)).astype(np.float32)
    c = np.zeros((16, 16), np.float32)
    assert not launch("product", a, b, c, 0)
    np.testing.assert_array_equal(c, np.maximum(a @ b.T, 0))


def test_lanes_that_run_on_into_a_fresh_store_matter_only_in_an_output(launch):
    x, y = RNG.normal(size=32).astype(np.float32), np.zeros(64, np.float32)
    assert not launch("overrun", x, y[:32], 32)
    np.testing.assert_array_equal(y[:32], 2 * x)
    whole = unwritten("float32", 64)
    assert [kind.partition(".")[0] for kind in launch("overrun", x, whole, 64)] == ["undefined"]


def test_only_the_second_vector_core_may_add_16_to_its_flag(launch):
    assert not launch("signal_cube", 3, 3, 2)
    assert not launch("signal_cube", 3, 19, 2)
    assert "deadlock.cross-core" in launch("signal_cube", 19, 3, 2)


def test_a_flag_that_is_left_set_is_only_a_warning(launch):
    found = launch("leave_set") | launch("signal_cube", 3, 3, 1)
    assert found == {"flag.left-set", "flag.pair-left-set"}
    assert {kinds()[each].severity for each in found} == {"warning"}


def test_hf32_keeps_ten_bits_of_fraction(launch):
    a, b, c = np.zeros((16, 8), np.float32), np.ones((16, 8), np.float32), np.zeros((16, 16), np.float32)
    a[:4, 0] = 1 + np.array([1, 1.5, 2, 3]) / 2048
    assert launch("product", a, b, c, 1) == {"cube.hf32"}
    assert ((c[:4, 0] - 1) * 2048).tolist() == [0, 2, 2, 4]
