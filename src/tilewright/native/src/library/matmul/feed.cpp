#include "library/matmul/feed.h"

#include "instructions/moves.h"
#include "link/settings.h"
#include "machine/core.h"
#include "tilewright/cube.h"

namespace tilewright {
namespace {

constexpr int64_t kLongestRow = 65535;
constexpr int64_t kMaxRepeats = 255;

// A block of a panel: `data` is its first line.
struct Block2d {
    Operand data;
    int64_t row_pitch, rows, columns;
};

// A window of one pixel makes LoadData 3D a plain change of layout, which transposes too.
void load_as_windows(const Call& call, const Operand& l0, const Block2d& block, bool transposes) {
    set_feature_map({1, block.row_pitch}, false);
    set_window_padding({});
    set_window_repeat({});
    const int64_t channels = round_up(block.columns, line_length(l0.type));
    load_windows(call, l0, block.data, {channels, 0, block.rows, 0, block.columns, {}, {}, transposes});
}

// The transpose of B in NZ is B in Zn.
void load_strips(const Call& call, const Operand& l0, const Block2d& block) {
    const int64_t down = ceil_div(block.rows, kFractalLines),
                  strips = ceil_div(block.columns, line_length(l0.type));
    const bool is_whole = block.row_pitch == down * kFractalLines && down * strips <= kMaxRepeats;
    for (int64_t strip = 0; strip < (is_whole ? 1 : strips); ++strip) {
        load_fractals(call, after_bytes(l0, strip * down * kFractalBytes),
                      after_bytes(block.data, strip * block.row_pitch * kBlockBytes),
                      {0, is_whole ? down * strips : down, 1}, false);
    }
}

void load_sparse_strips(const Call& call, const Operand& l0, const Block2d& block, const Operand& index) {
    const int64_t down = ceil_div(block.rows, kFractalLines);
    for (int64_t strip = 0; strip < block.columns / line_length(l0.type); ++strip) {
        load_sparse(call, after_bytes(l0, strip * down * kFractalBytes),
                    after_bytes(block.data, strip * block.row_pitch * kBlockBytes),
                    after_bytes(index, strip * down * kFractalLines * kIndexLineBytes), 0, down);
    }
}

// For 8 and 4 bits, which LoadData 3D does not transpose.
void load_by_squares(const Call& call, const Operand& l0, const Block2d& block) {
    const int64_t side = square_side(l0.type), parts = fractals_in_square(l0.type);
    const int64_t down = ceil_div(block.rows, side), across = ceil_div(block.columns, side);
    const bool in_zz = l0.ref.space == Space::L0A && !settings().left_factor_in_nz;
    const int64_t step = in_zz ? 1 : ceil_div(block.columns, kFractalLines), fractal_pitch = in_zz ? down : 1;
    for (int64_t i = 0; i < down; ++i) {
        load_squares(call, after_bytes(l0, i * step * kFractalBytes), block.data,
                     {i, across, block.row_pitch / side, parts * fractal_pitch - 1, fractal_pitch - 1});
    }
}

}  // namespace

Feed::Feed(const MatmulObject& object, const Matrix& matrix, const FeedShape& shape)
    : object_(&object),
      matrix_(matrix),
      shape_(shape),
      depth_is_inner_(shape.is_left != matrix.is_transposed),
      whole_rows_(depth_is_inner_ ? shape.whole_outer : shape.whole_depth),
      whole_columns_(depth_is_inner_ ? shape.whole_depth : shape.whole_outer) {
    if (matrix.data.ref.space == Space::L1) return;
    const int64_t line = line_length(matrix.type);
    const bool in_panels = object.options.loads_panels && !matrix.loader;
    const bool blocks_adjoin = depth_is_inner_ || shape.base_outer % line == 0;
    const int64_t outer_blocks = in_panels && blocks_adjoin ? shape.step_outer : 1;
    const int64_t depth_blocks = in_panels ? shape.step_depth : 1;
    panel_outer_ = outer_blocks * shape.base_outer;
    panel_depth_ = depth_blocks * shape.base_depth;
    const int64_t outer = std::min(panel_outer_, shape.outer), depth = std::min(panel_depth_, shape.depth);
    slot_bytes_ = padded_rows(depth_is_inner_ ? outer : depth) *
                  ceil_div(depth_is_inner_ ? depth : outer, line) * kBlockBytes;
    slots_.resize(std::max<int64_t>(shape.blocks_in_l1 / (outer_blocks * depth_blocks), 1));
}

bool Feed::give_up_a_slot() {
    if (slots_.size() <= 1) return false;
    slots_.pop_back();
    return true;
}

void Feed::place_at(int64_t l1_offset) {
    l1_offset_ = l1_offset;
    std::fill(slots_.begin(), slots_.end(), -1);
}

int64_t Feed::padded_rows(int64_t rows) const {
    return round_up(rows, depth_is_inner_ ? kFractalLines : square_side(matrix_.type));
}

// Where the blocks of one pass along k do not all fit, Norm keeps the first and streams the rest through two.
size_t Feed::slot_for(int64_t outer_index, int64_t depth_index) {
    const int64_t along_k = ceil_div(shape_.depth, panel_depth_), kept = std::ssize(slots_) - 2;
    if (object_->options.loads_panels || kept <= 0 || along_k * shape_.step_outer <= std::ssize(slots_))
        return loads_++ % slots_.size();
    const int64_t place = outer_index % shape_.step_outer * along_k + depth_index;
    return place < kept ? place : kept + loads_++ % 2;
}

void Feed::copy_in(const Call& call, const Panel& panel, int64_t rows, int64_t columns) const {
    const Type type = matrix_.type;
    if (matrix_.format == MatrixFormat::nz) {
        const int64_t strips = ceil_div(columns, line_length(type)),
                      pitch = round_up(whole_rows_, kFractalLines) * kBlockBytes;
        const int64_t start = panel.first_column / line_length(type) * pitch + panel.first_row * kBlockBytes;
        return copy_spans(call, panel.data, {rows * kBlockBytes, {strips, panel.row_pitch * kBlockBytes}},
                          matrix_.data, {rows * kBlockBytes, {strips, pitch}, {}, start});
    }
    // The copy counts int4b_t in pairs.
    const auto units = [&](int64_t count) { return bytes_of(type, count) / matrix_.data.element_bytes; };
    const int64_t together = whole_columns_ > kLongestRow ? 1 : rows;
    if (together < rows && !object_->options.allows_long_rows) {
        Core& core = current_core();
        if (JsonObject* facts = core.fault("matmul.long-rows", core.site_of(call)))
            facts->with("length", whole_columns_);
    }
    for (int64_t row = 0; row < rows; row += together) {
        const int64_t start = bytes_of(type, (panel.first_row + row) * whole_columns_ + panel.first_column);
        copy_nd_to_nz(call, after_bytes(panel.data, row * kBlockBytes), after_bytes(matrix_.data, start),
                      {1, together, units(columns), 0, units(whole_columns_), panel.row_pitch, 1, 0});
    }
}

Feed::Panel Feed::fetch(const Call& call, int64_t outer, int64_t depth) {
    if (slots_.empty())
        return {matrix_.data, matrix_.format == MatrixFormat::vector ? 1 : padded_rows(whole_rows_), 0, 0};
    const int64_t outer_index = outer / panel_outer_, depth_index = depth / panel_depth_;
    const int64_t identity = outer_index * ceil_div(shape_.depth, panel_depth_) + depth_index;
    size_t slot = std::find(slots_.begin(), slots_.end(), identity) - slots_.begin();
    const bool is_there = slot < slots_.size();
    if (!is_there) slot = slot_for(outer_index, depth_index);
    slots_[slot] = identity;

    const Span outers{outer_index * panel_outer_,
                      std::min(panel_outer_, shape_.outer - outer_index * panel_outer_)};
    const Span depths{depth_index * panel_depth_,
                      std::min(panel_depth_, shape_.depth - depth_index * panel_depth_)};
    const Span rows = depth_is_inner_ ? outers : depths, columns = depth_is_inner_ ? depths : outers;
    const Panel panel{local_operand(Space::L1, l1_offset_ + slot * slot_bytes_, matrix_.type),
                      padded_rows(rows.length), rows.first, columns.first};
    if (is_there) return panel;
    if (!matrix_.loader) {
        copy_in(call, panel, rows.length, columns.length);
        return panel;
    }
    Ref place = panel.data.ref;
    place.begin = place.address;
    place.end = place.address + slot_bytes_;
    const uint8_t* source = matrix_.data.ref.address;
    shape_.is_left
        ? matrix_.loader(*object_, place, source, outer_index, depth_index, outers.length, depths.length)
        : matrix_.loader(*object_, place, source, depth_index, outer_index, depths.length, outers.length);
    return panel;
}

void Feed::load(const Call& call, const Operand& l0, Span outer, Span depth, const Operand* index) {
    const Panel panel = fetch(call, outer.first, depth.first);
    const Span rows = depth_is_inner_ ? outer : depth, columns = depth_is_inner_ ? depth : outer;
    const int64_t strip = (columns.first - panel.first_column) / line_length(matrix_.type);
    const int64_t lines = strip * panel.row_pitch + rows.first - panel.first_row;
    const Block2d block{after_bytes(panel.data, lines * kBlockBytes), panel.row_pitch, rows.length,
                        columns.length};
    if (index) return load_sparse_strips(call, l0, block, *index);
    // LoadData 3D takes no 4 bits on a chip whose L0A is laid out like L1.
    const bool is_like_l1 = !shape_.is_left || (settings().left_factor_in_nz && bits_of(matrix_.type) == 4);
    if (depth_is_inner_ && is_like_l1) return load_strips(call, l0, block);
    if (!depth_is_inner_ && bits_of(matrix_.type) < 16) return load_by_squares(call, l0, block);
    load_as_windows(call, l0, block, !depth_is_inner_);
}

}  // namespace tilewright
