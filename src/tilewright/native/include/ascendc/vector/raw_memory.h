// UB without tensors: addresses in it, and the compiler's built-in copies to and from it.
#pragma once

#include "tilewright/copy.h"
#include "tilewright/local_address.h"
#include "tilewright/vector.h"

namespace tilewright {

inline Operand untyped(const volatile void* pointer, uint32_t element_bytes = 1) {
    return {locate(pointer), Type::opaque, element_bytes};
}

}  // namespace tilewright

// A cube core has several memories, so there the number waits for a cast to say which is meant.
inline uint64_t get_imm(uint64_t offset) { return tilewright::host_address(tilewright::Space::UB, offset); }

#define TILEWRIGHT_RAW_COPY(name)                                                                   \
    inline void name(void* dst, const void* src, int64_t /*sid*/, int64_t nBurst, int64_t lenBurst, \
                     int64_t srcGap, int64_t dstGap, TILEWRIGHT_SITE) {                             \
        using namespace tilewright;                                                                 \
        copy_blocks({#name, site}, untyped(dst), untyped(src), {nBurst, lenBurst, srcGap, dstGap}); \
    }

#define TILEWRIGHT_RAW_PADDED_COPY(name, bytes)                                                     \
    inline void name(void* dst, const void* src, int64_t /*sid*/, int64_t nBurst, int64_t lenBurst, \
                     int64_t leftPadding, int64_t rightPadding, int64_t srcGap, int64_t dstGap,     \
                     TILEWRIGHT_SITE) {                                                             \
        using namespace tilewright;                                                                 \
        copy_padded({#name, site}, untyped(dst, bytes), untyped(src, bytes),                        \
                    {nBurst, lenBurst, srcGap, dstGap}, 32, {false, leftPadding, rightPadding});    \
    }

TILEWRIGHT_RAW_COPY(copy_gm_to_ubuf)
TILEWRIGHT_RAW_COPY(copy_ubuf_to_gm)
TILEWRIGHT_RAW_COPY(copy_ubuf_to_ubuf)
TILEWRIGHT_RAW_PADDED_COPY(copy_gm_to_ubuf_align_b8, 1)
TILEWRIGHT_RAW_PADDED_COPY(copy_gm_to_ubuf_align_b16, 2)
TILEWRIGHT_RAW_PADDED_COPY(copy_gm_to_ubuf_align_b32, 4)
TILEWRIGHT_RAW_PADDED_COPY(copy_ubuf_to_gm_align_b8, 1)
TILEWRIGHT_RAW_PADDED_COPY(copy_ubuf_to_gm_align_b16, 2)
TILEWRIGHT_RAW_PADDED_COPY(copy_ubuf_to_gm_align_b32, 4)

#undef TILEWRIGHT_RAW_COPY
#undef TILEWRIGHT_RAW_PADDED_COPY
