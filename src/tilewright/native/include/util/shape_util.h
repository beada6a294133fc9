// Shapes that are not known until run time, which only a graph compiler passes.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops::Base {

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

inline bool IsUnknownShape(const gert::Shape& shape) {
    for (size_t index = 0; index < shape.GetDimNum(); ++index) {
        if (shape[index] == ge::UNKNOWN_DIM) return true;
    }
    return false;
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    for (int64_t index = 0; index < rank; ++index) shape.AppendDim(ge::UNKNOWN_DIM);
}

}  // namespace Ops::Base
