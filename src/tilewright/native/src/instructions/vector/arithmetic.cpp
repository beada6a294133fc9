// Runs the rows of operations.cpp.
#include "instructions/vector/formats.h"
#include "instructions/vector/lanewise.h"
#include "instructions/vector/operations.h"
#include "instructions/vector/rounding.h"

namespace tilewright {
namespace {

bool reads_dst(const OperationRow& row) {
    return row.trait == Trait::adds_product || row.trait == Trait::multiplies_dst;
}

// The sources are src0, then src1 unless there is a scalar or no second value, then dst if it is read.
class Arithmetic : public Lanewise {
public:
    Arithmetic(const OperationRow& row, Type from, Type to, bool has_src1, const SaturationRegister& modes)
        : row_(row), from_(from), to_(to), has_src1_(has_src1), modes_(modes) {}

protected:
    ~Arithmetic() = default;
    const uint8_t* old_dst(const Batch& batch) const { return batch.sources[has_src1_ ? 2 : 1]; }

    const OperationRow& row_;
    const Type from_;
    const Type to_;
    const bool has_src1_;
    const SaturationRegister modes_;
};

class RealArithmetic final : public Arithmetic {
public:
    using Arithmetic::Arithmetic;
    void set_scalar(const Scalar& scalar, int64_t count) {
        std::fill_n(second_.values, count, real_of(scalar));
    }

private:
    void compute(const Batch& batch) override {
        const int64_t count = batch.count;
        Chunk<float> first, old, result;
        const float* a = load_reals(from_, batch.sources[0], first, count);
        const float* b = has_src1_ ? load_reals(from_, batch.sources[1], second_, count) : second_;
        if (reads_dst(row_)) {
            const float* c = load_reals(to_, old_dst(batch), old, count);
            if (row_.trait == Trait::multiplies_dst) std::swap(b, c);
            // The chip rounds the product before it adds.
            row_of(Operation::mul).reals(first, a, b, count);
            if (modes_.floats) saturate(to_, first, count);
            round_to_type(to_, first, count);
            a = first;
            b = c;
        }
        if (flushes_) {
            a = without_subnormals(from_, first, a, count);
            if (has_src1_) b = without_subnormals(from_, second_, b, count);
        } else if (to_ == Type::f32) {
            return row_.reals(reinterpret_cast<float*>(batch.dst), a, b, count);
        }
        row_.reals(result, a, b, count);
        if (flushes_) without_subnormals(from_, result, result, count);
        if (is_real(to_)) {
            if (modes_.floats) saturate(to_, result, count);
            return store_reals(to_, batch.dst, result, count);
        }
        round_to_type(from_, result, count);
        round_to_whole(Rounding::even, result, result, count);
        store_whole_reals(to_, batch.dst, result, count, true);
    }

    const bool flushes_ = opcode_of(row_.opcode).flushes;
    Chunk<float> second_;
};

// The latest Not of undefined bytes. Kernels clear a tensor with v & ~v, which is 0 whatever v holds.
struct Complement {
    void note(const uint8_t* to, const uint8_t* from, int64_t bytes) {
        if (from != end || to - from != distance) begin = from;
        end = from + bytes;
        distance = to - from;
    }
    bool pairs(const uint8_t* a, const uint8_t* b) const {
        if (a - b == distance) std::swap(a, b);
        return b - a == distance && a >= begin && a < end && (*a ^ *b) == 0xFF;
    }

    const uint8_t* begin = nullptr;
    const uint8_t* end = nullptr;
    int64_t distance = 0;
};

class IntegerArithmetic final : public Arithmetic {
public:
    using Arithmetic::Arithmetic;
    void set_scalar(const Scalar& scalar, int64_t count) {
        const int64_t value = integer_of(scalar);
        std::fill_n(second_.values, count, row_.trait == Trait::shifts ? value & 63 : value);
    }

private:
    void compute(const Batch& batch) override {
        const int64_t count = batch.count;
        Chunk<int64_t> first, old, result;
        load_integers(from_, batch.sources[0], first, count);
        if (has_src1_) load_integers(from_, batch.sources[1], second_, count);
        const int64_t* b = second_;
        if (reads_dst(row_)) {
            load_integers(to_, old_dst(batch), old, count);
            const int64_t* c = old;
            if (row_.trait == Trait::multiplies_dst) std::swap(b, c);
            row_of(Operation::mul).integers(first, first, b, count);
            b = c;
        }
        row_.integers(result, first, b, count);
        if (row_.operation == Operation::shift_left) keep_signs(result, first, count);
        if (row_.trait == Trait::converts) clamp_integers(to_, result, count);
        store_integers(to_, batch.dst, result, count);
    }

