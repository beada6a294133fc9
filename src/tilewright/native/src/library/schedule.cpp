#include "library/schedule.h"

#include <algorithm>

namespace tilewright::library {
namespace {

using Kind = Node::Kind;

constexpr int64_t kFloatsInRepeat = kRepeatBytes / sizeof(float);
constexpr int64_t kHalvesInBlock = 16;
// Brcb spreads 8 rows in each of at most 255 repeats, and may start up to a block early.
constexpr int64_t kMaxTileRows = 255 * 8 - kHalvesInBlock;

bool is_computed(const Node& node) {
    return node.kind != Kind::input && node.kind != Kind::table && node.kind != Kind::store;
}

SlotKind slot_kind(const Node& node) {
    if (node.type == Type::boolean) return kBitSlot;
    return node.varies == kByElement ? kElementSlot : node.varies == kByColumn ? kColumnSlot : kRowSlot;
}

// The largest number from `low` to `high` that fits, where `low` does.
template <typename Fits>
int64_t largest(int64_t low, int64_t high, const Fits& fits) {
    if (fits(high)) return high;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        (fits(middle) ? low : high) = middle;
    }
    return low;
}

}  // namespace

bool overlap(const Tensor& first, const Tensor& second) {
    const int64_t distance = second.view.operand.ref.address - first.view.operand.ref.address;
    if (distance >= first.bytes || -distance >= second.bytes) return false;
    const int64_t pitch = first.view.pitch;
    if (pitch == 0 || pitch != second.view.pitch) return true;
    // Strips of one matrix lie between each other's rows.
    const int64_t along_row = (distance % pitch + pitch) % pitch;
    return along_row < first.row_bytes || pitch - along_row < second.row_bytes;
}

Schedule::Schedule(const Formula& formula) : formula_(formula), uses_(formula.nodes.size()) {
    survey();
    place_in_results();
    place_in_slots();
}

void Schedule::survey() {
    for (int id = 0; id < std::ssize(uses_); ++id) {
        const Node& node = formula_.nodes[id];
        for (const int source : node.sources) {
            if (source != kNoNode) uses_[source].last = id;
        }
        uses_[id].last = id;
        if (!is_computed(node)) uses_[id].place.tensor = node.tensor;
        if (node.kind == Kind::compare) uses_[node.sources[0]].is_compared = true;
        if (node.tensor != kNoNode && node.varies & kByColumn)
            granule_ = std::max(granule_, kBlockBytes * 8 / bits_of(node.type));
        reduces_rows_ |= node.kind == Kind::reduce_rows;
        needs_whole_rows_ |= node.kind == Kind::gather && is_computed(formula_.nodes[node.sources[0]]);
        needs_all_rows_ |= node.kind == Kind::reduce_columns;
        unpacks_ |= node.kind == Kind::unpack;
    }
    needs_whole_rows_ |= reduces_rows_;
}

// Whether no input that shares the tensor's memory is read after `node`.
bool Schedule::is_free_from(int tensor, int node) const {
    for (int id = 0; id < std::ssize(uses_); ++id) {
        const Node& input = formula_.nodes[id];
        if (input.tensor == kNoNode || input.kind == Kind::store) continue;
        if (overlap(formula_.tensors[input.tensor], formula_.tensors[tensor]) && !is_vacant(id, node))
            return false;
    }
    return true;
}

// An instruction may write over a source whose lanes coincide with those of its result.
bool Schedule::is_vacant(int occupant, int node) const {
    if (occupant == kNoNode || uses_[occupant].last < node) return true;
    const Node &source = formula_.nodes[occupant], &result = formula_.nodes[node];
    return uses_[occupant].last == node && result.kind != Kind::gather && source.varies == result.varies &&
           bits_of(source.type) == bits_of(result.type);
}

// A value that is stored as it is is computed where it belongs.
void Schedule::place_in_results() {
    for (const Node& store : formula_.nodes) {
        if (store.kind != Kind::store || !(store.varies & kByColumn)) continue;
        const int id = store.sources[0];
        const Node& value = formula_.nodes[id];
        const bool as_it_is = is_computed(value) && value.type == store.type && value.varies == store.varies;
        if (as_it_is && !uses_[id].is_compared && is_free_from(store.tensor, id))
            uses_[id].place.tensor = store.tensor;
    }
}

