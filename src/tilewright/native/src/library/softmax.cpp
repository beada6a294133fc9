// SoftMax, its flash forms and its gradient.
#include "library/functions.h"
#include "tilewright/tensor.h"

namespace tilewright::library {
namespace {

using Form = Softmax::Form;

Layout statistics_of(const Softmax& what) { return what.is_packed ? kPackedRows : kRowBlocks; }

void describe_simple(Formula& formula, const Softmax& what) {
    const Value shifted = formula.read(what.src, "src") - formula.read(what.max, "inMaxTensor", kRowBlocks);
    const Value powers = exp(shifted);
    formula.write(what.dst, "dst", powers / formula.read(what.sum, "inSumTensor", kRowBlocks));
}

void describe_first(Formula& formula, const Softmax& what) {
    const Value x = formula.read(what.src, "src");
    const Value max = row_max(x);
    const Value shifted = x - max;
    Value result = exp(shifted);
    const Value sum = row_sum(result);
    // The reference gives LogSoftMax to base 10.
    if (what.form == Form::logarithm) result = (shifted - ln(sum)) * (1 / kLn10);
    if (what.form == Form::plain || what.form == Form::flash) result = result / sum;
    formula.write(what.dst, "dst", result);
    formula.write(what.max, "maxTensor", max, statistics_of(what));
    formula.write(what.sum, "sumTensor", sum, statistics_of(what));
}

void describe_update(Formula& formula, const Softmax& what) {
    const Layout statistics = statistics_of(what);
    const Value x = formula.read(what.src, "src");
    const Value own_max = row_max(x);
    const Value earlier_max = formula.read(what.earlier_max, "inMaxTensor", statistics);
    const Value max = binary(Operation::max, own_max, earlier_max);
    Value rescale = exp(earlier_max - max);
    const Value carried = formula.read(what.earlier_sum, "inSumTensor", statistics) * rescale;
    Value result = exp(x - max);
    const Value sum = row_sum(result) + carried;
    if (what.form == Form::flash) {
        result = result / sum;
        rescale = carried / sum;
    }
    formula.write(what.dst, "dst", result);
    formula.write(what.max, "maxTensor", max, statistics);
    formula.write(what.sum, "sumTensor", sum, statistics);
    formula.write(what.rescale, "expMaxTensor", rescale, statistics);
    formula.write(what.own_max, "outReduceMax", own_max, statistics);
}

}  // namespace

void softmax(const Request& request, const Softmax& what) {
    Scope scope(request);
    if (!scope.accepts(what.src.type, kFloats, what.shape)) return;
    Formula formula(what.shape);
    if (what.form == Form::simple) {
        describe_simple(formula, what);
    } else if (is_given(what.earlier_max)) {
        describe_update(formula, what);
    } else {
        describe_first(formula, what);
    }
    formula.run(scope);
}

void softmax_gradient(const Request& request, const Matrix& shape, const Operand& dst, const Operand& grad,
                      const Operand& src, bool only_sums) {
    Scope scope(request);
    if (!scope.accepts(src.type, kFloats, shape)) return;
    Formula formula(shape);
    const Value y = formula.read(src, "src"), dy = formula.read(grad, "gradTensor");
    const Value sum = row_sum(dy * y);
    formula.write(dst, "dst", only_sums ? sum : (dy - sum) * y, only_sums ? kRowBlocks : Layout{});
    formula.run(scope);
}

bool adjust_softmax(const Call& call, const Matrix& shape, const Operand& result, const Operand& max,
                    bool is_packed, uint32_t from, Scalar to) {
    Scope scope({call});
    if (!scope.accepts(result.type, kFloats, shape)) return false;
    bool found = false;
    for (int64_t row = 0; row < shape.rows; ++row) {
        const void* bits = scalar_read(call, max, row * (is_packed ? max.element_bytes : kBlockBytes));
        if (__builtin_memcmp(bits, &from, max.element_bytes) != 0) continue;
        duplicate(call, Extent::counted(shape.columns), {advanced(result, row * shape.columns)}, to);
        found = true;
    }
    return found;
}

}  // namespace tilewright::library
