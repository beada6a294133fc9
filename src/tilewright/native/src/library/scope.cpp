#include "library/scope.h"

#include <cmath>
#include <cstdio>
#include <string_view>
#include <unordered_set>

#include "dispatch/addressing.h"
#include "instructions/vector/formats.h"
#include "instructions/vector/vector_step.h"
#include "link/settings.h"
#include "tilewright/narrow_float.h"
#include "tilewright/tensor.h"

namespace tilewright::library {
namespace {

// By the restrictions on each call's page.
bool forbids_overlap(std::string_view name) {
    // clang-format off
    static const std::unordered_set<std::string_view> kNames = {
        "Acos", "Acosh", "AscendAntiQuant", "AscendDequant", "Asin", "Asinh", "Atan", "Atanh", "BroadCast",
        "Broadcast", "Ceil", "ClampMax", "ClampMin", "Cos", "Cosh", "DeepNorm", "Digamma", "Erf", "Erfc",
        "Exp", "Floor", "Fmod", "Frac", "GeGLU", "Lgamma", "Log", "Log10", "Log2", "LogSoftMax", "Mean",
        "Normalize", "Power", "ReGlu", "ReduceAll", "ReduceAny", "ReduceMax", "ReduceMean", "ReduceMin",
        "ReduceProd", "ReduceSum", "ReduceXorSum", "Sigmoid", "Sign", "Sin", "Sinh", "Sum", "SwiGLU", "Tan",
        "Tanh", "TopK", "TransData", "Xor"};
    // clang-format on
    return kNames.contains(name);
}

// As opposed to weights and statistics.
bool is_main_source(std::string_view role) {
    return role == "src" || role == "src0" || role == "src1" || role == "inputX" || role == "inputDy";
}

}  // namespace

Operand as(Type type, const Operand& operand) {
    return {operand.ref, type, static_cast<uint32_t>(bytes_of(type, 1))};
}

Operand advanced(const Operand& operand, int64_t elements) {
    Operand later = operand;
    if (is_given(operand)) later.ref.address += elements * bits_of(operand.type) / 8;
    return later;
}

Scalar number(Type type, double value) {
    switch (type) {
        case Type::f16: return {HalfFormat::encode(value), type};
        case Type::bf16: return {BFloat16Format::encode(value), type};
        case Type::f32: return {__builtin_bit_cast(uint32_t, static_cast<float>(value)), type};
        default: return {static_cast<uint64_t>(static_cast<int64_t>(value)), type};
    }
}

double value_of(const Scalar& scalar) {
    return is_real(scalar.type) ? double{real_of(scalar)} : static_cast<double>(integer_of(scalar));
}

Scope::Scope(const Request& request)
    : call(request.call),
      reuses_source(request.reuses_source),
      inside_(call),
      area_(request.area),
      needs_operands_apart_(!reuses_source && forbids_overlap(call.name)) {
    Step step(call, Pipe::S, "setmask");
    reset_mask_after(step);
    if (!area_.is_given && step.core.has(Pipe::V)) {
        area_.ref = free_local_memory(Space::UB);
        area_.bytes = area_.ref.end - area_.ref.address;
    }
    usable_ = area_.bytes / kBlockBytes * kBlockBytes;
}

// What is left in the work area is not what the vendor's code leaves, so nothing may depend on it.
Scope::~Scope() {
    VectorStep step(call, "setmask");
    reset_mask_after(step);
    step.leave_scratch(area_.ref.address, max_taken_);
    if (needs_operands_apart_) check_apart();
    if (reuses_source) leave_sources_undefined();
}

void Scope::check_apart() {
    Core& core = current_core();
    for (const Use& source : sources_) {
        const auto meets = [&](const Use& result) {
            return source.begin < result.end && result.begin < source.end;
        };
        if (std::ranges::none_of(results_, meets)) continue;
        if (auto* facts = core.fault("reference.in-place", core.library_site))
            facts->with("role", source.role);
        return;
    }
}

// The vendor's code keeps its intermediate values there, unless a result lies in the same place.
void Scope::leave_sources_undefined() {
    VectorStep step(call, "check");
    std::ranges::sort(results_, {}, &Use::begin);
    for (const Use& source : sources_) {
        uint8_t* next = source.begin;
        for (const Use& result : results_) {
            step.leave_scratch(next, std::min(result.begin, source.end) - next);
            next = std::max(next, result.end);
        }
        step.leave_scratch(next, source.end - next);
    }
}

void Scope::recommend_type(Type type, const char* row) {
    Step step(call, Pipe::V, "check");
    tilewright::recommend_type(step, "src", type, row);
}

void Scope::recommend_sizes(const Operand& src, int64_t count, float low, float high, const char* domain) {
    reads(src, "src", bytes_of(src.type, count));
    Step step(call, Pipe::V, "check");
    for (int64_t first = 0; first < count && !settings().timing_only; first += kChunk) {
        Chunk<float> buffer;
        const int64_t length = std::min(kChunk, count - first);
        const float* values = load_reals(src.type, advanced(src, first).ref.address, buffer, length);
        for (int64_t i = 0; i < length; ++i) {
            const float size = std::fabs(values[i]);
            const bool is_outside = size > high || (size < low && size > 0);
            if (!is_outside ||
                step.core.shadow.origin(advanced(src, first + i).ref.address, src.element_bytes))
                continue;
            char text[32];
            std::snprintf(text, sizeof text, "%g", values[i]);
            if (auto* facts = step.fault("reference.domain"))
                facts->with("value", &text[0]).with("domain", domain);
            return;
        }
    }
}

void Scope::recommend_zero_padding(const Operand& src, const Matrix& shape) {
    if (shape.valid == shape.columns) return;
    reads(src, "src", bytes_of(src.type, shape.rows * shape.columns));
    Step step(call, Pipe::V, "check");
    const int64_t bytes = bytes_of(src.type, shape.columns - shape.valid);
    for (int64_t row = 0; row < shape.rows && !settings().timing_only; ++row) {
        const uint8_t* padding = advanced(src, row * shape.columns + shape.valid).ref.address;
        if (!step.core.shadow.origin(padding, bytes) && std::count(padding, padding + bytes, 0) == bytes)
            continue;
        if (auto* facts = step.fault("reference.padding")) facts->with("row", row).with("valid", shape.valid);
        return;
    }
}

void Scope::leave_undefined(const Operand& operand, const char* role, int64_t bytes) {
    reads(operand, role, bytes);
    if (operand.ref.end) bytes = std::min<int64_t>(bytes, operand.ref.end - operand.ref.address);
    VectorStep(call, "check").leave_scratch(operand.ref.address, bytes);
}

bool Scope::accepts(Type type, const char* row) {
    Step step(call, Pipe::V, "check");
    return step.runs_here() && step.require_type(type, row);
}

bool Scope::accepts(Type type, const Matrix& shape, const char* row) {
    if (!accepts(type, row)) return false;
    Step step(call, Pipe::V, "check");
    // A core with no work has no rows or empty ones, but a struct that was never filled has neither.
    if (shape.rows == 0 && shape.columns == 0) step.fault("library.no-shape");
    if (shape.rows == 0 || shape.columns == 0) return false;
    return step.require_range("the number of rows", shape.rows, 0, INT32_MAX) &&
           step.require_multiple("the stored row length", shape.columns, kBlockBits / bits_of(type)) &&
           step.require_range("the valid row length", shape.valid, 1, shape.columns);
}

bool Scope::require(bool holds, const char* parameter, int64_t value, const char* rule) {
    return tilewright::require(call, holds, parameter, value, rule);
}

void Scope::report_overlap(const char* role) {
    Step step(call, Pipe::V, "check");
    if (auto* facts = step.fault("overlap.forbidden")) facts->with("role", role);
}

void Scope::reads(const Operand& operand, const char* role, int64_t bytes, int64_t alignment) {
    use(operand, role, bytes, alignment, false);
}

void Scope::writes(const Operand& operand, const char* role, int64_t bytes, int64_t alignment) {
    use(operand, role, bytes, alignment, true);
}

void Scope::use(const Operand& operand, const char* role, int64_t bytes, int64_t alignment, bool written) {
    if (bytes <= 0) return;
    Step step(call, Pipe::V, "check");
    if (!step.require_space(operand, role, Space::UB)) step.core.stop();
    const Effect effect = written ? Effect::write : Effect::read;
    check_address(step.core, step.site, {operand.ref, operand.type, role, effect, alignment, {bytes}});
    // What lies beyond its buffer has a finding of its own.
    if (operand.ref.end) bytes = std::min<int64_t>(bytes, operand.ref.end - operand.ref.address);
    const int64_t start = operand.ref.address - area_.ref.address;
    const bool is_own = start >= 0 && start < taken_;
    if (!is_own && (reuses_source || needs_operands_apart_) && (written || is_main_source(role)))
        (written ? results_ : sources_).push_back({role, operand.ref.address, operand.ref.address + bytes});
    if (is_own || start + bytes <= 0 || start >= usable_) return;
    usable_ = std::max(start / kBlockBytes * kBlockBytes, taken_);
    overlapping_role_ = role;
}

bool Scope::has_room(int64_t bytes) {
    if (bytes <= room()) return true;
    Step step(call, Pipe::V, "check");
    const char* kind = !area_.is_given     ? "library.no-free-ub"
                       : overlapping_role_ ? "library.work-area-overlaps"
                                           : "library.work-area-small";
    if (auto* facts = step.fault(kind)) {
        facts->with("needed", taken_ + bytes)
            .with("bytes", usable_)
            .with("role", overlapping_role_ ? overlapping_role_ : "");
    }
    return false;
}

Operand Scope::take(int64_t bytes, Type type) {
    Operand part = as(type, {area_.ref});
    part.ref.address += taken_;
    taken_ += round_up(bytes, kBlockBytes);
    if (taken_ > max_taken_) writes({area_.ref, Type::u8}, "sharedTmpBuffer", taken_);
    max_taken_ = std::max(max_taken_, taken_);
    return part;
}

void Scope::give_back(const Operand& last) { taken_ = last.ref.address - area_.ref.address; }

}  // namespace tilewright::library
