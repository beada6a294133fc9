#include "fill_key.h"
#include "kernel_operator.h"

template <typename T, uint32_t VALUE, bool NEGATE>
__global__ __aicore__ void fill(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(FillTiling);
    GET_TILING_DATA(data, tiling);  // [read]
    GET_TILING_DATA_MEMBER(FillTiling, cores, cores, tiling);
    AscendC::GlobalTensor<T> yGm;
    yGm.SetGlobalBuffer((__gm__ T*)y);
    for (int64_t i = 0; i < data.length; ++i) yGm.SetValue(i, (NEGATE ? -1 : 1) * cores * T(VALUE));
}
