// The copies that the vendor's compiler knows by itself, and the modes of L2 that copies take.
// The reference does not list them: their parameters are those of public code.
#pragma once

#include "ascendc/cross_core.h"
#include "tilewright/transfers.h"

enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4
};
enum class LD_L2CacheType : uint8_t {
    L2_CACHE_HINT_NORMAL_FV,
    L2_CACHE_HINT_NORMAL_LV,
    L2_CACHE_HINT_NOTALLOC_KEEP = 4,
    L2_CACHE_HINT_NOTALLOC_CLEAN,
    L2_CACHE_HINT_NOTALLOC_DROP
};
enum class ST_L2CacheType : uint8_t { L2_CACHE_HINT_NORMAL_FV, L2_CACHE_HINT_NORMAL_LV };

namespace tilewright {

Operand in_l2_mode(const auto* pointer, auto mode) {
    Operand global = operand(pointer);
    global.ref.bypasses_l2 = uint8_t(mode) >= uint8_t(asc_load_l2_cache_mode::NOTALLOC_KEEP);
    return global;
}

}  // namespace tilewright

void copy_gm_to_ubuf_align_v2(auto* dst, const auto* src, int64_t /*sid*/, int64_t bursts, int64_t bytes,
                              int64_t left, int64_t right, bool is_constant, uint8_t l2_mode,
                              int64_t src_stride, int64_t dst_stride, TILEWRIGHT_SITE) {
    using namespace tilewright;
    copy_strided(
        {"copy_gm_to_ubuf_align_v2", site}, operand(dst), in_l2_mode(src, l2_mode),
        {bytes, {bursts, src_stride, dst_stride}, {false, left, right}, is_constant, dst_stride == bytes});
}

void copy_ubuf_to_gm_align_v2(auto* dst, const auto* src, int64_t /*sid*/, int64_t bursts, int64_t bytes,
                              uint8_t l2_mode, int64_t dst_stride, int64_t src_stride, TILEWRIGHT_SITE) {
    using namespace tilewright;
    copy_strided({"copy_ubuf_to_gm_align_v2", site}, in_l2_mode(dst, l2_mode), operand(src),
                 {bytes, {bursts, src_stride, dst_stride}, {}, false, src_stride == bytes});
}

template <typename T>
T ld_dev(T* address, int16_t offset, TILEWRIGHT_SITE) {
    if (offset) tilewright::unsupported({"ld_dev", site}, "an offset other than 0");
    return AscendC::ReadGmByPassDCache(address, site);
}
