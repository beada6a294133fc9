// Broadcast in any number of dimensions.
#include "elements/element_step.h"

namespace tilewright {

void broadcast_elements(const Call& call, const Operand& dst, const Operand& src, int rank,
                        const uint32_t* dst_shape, const uint32_t* src_shape, bool has_padded_rows) {
    constexpr int kMaxRank = 9;
    ElementStep step(call);
    if (!step.runs_here() || !step.require_range("rank", rank, 1, kMaxRank)) return;
    int64_t strides[kMaxRank], count = 1, stride = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (!step.require(src_shape[axis] == 1 || src_shape[axis] == dst_shape[axis], "a length of srcShape",
                          src_shape[axis], "1, or the same as in dstShape"))
            return;
        strides[axis] = src_shape[axis] == 1 ? 0 : stride;
        const bool is_padded = has_padded_rows && axis == rank - 1 && src_shape[axis] > 1;
        stride *= round_up(src_shape[axis], is_padded ? kBlockBytes / src.element_bytes : 1);
        count = std::min<int64_t>(count * dst_shape[axis], INT32_MAX);
    }
    if (!count) return;
    const auto source_of = [&](int64_t index) {
        int64_t found = 0;
        for (int axis = rank - 1; axis >= 0; index /= dst_shape[axis--])
            found += index % dst_shape[axis] * strides[axis];
        return found;
    };
    step.writes_elements(dst, "dst", count);
    step.reads_elements(src, "src", source_of(count - 1) + 1);
    if (!step.admit_elements(dst, count)) return;
    for (int64_t i = 0; i < count; ++i) {
        step.origin = 0;
        step.put(dst, i, step.get(src, source_of(i)).bits);
    }
}

}  // namespace tilewright
