// Copies that rearrange: between row-major and fractal layouts, and by slices.
#include <cstring>
#include <vector>

#include "instructions/copy_step.h"
#include "instructions/cube_service.h"
#include "instructions/rules.h"
#include "tilewright/copy.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxSliceRank = 8;

// The byte offset of every burst of a sliced tensor. The first slice is along the innermost dimension.
std::vector<int64_t> burst_offsets(const Slice* slices, int64_t rank, int64_t element_bytes) {
    std::vector<int64_t> offsets = {0};
    int64_t step_bytes = element_bytes;
    for (int64_t dim = 0; dim < rank && !offsets.empty(); ++dim) {
        const Slice& slice = slices[dim];
        const int64_t taken = dim == 0 ? slice.burstLen * kBlockBytes / element_bytes : 1;
        std::vector<int64_t> wider;
        for (int64_t index = slice.startIndex; index + taken - 1 <= slice.endIndex;
             index += taken + slice.stride) {
            for (const int64_t offset : offsets) wider.push_back(index * step_bytes + offset);
            if (std::ssize(wider) * kBlockBytes > capacity_of(Space::UB)) break;
        }
        offsets = std::move(wider);
        step_bytes *= slice.shapeValue;
    }
    return offsets;
}

// Call it after admit(), which has shown that all blocks lie in local memory.
void check_blocks_apart(Step& step, const Stride& rows, const Stride& blocks, const Stride& matrices) {
    const auto reach = [](const Stride& axis) { return (axis.count - 1) * axis.bytes; };
    const int64_t matrix_bytes = reach(rows) + reach(blocks) + kBlockBytes;
    const bool nests = blocks.count == 1 || reach(rows) < blocks.bytes || reach(blocks) < rows.bytes;
    if (nests && (matrices.count == 1 || matrices.bytes >= matrix_bytes)) return;
    std::vector<bool> written((reach(matrices) + matrix_bytes) / kBlockBytes);
    for (int64_t i = 0; i < rows.count * blocks.count * matrices.count; ++i) {
        const int64_t offset = i % rows.count * rows.bytes + i / rows.count % blocks.count * blocks.bytes +
                               i / rows.count / blocks.count * matrices.bytes;
        if (written[offset / kBlockBytes]) {
            if (JsonObject* facts = step.fault("reference.blocks-overlap")) facts->with("offset", offset);
            return;
        }
        written[offset / kBlockBytes] = true;
    }
}

}  // namespace

void copy_nd_to_nz(const Call& call, const Operand& dst, const Operand& src, const NdToNz& shape) {
    if (src.ref.space == Space::UB && is_for_the_cube(dst))
        recommend(call, shape.matrices == 1, "ndNum", shape.matrices, "1 from UB to L1");
    if (is_for_the_cube(dst))
        return copy_to_cube(call, dst, src, [&](const Operand& to, const Operand& from) {
            copy_nd_to_nz(call, to, from, shape);
        });
    CopyStep step(call, "copy_nd2nz", dst, src);
    if (!step.runs_here()) return;
    if (src.ref.space != Space::GM) unsupported(call, "DataCopy with Nd2NzParams within UB");
    const bool several = shape.matrices > 1;
    const bool valid = step.require_range("ndNum", shape.matrices, 0, 4095) &&
                       step.require_range("nValue", shape.rows, 0, 16384) &&
                       step.require_range("dValue", shape.columns, 0, 65535);
    if (!valid || !shape.matrices || !shape.rows || !shape.columns) return;
    recommend(call, src.element_bytes <= 4, "the size of an element", src.element_bytes, "at most 4 B");
    if (shape.rows > 1) recommend(call, shape.source_row_stride != 0, "srcDValue", 0, "from 1 to 65,535");
    // For int4b_t the parameters count bytes.
    const auto src_bytes = [&](int64_t elements) { return elements * src.element_bytes; };
    const int64_t row_bytes = src_bytes(shape.columns), column_blocks = ceil_div(row_bytes, kBlockBytes);
    const int64_t src_row_pitch =
        shape.rows > 1 ? src_bytes(step.narrowed("srcDValue", shape.source_row_stride, 16)) : 0;
    const int64_t src_matrix_pitch =
        several ? src_bytes(step.narrowed("srcNdMatrixStride", shape.source_matrix_stride, 16)) : 0;
    const int64_t dst_matrix_pitch =
        several ? src_bytes(step.narrowed("dstNzMatrixStride", shape.matrix_stride, 16)) : 0;
    if (column_blocks > 1 && !step.require_range("dstNzC0Stride", shape.column_block_stride, 1, 16384))
        return;
    if (shape.rows > 1 && !step.require_range("dstNzNStride", shape.row_stride, 1, 16384)) return;
    const Stride rows{shape.rows, (shape.rows > 1 ? shape.row_stride : 1) * kBlockBytes};
    const Stride blocks{column_blocks, (column_blocks > 1 ? shape.column_block_stride : 1) * kBlockBytes};

    for (int64_t matrix = 0; matrix < shape.matrices; ++matrix) {
        step.writes(dst, "dst", {kBlockBytes, rows, blocks, matrix * dst_matrix_pitch});
    }
    step.reads(src, "src", {row_bytes, {shape.rows, src_row_pitch}, {shape.matrices, src_matrix_pitch}});
    if (!step.admit()) return;
    check_blocks_apart(step, rows, blocks, {shape.matrices, dst_matrix_pitch});

    // The end of the last block stays zero, as the chip pads it.
    std::vector<uint8_t> line(column_blocks * kBlockBytes);
    for (int64_t matrix = 0; matrix < shape.matrices; ++matrix) {
        for (int64_t row = 0; row < shape.rows; ++row) {
            const int64_t from = matrix * src_matrix_pitch + row * src_row_pitch;
            uint8_t* to = dst.ref.address + matrix * dst_matrix_pitch + row * rows.bytes;
            const bool defined = !step.load_raw(line.data(), src, from, row_bytes);
            for (int64_t block = 0; block < column_blocks; ++block) {
                const int64_t at = block * kBlockBytes;
                std::memcpy(to + block * blocks.bytes, &line[at], kBlockBytes);
                if (!defined)
                    step.load(to + block * blocks.bytes, src, from + at,
                              std::min(kBlockBytes, row_bytes - at));
            }
        }
    }
}

