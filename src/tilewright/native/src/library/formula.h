// Arithmetic on a matrix in UB, written as expressions. Each operator stands for one vector instruction.
//
//     Formula formula({rows, columns});
//     const Value x = formula.read(src, "src");
//     formula.write(dst, "dst", x - row_max(x));
//     formula.run(scope);
//
// run() finds each value a place in the work area or in dst, and takes the matrix in tiles that fit there.
#pragma once

#include "library/sweep.h"

namespace tilewright::library {

// What a value varies with. One that does not vary by column is kept as a block of copies.
enum Varies : uint8_t { kUniform = 0, kByRow = 1, kByColumn = 2, kByElement = kByRow | kByColumn };

// How a user's tensor holds a value.
struct Layout {
    Varies varies = kByElement;
    bool is_packed = false;  // one element for each row, rather than a block
    int64_t pitch = 0;       // in elements, if it is not the formula's columns padded to a block
};
inline constexpr Layout kColumns{kByColumn};
inline constexpr Layout kRowBlocks{kByRow};
inline constexpr Layout kPackedRows{kByRow, true};
inline constexpr Layout kOneElement{kUniform, true};

inline constexpr int kNoNode = -1;

struct Node {
    // clang-format off
    enum class Kind : uint8_t {
        input, table, unpack, constant, index, unary, binary, cast, compare, select, gather,
        reduce_rows, reduce_columns, store,
    };
    // clang-format on

    Kind kind;
    Type type;  // boolean for the bits of a comparison
    Varies varies;
    int sources[3] = {kNoNode, kNoNode, kNoNode};
    Operation operation = {};
    Rounding rounding = {};
    Relation relation = {};
    Scalar scalar = {};
    int tensor = kNoNode;
    int64_t columns = 0;  // that a reduction of rows covers
};

// A user's tensor that a node reads or writes.
struct Tensor {
    View view;
    const char* role;
    bool is_packed;
    int64_t bytes;
    int64_t row_bytes = bytes;
};

class Formula;

struct Value {
    const Node& node() const;

    Formula* formula;
    int id;
};

class Formula {
public:
    explicit Formula(const Matrix& shape);
    ~Formula();

    // As floats.
    Value read(const Operand& operand, const char* role, const Layout& layout = {});
    Value read_as_stored(const Operand& operand, const char* role, const Layout& layout = {});
    // Elements for gather() to pick from.
    Value table(const Operand& operand, const char* role, int64_t count);
    Value constant(Scalar value, Varies varies = kByElement);
    // Counts the elements of a single row from 0. With several rows, it counts from the start of each tile.
    Value index(Type type = Type::f32, Varies varies = kByElement);
    // Does nothing for an operand that is left out. Write after all reading, since tensors may coincide.
    void write(const Operand& operand, const char* role, Value value, const Layout& layout = {});

    void run(Scope& scope) const;
    // Holds for any operands of the same types.
    WorkRate rate() const;

    Value add(const Node& node);

    const Matrix shape;
    std::vector<Node> nodes;
    std::vector<Tensor> tensors;

private:
    int add_tensor(const Operand& operand, const char* role, const Layout& layout);
};

Value unary(Operation operation, Value x, double scalar = 0);
Value binary(Operation operation, Value x, Value y);
Value rounded(Rounding rounding, Value x);
// To the nearest value, through half where A2 has no direct conversion.
Value to(Type type, Value x);
// A constant with the type and the extent of `x`.
Value like(Value x, double value);

Value operator+(Value x, Value y);
Value operator-(Value x, Value y);
Value operator*(Value x, Value y);
Value operator/(Value x, Value y);
Value operator-(Value x);
Value operator+(Value x, double y);
Value operator-(Value x, double y);
Value operator-(double x, Value y);
Value operator*(Value x, double y);
Value operator/(Value x, double y);
Value operator/(double x, Value y);
Value min(Value x, double y);
Value max(Value x, double y);
Value abs(Value x);
Value exp(Value x);
Value ln(Value x);
Value sqrt(Value x);
Value floor(Value x);
// Of whole numbers, rounded down.
Value quotient(Value place, int64_t size);

// These and gather() need rows with no padding between them.
Value operator<(Value x, double y);
Value operator>(Value x, double y);
Value equals(Value x, double y);
Value select(Value condition, Value where_true, Value elsewhere);
Value select(Value condition, Value where_true, double elsewhere);
Value select(Value condition, Value where_true, Scalar elsewhere);
// `source` is a table, or a computed value of the same tile. `places` count its elements.
Value gather(Value source, Value places);

// Over the valid columns of each row.
Value row_sum(Value x);
Value row_max(Value x);
Value row_min(Value x);
Value row_total(Operation operation, Value x, int64_t columns);
// Over all rows.
Value column_total(Operation operation, Value x);

}  // namespace tilewright::library
