// The way of one factor from GM through L1, where panels of it are kept, into L0A or L0B.
#pragma once

#include <vector>

#include "tilewright/matmul.h"

namespace tilewright {

// Of the index of a sparse factor, for each line of 32 elements.
inline constexpr int64_t kIndexLineBytes = 8;

struct Span {
    int64_t first, length;
};

// "Outer" is m for A, and n for B.
struct FeedShape {
    bool is_left;
    int64_t outer, depth;              // of this core's part
    int64_t whole_outer, whole_depth;  // of the matrix that it lies in
    int64_t base_outer, base_depth;
    int64_t step_outer, step_depth;  // in base blocks
    int64_t blocks_in_l1;
};

class Feed {
public:
    Feed() = default;
    Feed(const MatmulObject& object, const Matrix& matrix, const FeedShape& shape);

    int64_t l1_bytes() const { return slot_bytes_ * std::ssize(slots_); }
    // False if it has only one panel left.
    bool give_up_a_slot();
    // Forgets what L1 held.
    void place_at(int64_t l1_offset);
    // Whether L0A then has k rounded up to 16 even for float.
    bool aligns_k() const { return !depth_is_inner_; }
    bool has_one_slot() const { return slots_.size() == 1; }
    void prefetch(const Call& call, Span outer, Span depth) { fetch(call, outer.first, depth.first); }
    // A sparse factor comes with the `index` of this block, in L1.
    void load(const Call& call, const Operand& l0, Span outer, Span depth, const Operand* index = nullptr);

private:
    // A piece of the matrix as it is stored, in NZ, in L1.
    struct Panel {
        Operand data;
        int64_t row_pitch;  // lines from one strip to the next
        int64_t first_row, first_column;
    };

    Panel fetch(const Call& call, int64_t outer, int64_t depth);
    size_t slot_for(int64_t outer_index, int64_t depth_index);
    void copy_in(const Call& call, const Panel& panel, int64_t rows, int64_t columns) const;
    int64_t padded_rows(int64_t rows) const;

    const MatmulObject* object_ = nullptr;
    Matrix matrix_ = {};
    FeedShape shape_ = {};
    bool depth_is_inner_ = false;
    int64_t whole_rows_ = 0, whole_columns_ = 0;
    int64_t panel_outer_ = 0, panel_depth_ = 0;
    int64_t l1_offset_ = 0, slot_bytes_ = 0;
    std::vector<int64_t> slots_;  // the panel that each holds, or -1
    size_t loads_ = 0;
};

}  // namespace tilewright
