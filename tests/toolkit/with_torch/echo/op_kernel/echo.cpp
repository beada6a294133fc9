#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void echo(GM_ADDR x, GM_ADDR bias, GM_ADDR xs, GM_ADDR y, GM_ADDR workspace,
                                           GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<float> out;
    out.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    for (int index = 0; index < 17; ++index) out.SetValue(index, data.values[index]);
    if (data.values[2] == 1) out.SetValue(0, reinterpret_cast<__gm__ float*>(x)[1]);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(out);
}
