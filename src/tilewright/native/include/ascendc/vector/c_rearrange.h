// The C API's calls that move lanes: copies under a mask, gathers, transposes and sorts.
#pragma once

#include "ascendc/vector/c_system.h"

inline constexpr int ASC_C_API_MRGSORT_ELEMENT_LEN = tilewright::kMergeQueues;

TILEWRIGHT_WITH_SYNC(asc_copy, (auto* dst, const auto* src, int64_t count),
                     masked_copy(call, Extent::counted(count), {operand(dst)}, {operand(src)}))
TILEWRIGHT_WITH_SYNC(asc_copy, (auto* dst, const auto* src, TILEWRIGHT_UNARY_STRIDES),
                     masked_copy(call, TILEWRIGHT_UNARY_OPERANDS))

TILEWRIGHT_WITH_SYNC(asc_brcb, (auto* dst, const auto* src, int64_t dstBlk, int64_t dstRep, int64_t repeat),
                     broadcast_blocks(call, repeat, {operand(dst), dstBlk, dstRep}, operand(src)))

TILEWRIGHT_WITH_SYNC(asc_gather, (auto* dst, const auto* src, const uint32_t* offsets, int64_t count),
                     gather(call, Extent::counted(count), {operand(dst)}, operand(src), operand(offsets), 0))
TILEWRIGHT_WITH_SYNC(asc_gather,
                     (auto* dst, const auto* src, const uint32_t* offsets, int64_t dstRep, int64_t repeat),
                     gather(call, Extent::preset(repeat), {operand(dst), 1, dstRep}, operand(src),
                            operand(offsets), 0))
TILEWRIGHT_WITH_SYNC(asc_gather_datablock,
                     (auto* dst, const auto* src, const uint32_t* offsets, int64_t dstRep, int64_t dstBlk,
                      int64_t repeat),
                     gather_blocks(call, repeat, {operand(dst), dstBlk, dstRep}, operand(src),
                                   operand(offsets)))

TILEWRIGHT_WITH_SYNC(asc_reduce, (auto* dst, const auto* src, const auto* bits, int64_t count),
                     const Strided pattern{operand(bits)};
                     core_registers().kept_count = gather_mask(call, {&pattern, 0, true, count, 1},
                                                               operand(dst), {operand(src)}))

// The built-in pattern 0 stands for the user's own `bits`.
template <typename T>
void asc_reduce(T* dst, const T* src, const std::type_identity_t<T>* bits, int64_t repeat, int64_t srcBlk,
                int64_t built_in, int64_t srcRep, int64_t bitsRep, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Strided pattern{operand(bits), 1, bitsRep};
    core_registers().kept_count =
        gather_mask({"asc_reduce", site}, {built_in ? nullptr : &pattern, built_in, false, 0, repeat},
                    operand(dst), {operand(src), srcBlk, srcRep});
}

// The reference does not say where the kept lanes go in later repeats, or with gaps between blocks.
template <typename T>
void asc_squeeze(T* dst, const T* src, const T* bits, int64_t repeat, int64_t dstBlk, int64_t srcBlk, int64_t,
                 int64_t, int64_t, int64_t, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"asc_squeeze", site};
    if (repeat > 1 || dstBlk != 1) unsupported(call, "asc_squeeze of several repeats, or with gaps in dst");
    const Strided pattern{operand(bits)};
    core_registers().kept_count =
        gather_mask(call, {&pattern, 0, false, 0, repeat}, operand(dst), {operand(src), srcBlk});
}

inline int64_t asc_get_rsvd_count() { return tilewright::core_registers().kept_count; }

TILEWRIGHT_WITH_SYNC(asc_transpose, (auto* dst, const auto* src),
                     transpose_square(call, operand(dst), operand(src)))

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

template <typename T>
void asc_set_va_reg(ub_addr8_t list, T* const* addresses) {
    for (int i = 0; i < tilewright::Registers::kListLength; ++i)
        tilewright::core_registers().addresses[list][i] = reinterpret_cast<uint8_t*>(addresses[i]);
}

namespace tilewright {

// Each side takes its 16 addresses from the register that is named and the next one.
template <typename T>
void transpose_listed(const Call& call, ub_addr8_t dst, ub_addr8_t src, const BlockTransposition& how) {
    const auto row_of = [](int list, int row) {
        constexpr int kLength = Registers::kListLength;
        return operand(reinterpret_cast<T*>(
            core_registers().addresses[(list + row / kLength) % Registers::kAddressLists][row % kLength]));
    };
    BlockLists lists;
    for (int row = 0; row < kTransposeRows; ++row) {
        lists.dst[row] = row_of(dst, row);
        lists.src[row] = row_of(src, row);
    }
    transpose_blocks(call, lists, how);
}

}  // namespace tilewright

#define TILEWRIGHT_C_LISTS ub_addr8_t dst, ub_addr8_t src, int64_t repeat, int64_t dstRep, int64_t srcRep
TILEWRIGHT_WITH_SYNC(asc_transto5hd_b32, (TILEWRIGHT_C_LISTS),
                     transpose_listed<uint32_t>(call, dst, src, {false, false, repeat, dstRep, srcRep}))
TILEWRIGHT_WITH_SYNC(asc_transto5hd_b16, (TILEWRIGHT_C_LISTS),
                     transpose_listed<uint16_t>(call, dst, src, {false, false, repeat, dstRep, srcRep}))
TILEWRIGHT_WITH_SYNC(asc_transto5hd_b8, (TILEWRIGHT_C_LISTS, bool dstHigh, bool srcHigh),
                     transpose_listed<uint8_t>(call, dst, src, {dstHigh, srcHigh, repeat, dstRep, srcRep}))

TILEWRIGHT_WITH_SYNC(asc_bitsort, (auto* dst, const auto* scores, const uint32_t* indices, int64_t repeat),
                     sort32(call, repeat, operand(dst), operand(scores), operand(indices)))

TILEWRIGHT_WITH_SYNC(asc_mrgsort4,
                     (auto* dst, auto* const* src, int64_t repeat, int64_t length0, int64_t length1,
                      int64_t length2, int64_t length3, bool suspends, int64_t valid_bits),
                     merge_sorted(call, operand(dst),
                                  {{operand(src[0]), operand(src[1]), operand(src[2]), operand(src[3])},
                                   {length0, length1, length2, length3},
                                   suspends,
                                   valid_bits,
                                   repeat}))

inline void asc_get_vms4_sr(uint16_t* counts) {
    AscendC::GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
}
