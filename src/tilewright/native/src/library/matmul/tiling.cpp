// Choosing a TCubeTiling on the host: first each core's part, then the base block, then what L1 holds.
#include <algorithm>
#include <limits>

#include "common/types.h"
#include "instructions/cube/fractal.h"
#include "tiling/matmul_tiling.h"

namespace tilewright {
namespace {

using matmul_tiling::DataType;
using Axis = TilingRequest::Axis;

// The reference page's recommended base block.
constexpr int64_t kUsualM = 128, kUsualN = 256;
// Loading a row or a column costs about as much as this many elements of the result.
constexpr int64_t kLoadWeight = 64;
// Many kernels assume parts of equal size, so a split with a tail must be this much better to win.
constexpr double kTailPenalty = 1.5;
constexpr int64_t kMxDepth = 64;  // scales come in pairs, each for 32 elements

// A type of the same width.
Type sized_like(DataType type) {
    switch (type) {
        case DataType::DT_FLOAT4_E2M1:
        case DataType::DT_FLOAT4_E1M2:
        case DataType::DT_INT4: return Type::i4;
        case DataType::DT_HIFLOAT8:
        case DataType::DT_FLOAT8_E5M2:
        case DataType::DT_FLOAT8_E4M3FN:
        case DataType::DT_INT8:
        case DataType::DT_UINT8: return Type::i8;
        case DataType::DT_FLOAT16:
        case DataType::DT_BF16: return Type::f16;
        default: return Type::f32;
    }
}

// An axis of the product, with the multiple that the layouts of the matrices ask of it.
struct Line {
    Line(const Axis& wished, int64_t whole, int64_t granule)
        : wished(wished), length(wished.length > 0 ? wished.length : whole), granule(granule) {}

    // What each gets if `cores` split it.
    int64_t share(int64_t cores) const {
        if (wished.single > 0) return std::min<int64_t>(wished.single, length);
        const int64_t multiple = wished.single_multiple > 0 ? wished.single_multiple
                                 : wished.base > 0          ? wished.base
                                                            : granule;
        const int64_t even = std::max<int64_t>(ceil_div(length, cores), wished.min_single);
        const int64_t part = std::min(round_up(even, multiple), length);
        return wished.max_single > 0 ? std::min<int64_t>(part, wished.max_single) : part;
    }

    // No larger than `most`, and if possible a divisor of `single`, so that there is no tail.
    int64_t base(int64_t single, int64_t most) const {
        const int64_t whole = round_up(single, granule);
        if (wished.base > 0) return std::min(round_up(wished.base, kFractalLines), whole);
        const int64_t largest = std::clamp(most / granule * granule, granule, whole);
        for (int64_t base = largest; 2 * base >= largest && base > 0; base -= granule) {
            if (whole % base == 0) return base;
        }
        return largest;
    }

