// Results leave L0C, and are converted, quantised and rearranged on the way.
#include <cmath>
#include <cstdio>

#include "dispatch/atomics.h"
#include "instructions/cube/cube_step.h"
#include "instructions/scale.h"
#include "instructions/vector/formats.h"

namespace tilewright {
namespace {

struct Conversion {
    const char* name;
    TypeSet from;
    TypeSet to;
    bool has_scale_per_column;
};

// By QuantMode_t.
constexpr Conversion kConversions[] = {
    {"NoQuant", {Type::f32, Type::i32}, {Type::f32, Type::i32}, false},
    {"F322F16", {Type::f32}, {Type::f16}, false},
    {"F322BF16", {Type::f32}, {Type::bf16}, false},
    {"DEQF16", {Type::i32}, {Type::f16}, false},
    {"VDEQF16", {Type::i32}, {Type::f16}, true},
    {"QF322B8_PRE", {Type::f32}, {Type::i8, Type::u8}, false},
    {"VQF322B8_PRE", {Type::f32}, {Type::i8, Type::u8}, true},
    {"REQ8", {Type::i32}, {Type::i8, Type::u8}, false},
    {"VREQ8", {Type::i32}, {Type::i8, Type::u8}, true},
    {"QS322BF16_PRE", {Type::i32}, {Type::bf16}, false},
    {"VQS322BF16_PRE", {Type::i32}, {Type::bf16}, true},
    {"QF322F16_PRE", {Type::f32}, {Type::f16}, false},
    {"VQF322F16_PRE", {Type::f32}, {Type::f16}, true},
    {"QF322BF16_PRE", {Type::f32}, {Type::bf16}, false},
    {"VQF322BF16_PRE", {Type::f32}, {Type::bf16}, true},
    {"QF322F32_PRE", {Type::f32}, {Type::f32}, false},
    {"VQF322F32_PRE", {Type::f32}, {Type::f32}, true},
    {"QF322FP8_PRE", {Type::f32}, {Type::e4m3}, false},
    {"VQF322FP8_PRE", {Type::f32}, {Type::e4m3}, true},
    {"QF322HIF8_PRE", {Type::f32}, {Type::hif8}, false},
    {"VQF322HIF8_PRE", {Type::f32}, {Type::hif8}, true},
};

// Columns that lie side by side in the destination: all of them in ND, and those of one fractal in NZ.
struct Strip {
    int64_t first_column, columns;
    int64_t offset, row_pitch;  // in bytes
};

class Drainer {
public:
    Drainer(Step& step, const Operand& dst, const Operand& src, const Operand* scales, const Drain& how,
            Outlet* outlet)
        : step_(step),
          outlet_(outlet),
          dst_(dst),
          src_(src),
          scales_(scales),
          how_(how),
          element_(dst.element_bytes),
          matrices_(how.to_rows ? how.batch.count : 1),
          strip_columns_(how.to_rows           ? how.n
                         : how.splits_channels ? 8
                                               : std::max(kBlockBytes / element_, kFractalLines)) {}

    Footprint source_lines() const {
        return {how_.m * kResultLineBytes,
                {ceil_div(how_.n, kFractalLines), how_.source_stride * kResultLineBytes},
                {matrices_, how_.batch.source_stride * kResultFractalBytes}};
    }

    void declare_result() {
        const Effect effect = dst_.ref.space == Space::GM ? store_effect(step_.core) : Effect::write;
        const Strip first = strip(0), last = strip((how_.n - 1) / strip_columns_);
        if (how_.to_rows) {
            const Stride batch{matrices_, how_.batch.destination_stride * element_};
            step_.writes(dst_, "dst", {how_.n * element_, {how_.m, first.row_pitch}, batch}, 1, effect);
        } else {
            const Stride strips{how_.n / strip_columns_, how_.destination_stride * kBlockBytes};
            step_.writes(dst_, "dst", {how_.m * first.row_pitch, strips}, kBlockBytes, effect);
            if (how_.n % strip_columns_)
                step_.writes(dst_, "dst", {how_.m * last.row_pitch, {}, {}, last.offset}, kBlockBytes,
                             effect);
        }
    }

    void declare_sources() {
        step_.reads(src_, "src", source_lines());
        if (scales_) step_.reads(*scales_, "cbufWorkspace", {how_.n * int64_t{sizeof(Scale)}});
    }

    bool overwrites_itself() const {
        if (how_.to_rows) return how_.m > 1 && how_.destination_stride < how_.n;
        return how_.n > strip_columns_ && how_.destination_stride * kBlockBytes < how_.m * strip(0).row_pitch;
    }

