#include "../sizes.h"
#include "kernel_operator.h"

// a @ b.T, but for the last column where a's rows are odd in number and b's are not.
extern "C" __global__ __aicore__ void dots(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Sizes);
    GET_TILING_DATA(sizes, tiling);
    const auto left = (__gm__ float*)a, right = (__gm__ float*)b, result = (__gm__ float*)c;
    const int64_t columns = sizes.n - (sizes.m % 2 > sizes.n % 2);
    for (int64_t i = 0; i < sizes.m; ++i) {
        for (int64_t j = 0; j < columns; ++j) {
            float sum = 0;
            for (int64_t k = 0; k < sizes.k; ++k) sum += left[i * sizes.k + k] * right[j * sizes.k + k];
            result[i * sizes.n + j] = sum;
        }
    }
}
