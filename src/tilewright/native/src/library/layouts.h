// Rearranging elements that do not lie in whole blocks.
#pragma once

#include "library/formula.h"

namespace tilewright::library {

struct Axis {
    int64_t size;
    int64_t stride;        // in elements of the source
    int64_t valid = size;  // the steps beyond these are padding, and give zeros
};

// Fills `dst` densely, with the last axis running fastest, from the element `first` on. The first axis has no
// padding.
void permute(Scope& scope, const Operand& dst, const Operand& src, std::initializer_list<Axis> axes,
             int64_t first = 0);

}  // namespace tilewright::library
