// Where Fixpipe puts a result: in fractals, rows or columns, and in GM, L1 or the UB of one or both vector
// cores.
#include "instructions/cube/cube_step.h"
#include "tilewright/rules.h"
#include "transfers/destination.h"

namespace tilewright {
namespace {

using Layout = ResultPlace::Layout;

class Placer final : public Outlet {
public:
    Placer(const Call& call, const Operand& dst, const Drain& how, const ResultPlace& place)
        : call_(call),
          dst_(dst),
          how_(how),
          place_(place),
          element_(dst.element_bytes),
          rows_(place.halves == 1 ? how.m / 2 : how.m),
          columns_(place.halves == 2 ? how.n / 2 : how.n),
          strip_(place.layout == Layout::rows      ? columns_
                 : place.layout == Layout::columns ? 1
                 : how.splits_channels             ? 8
                                                   : std::max(kBlockBytes / element_, kFractalLines)) {}

    bool declare(Step& step) override {
        if (!is_valid(step)) return false;
        const Stride matrices{how_.batch.count, how_.batch.destination_stride * element_};
        const int64_t pitch = how_.destination_stride * element_;
        const bool in_rows = place_.layout == Layout::rows;
        const Footprint whole{(in_rows ? 1 : rows_) * strip_ * element_,
                              {in_rows ? rows_ : columns_ / strip_, pitch},
                              matrices};
        const Footprint rest{rows_ * (columns_ % strip_) * element_, {}, {}, whole.inner.count * pitch};
        if (whole.inner.count > 1 && pitch < whole.bytes) step.fault("cube.overlapping-writes");
        const int64_t alignment = dst_.ref.space == Space::GM ? element_ : kBlockBytes;
        for (int64_t half = 0; half <= (place_.halves != 0); ++half) {
            Destination& to = halves_.emplace_back(step, dst_, place_.halves ? half : place_.sub_block);
            to.declare(whole, alignment);
            to.declare(rest, alignment);
        }
        return true;
    }

    void admitted(Step&) override {
        for (Destination& half : halves_) half.admitted();
    }

    void put(Step&, int64_t matrix, int64_t row, int64_t column, int64_t count, const uint8_t* values,
             Origin origin) override {
        const int64_t start = matrix * how_.batch.destination_stride, i = row % rows_;
        for (int64_t done = 0, taken; done < count; done += taken) {
            const int64_t j = (column + done) % columns_, first = j - j % strip_;
            const int64_t width = std::min(strip_, columns_ - first);
            const int64_t at = place_.layout == Layout::rows
                                   ? i * how_.destination_stride + j
                                   : j / strip_ * how_.destination_stride + i * width + j - first;
            taken = std::min(count - done, first + width - j);
            halves_[row / rows_ + (column + done) / columns_].put(
                (start + at) * element_, values + done * element_, taken * element_, origin);
        }
    }

private:
    bool is_valid(Step& step) const {
        const bool in_nz = place_.layout == Layout::nz, to_ub = dst_.ref.space == Space::UB;
        if (place_.halves)
            recommend(call_, how_.quantisation == NoQuant && !how_.relu, "dualDstCtrl", place_.halves,
                      "0 with quantPre or reluEn");
        return step.require_range("nSize", how_.n, 0, 4095) &&
               step.require_range("mSize", how_.m, 0, 65535) &&
               step.require_range("srcStride", how_.source_stride, 0, 65535) &&
               step.require_range("dstStride", how_.destination_stride, 1, UINT32_MAX) &&
               step.require_range("ndNum", how_.batch.count, 0, 65535) &&
               step.require_range("dualDstCtrl", place_.halves, 0,
                                  to_ub && place_.layout != Layout::columns ? 2 : 0) &&
               step.require_multiple("mSize", how_.m, place_.halves == 1 ? 2 : 1) &&
               step.require_multiple(
                   "nSize", how_.n,
                   (in_nz ? std::min(strip_, kFractalLines) : 1) * (place_.halves == 2 ? 2 : 1)) &&
               step.require(!how_.splits_channels || (in_nz && dst_.type == Type::f32), "isChannelSplit", 1,
                            "0, except for float in NZ");
    }

    const Call& call_;
    const Operand& dst_;
    const Drain how_;
    const ResultPlace place_;
    // Of the part that one destination gets. A strip is the columns that lie side by side.
    const int64_t element_, rows_, columns_, strip_;
    std::vector<Destination> halves_;
};

}  // namespace

void place_result(const Call& call, const Operand& dst, const Operand& src, const Operand* scales, Drain how,
                  const ResultPlace& place) {
    if (place.layout == Layout::nz || how.batch.count == 1) how.batch = {};
    if (current_core().has(Pipe::FIX)) {
        if (how.quantisation >= QF322HIF8_PRE_HYBRID) unsupported(call, "CAST_HYBRID");
        if (how.batch.source_stride % kFractalLines)
            unsupported(call, "Fixpipe of matrices that start inside a fractal");
        if (place.layout == Layout::columns && place.row_step != 1)
            unsupported(call, "Fixpipe with a srcNzC0Stride other than 1");
    }
    Placer placer(call, dst, how, place);
    how.batch.source_stride /= kFractalLines;
    how.to_rows = true;
    how.splits_channels = false;
    drain(call, dst, src, scales, how, &placer);
}

}  // namespace tilewright