// Whether the tensor that will hold `result` can hold the value of `node` before that.
bool Schedule::may_lend(int result, int node) const {
    const Node &last = formula_.nodes[result], &earlier = formula_.nodes[node];
    return !uses_[node].is_compared && earlier.type == last.type && earlier.varies == last.varies &&
           is_vacant(node, result) && is_free_from(uses_[result].place.tensor, node);
}

void Schedule::place_in_slots() {
    int result = kNoNode, borrower = kNoNode;
    for (int id = 0; id < std::ssize(uses_); ++id) {
        if (is_computed(formula_.nodes[id]) && uses_[id].place.tensor != kNoNode) result = id;
    }
    std::vector<int> occupants[kSlotKinds];
    for (int id = 0; id < std::ssize(uses_); ++id) {
        const Node& node = formula_.nodes[id];
        Place& place = uses_[id].place;
        if (place.tensor != kNoNode) continue;
        if (id < result && is_vacant(borrower, id) && may_lend(result, id)) {
            place = uses_[result].place;
            borrower = id;
            continue;
        }
        place.kind = slot_kind(node);
        std::vector<int>& slots = occupants[place.kind];
        while (place.slot < std::ssize(slots) && !is_vacant(slots[place.slot], id)) ++place.slot;
        if (place.slot == std::ssize(slots)) slots.push_back(id);
        slots[place.slot] = id;
        slots_[place.kind] = static_cast<int>(slots.size());
        slot_bits_ = std::max(slot_bits_, bits_of(node.type));
    }
}

int64_t Schedule::slot_bytes(SlotKind kind, Size tile) const {
    const int64_t row_bytes = round_up(tile.columns * slot_bits_ / 8, kBlockBytes);
    // Comparisons of more than one repeat read the whole of their last.
    const auto compared = [&](int64_t bytes) {
        return slots_[kBitSlot] && bytes > kRepeatBytes ? round_up(bytes, kRepeatBytes) : bytes;
    };
    switch (kind) {
        case kElementSlot: return compared(tile.rows * row_bytes);
        case kColumnSlot: return compared(row_bytes);
        case kRowSlot: return round_up(tile.rows * kBlockBytes, kRepeatBytes);
        default: return round_up(ceil_div(tile.rows * tile.columns, 8), kBlockBytes);
    }
}

int64_t Schedule::offset_of(SlotKind kind, Size tile) const {
    int64_t bytes = 0;
    for (int earlier = 0; earlier < kind; ++earlier)
        bytes += slots_[earlier] * slot_bytes(SlotKind(earlier), tile);
    return bytes;
}

int64_t Schedule::bytes_for(Size tile) const {
    const int64_t folded = tile.columns > kFloatsInRepeat ? tile.rows * kRepeatBytes : 0;
    const int64_t reducing = reduces_rows_ ? folded + round_up(tile.rows * sizeof(float), kBlockBytes) : 0;
    const int64_t unpacking =
        unpacks_ ? round_up((tile.rows + kHalvesInBlock - 1) * kBlockBytes, kRepeatBytes) : 0;
    return offset_of(kSlotKinds, tile) + std::max(reducing, unpacking);
}

Size Schedule::smallest_tile() const {
    const Matrix& shape = formula_.shape;
    return {needs_all_rows_ ? shape.rows : 1,
            needs_whole_rows_ ? shape.columns : std::min(granule_, shape.columns)};
}

Size Schedule::largest_tile(int64_t bytes) const {
    const Matrix& shape = formula_.shape;
    const int64_t rows = smallest_tile().rows;
    if (bytes_for({rows, shape.columns}) <= bytes) {
        const auto fits = [&](int64_t count) { return bytes_for({count, shape.columns}) <= bytes; };
        return {needs_all_rows_ ? rows : largest(1, std::min(shape.rows, kMaxTileRows), fits), shape.columns};
    }
    const auto fits = [&](int64_t count) { return bytes_for({rows, count * granule_}) <= bytes; };
    const int64_t columns = largest(1, shape.columns / granule_, fits) * granule_;
    return {rows, columns > kFloatsInRepeat ? columns / kFloatsInRepeat * kFloatsInRepeat : columns};
}

// The bits of a comparison count as a byte a lane.
WorkRate Schedule::rate() const {
    const int64_t lane_bytes = slots_[kElementSlot] * slot_bits_ / 8 + (slots_[kBitSlot] ? 1 : 0);
    return {lane_bytes, slots_[kBitSlot] * kBlockBytes};
}

}  // namespace tilewright::library
