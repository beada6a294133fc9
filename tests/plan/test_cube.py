from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilewright as tw
from tilewright.chips import builtin_chips

extents = st.integers(1, 600) | st.integers(1, 20_000) | st.integers(1, 10**6)


@settings(max_examples=50)
@given(
    st.tuples(extents, extents, extents),
    st.sampled_from(builtin_chips()),
    st.booleans(),
    st.booleans(),
    st.data(),
)
def test_the_tiling_obeys_the_rules_of_the_matmul_api(size, chip, transpose_a, transpose_b, data):
    """The constraints are those of the vendor's page on TCubeTiling, the MDL template's included."""
    dtype = data.draw(st.sampled_from(chip.cube_dtypes))
    plan = tw.plan_matmul(*size, dtype=dtype, chip=chip, transpose_a=transpose_a, transpose_b=transpose_b)
    t, width = plan.details["cube_tiling"], plan.workload.dtype.size

    assert all(type(value) is int and value > 0 for name, value in t.items() if name != "iterateOrder")
    assert (t["M"], t["N"], t["Ka"], t["singleCoreK"]) == (*size, size[2])
    assert t["singleCoreM"] <= t["M"] and t["singleCoreN"] <= t["N"]
    shares = ceil(t["M"] / t["singleCoreM"]) * ceil(t["N"] / t["singleCoreN"])
    assert (
        t["usedCoreNum"] <= min(chip.cube_cores, shares)
        and shares <= t["usedCoreNum"] * plan.details["passes"]
    )

    assert t["baseM"] % 16 == t["baseN"] % 16 == t["baseK"] % max(16, 32 // width) == 0
    assert t["baseM"] * t["baseK"] * width * t["dbL0A"] <= chip.l0a_bytes
    assert t["baseN"] * t["baseK"] * width * t["dbL0B"] <= chip.l0b_bytes
    assert t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= chip.l0c_bytes
    assert (t["baseM"] * t["depthA1"] + t["baseN"] * t["depthB1"]) * t["baseK"] * width <= chip.l1_bytes

    loads = []
    for step, step_k, depth in (("stepM", "stepKa", "depthA1"), ("stepN", "stepKb", "depthB1")):
        assert t[depth] / (t[step] * t[step_k]) in (1, 2)
        loads.append(ceil(t["singleCoreK"] / (t["baseK"] * t[step_k])))
        assert t[step] == 1 or loads[-1] == 1
    assert max(loads) % min(loads) == 0


def test_a_large_product_gets_the_block_that_the_vendor_recommends():
    plan = tw.plan_matmul(8192, 8192, 8192, transpose_b=True)
    assert (plan.tile, plan.details["block_dim"]) == ((128, 256, 64), 24)
    assert plan.dram_bytes == 3 * 8192 * 8192 * 2


def test_operands_larger_than_l2_are_done_in_slabs():
    plan = tw.plan_matmul(16384, 16384, 16384, objective="traffic")
    assert plan.details["passes"] == 3  # B is 512 MiB, and L2 holds 192.
    assert plan.dram_bytes == (3 + 1 + 1) * 2**29


def test_sparse_weights_of_any_size_are_counted_in_closed_form():
    plan = tw.plan_matmul(16, 2**30, 2**30, sparsity="2:4")
    assert plan.details["sparsity"]["index_bytes"] == 2**30 * 2**29 * 2 // 8


def test_split_k_puts_idle_cores_to_work():
    whole, split = (tw.plan_matmul(16, 32, 65536, out_dtype="float32", split_k=may) for may in (False, True))
    assert whole.details["block_dim"] == 2
    assert split.details["cube_tiling"]["singleCoreK"] < 65536
    assert split.predicted_us < whole.predicted_us / 3


# Durations from msprof traces on an Ascend910B1, published with Ascend-mstt.
@pytest.mark.parametrize(
    ("size", "batch", "measured_us"), [((4096, 12288, 6144), 1, 1947.02), ((1024, 1024, 512), 12, 44.46)]
)
def test_predictions_are_near_published_times(size, batch, measured_us):
    assert tw.plan_matmul(*size, batch=batch).predicted_us == pytest.approx(measured_us, rel=0.2)


def test_split_k_sums_in_float32_unless_told_otherwise():
    plan = tw.plan_matmul(16, 16, 100_000, split_k=True)
    assert (plan.workload.out_dtype.name, plan.details["core_grid"]["k"] > 1) == ("float32", True)


def test_a_block_that_fits_l0c_only_when_cut_to_a_share_is_tried():
    given = tw.plan_matmul(3417, 177, 286, tile=(144, 192, 64))
    assert tw.plan_matmul(3417, 177, 286).predicted_us <= given.predicted_us * 1.001
