#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void pick(GM_ADDR index, GM_ADDR total, GM_ADDR tables, GM_ADDR scale,
                                           GM_ADDR picked, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    ListTensorDesc list((__gm__ void*)tables);
    GlobalTensor<int32_t> indexGm;
    GlobalTensor<float> totalGm, tableGm, scaleGm, pickedGm;
    indexGm.SetGlobalBuffer((__gm__ int32_t*)index);
    totalGm.SetGlobalBuffer((__gm__ float*)total);
    tableGm.SetGlobalBuffer(list.GetDataPtr<float>(list.GetSize() - 1));
    pickedGm.SetGlobalBuffer((__gm__ float*)picked);
    if (data.scaled) scaleGm.SetGlobalBuffer((__gm__ float*)scale);
    for (uint32_t i = 0; i < data.count; ++i) {
        const float value = tableGm.GetValue(indexGm.GetValue(i)) * (data.scaled ? scaleGm.GetValue(0) : 1.0f);
        pickedGm.SetValue(i, value);
        totalGm.SetValue(0, totalGm.GetValue(0) + value);
    }
}
