// A matrix that a formula takes as several strips of columns, as the NZ format stores it.
#pragma once

#include "library/formula.h"

namespace tilewright::library {

struct Strips {
    template <typename Change>
    Strips each(const Change& change) const {
        Strips changed{{}, valid};
        for (int64_t strip = 0; strip < std::ssize(values); ++strip)
            changed.values.push_back(change(values[strip], strip));
        return changed;
    }

    std::vector<Value> values;
    int64_t valid;  // columns, over all strips
};

// Its own shape is that of one strip.
class StripFormula : public Formula {
public:
    // Those of the NZ format, or else a single one.
    explicit StripFormula(const Matrix& whole);
    StripFormula(const Matrix& whole, int64_t width);

    Strips read_strips(const Operand& operand, const char* role);
    void write_strips(const Operand& operand, const char* role, const Strips& strips);

private:
    Operand strip_of(const Operand& operand, int64_t strip) const;
    Layout layout() const { return {.pitch = whole_.is_nz ? shape.columns : whole_.columns}; }

    const Matrix whole_;
};

// The second operand has one value for each row.
Strips operator-(const Strips& x, Value y);
Strips operator*(const Strips& x, Value y);
Strips operator/(const Strips& x, Value y);

Strips operator*(const Strips& x, const Strips& y);
Strips operator*(const Strips& x, double y);
Strips exp(const Strips& x);
Value row_sum(const Strips& x);
Value row_max(const Strips& x);

}  // namespace tilewright::library
