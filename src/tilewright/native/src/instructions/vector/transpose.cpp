// Transpose and TransDataTo5HD.
#include "instructions/vector/formats.h"
#include "instructions/vector/overlap.h"
#include "instructions/vector/vector_step.h"

namespace tilewright {
namespace {

constexpr int64_t kRows = kTransposeRows;
constexpr int64_t kHalfBlock = kBlockBytes / 2;

// Element j of source row i becomes element i of column j. A column of 32-bit elements fills two rows.
// All is read before anything is written, so the rows may be the same.
template <typename T>
void transpose_rows(VectorStep& step, uint8_t* const* dst, const uint8_t* const* src) {
    constexpr int64_t kColumns = std::min<int64_t>(kBlockBytes / sizeof(T), kRows);
    const auto place = [&](int64_t row, int64_t column) {
        return dst[column * (kRows / kColumns) + row / kColumns] + row % kColumns * sizeof(T);
    };
    T values[kRows][kColumns];
    for (int64_t row = 0; row < kRows; ++row) std::memcpy(values[row], src[row], sizeof values[row]);
    if (!step.inputs_defined()) {
        Origin origins[kRows * kColumns];
        for (int64_t i = 0; i < kRows * kColumns; ++i) {
            origins[i] = step.core.shadow.origin(src[i / kColumns] + i % kColumns * sizeof(T), sizeof(T));
        }
        for (int64_t i = 0; i < kRows * kColumns; ++i) {
            step.core.shadow.set(place(i / kColumns, i % kColumns), sizeof(T), origins[i]);
        }
    }
    for (int64_t column = 0; column < kColumns; ++column) {
        for (int64_t row = 0; row < kRows; ++row)
            std::memcpy(place(row, column), &values[row][column], sizeof(T));
    }
}

}  // namespace

void transpose_square(const Call& call, const Operand& dst, const Operand& src) {
    VectorStep step(call, "transpose");
    if (!step.runs_here()) return;
    step.require_type(src.type);
    step.writes(dst, "dst", {kRows * kBlockBytes});
    step.reads(src, "src", {kRows * kBlockBytes});
    if (!step.admit(1)) return;
    if (dst.ref.address != src.ref.address) check_disjoint(step, "src");
    if (src.element_bytes != 2) return step.leave_scratch(dst.ref.address, kRows * kBlockBytes);
    uint8_t* to[kRows];
    const uint8_t* from[kRows];
    for (int64_t row = 0; row < kRows; ++row) {
        to[row] = dst.ref.address + row * kBlockBytes;
        from[row] = src.ref.address + row * kBlockBytes;
    }
    transpose_rows<uint16_t>(step, to, from);
}

void transpose_blocks(const Call& call, const BlockLists& lists, const BlockTransposition& how) {
    VectorStep step(call, "trans5hd");
    if (!step.runs_here()) return;
    const int64_t repeats = step.narrowed("repeatTimes", how.repeats, 8);
    if (repeats == 0) return;
    const Type type = lists.src[0].type;
    step.require_type(type);
    const bool halves = bits_of(type) <= 8;
    const auto footprint = [&](const char* name, int64_t stride, bool high_half) {
        const int64_t bytes = step.narrowed(name, stride, 16) * kBlockBytes;
        // With one repeat, the chip takes the stride before it starts.
        return Footprint{halves ? kHalfBlock : kBlockBytes,
                         {},
                         {repeats, bytes},
                         (repeats == 1 ? bytes : 0) + (halves && high_half ? kHalfBlock : 0)};
    };
    const Footprint written = footprint("dstRepStride", how.dst_repeat_stride, how.dst_high_half);
    const Footprint read = footprint("srcRepStride", how.src_repeat_stride, how.src_high_half);
    for (const Operand& row : lists.dst) step.writes(row, "dstList", written);
    for (const Operand& row : lists.src) step.reads(row, "srcList", read);
    if (!step.admit(repeats)) return;

    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        uint8_t* to[kRows];
        const uint8_t* from[kRows];
        for (int64_t row = 0; row < kRows; ++row) {
            to[row] = lists.dst[row].ref.address + written.offset + repeat * written.outer.bytes;
            from[row] = lists.src[row].ref.address + read.offset + repeat * read.outer.bytes;
        }
        with_width(bits_of(type), [&]<typename T>(T) { transpose_rows<T>(step, to, from); });
    }
}

void transpose_images(const Call& call, const Operand& dst, const Operand& src, const Operand& scratch,
                      const Images& images, bool to_channels_last) {
    VectorStep step(call, "trans5hd");
    if (!step.runs_here()) return;
    const int64_t size = src.element_bytes;
    if (!step.require_range("nSize", images.count, 0, 65535) ||
        !step.require_range("cSize", images.channels, 0, 4095) ||
        !step.require_range("hSize * wSize", images.pixels, 0, 4095)) {
        return;
    }
    const int64_t image_bytes = images.channels * images.pixels * size, bytes = images.count * image_bytes;
    if (bytes == 0) return;
    step.require_type(src.type);
    step.require_multiple("hSize * wSize", images.pixels, std::max<int64_t>(kBlockBytes / size, 1));
    const int64_t tile_bytes = (size == 1 ? 2 : 1) * kRows * kBlockBytes;
    const int64_t used = (to_channels_last ? images.channels + 2 : 2 * images.channels + 1) * tile_bytes;
    step.writes(dst, "dst", {bytes});
    step.reads(src, "src", {bytes});
    step.writes(scratch, "sharedTmpBuffer", {used});
    // The data passes through the scratch, so each tile is transposed twice.
    if (!step.admit(2 * ceil_div(bytes, kRows * kBlockBytes))) return;
    check_disjoint(step, "src");

    const int64_t rows = to_channels_last ? images.channels : images.pixels;
    const int64_t columns = to_channels_last ? images.pixels : images.channels;
    for (int64_t image = 0; image < bytes; image += image_bytes) {
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t column = 0; column < columns; ++column) {
                uint8_t* to = dst.ref.address + image + (column * rows + row) * size;
                const uint8_t* from = src.ref.address + image + (row * columns + column) * size;
                if (!step.inputs_defined()) step.core.shadow.copy(to, from, size);
                std::memmove(to, from, size);
            }
        }
    }
    step.leave_scratch(scratch.ref.address, used);
}

}  // namespace tilewright
