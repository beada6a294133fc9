// Registers, and the template arguments that choose what an instruction does.
#pragma once

#include "ascend950/system.h"
#include "ascend950/types.h"
#include "tilewright/vector_registers.h"

namespace tilewright::reg {

template <typename T>
struct Vector : Register {
    using ActualT = T;
    static constexpr Type kType = kTypeOf<T>;
    static constexpr int kWidth = sizeof(T);
};

template <typename V>
concept Data = requires { V::kWidth; };
template <typename V>
concept Pair = requires(V value) { value.reg[1]; };
template <typename V>
concept Number = !Data<V> && !Pair<V>;

template <Data V>
[[gnu::always_inline]] inline Source scalar_for(const V&, const auto& value) {
    return {nullptr, scalar(static_cast<typename V::ActualT>(value))};
}

template <typename T>
[[gnu::always_inline]] inline Pointer pointer(T* address, int64_t offset_bytes = 0) {
    return {reinterpret_cast<const volatile uint8_t*>(address) + offset_bytes, kTypeOf<T>};
}

// The pointer as it was.
template <typename T>
[[gnu::always_inline]] inline Pointer advanced(T*& address, int64_t bytes) {
    const Pointer before = pointer(address);
    address = reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
    return before;
}

template <typename T>
constexpr int64_t bytes_in(T*, int64_t count) {
    return count * static_cast<int64_t>(sizeof(T));
}

// A mode of access and the width of its lanes as one enumerator. A width of 0 is that of the elements.
constexpr int coded(auto mode, int width) { return static_cast<int>(mode) << 4 | width; }
template <typename Mode>
constexpr Mode mode_in(auto code) {
    return static_cast<Mode>(static_cast<int>(code) >> 4);
}
constexpr int width_in(auto code, int element_bytes) {
    return static_cast<int>(code) & 15 ? static_cast<int>(code) & 15 : element_bytes;
}

}  // namespace tilewright::reg

#define TILEWRIGHT_DATA ::tilewright::reg::Data
#define TILEWRIGHT_EACH(...) __VA_ARGS__

// The first words of a wrapper's body. `call` then names it, at its caller's line.
#define TILEWRIGHT_REGISTER_CALL(name) \
    namespace reg = ::tilewright::reg; \
    const ::tilewright::Call call { name, site }

namespace AscendC::Reg {

using AscendC::ClearSpr, AscendC::ReduceType, AscendC::SpecialPurposeReg;

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor : tilewright::reg::Vector<T> {
    static constexpr RegTrait trait = regTrait;
};

// One register has the low or real half of each element, and the other the rest.
template <typename T, const RegTrait& regTrait>
    requires(regTrait.REG_NUM == 2)
struct RegTensor<T, regTrait> {
    static_assert(sizeof(T) == 8 || std::is_same_v<T, complex32>,
                  "RegTraitNumTwo is for types of 64 bits and for complex32");
    using ActualT = T;
    static constexpr RegTrait trait = regTrait;
    RegTensor<std::conditional_t<sizeof(T) == 8, uint32_t, uint16_t>> reg[2];
};

struct MaskReg : tilewright::reg::Register {};
struct UnalignReg : tilewright::reg::Carry {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
    int64_t bytes;
};

template <typename T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                      uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
    const int32_t elements = index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
    return {elements * static_cast<int64_t>(sizeof(T))};
}

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class HighLowPart { LOWEST, HIGHEST };

enum class MaskDist {
    DIST_NORM = tilewright::reg::coded(tilewright::reg::LoadMode::plain, 0),
    DIST_US = tilewright::reg::coded(tilewright::reg::LoadMode::up, 0),
    DIST_DS = tilewright::reg::coded(tilewright::reg::LoadMode::down, 0),
    DIST_PACK = tilewright::reg::coded(tilewright::reg::StoreMode::pack, 1),
};

}  // namespace AscendC::Reg

namespace tilewright::reg {

using Mask = AscendC::Reg::MaskReg;

// For the forms that take a stride: it is added before the access, or to the pointer after it.
template <AscendC::Reg::PostLiteral mode, typename T>
[[gnu::always_inline]] inline Pointer stepped(T*& address, int64_t bytes) {
    return mode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE ? advanced(address, bytes)
                                                               : pointer(address, bytes);
}

}  // namespace tilewright::reg