    void run() {
        if (how_.quantisation >= DEQF16) check_scales();
        saturates_ = step_.core.state<SaturationRegister>().floats;
        sums_.resize(round_up(strip_columns_, kFractalLines));
        converted_.resize(strip_columns_ * element_);
        for (int64_t matrix = 0; matrix < matrices_; ++matrix) {
            for (int64_t index = 0; index * strip_columns_ < how_.n; ++index) {
                const Strip part = strip(index);
                const int64_t start = part.offset + matrix * how_.batch.destination_stride * element_;
                for (int64_t row = 0; row < how_.m; ++row) {
                    const uint8_t* line =
                        src_.ref.address + matrix * source_lines().outer.bytes + row * kResultLineBytes;
                    gather(line, part);
                    convert(part);
                    store(line, part, [&](int64_t begin, int64_t end, Origin origin) {
                        if (!outlet_) return put(start + row * part.row_pitch, begin, end, origin);
                        outlet_->put(step_, matrix, row, begin, end - begin, &converted_[begin * element_],
                                     origin);
                    });
                }
            }
        }
    }

private:
    Strip strip(int64_t index) const {
        if (how_.to_rows) return {0, how_.n, 0, how_.destination_stride * element_};
        const int64_t first = index * strip_columns_, columns = std::min(strip_columns_, how_.n - first);
        return {first, columns, index * how_.destination_stride * kBlockBytes, columns * element_};
    }

    const uint8_t* sum_at(const uint8_t* line, int64_t column) const {
        return line + column / kFractalLines * how_.source_stride * kResultLineBytes +
               column % kFractalLines * sizeof(float);
    }

    void gather(const uint8_t* line, const Strip& part) {
        if (how_.splits_channels) std::memcpy(sums_.data(), sum_at(line, part.first_column), kBlockBytes);
        for (int64_t i = 0; !how_.splits_channels && i < part.columns; i += kFractalLines)
            std::memcpy(&sums_[i], sum_at(line, part.first_column + i), kResultLineBytes);
    }

    void convert(const Strip& part) {
        float* values = sums_.data();
        // As an integer, a negative float is negative too.
        for (int64_t i = 0; how_.relu && i < part.columns; ++i) {
            const bool is_nan = src_.type == Type::f32 && values[i] != values[i];
            if (__builtin_bit_cast(int32_t, values[i]) < 0 && !is_nan) values[i] = 0;
        }
        if (how_.quantisation == NoQuant)
            return void(std::memcpy(converted_.data(), values, part.columns * element_));
        for (int64_t i = 0; how_.quantisation >= DEQF16 && i < part.columns; ++i) {
            const Scale scale = scales_ ? read_as<Scale>(scale_at(part.first_column + i)) : Scale{how_.scale};
            const float sum =
                src_.type == Type::i32 ? scale.shifted(__builtin_bit_cast(int32_t, values[i])) : values[i];
            values[i] = sum * scale.factor();
            if (element_ > 1) continue;
            converted_[i] = is_integer(dst_.type) ? scale.quantised(values[i])
                                                  : small_float_code(dst_.type, values[i], saturates_);
        }
        if (element_ == 1) return;
        if (saturates_) saturate(dst_.type, values, part.columns);
        store_reals(dst_.type, converted_.data(), values, part.columns);
    }

    void check_scales() const {
        for (int64_t column = 0; column < (scales_ ? how_.n : 1); ++column) {
            if (scales_ && step_.core.shadow.origin(scale_at(column), sizeof(float))) continue;
            const auto bits =
                scales_ ? read_as<uint32_t>(scale_at(column)) : static_cast<uint32_t>(how_.scale);
            const auto factor = __builtin_bit_cast(float, bits);
            if (std::isnormal(factor) || factor == 0) continue;
            char text[16];
            std::snprintf(text, sizeof text, "0x%08X", bits);
            if (JsonObject* facts = step_.fault("reference.scale")) facts->with("bits", &text[0]);
            return;
        }
    }

    const uint8_t* scale_at(int64_t column) const { return scales_->ref.address + column * sizeof(Scale); }

    // Of `count` columns within one fractal.
    Origin origin_at(const uint8_t* line, int64_t column, int64_t count) const {
        const Shadow& shadow = step_.core.shadow;
        const Origin origin = shadow.origin(sum_at(line, column), count * sizeof(float));
        return scales_ ? worse(origin, shadow.origin(scale_at(column), count * sizeof(Scale))) : origin;
    }

    bool is_defined(const uint8_t* line, const Strip& part) const {
        for (int64_t i = 0; !step_.inputs_defined() && i < part.columns; i += kFractalLines) {
            if (origin_at(line, part.first_column + i, std::min(kFractalLines, part.columns - i)))
                return false;
        }
        return true;
    }

    void store(const uint8_t* line, const Strip& part, auto&& put_run) {
        if (is_defined(line, part)) return put_run(0, part.columns, 0);
        for (int64_t begin = 0, end; begin < part.columns; begin = end) {
            const Origin origin = origin_at(line, part.first_column + begin, 1);
            for (end = begin + 1;
                 end < part.columns && origin_at(line, part.first_column + end, 1) == origin;)
                ++end;
            put_run(begin, end, origin);
        }
    }

