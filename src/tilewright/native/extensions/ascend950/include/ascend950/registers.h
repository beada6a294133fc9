// The register API in C++, under both its names, and the compiler's own names for its instructions.
#pragma once

#include "ascend950/keywords.h"
#include "ascend950/registers/arithmetic.h"
#include "ascend950/registers/built_in_accesses.h"
#include "ascend950/registers/built_ins.h"
#include "ascend950/registers/loads.h"
#include "ascend950/registers/masks.h"
#include "ascend950/registers/pairs.h"
#include "ascend950/registers/rearranging.h"
#include "ascend950/registers/stores.h"

namespace AscendC {

namespace MicroAPI = Reg;

using ::asc_vf_call;
template <auto function, typename... Arguments>
    requires tilewright::WithoutShape<Arguments...>
void VF_CALL(Arguments&&... arguments) {
    __VEC_SCOPE__ { function(arguments...); }
}

}  // namespace AscendC
