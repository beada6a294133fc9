// Casts and interleaving of tensors. As on the chip, each is a loop over registers.
#pragma once

#include <initializer_list>

#include "ascend950/registers.h"

namespace tilewright::reg {

template <typename T>
T* address_of(const AscendC::LocalTensor<T>& tensor) {
    return reinterpret_cast<T*>(tensor.GetPhyAddr());
}

// Calls body(first, mask) for each register's worth of `count` elements of `Widest`.
template <typename Widest>
void for_each_register(const Call& call, uint32_t count, auto&& body) {
    const LibraryCall inside(call);
    const FunctionScope function(call.site);
    for (int64_t first = 0; count; first += kRegisterBytes / sizeof(Widest))
        body(first, counted_mask(call, sizeof(Widest), count));
}

// The narrower side is spread out as it is loaded, or packed as it is stored.
template <typename To, typename From>
void convert_tensor(const Call& call, const AscendC::LocalTensor<To>& dst,
                    const AscendC::LocalTensor<From>& src, AscendC::RoundMode rounding, uint32_t count) {
    constexpr int per_lane = kIsPacked<To> || kIsPacked<From> ? 2 : 1;
    constexpr int to_bytes = kIsPacked<To> ? 1 : per_lane * sizeof(To);
    constexpr int from_bytes = kIsPacked<From> ? 1 : per_lane * sizeof(From);
    constexpr int lane_bytes = max(to_bytes, from_bytes);
    constexpr LoadMode loads[] = {LoadMode::plain, LoadMode::unpack, LoadMode::unpack4};
    constexpr StoreMode stores[] = {StoreMode::plain, StoreMode::pack, StoreMode::pack4};
    require(call, count % per_lane == 0, "count", count, "even where a type has 4 bits");
    for_each_register<uint8_t[lane_bytes]>(call, count / per_lane, [&](int64_t first, const Mask& mask) {
        Register lanes;
        load(call, loads[lane_bytes / from_bytes / 2], from_bytes, lanes, nullptr,
             pointer(address_of(src), first * from_bytes));
        convert(call, kTypeOf<To>, lanes, kTypeOf<From>, lanes, {.rounding = static_cast<Rounding>(rounding)},
                {&mask});
        store(call, stores[lane_bytes / to_bytes / 2], lane_bytes, pointer(address_of(dst), first * to_bytes),
              lanes, nullptr, &mask);
    });
}

// Of `count` elements, the even ones go to `even` and the odd ones to `odd`.
template <typename T>
void split_tensor(const Call& call, T* even, T* odd, const AscendC::LocalTensor<T>& src, uint32_t count) {
    require(call, count % 2 == 0, "count", count, "even");
    for_each_register<T>(call, count / 2, [&](int64_t first, const Mask&) {
        Vector<T> a, b;
        load(call, LoadMode::deinterleave, sizeof(T), a, &b, pointer(address_of(src) + 2 * first));
        const uint32_t lanes = min(count / 2 - first, int64_t{kRegisterBytes / sizeof(T)});
        AscendC::Reg::Store(even + first, a, lanes);
        AscendC::Reg::Store(odd + first, b, lanes);
    });
}

template <typename T>
concept IsSmallFloat = kTypeOf<T> >= Type::hif8 && kTypeOf<T> <= Type::e1m2;

}  // namespace tilewright::reg

namespace AscendC {

template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TILEWRIGHT_SITE) {
    tilewright::reg::convert_tensor({"Truncate", site}, dst, src, roundMode, count);
}

template <typename T, typename U>
    requires(tilewright::reg::IsSmallFloat<T> || tilewright::reg::IsSmallFloat<U>)
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, int64_t count,
          TILEWRIGHT_SITE) {
    tilewright::reg::convert_tensor({"Cast", site}, dst, src, roundMode, count);
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("Interleave");
    tilewright::require(call, count % 2 == 0, "count", count, "even");
    for (const int64_t half : {0, 1}) {
        reg::for_each_register<T>(call, count, [&](int64_t first, const reg::Mask& mask) {
            reg::Vector<T> a, b;
            Reg::Load(a, reg::address_of(src0) + (half * count + first) / 2);
            Reg::Load(b, reg::address_of(src1) + (half * count + first) / 2);
            Reg::Interleave(a, b, a, b);
            Reg::StoreAlign(reg::address_of(half ? dst1 : dst0) + first, a, mask);
        });
    }
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int32_t srcCount, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("DeInterleave");
    reg::split_tensor(call, reg::address_of(dst0), reg::address_of(dst1), src, srcCount);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int32_t count, TILEWRIGHT_SITE) {
    DeInterleave(dst0, dst1, src0, count, site);
    TILEWRIGHT_REGISTER_CALL("DeInterleave");
    reg::split_tensor(call, reg::address_of(dst0) + count / 2, reg::address_of(dst1) + count / 2, src1,
                      count);
}

}  // namespace AscendC
