// No tensors and no task type: the compiler's built-ins on addresses that are numbers, and the C API on arrays.
#include "c_api/asc_simd.h"

__global__ __aicore__ void doubled_product(__gm__ half* a, __gm__ half* b, __gm__ float* c, int64_t m, int64_t k,
                                           int64_t n, bool waits) {
    const int64_t rows = (m + 15) / 16, steps = (k + 15) / 16, columns = (n + 15) / 16;
    auto* a1 = reinterpret_cast<__cbuf__ half*>(0);
    auto* b1 = (__cbuf__ half*)get_imm(65536);
    auto* a2 = (__ca__ half*)0;
    auto* b2 = reinterpret_cast<__cb__ half*>((uintptr_t)512);
    auto* sums = (__cc__ float*)(1024);
    auto* local = (__ubuf__ float*)32;
#ifdef __DAV_C220_CUBE__
    set_padding(0);
    set_nd_para(1);
    copy_gm_to_cbuf_multi_nd2nz_b16(a1, a, 0, 1, m, k, 0, k, 16 * rows, 1, 0);
    copy_gm_to_cbuf_multi_nd2nz_b16(b1, b, 0, 1, k, n, 0, n, 16 * steps, 1, 0);
    pipe_barrier(PIPE_ALL);
    for (int row = 0; row < rows; ++row)
        load_cbuf_to_ca(a2 + row * steps * 256, a1, row, steps, rows, 0, 0, false, inc);
    load_cbuf_to_cb(b2, b1, 0, columns, steps, 0, 0, true, inc);
    for (int step = 1; step < steps; ++step)
        load_cbuf_to_cb_transpose(b2 + step * columns * 256, b1, step, columns, steps, 0, inc, 0);
    if (waits) pipe_barrier(PIPE_ALL);
    mad(sums, a2, b2, m, k, n, 0, false, false, true);
    pipe_barrier(PIPE_ALL);
    copy_matrix_cc_to_gm(c, sums, 0, n, m, n, 16 * rows, 0, NoQuant, 0, false, true);
    ffts_cross_core_sync(PIPE_FIX, 0x21);
#elif defined(__DAV_C220_VEC__)
    wait_flag_dev(0);
    if (get_subblockid() == 1) return;
    copy_gm_to_ubuf_align_b32(local, c, 0, 1, m * n * 4, 0, 0, 0, 0);
    pipe_barrier(PIPE_ALL);
    set_mask_count();
    set_vector_mask(0, m * n);
    vadd(local, local, (__ubuf__ float*)32, 1, 1, 1, 1, 8, 8, 8);
    set_mask_norm();
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm_align_b32(c, local, 0, 1, m * n * 4, 0, 0, 0, 0);
#endif
}

// B is given transposed, and k is 32.
__global__ __cube__ void product_in_c(__gm__ half* a, __gm__ half* b, __gm__ half* c, int64_t m, int64_t n) {
    __cbuf__ half a1[1024];
    __cbuf__ half b1[1024];
    __ca__ half a2[1024];
    __cb__ half b2[1024];
    __cc__ float sums[1024];
    asc_copy_gm2l1_nd2nz(a1, a, 1, m, 32, 0, 32, 32, 1, 0);
    asc_copy_gm2l1_nd2nz_sync(b1, b, 1, n, 32, 0, 32, 32, 1, 0);
    for (int row = 0; row < 2; ++row) asc_copy_l12l0a(a2 + row * 512, a1, row, 2, 2, 0);
    asc_copy_l12l0b_sync(b2, b1, 0, 4, 1, 0);
    asc_mmad_sync(sums, a2, b2, m, 32, n, 0, false, false, true);
    asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(c, sums, n, m, n, 32, 0, QuantMode_t::F322F16, 1, false, true);
}
