// Activation functions.
#pragma once

#include "ascendc/library/request.h"

namespace AscendC {

TILEWRIGHT_FUNCTION_OF_ONE(Sigmoid, sigmoid)
TILEWRIGHT_FUNCTION_OF_ONE(Gelu, gelu)
TILEWRIGHT_FUNCTION_OF_ONE(FasterGelu, faster_gelu)
TILEWRIGHT_FUNCTION_OF_ONE(FasterGeluV2, faster_gelu_v2)
TILEWRIGHT_FUNCTION_OF_TWO(GeGLU, geglu)
TILEWRIGHT_FUNCTION_OF_TWO(ReGlu, reglu)

template <typename T, bool isReuseSource = false>
void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t dataSize, TILEWRIGHT_SITE) {
    using namespace tilewright;
    library::apply({{"Silu", site}}, library::Function::silu, dataSize, operand(dst), {operand(src)});
}

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t dataSize,
           tilewright::library::Plain<T> scalarValue, TILEWRIGHT_SITE) {
    using namespace tilewright;
    library::apply({{"Swish", site}}, library::Function::swish, dataSize, operand(dst), {operand(src)}, {},
                   static_cast<float>(scalarValue));
}

#define TILEWRIGHT_SWIGLU(TMP, area)                                                                \
    template <typename T, bool isReuseSource = false>                                               \
    void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,  \
                float scalarValue, TMP() tilewright::library::Count count = {}, TILEWRIGHT_SITE) {  \
        using namespace tilewright;                                                                 \
        library::apply({{"SwiGLU", site}, area}, library::Function::swiglu, count.or_size_of(src0), \
                       operand(dst), {operand(src0)}, {operand(src1)}, scalarValue);                \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SWIGLU)

}  // namespace AscendC
