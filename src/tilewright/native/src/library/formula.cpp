// Building a formula. schedule.cpp places its values, and evaluation.cpp issues its instructions.
#include "library/formula.h"

namespace tilewright::library {
namespace {

using Kind = Node::Kind;

constexpr int kUsualNodes = 32;

Varies both(Value x, Value y) { return Varies(x.node().varies | y.node().varies); }

Value cast(Type type, Rounding rounding, Value x) {
    return x.formula->add({Kind::cast, type, x.node().varies, {x.id, kNoNode, kNoNode}, {}, rounding});
}

// A2 compares whole repeats, so the values must lie in the work area, where reading on does no harm.
Value compare(Relation relation, Value x, double y) {
    if (x.node().kind == Kind::input) x = x * 1;
    Node node{Kind::compare, Type::boolean, x.node().varies, {x.id, kNoNode, kNoNode}};
    node.relation = relation;
    node.scalar = number(x.node().type, y);
    return x.formula->add(node);
}

Value reduced(Kind kind, Operation operation, Value x, Varies remains) {
    const auto varies = Varies(x.node().varies & remains);
    return x.formula->add({kind, x.node().type, varies, {x.id, kNoNode, kNoNode}, operation});
}

}  // namespace

const Node& Value::node() const { return formula->nodes[id]; }

Formula::Formula(const Matrix& shape) : shape(shape) { nodes.reserve(kUsualNodes); }
Formula::~Formula() = default;

Value Formula::add(const Node& node) {
    nodes.push_back(node);
    return {this, static_cast<int>(nodes.size()) - 1};
}

int Formula::add_tensor(const Operand& operand, const char* role, const Layout& layout) {
    int64_t row_bytes = layout.is_packed ? bytes_of(operand.type, 1) : kBlockBytes;
    View view{operand, row_bytes};
    if (layout.varies & kByColumn) {
        row_bytes = bytes_of(operand.type, shape.columns);
        view = rows_of(operand, layout.pitch ? layout.pitch : shape.columns);
    }
    if (!(layout.varies & kByRow)) view.pitch = 0;
    tensors.push_back({view, role, layout.is_packed, (shape.rows - 1) * view.pitch + row_bytes, row_bytes});
    return static_cast<int>(tensors.size()) - 1;
}

Value Formula::read_as_stored(const Operand& operand, const char* role, const Layout& layout) {
    return add({.kind = layout.is_packed ? Kind::unpack : Kind::input,
                .type = operand.type,
                .varies = layout.varies,
                .tensor = add_tensor(operand, role, layout)});
}

Value Formula::read(const Operand& operand, const char* role, const Layout& layout) {
    return to(Type::f32, read_as_stored(operand, role, layout));
}

Value Formula::table(const Operand& operand, const char* role, int64_t count) {
    tensors.push_back({{operand}, role, false, bytes_of(operand.type, count)});
    const int tensor = static_cast<int>(tensors.size()) - 1;
    return add({.kind = Kind::table, .type = operand.type, .varies = kUniform, .tensor = tensor});
}

Value Formula::constant(Scalar value, Varies varies) {
    return add({.kind = Kind::constant, .type = value.type, .varies = varies, .scalar = value});
}

Value Formula::index(Type type, Varies varies) { return add({Kind::index, type, varies}); }

void Formula::write(const Operand& operand, const char* role, Value value, const Layout& layout) {
    if (!is_given(operand)) return;
    if (layout.is_packed) value = to(operand.type, value);
    if (bits_of(operand.type) <= 8) value = to(Type::f16, value);
    add({.kind = Kind::store,
         .type = operand.type,
         .varies = layout.varies,
         .sources = {value.id, kNoNode, kNoNode},
         .tensor = add_tensor(operand, role, layout)});
}

Value unary(Operation operation, Value x, double scalar) {
    Node node{Kind::unary, x.node().type, x.node().varies, {x.id, kNoNode, kNoNode}, operation};
    node.scalar = number(node.type, scalar);
    return x.formula->add(node);
}

Value binary(Operation operation, Value x, Value y) {
    return x.formula->add({Kind::binary, x.node().type, both(x, y), {x.id, y.id, kNoNode}, operation});
}

Value rounded(Rounding rounding, Value x) { return cast(Type::f32, rounding, x); }

Value to(Type type, Value x) {
    const Type from = x.node().type;
    if (from == type) return x;
    if (bits_of(from) <= 8 && type != Type::f16) return to(type, to(Type::f16, x));
    return cast(type, nearest(from, type), x);
}

Value like(Value x, double value) {
    return x.formula->constant(number(x.node().type, value), x.node().varies);
}

Value operator+(Value x, Value y) { return binary(Operation::add, x, y); }
Value operator-(Value x, Value y) { return binary(Operation::sub, x, y); }
Value operator*(Value x, Value y) { return binary(Operation::mul, x, y); }
Value operator/(Value x, Value y) { return binary(Operation::div, x, y); }
Value operator-(Value x) { return x * -1; }
Value operator+(Value x, double y) { return unary(Operation::adds, x, y); }
Value operator-(Value x, double y) { return x + -y; }
Value operator-(double x, Value y) { return -y + x; }
Value operator*(Value x, double y) { return unary(Operation::muls, x, y); }
Value operator/(Value x, double y) { return x / like(x, y); }
Value operator/(double x, Value y) { return like(y, x) / y; }
Value min(Value x, double y) { return unary(Operation::mins, x, y); }
Value max(Value x, double y) { return unary(Operation::maxs, x, y); }
Value abs(Value x) { return unary(Operation::abs, x); }
Value exp(Value x) { return unary(Operation::exp, x); }
Value ln(Value x) { return unary(Operation::ln, x); }
Value sqrt(Value x) { return unary(Operation::sqrt, x); }
Value floor(Value x) { return rounded(Rounding::floor, x); }

// The half keeps the rounding of the reciprocal from mattering.
Value quotient(Value place, int64_t size) { return floor((place + 0.5) * (1 / static_cast<double>(size))); }

Value operator<(Value x, double y) { return compare(Relation::less, x, y); }
Value operator>(Value x, double y) { return compare(Relation::greater, x, y); }
Value equals(Value x, double y) { return compare(Relation::equal, x, y); }

Value select(Value condition, Value where_true, Value elsewhere) {
    return condition.formula->add({Kind::select,
                                   where_true.node().type,
                                   both(condition, where_true),
                                   {where_true.id, elsewhere.id, condition.id}});
}

Value select(Value condition, Value where_true, Scalar elsewhere) {
    const Value chosen = select(condition, where_true, Value{condition.formula, kNoNode});
    chosen.formula->nodes[chosen.id].scalar = elsewhere;
    return chosen;
}

Value select(Value condition, Value where_true, double elsewhere) {
    return select(condition, where_true, number(where_true.node().type, elsewhere));
}

Value gather(Value source, Value places) {
    const Type type = source.node().type;
    const Value offsets = to(Type::i32, places * static_cast<double>(bytes_of(type, 1)));
    return source.formula->add({Kind::gather, type, offsets.node().varies, {source.id, offsets.id, kNoNode}});
}

Value row_total(Operation operation, Value x, int64_t columns) {
    const Value total = reduced(Kind::reduce_rows, operation, x, kByRow);
    total.formula->nodes[total.id].columns = columns;
    return total;
}

Value row_sum(Value x) { return row_total(Operation::add, x, x.formula->shape.valid); }
Value row_max(Value x) { return row_total(Operation::max, x, x.formula->shape.valid); }
Value row_min(Value x) { return row_total(Operation::min, x, x.formula->shape.valid); }
Value column_total(Operation operation, Value x) {
    return reduced(Kind::reduce_columns, operation, x, kByColumn);
}

}  // namespace tilewright::library
