// Issuing the instructions of a formula, tile by tile.
#include <algorithm>

#include "library/schedule.h"

namespace tilewright::library {
namespace {

using Kind = Node::Kind;

class Tile {
public:
    Tile(const Call& call, const Formula& formula, const Schedule& schedule, const Operand& work,
         Size largest)
        : call_(call), formula_(formula), schedule_(schedule), largest_(largest) {
        for (int kind = 0; kind <= kSlotKinds; ++kind)
            slots_[kind] = advanced(work, schedule.offset_of(SlotKind(kind), largest));
    }

    void evaluate(int64_t row, int64_t column) {
        row_ = row;
        column_ = column;
        size_ = {std::min(largest_.rows, formula_.shape.rows - row),
                 std::min(largest_.columns, formula_.shape.columns - column)};
        for (int id = 0; id < std::ssize(formula_.nodes); ++id) issue(formula_.nodes[id], view_of(id));
    }

private:
    Size size_of(const Node& node) const {
        return {node.varies & kByRow ? size_.rows : 1,
                node.varies & kByColumn ? size_.columns : kFloatsInBlock};
    }

    View part_of(int tensor, const Node& node) const {
        return formula_.tensors[tensor].view.at(row_, node.varies & kByColumn ? column_ : 0);
    }

    View view_of(int id) const {
        const Node& node = formula_.nodes[id];
        const Place& place = schedule_.place_of(id);
        if (place.tensor != kNoNode) return part_of(place.tensor, node);
        const int64_t bytes = schedule_.slot_bytes(place.kind, largest_);
        const Type type = node.type == Type::boolean ? Type::u8 : node.type;
        View view =
            rows_of(as(type, advanced(slots_[place.kind], place.slot * bytes)), size_of(node).columns);
        view.operand.ref.end = view.operand.ref.address + bytes;
        if (!(node.varies & kByRow)) view.pitch = 0;
        return view;
    }

    View source(const Node& node, int which) const {
        View view = view_of(node.sources[which]);
        view.is_splat = node.varies & kByColumn && !(formula_.nodes[node.sources[which]].varies & kByColumn);
        return view;
    }

    void issue(const Node& node, const View& dst) const {
        const Size size = size_of(node);
        const Extent all = Extent::counted(size.rows * size.columns);
        switch (node.kind) {
            case Kind::input:
            case Kind::table: return;
            case Kind::unpack: return unpack(part_of(node.tensor, node).operand, size.rows, dst);
            case Kind::constant: return fill(size, dst, node.scalar);
            case Kind::index:
                return create_index(call_, all, {dst.operand}, number(node.type, double(column_)));
            case Kind::unary: return map(call_, node.operation, size, dst, source(node, 0), node.scalar);
            case Kind::binary:
                return combine(call_, node.operation, size, dst, source(node, 0), source(node, 1));
            case Kind::cast: return convert(call_, node.rounding, size, dst, source(node, 0));
            case Kind::compare: return compare_lanes(node, size.rows * size.columns, dst.operand);
            case Kind::select: return select_lanes(node, all, dst.operand);
            case Kind::gather:
                return gather(call_, all, {dst.operand}, source(node, 0).operand, source(node, 1).operand, 0);
            case Kind::reduce_rows:
                return reduce_rows(node.operation, {size.rows, node.columns}, dst, source(node, 0));
            case Kind::reduce_columns:
                return fold_rows(call_, node.operation, {size_.rows, size.columns}, dst, source(node, 0));
            case Kind::store: return store(node, size, dst);
        }
    }

    void fill(Size size, const View& dst, Scalar value) const {
        const int64_t pitch = dst.pitch * 8 / bits_of(value.type);
        duplicate(call_, Extent::counted((size.rows - 1) * pitch + size.columns), {dst.operand}, value);
    }

    // Brcb reads from the start of a block.
    void unpack(const Operand& packed, int64_t rows, const View& dst) const {
        const auto early = static_cast<int64_t>(reinterpret_cast<uintptr_t>(packed.ref.address) %
                                                kBlockBytes / packed.element_bytes);
        const View blocks{as(packed.type, slots_[kSlotKinds]), kBlockBytes};
        broadcast_blocks(call_, ceil_div(early + rows, kRepeatBlocks), {blocks.operand},
                         advanced(packed, -early));
        move(call_, {rows, kBlockBytes / packed.element_bytes}, dst, blocks.at(early));
    }

    void compare_lanes(const Node& node, int64_t count, const Operand& bits) const {
        const Operand src = source(node, 0).operand;
        const int64_t width = kRepeatBytes / src.element_bytes;
        const Extent extent =
            count < width ? Extent::repeated(count, 1) : Extent::counted(round_up(count, width));
        compare(call_, node.relation, extent, bits, {src}, {nullptr, node.scalar});
    }