    // By the vendor's reference, a signed shift to the left drops the bits below the sign, not the sign.
    void keep_signs(int64_t* shifted, const int64_t* before, int64_t count) const {
        if (!has_sign()) return;
        const int64_t signs = int64_t{-1} << (bits_of(to_) - 1);
        for (int64_t i = 0; i < count; ++i) shifted[i] = (shifted[i] & ~signs) | (before[i] & signs);
    }

    bool has_sign() const { return TypeSet{Type::i8, Type::i16, Type::i32, Type::i64}.has(to_); }

    // Kernels take a byte out of a wider lane by shifting the rest, which may be padding, out of it.
    void shift_undefined(Shadow& shadow, const Batch& batch) {
        const int bits = bits_of(to_), width = bits / 8, by = second_[0];
        for (int64_t at = 0; at < batch.count * width; at += width) {
            const Origin origin = shadow.origin(batch.sources[0] + at, width);
            uint64_t before = 0;
            for (int i = 0; origin && i < width; ++i)
                before |= uint64_t{shadow.undefined_bits(batch.sources[0] + at + i)} << 8 * i;
            const uint64_t signs = has_sign() ? ~uint64_t{0} << (bits - 1) : 0;
            const uint64_t unknown_signs = before & signs ? signs : 0;
            const uint64_t after = row_.operation == Operation::shift_left
                                       ? (before << by & ~signs) | unknown_signs
                                       : before >> by | static_cast<int64_t>(unknown_signs) >> by;
            const bool is_garbage = __builtin_popcountll(before) == bits;
            for (int i = 0; i < width; ++i)
                shadow.set_bits(batch.dst + at + i, is_garbage ? 0xFF : after >> 8 * i, origin);
        }
    }

    // Masks from Compare are combined bit by bit, and a defined 0 or 1 can decide a result on its own.
    void pass_undefined(Shadow& shadow, const Batch& batch) override {
        const int64_t bytes = dst_->bytes(0, batch.count);
        // Unlike a float, which may be NaN, any integer times 0 is 0.
        if (row_.operation == Operation::muls && second_[0] == 0) return shadow.set(batch.dst, bytes, 0);
        const bool shifts =
            row_.operation == Operation::shift_left || row_.operation == Operation::shift_right;
        if (shifts && !has_src1_ && shadow.origin(batch.sources[0], bytes))
            return shift_undefined(shadow, batch);
        if (row_.trait != Trait::bitwise) return Lanewise::pass_undefined(shadow, batch);
        Complement& complement = current_core().state<Complement>();
        if (!has_src1_) {
            complement.note(batch.dst, batch.sources[0], bytes);
            return shadow.copy(batch.dst, batch.sources[0], bytes);
        }
        const Origin origin =
            worse(shadow.origin(batch.sources[0], bytes), shadow.origin(batch.sources[1], bytes));
        if (origin == 0) return shadow.set(batch.dst, bytes, 0);
        const uint8_t flip = row_.operation == Operation::bit_and ? 0 : 0xFF;
        for (int64_t i = 0; i < bytes; ++i) {
            const uint8_t* a = batch.sources[0] + i;
            const uint8_t* b = batch.sources[1] + i;
            const uint8_t unknown_a = shadow.undefined_bits(a), unknown_b = shadow.undefined_bits(b);
            const uint8_t undecided =
                complement.pairs(a, b) ? 0 : (unknown_a | (*a ^ flip)) & (unknown_b | (*b ^ flip));
            shadow.set_bits(batch.dst + i, (unknown_a | unknown_b) & undecided, origin);
        }
    }

