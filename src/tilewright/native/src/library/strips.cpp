#include "library/strips.h"

namespace tilewright::library {
namespace {

// Whole strips are combined lane by lane first, since reducing costs much more.
Value row_total(Operation operation, const Strips& x) {
    const int64_t width = x.values[0].formula->shape.columns, whole = x.valid / width, rest = x.valid % width;
    if (whole == 0) return row_total(operation, x.values[0], rest);
    Value lanes = x.values[0];
    for (int64_t strip = 1; strip < whole; ++strip) lanes = binary(operation, x.values[strip], lanes);
    const Value total = row_total(operation, lanes, width);
    return rest ? binary(operation, total, row_total(operation, x.values[whole], rest)) : total;
}

}  // namespace

StripFormula::StripFormula(const Matrix& whole)
    : StripFormula(whole, whole.is_nz ? kFractalLines : whole.columns) {}

StripFormula::StripFormula(const Matrix& whole, int64_t width)
    : Formula({whole.rows, width}), whole_(whole) {}

Operand StripFormula::strip_of(const Operand& operand, int64_t strip) const {
    return advanced(operand, strip * shape.columns * (whole_.is_nz ? shape.rows : 1));
}

Strips StripFormula::read_strips(const Operand& operand, const char* role) {
    Strips strips{{}, whole_.valid};
    for (int64_t strip = 0; strip < whole_.columns / shape.columns; ++strip)
        strips.values.push_back(read(strip_of(operand, strip), role, layout()));
    return strips;
}

void StripFormula::write_strips(const Operand& operand, const char* role, const Strips& strips) {
    for (int64_t strip = 0; strip < std::ssize(strips.values); ++strip)
        write(strip_of(operand, strip), role, strips.values[strip], layout());
}

Strips operator-(const Strips& x, Value y) {
    return x.each([&](Value value, int64_t) { return value - y; });
}

Strips operator*(const Strips& x, Value y) {
    return x.each([&](Value value, int64_t) { return value * y; });
}

Strips operator/(const Strips& x, Value y) {
    return x.each([&](Value value, int64_t) { return value / y; });
}

Strips operator*(const Strips& x, const Strips& y) {
    return x.each([&](Value value, int64_t strip) { return value * y.values[strip]; });
}

Strips operator*(const Strips& x, double y) {
    return x.each([&](Value value, int64_t) { return value * y; });
}

Strips exp(const Strips& x) {
    return x.each([](Value value, int64_t) { return exp(value); });
}

Value row_sum(const Strips& x) { return row_total(Operation::add, x); }
Value row_max(const Strips& x) { return row_total(Operation::max, x); }

}  // namespace tilewright::library