    const Axis& wished;
    const int64_t length, granule;
};

void split_across_cores(const TilingRequest& request, const Line& m, const Line& n, const Line& k,
                        TCubeTiling& tiling) {
    double best = std::numeric_limits<double>::infinity();
    const int64_t cores = std::clamp(request.cores, 1, 65535);
    for (int64_t along_k = 1; along_k <= (request.splits_k ? cores : 1); ++along_k) {
        for (int64_t along_n = 1; along_n * along_k <= cores; ++along_n) {
            for (int64_t along_m = 1; along_m * along_n * along_k <= cores; ++along_m) {
                const int64_t rows = m.share(along_m), columns = n.share(along_n), depth = k.share(along_k);
                const int64_t parts = ceil_div(m.length, rows) * ceil_div(n.length, columns) *
                                      (request.splits_k ? ceil_div(k.length, depth) : 1);
                const bool has_tail = m.length % rows || n.length % columns || k.length % depth;
                const double work =
                    double(rows * columns + kLoadWeight * (rows + columns)) * (depth + kLoadWeight);
                // Kernels seldom loop over more parts than there are cores.
                const double cost =
                    work * (parts > cores ? parts * cores : 1) * (has_tail ? kTailPenalty : 1);
                if (cost >= best) continue;
                best = cost;
                tiling.usedCoreNum = std::min(parts, cores);
                tiling.singleCoreM = rows;
                tiling.singleCoreN = columns;
                tiling.singleCoreK = depth;
            }
        }
    }
}

bool is_in_ub(const TilingRequest::Matrix& matrix) {
    using matmul_tiling::TPosition;
    return matrix.position >= TPosition::CO2 && matrix.position <= TPosition::VECCALC;
}

bool choose_blocks(const TilingRequest& request, const Line& m, const Line& n, const Line& k,
                   TCubeTiling& tiling) {
    const matmul_tiling::PlatformInfo& room = request.room;
    const int64_t bits = bits_of(sized_like(request.a.type)), l0c = room.l0CSize,
                  l0 = std::min(room.l0ASize, room.l0BSize);
    // A tile that goes to UB leaves the kernel room for two more.
    const int64_t in_ub =
        is_in_ub(request.c) ? room.ubSize * 8 / (3 * bits_of(sized_like(request.c.type))) : l0c;
    const int64_t area = std::min(l0c / kSumBytes, in_ub);
    const int64_t usual_m = m.base(tiling.singleCoreM, std::min(kUsualM, area / kFractalLines));
    tiling.baseN = n.base(tiling.singleCoreN, std::min(kUsualN, area / usual_m));
    tiling.baseM = m.base(tiling.singleCoreM, std::min(kUsualN, area / tiling.baseN));

    const int64_t extras = tiling.baseN * (tiling.isBias * kSumBytes + request.has_scales * sizeof(uint64_t));
    const int64_t l1 = static_cast<int64_t>(room.l1Size) - extras;
    const int64_t widest = std::max(tiling.baseM, tiling.baseN), both = tiling.baseM + tiling.baseN;
    tiling.baseK = k.base(tiling.singleCoreK, std::min(l0 / widest, l1 / both) * 8 / (2 * bits));
    const int64_t a_bytes = int64_t{tiling.baseM} * tiling.baseK * bits / 8;
    const int64_t b_bytes = int64_t{tiling.baseN} * tiling.baseK * bits / 8;
    const int64_t c_bytes = int64_t{tiling.baseM} * tiling.baseN * kSumBytes;
    tiling.dbL0A = std::min<int64_t>(room.l0ASize / a_bytes, 2);
    tiling.dbL0B = std::min<int64_t>(room.l0BSize / b_bytes, 2);
    tiling.dbL0C = std::min<int64_t>(l0c / c_bytes, 2);

    const int64_t pairs = l1 / (a_bytes + b_bytes);
    tiling.stepM = tiling.stepN = 1;
    tiling.stepKa = tiling.stepKb =
        std::clamp<int64_t>(pairs / 2, 1, ceil_div(tiling.singleCoreK, tiling.baseK));
    tiling.depthA1 = tiling.depthB1 = pairs > 1 ? 2 * tiling.stepKa : 1;
    tiling.shareL1Size = tiling.depthA1 * (a_bytes + b_bytes) + extras;
    tiling.shareL0CSize = c_bytes * tiling.dbL0C;
    return pairs > 0 && tiling.dbL0A && tiling.dbL0B && tiling.dbL0C;
}

}  // namespace

bool choose_tiling(const TilingRequest& request, TCubeTiling& tiling) {
    tiling = request.given;
    const int64_t side = square_side(sized_like(request.a.type));
    const Line m(request.m, tiling.M, request.a.is_transposed ? side : kFractalLines);
    const Line n(request.n, tiling.N, request.b.is_transposed ? kFractalLines : side);
    const Line k(request.k, std::min(tiling.Ka, tiling.Kb),
                 request.is_mx       ? kMxDepth
                 : request.is_sparse ? 2 * side
                                     : side);
    if (m.length <= 0 || n.length <= 0 || k.length <= 0) return false;
    if (tiling.M <= 0) tiling.M = m.length;
    if (tiling.N <= 0) tiling.N = n.length;
    if (tiling.Ka <= 0) tiling.Ka = tiling.Kb = k.length;
    tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
    split_across_cores(request, m, n, k, tiling);
    return choose_blocks(request, m, n, k, tiling);
}

}  // namespace tilewright
