// The norms. Each takes the mean before the variance, which loses no digits to a large mean.
#include "library/formula.h"

namespace tilewright::library {
namespace {

Value row_mean(Value x) { return row_sum(x) / static_cast<double>(x.formula->shape.valid); }

Value column_mean(Value x) {
    return column_total(Operation::add, x) / static_cast<double>(x.formula->shape.rows);
}

Value group_mean(Value x) { return column_mean(row_mean(x)); }

Value inverse_deviation(Value variance, const Norm& norm) { return 1 / sqrt(variance + norm.epsilon); }

void write_affine(Value normalized, const Norm& norm, const Layout& weights = kColumns) {
    Formula& formula = *normalized.formula;
    if (is_given(norm.gamma)) normalized = normalized * formula.read(norm.gamma, "gamma", weights);
    if (is_given(norm.beta)) normalized = normalized + formula.read(norm.beta, "beta", weights);
    formula.write(norm.dst, "dst", normalized);
}

void standardise(Value x, const Norm& norm, Value (*mean_of)(Value), const Layout& weights,
                 const Layout& moments) {
    const Value mean = mean_of(x);
    const Value centred = x - mean;
    const Value variance = mean_of(centred * centred);
    const Value rstd = inverse_deviation(variance, norm);
    write_affine(centred * rstd, norm, weights);
    x.formula->write(norm.mean, "outputMean", mean, moments);
    x.formula->write(norm.variance, "outputVariance", variance, moments);
    x.formula->write(norm.rstd, "outputRstd", rstd, moments);
}

// Calls describe(x) to complete the formula.
template <typename Describe>
void run_norm(Scope& scope, const Norm& norm, const Describe& describe) {
    if (!scope.accepts(norm.src.type, norm.shape)) return;
    Formula formula(norm.shape);
    describe(formula.read(norm.src, "src"));
    formula.run(scope);
}

}  // namespace

void layer_norm(const Request& request, const Norm& norm) {
    Scope scope(request);
    if (is_given(norm.rstd)) scope.keep_operands_apart();
    run_norm(scope, norm, [&](Value x) {
        if (!is_given(norm.rstd)) scope.recommend_zero_padding(norm.src, norm.shape);
        standardise(x, norm, row_mean, kColumns, kPackedRows);
    });
}

void deep_norm(const Request& request, const Norm& norm, float alpha, const Operand& addend) {
    Scope scope(request);
    run_norm(scope, norm, [&](Value x) {
        scope.recommend_zero_padding(norm.src, norm.shape);
        const Value scaled = x * alpha;
        standardise(scaled + x.formula->read(addend, "gxLocal"), norm, row_mean, kColumns, kPackedRows);
    });
}

void rms_norm(const Request& request, const Norm& norm) {
    Scope scope(request);
    if (norm.dst.ref.address == norm.gamma.ref.address) scope.report_overlap("gamma");
    run_norm(scope, norm, [&](Value x) { write_affine(x * inverse_deviation(row_mean(x * x), norm), norm); });
}

// As the reference has it, gamma and beta belong to the rows.
void batch_norm(const Request& request, const Norm& norm) {
    Scope scope(request);
    run_norm(scope, norm, [&](Value x) { standardise(x, norm, column_mean, kPackedRows, kColumns); });
}

void group_norm(const Request& request, const Norm& norm, int64_t images, int64_t groups) {
    Scope scope(request);
    for (int64_t group = 0; group < images * groups; ++group) {
        const int64_t start = group * norm.shape.rows * norm.shape.columns,
                      channel = group % groups * norm.shape.rows;
        const Norm part{norm.shape,
                        norm.epsilon,
                        advanced(norm.dst, start),
                        advanced(norm.src, start),
                        advanced(norm.gamma, channel),
                        advanced(norm.beta, channel),
                        advanced(norm.mean, group),
                        advanced(norm.variance, group)};
        run_norm(scope, part, [&](Value x) { standardise(x, part, group_mean, kPackedRows, kOneElement); });
    }
}

void normalize(const Request& request, const Norm& norm) {
    Scope scope(request);
    run_norm(scope, norm, [&](Value x) {
        Formula& formula = *x.formula;
        const Value rstd = inverse_deviation(formula.read(norm.variance, "inputVariance", kPackedRows), norm);
        write_affine((x - formula.read(norm.mean, "inputMean", kPackedRows)) * rstd, norm);
        formula.write(norm.rstd, "outputRstd", rstd, kPackedRows);
    });
}

void layer_norm_gradient(const Request& request, const Norm& norm, const Operand& dy,
                         const Operand& normalized) {
    Scope scope(request);
    run_norm(scope, norm, [&](Value x) {
        Formula& formula = *x.formula;
        const Value rstd = inverse_deviation(formula.read(norm.variance, "inputVariance", kPackedRows), norm);
        const Value standard = (x - formula.read(norm.mean, "inputMean", kPackedRows)) * rstd;
        const Value weighted = formula.read(dy, "inputDy") * formula.read(norm.gamma, "inputGamma", kColumns);
        const Value slope = row_mean(weighted * standard);
        const Value shift = row_mean(weighted) - slope * row_mean(standard);
        const Value centred = weighted - shift;
        formula.write(norm.dst, "outputPdX", (centred - standard * slope) * rstd);
        formula.write(normalized, "resForGamma", standard);
    });
}

void affine_gradients(const Request& request, const Matrix& shape, const Operand& gamma, const Operand& beta,
                      const Operand& normalized, const Operand& dy) {
    Scope scope(request);
    if (!scope.accepts(dy.type, shape)) return;
    Formula formula(shape);
    const Value gradient = formula.read(dy, "inputDy");
    const Value of_beta = column_total(Operation::add, gradient);
    const Value of_gamma = column_total(Operation::add, gradient * formula.read(normalized, "resForGamma"));
    formula.write(gamma, "outputPdGamma", of_gamma, kColumns);
    formula.write(beta, "outputPdBeta", of_beta, kColumns);
    formula.run(scope);
}

void welford_update(const Request& request, const Moments& dst, const Moments& src, const Operand& x,
                    const WelfordStep& step) {
    Scope scope(request);
    if (!scope.accepts(x.type)) return;
    if (step.carried > step.count) {
        move(scope.call, {1, step.carried}, {dst.mean}, {src.mean});
        move(scope.call, {1, step.carried}, {dst.variance}, {src.variance});
    }
    Formula formula({1, step.count});
    const Value sample = formula.read(x, "inputX"), earlier = formula.read(src.mean, "inputMean");
    const Value change = sample - earlier;
    const Value mean = change * step.weight + earlier;
    const Value squares = change * (sample - mean) + formula.read(src.variance, "inputVariance");
    formula.write(dst.mean, "outputMean", mean);
    formula.write(dst.variance, "outputVariance", squares);
    formula.run(scope);
}

void welford_finalize(const Request& request, const Moments& dst, const Moments& src,
                      const WelfordCounts& counts) {
    Scope scope(request);
    if (!scope.accepts(src.mean.type, {1, counts.lanes}, "WelfordFinalize")) return;
    Formula formula({1, counts.lanes});
    const auto counts_by_place = [&] {
        const Value is_head = formula.index() < static_cast<double>(counts.head_lanes);
        return select(is_head, formula.constant(number(Type::f32, counts.head)), counts.tail);
    };
    const Value weights =
        is_given(counts.of_lanes) ? formula.read(counts.of_lanes, "counts") : counts_by_place();
    const Value means = formula.read(src.mean, "inputMean");
    const Value mean = row_sum(means * weights) * counts.weight;
    const Value offset = means - mean;
    const Value squares = offset * offset * weights + formula.read(src.variance, "inputVariance");
    const Value variance = row_sum(squares) * counts.weight;
    formula.write(dst.mean, "outputMean", mean, kPackedRows);
    formula.write(dst.variance, "outputVariance", variance, kPackedRows);
    formula.run(scope);
}

}  // namespace tilewright::library