void copy_nz_to_nd(const Call& call, const Operand& dst, const Operand& src, const NzToNd& shape) {
    CopyStep step(call, "copy_nz2nd", dst, src);
    if (!step.runs_here()) return;
    recommend_type(step, "src", src.type, "copy_nz2nd.documented");
    const bool valid = step.require_range("ndNum", shape.matrices, 0, 4095) &&
                       step.require_range("nValue", shape.rows, 1, 8192) &&
                       step.require_range("dValue", shape.columns, 1, 8192) &&
                       step.require_multiple("dValue", shape.columns, kFractalLines) &&
                       step.require_range("srcNStride", shape.source_column_block_stride, 0, 4096) &&
                       step.require_range("dstDStride", shape.row_stride, 1, 65535);
    if (!valid) return;
    const auto matrix_stride = [&](const char* name, int64_t value) {
        return shape.matrices > 1 ? step.narrowed(name, value, 16) : 0;
    };
    if (shape.matrices > 1) {
        recommend(call, shape.source_matrix_stride >= 1 && shape.source_matrix_stride <= 512,
                  "srcNdMatrixStride", shape.source_matrix_stride, "from 1 to 512");
        recommend(call, shape.matrix_stride != 0, "dstNdMatrixStride", 0, "from 1 to 65,535");
    }
    const int64_t element = src.element_bytes, piece = kFractalLines * element,
                  pieces = shape.columns / kFractalLines;
    const int64_t src_matrix_pitch =
        matrix_stride("srcNdMatrixStride", shape.source_matrix_stride) * kFractalLines * piece;
    const int64_t src_piece_pitch = shape.source_column_block_stride * piece;
    const int64_t dst_matrix_pitch = matrix_stride("dstNdMatrixStride", shape.matrix_stride) * element,
                  dst_row_pitch = shape.row_stride * element;
    step.declare({pieces * piece, {shape.rows, dst_row_pitch}, {shape.matrices, dst_matrix_pitch}},
                 {shape.rows * piece, {pieces, src_piece_pitch}, {shape.matrices, src_matrix_pitch}});
    if (!step.admit()) return;
    for (int64_t matrix = 0; matrix < shape.matrices; ++matrix) {
        for (int64_t row = 0; row < shape.rows; ++row) {
            for (int64_t i = 0; i < pieces; ++i) {
                step.move(matrix * dst_matrix_pitch + row * dst_row_pitch + i * piece,
                          matrix * src_matrix_pitch + i * src_piece_pitch + row * piece, piece);
            }
        }
    }
}

void copy_slices(const Call& call, const Operand& dst, const Operand& src, const Slice* dst_slices,
                 const Slice* src_slices, int64_t rank) {
    CopyStep step(call, "copy", dst, src);
    if (!step.runs_here() || !step.require_range("dimValue", rank, 1, kMaxSliceRank)) return;
    const int64_t blocks = src_slices[0].burstLen;
    if (!step.require(blocks > 0 && dst_slices[0].burstLen == blocks, "burstLen", blocks,
                      "above 0, and the same on both sides"))
        return;
    for (const Slice* slices : {dst_slices, src_slices}) {
        const int64_t taken = blocks * kBlockBytes / src.element_bytes, gap = slices[0].stride;
        const int64_t length = int64_t{slices[0].endIndex} - slices[0].startIndex + 1;
        recommend(call, (length + gap) % (taken + gap) == 0, "endIndex", slices[0].endIndex,
                  "the last element of a burst");
        for (int64_t dim = 0; dim < rank && rank > 1; ++dim)
            recommend(call, slices[dim].endIndex <= slices[dim].shapeValue, "endIndex", slices[dim].endIndex,
                      "at most shapeValue");
        for (int64_t dim = 1; dim < rank; ++dim)
            recommend(call, slices[dim].burstLen == 1, "burstLen", slices[dim].burstLen,
                      "1 in all but the innermost dimension");
    }
    const std::vector<int64_t> to = burst_offsets(dst_slices, rank, dst.element_bytes);
    const std::vector<int64_t> from = burst_offsets(src_slices, rank, src.element_bytes);
    if (!step.require(to.size() == from.size(), "the count of dst's slices", to.size(), "that of src's"))
        return;
    const int64_t bytes = blocks * kBlockBytes;
    for (size_t i = 0; i < to.size(); ++i) step.declare({bytes, {}, {}, to[i]}, {bytes, {}, {}, from[i]}, 1);
    if (!step.admit()) return;
    for (size_t i = 0; i < to.size(); ++i) step.move(to[i], from[i], bytes);
}

}  // namespace tilewright
