"""What threads call, against NumPy and ml_dtypes. One block of 64 threads runs each table."""

import numpy as np
import pytest
from support.ascend950 import teamwork, thread_maths
from support.ascend950.thread_maths import INPUTS, LOCALS, THREADS
from support.kernels import Kernels

SOURCE = """
#include "kernel_operator.h"
#include "simt_api/cooperative_groups.h"
using namespace AscendC;
namespace cg = cooperative_groups;
template <typename T>
__simt_callee__ T input(__gm__ uint64_t* in, int index) { return *(T*)(in + 64 * index); }
#define BEGIN const int t = (threadIdx.z * 4 + threadIdx.y) * 8 + threadIdx.x; in += t; LOCALS
__simt_vf__ inline void compute(__gm__ uint64_t* in, __gm__ double* out, int count) {
    BEGIN
    for (int row = 0; row < count; ++row) {
        double r = 0;
        switch (row) { MATHS }
        out[64 * row + t] = r;
    }
}
__global__ __vector__ void maths(__gm__ uint64_t* in, __gm__ double* out, int count, bool saturates) {
    SetCtrlSpr<48, 48>(!saturates);
    asc_vf_call<compute>(dim3(64), in, out, count);
    SetCtrlSpr<48, 48>(1);
}
__simt_callee__ inline int count_lanes() { return asc_reduce_add(1); }
__simt_vf__ inline void work(__gm__ uint64_t* in, __gm__ double* out, __gm__ double* scratch, int row) {
    __ubuf__ unsigned word[64];
    BEGIN
    double r = 0;
    switch (row) { TEAMWORK }
    out[t] = r;
}
__global__ __vector__ void team(__gm__ uint64_t* in, __gm__ double* out, __gm__ double* scratch, int row) {
    asc_vf_call<work>(dim3(8, 4, 2), in, out, scratch, row);
}
__simt_vf__ inline void rank_rows(__gm__ int* ranks, __ubuf__ int* counts) {
    for (int row = 0; row < 3; ++row) {
        if (threadIdx.x >= 28) { counts[threadIdx.x - 28] = 100 * row; }
        for (int i = threadIdx.x; i < 50; i += 32) {
            ranks[50 * row + i] = asc_atomic_add(counts + i % 4, 1);
        }
    }
}
__global__ __vector__ void in_step(__gm__ int* ranks) {
    __ubuf__ int counts[4];
    asc_vf_call<rank_rows>(dim3(32), ranks, counts);
}
__global__ __vector__ void scalar_atomics(__gm__ int* totals) {
    AtomicAdd(totals, GetBlockIdx() + 1);
    AtomicMax(totals + 1, GetBlockIdx());
}
"""


def cases(statements):
    return "".join(f"\ncase {row}: {{ {code} break; }}" for row, code in enumerate(statements))


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("simt") / "rows.cpp"
    source = SOURCE.replace("LOCALS", LOCALS.replace("\n", ""))
    source = source.replace("MATHS", cases(f"r = {each.call};" for each in thread_maths.results(False)))
    path.write_text(source.replace("TEAMWORK", cases(code for code, _ in teamwork.ROWS)))
    return Kernels(path, chip="Ascend950PR", optimise=False)


@pytest.mark.parametrize("saturates", [False, True])
def test_threads_compute_what_numpy_does(kernels, saturates):
    results = thread_maths.results(saturates)
    inputs, out = np.array(INPUTS).view(np.uint64), np.zeros((len(results), THREADS))
    inputs.flags.writeable = False
    assert [str(each) for each in kernels.findings("maths", inputs, out, len(results), saturates)] == []
    wrong = []
    for (call, expected, rtol), actual in zip(results, out, strict=True):
        expected = np.asarray(expected).astype(float)
        if (differs := ~np.isclose(actual, expected, rtol, 0, equal_nan=True)).any():
            wrong.append(
                f"{call} in {differs.nonzero()[0][:3]}: {actual[differs][:3]}, not {expected[differs][:3]}"
            )
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("row", range(len(teamwork.ROWS)), ids=[code[:90] for code, _ in teamwork.ROWS])
def test_threads_work_together(kernels, row):
    out, scratch = np.zeros(THREADS), np.zeros(THREADS)
    assert [
        str(x) for x in kernels.findings("team", np.array(INPUTS).view(np.uint64), out, scratch, row)
    ] == []
    np.testing.assert_array_equal(out, np.asarray(teamwork.ROWS[row][1]).astype(float))


def test_scalar_code_updates_gm_atomically(kernels):
    totals = np.zeros(2, np.int32)
    assert kernels.findings("scalar_atomics", totals, blocks=5) == []
    assert totals.tolist() == [15, 4]


def test_the_lanes_of_a_warp_move_through_ub_in_step(kernels):
    ranks = np.zeros((3, 50), np.int32)
    assert {(x.severity, x.code) for x in kernels.findings("in_step", ranks)} == {("warning", "thread-race")}
    assert (ranks == 100 * np.arange(3)[:, None] + np.arange(50) // 4).all()
