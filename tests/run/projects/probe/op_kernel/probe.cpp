#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

#define WITH_SPARE 2
using namespace AscendC;

#if ORIG_DTYPE_X == DT_INT32 && FORMAT_X == FORMAT_ND
#define DTYPE_NAME "int32"
#else
#define DTYPE_NAME "float32"
#endif

template <typename T>
__aicore__ inline GlobalTensor<T> TensorAt(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR more, GM_ADDR count, GM_ADDR y,
                                            GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        printf("%s %d %d %d %d\n", DTYPE_NAME, data.dims[0], data.dims[1], data.span.flag, data.softmax.srcK);
    } else if (TILING_KEY_IS(WITH_SPARE)) {
        printf("second key\n");
    }
    TensorAt<float>(GetUserWorkspace(workspace)).SetValue(data.scratchIndex, 1);
    struct {
        int spare;  // not the tiling field of that name, which the host never sets
    } other;
    other.spare = 0;
    ListTensorDesc list(more);
    for (uint32_t i = 0; i < data.length; ++i) {
        float sum = TensorAt<DTYPE_X>(x).GetValue(i) + (bias ? TensorAt<DTYPE_BIAS>(bias).GetValue(i) : 0);
        for (uint32_t member = 0; member < list.GetSize(); ++member) {
            uint64_t shape[4];
            TensorDesc<DTYPE_MORE> desc;
            desc.SetShapeAddr(shape);
            list.GetDesc(desc, member);
            if (i < desc.GetDataObj().GetSize()) sum += desc.GetDataObj().GetValue(i);
        }
        TensorAt<DTYPE_Y>(y).SetValue(i, sum * data.scale + data.span.step);  // [store]
    }
}