    Chunk<int64_t> second_;
};

void check_types(VectorStep& step, const OperationRow& row, Type from, Type to) {
    if (from == to && row.trait != Trait::converts) {
        step.require_type(from);
    } else if (step.checks_types() && !opcode_of(row.opcode).has_pair(from, to)) {
        report_missing_pair(step, from, to);
    }
}

Type unsigned_like(Type type) {
    return static_cast<Type>(index_of(Type::u8) + __builtin_ctz(std::max(bits_of(type), 8) / 8));
}

void apply(VectorStep& step, const OperationRow& row, const Extent& extent, const Strided& dst,
           const Strided& src0, const Strided* src1, const Scalar& scalar) {
    Type from = src0.operand.type, to = dst.operand.type;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(from), bits_of(to)));
    if (lanes.empty()) return;
    check_types(step, row, from, to);
    if (row.trait == Trait::estimates) step.fault("vector.estimate");
    if (row.trait == Trait::shifts) step.require_range("scalarValue", integer_of(scalar), 0, bits_of(to));
    if (row.trait == Trait::bitwise && to != Type::i4) from = to = unsigned_like(to);

    const Stream result = step.stream(dst, src1 ? kBinaryDst : kUnaryDst, lanes);
    const Stream first = step.stream(src0, src1 ? kBinarySrc0 : kUnarySrc, lanes);
    const Stream second = src1 ? step.stream(*src1, kBinarySrc1, lanes) : first;
    const Stream* sources[kMaxSources] = {&first};
    size_t source_count = 1;
    if (src1) sources[source_count++] = &second;
    if (reads_dst(row)) sources[source_count++] = &result;

    const auto run = [&](auto&& arithmetic) {
        if (!src1) arithmetic.set_scalar(scalar, std::min(lanes.total_reach(), kChunk));
        arithmetic.run(step, lanes, result, {sources, source_count},
                       row.trait == Trait::folds ? OverlapRule::folds : OverlapRule::usual);
    };
    const auto& modes = step.core.state<SaturationRegister>();
    const bool real_result = is_real(to) || (is_integer(to) && row.trait == Trait::converts);
    // An int64_t cannot order or shift the upper half of uint64_t.
    const bool fits = from != Type::u64 || row.trait == Trait::bitwise;
    if (row.reals && is_real(from) && real_result) {
        run(RealArithmetic(row, from, to, src1, modes));
    } else if (row.integers && is_integer(from) && is_integer(to) && fits) {
        run(IntegerArithmetic(row, from, to, src1, modes));
    } else if (from == to && step.opcode().types.has(from)) {
        if (auto* facts = step.fault("unsupported.type")) facts->with("type", name_of(from));
        step.core.stop();
    } else {
        step.leave_undefined(result, lanes);
    }
}

}  // namespace

void unary(const Call& call, Operation operation, const Extent& extent, const Strided& dst,
           const Strided& src, Scalar scalar) {
    const OperationRow& row = row_of(operation);
    VectorStep step(call, row.opcode);
    if (step.runs_here()) apply(step, row, extent, dst, src, nullptr, scalar);
}

void binary(const Call& call, Operation operation, const Extent& extent, const Strided& dst,
            const Strided& src0, const Strided& src1) {
    const OperationRow& row = row_of(operation);
    VectorStep step(call, row.opcode);
    if (!step.runs_here()) return;
    const Type type = dst.operand.type;
    const bool in_halves = row.trait == Trait::bitwise && extent.form == Extent::Form::count &&
                           (type == Type::i32 || type == Type::u32) && !step.opcode().types.has(type);
    if (!in_halves) return apply(step, row, extent, dst, src0, &src1, {});
    // The API takes 32-bit integers in this form, but counts in 16-bit halves.
    if (auto* facts = step.fault("vector.counts-halves")) {
        facts->with("type", name_of(type)).with("count", extent.mask.leading);
    }
    const auto halves = [](const Strided& whole) { return Strided{{whole.operand.ref, Type::u16, 2}}; };
    const Strided second = halves(src1);
    apply(step, row, extent, halves(dst), halves(src0), &second, {});
}

}  // namespace tilewright
