// From registers to UB. The names that begin with DataCopy are the older ones.
#pragma once

#include "ascend950/registers/types.h"

namespace AscendC::Reg {

#define TILEWRIGHT_ROW(name, mode, width) \
    DIST_##name = tilewright::reg::coded(tilewright::reg::StoreMode::mode, width),
// clang-format off
enum class StoreDist {
    TILEWRIGHT_ROW(NORM, plain, 0) TILEWRIGHT_ROW(PACK4_B32, pack4, 4)
    TILEWRIGHT_ROW(NORM_B8, plain, 1) TILEWRIGHT_ROW(NORM_B16, plain, 2) TILEWRIGHT_ROW(NORM_B32, plain, 4)
    TILEWRIGHT_ROW(FIRST_ELEMENT_B8, first, 1) TILEWRIGHT_ROW(FIRST_ELEMENT_B16, first, 2)
    TILEWRIGHT_ROW(FIRST_ELEMENT_B32, first, 4)
    TILEWRIGHT_ROW(PACK_B16, pack, 2) TILEWRIGHT_ROW(PACK_B32, pack, 4) TILEWRIGHT_ROW(PACK_B64, pack, 8)
    TILEWRIGHT_ROW(INTLV_B8, interleave, 1) TILEWRIGHT_ROW(INTLV_B16, interleave, 2)
    TILEWRIGHT_ROW(INTLV_B32, interleave, 4)
};
// clang-format on
#undef TILEWRIGHT_ROW

// `parameters` precede the mask, `to` is the address that they give, and `...` are template parameters.
#define TILEWRIGHT_REG_STORE(Name, parameters, to, second, ...)                                        \
    template <typename T = DefaultType, __VA_ARGS__ StoreDist dist = StoreDist::DIST_NORM,             \
              TILEWRIGHT_DATA U>                                                                       \
    TILEWRIGHT_UNWATCHED void Name(TILEWRIGHT_EACH parameters, const MaskReg& mask, TILEWRIGHT_SITE) { \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                               \
        static_assert((dist >= StoreDist::DIST_INTLV_B8) == std::is_pointer_v<decltype(second)>,       \
                      "the interleaving modes, and only they, store two registers");                   \
        reg::store(call, reg::mode_in<reg::StoreMode>(dist), reg::width_in(dist, U::kWidth), to, src,  \
                   second, &mask);                                                                     \
    }
#define TILEWRIGHT_REG_STORE_MASK(Name, parameters, to, ...)                      \
    template <typename T, __VA_ARGS__ MaskDist dist = MaskDist::DIST_NORM>        \
    TILEWRIGHT_UNWATCHED void Name(TILEWRIGHT_EACH parameters, TILEWRIGHT_SITE) { \
        TILEWRIGHT_REGISTER_CALL(#Name);                                          \
        reg::store_mask(call, reg::mode_in<reg::StoreMode>(dist), to, src);       \
    }

#define TILEWRIGHT_REG_ALIGNED_STORES(Name)                                                                  \
    TILEWRIGHT_REG_STORE(Name, (T * dst, const U& src), reg::pointer(dst), nullptr)                          \
    TILEWRIGHT_REG_STORE(Name, (T * dst, const U& src, const U& src1), reg::pointer(dst), &src1)             \
    TILEWRIGHT_REG_STORE(Name, (T * dst, const U& src, AddrReg offset), reg::pointer(dst, offset.bytes),     \
                         nullptr)                                                                            \
    TILEWRIGHT_REG_STORE(Name, (T * dst, const U& src, const U& src1, AddrReg offset),                       \
                         reg::pointer(dst, offset.bytes), &src1)                                             \
    TILEWRIGHT_REG_STORE(Name, (T * &dst, const U& src, int32_t stride),                                     \
                         reg::stepped<postMode>(dst, reg::bytes_in(dst, stride)), nullptr,                   \
                         PostLiteral postMode, )                                                             \
    TILEWRIGHT_REG_STORE_MASK(Name, (T * dst, const MaskReg& src), reg::pointer(dst))                        \
    TILEWRIGHT_REG_STORE_MASK(Name, (T * dst, const MaskReg& src, AddrReg offset),                           \
                              reg::pointer(dst, offset.bytes))                                               \
    TILEWRIGHT_REG_STORE_MASK(Name, (T * &dst, const MaskReg& src, int32_t bytes),                           \
                              reg::stepped<postMode>(dst, bytes), PostLiteral postMode, )                    \
    template <typename T = DefaultType, DataCopyMode, TILEWRIGHT_DATA U>                                     \
    TILEWRIGHT_UNWATCHED void Name(T* dst, const U& src, uint32_t blockStride, const MaskReg& mask,          \
                                   TILEWRIGHT_SITE) {                                                        \
        tilewright::reg::store_blocks({#Name, site}, tilewright::reg::pointer(dst), src, blockStride, mask); \
    }                                                                                                        \
    template <typename T = DefaultType, DataCopyMode, PostLiteral postMode, TILEWRIGHT_DATA U>               \
    TILEWRIGHT_UNWATCHED void Name(T*& dst, const U& src, uint32_t blockStride, int32_t repeatStride,        \
                                   const MaskReg& mask, TILEWRIGHT_SITE) {                                   \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                     \
        reg::store_blocks(call, reg::stepped<postMode>(dst, int64_t{repeatStride} * ONE_BLK_SIZE), src,      \
                          blockStride, mask);                                                                \
    }

#define TILEWRIGHT_REG_UNALIGNED_STORES(Name)                                                                \
    template <typename T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, TILEWRIGHT_DATA U>      \
    TILEWRIGHT_UNWATCHED void Name(T*& dst, const U& src, UnalignReg& ureg, uint32_t count,                  \
                                   TILEWRIGHT_SITE) {                                                        \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                     \
        const int64_t bytes = reg::bytes_in(dst, count);                                                     \
        reg::store_unaligned(call, reg::advanced(dst, bytes), src, ureg, bytes);                             \
    }                                                                                                        \
    template <typename T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, TILEWRIGHT_DATA U>      \
    TILEWRIGHT_UNWATCHED void Name(T* dst, const U& src, UnalignReg& ureg, TILEWRIGHT_SITE) {                \
        tilewright::reg::store_squeezed({#Name, site}, tilewright::reg::pointer(dst), src, ureg);            \
    }                                                                                                        \
    template <typename T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, TILEWRIGHT_DATA U>      \
    TILEWRIGHT_UNWATCHED void Name(T*, const U&, UnalignReg&, AddrReg, TILEWRIGHT_SITE) {                    \
        tilewright::unsupported({#Name, site}, #Name "(AddrReg)");                                           \
    }                                                                                                        \
    template <typename T>                                                                                    \
    TILEWRIGHT_UNWATCHED void Name(T*& dst, const MaskReg& src, UnalignReg& ureg, TILEWRIGHT_SITE) {         \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                     \
        reg::store_mask_unaligned(call, reg::advanced(dst, reg::kRegisterBytes / 8 / sizeof(T)), src, ureg); \
    }                                                                                                        \
    template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>                              \
    void Name##Post(T*& dst, UnalignReg& ureg, int32_t stride, TILEWRIGHT_SITE) {                            \
        tilewright::reg::finish_store({#Name "Post", site}, ureg);                                           \
        if (postMode == PostLiteral::POST_MODE_UPDATE) dst += stride;                                        \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void Name##Post(T*, UnalignReg& ureg, AddrReg = {}, TILEWRIGHT_SITE) {                                   \
        tilewright::reg::finish_store({#Name "Post", site}, ureg);                                           \
    }

TILEWRIGHT_REG_ALIGNED_STORES(StoreAlign)
TILEWRIGHT_REG_ALIGNED_STORES(DataCopy)
TILEWRIGHT_REG_UNALIGNED_STORES(StoreUnAlign)
TILEWRIGHT_REG_UNALIGNED_STORES(DataCopyUnAlign)

}  // namespace AscendC::Reg

// The C API has these too, where the template arguments go unused.
#define TILEWRIGHT_REG_STORE_ANYWHERE(Name)                                                      \
    template <typename T = void, TILEWRIGHT_DATA U>                                              \
    TILEWRIGHT_UNWATCHED void Name(T* dst, const U& src,                                         \
                                   uint32_t count = tilewright::reg::kRegisterBytes / sizeof(T), \
                                   TILEWRIGHT_SITE) {                                            \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                         \
        reg::Carry carry;                                                                        \
        reg::store_unaligned(call, reg::pointer(dst), src, carry, reg::bytes_in(dst, count));    \
        reg::finish_store(call, carry);                                                          \
    }
#define TILEWRIGHT_REG_SCATTER(Name)                                                                         \
    template <typename T = void, typename U = void, TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>                    \
    TILEWRIGHT_UNWATCHED void Name(T* base, const S& src, const V& index, const tilewright::reg::Mask& mask, \
                                   TILEWRIGHT_SITE) {                                                        \
        tilewright::reg::scatter({#Name, site}, tilewright::reg::pointer(base), src, {index, V::kWidth},     \
                                 mask);                                                                      \
    }

namespace AscendC::Reg {

TILEWRIGHT_REG_STORE_ANYWHERE(Store)
TILEWRIGHT_REG_SCATTER(Scatter)
TILEWRIGHT_REG_SCATTER(DataCopyScatter)

}  // namespace AscendC::Reg
