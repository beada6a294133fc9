// Comparisons, which give one bit for each element, and Select, which obeys such bits.
#pragma once

#include "ascendc/vector/params.h"

namespace tilewright {

// `src1` is a tensor or a scalar.
template <typename T, typename Bits, typename Second>
void select_from(Site site, SelectMode mode, const Extent& extent, const AscendC::LocalTensor<T>& dst,
                 const Bits& selMask, const AscendC::LocalTensor<T>& src0, const Second& src1,
                 const AscendC::BinaryRepeatParams& params) {
    const Operand bits = operand(selMask);
    Strided tensor;
    TensorOrScalar second;
    if constexpr (std::is_base_of_v<AscendC::LocalTensor<T>, Second>) {
        tensor = as_src1(src1, params);
        second.tensor = &tensor;
    } else {
        second.scalar = element<T>(src1);
    }
    select({"Select", site}, mode, extent, as_dst(dst, params), &bits, as_src0(src0, params), &second);
}

}  // namespace tilewright

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Strided second{operand(src1)};
    compare({"Compare", site}, static_cast<Relation>(cmpMode), Extent::counted(count), operand(dst),
            {operand(src0)}, {&second});
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, tilewright::LaneMask mask, int64_t repeatTime, const BinaryRepeatParams& params,
             TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Strided second = as_src1(src1, params);
    compare({"Compare", site}, static_cast<Relation>(cmpMode), Extent::repeated(mask, repeatTime, isSetMask),
            operand(dst), as_src0(src0, params), {&second});
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             tilewright::LaneMask mask, const BinaryRepeatParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    compare_to_register({"Compare", site}, static_cast<Relation>(cmpMode),
                        Extent::repeated(mask, 1, isSetMask), as_src0(src0, params), as_src1(src1, params));
}

#define TILEWRIGHT_COMPARE_SCALAR(Name)                                                              \
    template <typename T, typename U>                                                                \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const auto& src1Scalar,         \
              CMPMODE cmpMode, int64_t count, TILEWRIGHT_SITE) {                                     \
        using namespace tilewright;                                                                  \
        compare({#Name, site}, static_cast<Relation>(cmpMode), Extent::counted(count), operand(dst), \
                {operand(src0)}, {nullptr, element<T>(src1Scalar)});                                 \
    }                                                                                                \
    template <typename T, typename U, bool isSetMask = true>                                         \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const auto& src1Scalar,         \
              CMPMODE cmpMode, tilewright::LaneMask mask, int64_t repeatTime,                        \
              const UnaryRepeatParams& params, TILEWRIGHT_SITE) {                                    \
        using namespace tilewright;                                                                  \
        compare({#Name, site}, static_cast<Relation>(cmpMode),                                       \
                Extent::repeated(mask, repeatTime, isSetMask), operand(dst), as_src(src0, params),   \
                {nullptr, element<T>(src1Scalar)});                                                  \
    }
TILEWRIGHT_COMPARE_SCALAR(Compares)
TILEWRIGHT_COMPARE_SCALAR(CompareScalar)
#undef TILEWRIGHT_COMPARE_SCALAR

template <typename T>
void SetCmpMask(const LocalTensor<T>& src, TILEWRIGHT_SITE) {
    tilewright::load_compare_register({"SetCmpMask", site}, tilewright::operand(src));
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, TILEWRIGHT_SITE) {
    tilewright::store_compare_register({"GetCmpMask", site}, tilewright::operand(dst));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const auto& src1, SELMODE selMode, int64_t count, TILEWRIGHT_SITE) {
    tilewright::select_from(site, static_cast<tilewright::SelectMode>(selMode),
                            tilewright::Extent::counted(count), dst, selMask, src0, src1, {});
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const auto& src1, SELMODE selMode, tilewright::LaneMask mask, int64_t repeatTime,
            const BinaryRepeatParams& params, TILEWRIGHT_SITE) {
    // The reference reserves isSetMask here, so only a placeholder leaves the mask register in charge.
    const bool sets_mask = isSetMask || mask.bits || mask.leading != 0;
    tilewright::select_from(site, static_cast<tilewright::SelectMode>(selMode),
                            tilewright::Extent::repeated(mask, repeatTime, sets_mask), dst, selMask, src0,
                            src1, params);
}

// The scalar is in the compare register.
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            int64_t repeatTime, const BinaryRepeatParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Operand bits = operand(selMask);
    tilewright::select({"Select", site}, SelectMode::with_scalar, Extent::preset(repeatTime),
                       as_dst(dst, params), &bits, as_src0(src0, params), nullptr);
}

// The bits, or their address, are in the compare register.
template <typename T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeatTime, const BinaryRepeatParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Strided tensor = as_src1(src1, params);
    const TensorOrScalar second{&tensor};
    tilewright::select({"Select", site}, static_cast<SelectMode>(selMode), Extent::preset(repeatTime),
                       as_dst(dst, params), nullptr, as_src0(src0, params), &second);
}

}  // namespace AscendC