    void select_lanes(const Node& node, const Extent& extent, const Operand& dst) const {
        const Operand bits = source(node, 2).operand;
        const bool has_tensor = node.sources[1] != kNoNode;
        const Strided tensor{has_tensor ? source(node, 1).operand : dst};
        const TensorOrScalar elsewhere{has_tensor ? &tensor : nullptr, node.scalar};
        select(call_, has_tensor ? SelectMode::with_tensor : SelectMode::with_scalar, extent, {dst}, &bits,
               {source(node, 0).operand}, &elsewhere);
    }

    // Long rows are first folded to one repeat, since reducing costs much more than adding.
    void reduce_rows(Operation operation, Size size, const View& dst, View src) const {
        constexpr int64_t kWidth = kRepeatBytes / sizeof(float);
        const Operand packed = as(Type::f32, slots_[kSlotKinds]);
        const int64_t rows = size.rows, columns = size.columns, pieces = columns / kWidth;
        if (columns > kWidth) {
            const View folded{advanced(packed, round_up(rows, kFloatsInBlock)), kRepeatBytes};
            if (pieces > 2 * rows) {
                for (int64_t row = 0; row < rows; ++row)
                    fold_rows(call_, operation, {pieces, kWidth}, folded.at(row),
                              {src.at(row).operand, kRepeatBytes});
            } else {
                move(call_, {rows, kWidth}, folded, src);
                for (int64_t piece = 1; piece < pieces; ++piece)
                    combine(call_, operation, {rows, kWidth}, folded, src.at(0, piece * kWidth), folded);
            }
            combine(call_, operation, {rows, columns % kWidth}, folded, src.at(0, pieces * kWidth), folded);
            src = folded;
        }
        const Reduction reduction = operation == Operation::add   ? Reduction::sum
                                    : operation == Operation::max ? Reduction::max
                                                                  : Reduction::min;
        reduce_short_rows(call_, reduction, {rows, std::min(columns, kWidth)}, packed, 1, src);
        broadcast_blocks(call_, ceil_div(rows, kRepeatBlocks), {dst.operand}, packed);
    }

    void store(const Node& node, Size size, const View& dst) const {
        View value = source(node, 0);
        if (schedule_.place_of(node.sources[0]).tensor == node.tensor) return;
        // Only a reduction can write single elements at any address.
        if (formula_.tensors[node.tensor].is_packed)
            return reduce_short_rows(call_, Reduction::max, {size.rows, 1}, dst.operand, 1, value);
        if (!(node.varies & kByColumn)) {
            size.columns = kBlockBytes / dst.operand.element_bytes;
            value.is_splat = size.columns > kFloatsInBlock;
        }
        move(call_, size, dst, value);
    }

    const Call& call_;
    const Formula& formula_;
    const Schedule& schedule_;
    const Size largest_;
    Operand slots_[kSlotKinds + 1];
    int64_t row_ = 0;
    int64_t column_ = 0;
    Size size_ = {};
};

// A result may share memory with an input only if its writing never overtakes the reading.
bool check_tensors(Scope& scope, const Formula& formula) {
    for (const Node& node : formula.nodes) {
        if (node.tensor == kNoNode) continue;
        const Tensor& tensor = formula.tensors[node.tensor];
        const Operand& operand = tensor.view.operand;
        const int64_t alignment = tensor.is_packed ? operand.element_bytes : kBlockBytes;
        if (node.kind != Kind::store) {
            scope.reads(operand, tensor.role, tensor.bytes, alignment);
            continue;
        }
        scope.writes(operand, tensor.role, tensor.bytes, alignment);
        for (const Node& input : formula.nodes) {
            if (input.tensor == kNoNode || input.kind == Kind::store) continue;
            const Tensor& other = formula.tensors[input.tensor];
            const bool trails = other.view.operand.ref.address >= operand.ref.address &&
                                input.varies == node.varies && bits_of(input.type) >= bits_of(node.type);
            if (trails || !overlap(tensor, other)) continue;
            scope.report_overlap(other.role);
            return false;
        }
    }
    return true;
}

}  // namespace

void Formula::run(Scope& scope) const {
    if (shape.rows <= 0 || shape.columns <= 0 || !check_tensors(scope, *this)) return;
    const Schedule schedule(*this);
    if (!scope.has_room(schedule.bytes_for(schedule.smallest_tile()))) return;
    const Size size = schedule.largest_tile(scope.room());
    const Operand work = scope.take(schedule.bytes_for(size), Type::u8);
    Tile tile(scope.call, *this, schedule, work, size);
    for (int64_t row = 0; row < shape.rows; row += size.rows) {
        for (int64_t column = 0; column < shape.columns; column += size.columns) tile.evaluate(row, column);
    }
    scope.give_back(work);
}

WorkRate Formula::rate() const { return Schedule(*this).rate(); }

}  // namespace tilewright::library
