// A header of its own, so that an architecture can give this struct more fields, and provide the form below.
#pragma once

#include <concepts>

#include "ascendc/tensor.h"

namespace AscendC {

struct AscendQuantConfig {
    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
};

template <std::same_as<int8_t> T, typename Source, bool isReuseSource = false>
void AscendQuant(const LocalTensor<std::type_identity_t<T>>&, const LocalTensor<Source>&, const auto&...) {
    static_assert(!sizeof(T),
                  "unsupported: AscendQuant with the result's type named, which only Ascend 950 has");
}

}  // namespace AscendC