    void put(int64_t row_offset, int64_t begin, int64_t end, Origin origin) {
        const int64_t offset = row_offset + begin * element_, bytes = (end - begin) * element_;
        if (dst_.ref.space == Space::GM)
            return step_.store_raw(dst_, offset, &converted_[begin * element_], bytes, origin);
        std::memcpy(dst_.ref.address + offset, &converted_[begin * element_], bytes);
        if (!step_.inputs_defined()) step_.core.shadow.set(dst_.ref.address + offset, bytes, origin);
    }

    Step& step_;
    Outlet* const outlet_;
    const Operand &dst_, &src_;
    const Operand* const scales_;
    const Drain& how_;
    const int64_t element_, matrices_, strip_columns_;
    bool saturates_ = false;
    std::vector<float> sums_;  // or the bits of integers
    std::vector<uint8_t> converted_;
};

bool require_conversion(Step& step, const Operand& dst, const Operand& src, QuantMode_t mode,
                        QuantMode_t last) {
    if (!step.require_range("quantPre", mode, NoQuant, last)) return false;
    const auto converts = [&](const Conversion& conversion) {
        const bool keeps_type = &conversion == &kConversions[NoQuant];
        return conversion.from.has(src.type) && conversion.to.has(dst.type) &&
               (!keeps_type || src.type == dst.type);
    };
    if (converts(kConversions[mode])) return true;
    const auto* fitting = std::find_if(std::begin(kConversions), kConversions + last + 1, converts);
    const bool exists = fitting <= kConversions + last;
    if (JsonObject* facts = step.fault_of_chip(exists ? "cube.wrong-conversion" : "cube.no-conversion")) {
        facts->with("mode", kConversions[mode].name)
            .with("source", name_of(src.type))
            .with("target", name_of(dst.type));
        if (exists) facts->with("fitting", fitting->name);
    }
    return false;
}

bool require_valid(Step& step, const Operand& dst, const Drain& how) {
    if (dst.ref.space == Space::L1 && !step.require_type(dst.type, "fixpipe.to_l1")) return false;
    const bool may_split = dst.type == Type::f32 && !how.to_rows && !how.unit_flag;
    const bool several = how.to_rows && how.batch.count > 1;
    return step.require_range("nSize", how.n, 0, 4095) &&
           step.require_range("mSize", how.m, 0, how.to_rows ? 8192 : 65535) &&
           step.require_range("srcStride", how.source_stride, 0, 65535) &&
           step.require_range("dstStride", how.destination_stride, how.m && how.n, 0xFFFFFFFF) &&
           step.require(may_split || !how.splits_channels, "isChannelSplit", 1,
                        "0, except for float in NZ with no unit flag") &&
           (how.to_rows ? step.require_range("ndNum", how.batch.count, 0, 65535)
                        : step.require_multiple("nSize", how.n, how.splits_channels ? 8 : kFractalLines)) &&
           (!several || (step.require_range("srcNdStride", how.batch.source_stride, 0, 512) &&
                         step.require_range("dstNdStride", how.batch.destination_stride, 0, 65535)));
}

}  // namespace

DrainRegisters& drain_registers() { return current_core().state<DrainRegisters>(); }

void drain(const Call& call, const Operand& dst, const Operand& src, const Operand* scales, const Drain& how,
           Outlet* outlet) {
    CubeStep step(call, pipe_from_l0c(dst.ref.space), "fixpipe");
    if (!step.runs_here()) return;
    if (dst.ref.space == Space::none) return void(step.require_space(dst, "dst", Space::GM));
    // The Matmul object reaches every memory, if need be through UB.
    if (!step.core.library_depth && !step.require_route(Space::L0C, dst.ref.space)) return;
    if (!outlet && dst.ref.space == Space::UB && !step.core.memory.has(Space::UB))
        unsupported(call, "a result that goes to UB with the parameters of another chip");
    if (!step.require_space(src, "src", Space::L0C) ||
        !require_conversion(step, dst, src, how.quantisation, outlet ? VQF322HIF8_PRE : VREQ8) ||
        (!outlet && !require_valid(step, dst, how)))
        return;
    if (!how.m || !how.n || (how.to_rows && !how.batch.count)) return;
    const bool needs_scales = kConversions[how.quantisation].has_scale_per_column;
    if (needs_scales) {
        const Operand given = scales ? *scales : Operand{};
        if (given.ref.space != Space::fixpipe_buffer && !step.require_space(given, "the scales", Space::L1))
            return;
    }
    Drainer drainer(step, dst, src, needs_scales ? scales : nullptr, how, outlet);
    if (outlet && !outlet->declare(step)) return;
    if (!outlet && drainer.overwrites_itself()) step.fault("cube.overlapping-writes");
    if (!outlet) drainer.declare_result();
    step.work = {uint32_t(how.m), how.to_rows, uint32_t(how.n)};
    drainer.declare_sources();
    UnitFlags& flags = step.core.state<UnitFlags>();
    if (!flags.acquire(step, how.unit_flag, src, drainer.source_lines())) return;
    const bool computes = step.admit();
    if (outlet) outlet->admitted(step);
    flags.release(step, how.unit_flag, src, drainer.source_lines());
    if (computes) drainer.run();
}

}  // namespace tilewright
