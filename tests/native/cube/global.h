#pragma once

#include "kernel_operator.h"

template <typename T>
AscendC::GlobalTensor<T> Global(GM_ADDR address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
