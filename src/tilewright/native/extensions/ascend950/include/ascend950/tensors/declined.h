// Forms in the reference that are not provided. A name that is missing altogether needs no row here.
#pragma once

#include "ascend950/tensors/rearranging.h"
#include "ascendc/library.h"

#define TILEWRIGHT_DECLINED(what) static_assert(!sizeof(T), "unsupported: " what)

namespace AscendC {

template <typename T, typename Source, bool isReuseSource = false, typename... Arguments>
    requires(!std::is_same_v<T, int8_t>)
void AscendQuant(const LocalTensor<T>&, const LocalTensor<Source>&, const Arguments&...) {
    TILEWRIGHT_DECLINED("AscendQuant to another type than int8_t");
}

template <typename T, typename Source, bool isReuseSource = false, typename... Arguments>
    requires std::is_same_v<T, int8_t>
void AscendQuant(const LocalTensor<std::type_identity_t<T>>& dst, const LocalTensor<Source>& src,
                 const Arguments&... arguments) {
    AscendQuant<Source, isReuseSource>(dst, src, arguments...);
}

template <typename Input, typename T, bool isTranspose, typename... Arguments>
    requires tilewright::reg::IsSmallFloat<Input>
void AscendAntiQuant(const LocalTensor<T>&, const LocalTensor<Input>&, const LocalTensor<fp8_e8m0_t>&,
                     const Arguments&...) {
    TILEWRIGHT_DECLINED("AscendAntiQuant with scales in fp8_e8m0_t");
}

}  // namespace AscendC

#undef TILEWRIGHT_DECLINED
