// Where the values of a formula lie, and how large a tile of its matrix a work area holds.
#pragma once

#include "library/formula.h"

namespace tilewright::library {

// The work area has slots of these sizes, each used by one value after another.
enum SlotKind : uint8_t { kElementSlot, kColumnSlot, kRowSlot, kBitSlot, kSlotKinds };

// A user's tensor, or else a slot.
struct Place {
    int tensor = kNoNode;
    SlotKind kind = kElementSlot;
    int slot = 0;
};

bool overlap(const Tensor& first, const Tensor& second);

class Schedule {
public:
    explicit Schedule(const Formula& formula);

    const Place& place_of(int node) const { return uses_[node].place; }
    Size smallest_tile() const;
    // `bytes` must hold the smallest.
    Size largest_tile(int64_t bytes) const;
    int64_t bytes_for(Size tile) const;
    int64_t slot_bytes(SlotKind kind, Size tile) const;
    // The slots lie in the order of their kinds. What follows them is for use within one node.
    int64_t offset_of(SlotKind kind, Size tile) const;
    WorkRate rate() const;

private:
    struct Use {
        int last = kNoNode;  // the last node that reads the value
        bool is_compared = false;
        Place place;
    };

    void survey();
    void place_in_results();
    void place_in_slots();
    bool is_free_from(int tensor, int node) const;
    bool is_vacant(int occupant, int node) const;
    bool may_lend(int result, int node) const;

    const Formula& formula_;
    std::vector<Use> uses_;
    int slots_[kSlotKinds] = {};
    int slot_bits_ = 16;
    int64_t granule_ = 1;  // the fewest columns that are whole blocks in every tensor
    bool needs_whole_rows_ = false;
    bool needs_all_rows_ = false;
    bool reduces_rows_ = false;
    bool unpacks_ = false;
};

}  // namespace tilewright::library
