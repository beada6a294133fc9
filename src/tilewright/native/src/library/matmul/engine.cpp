#include "library/matmul/engine.h"

#include "dispatch/atomics.h"
#include "instructions/moves.h"
#include "instructions/scale.h"
#include "instructions/vector/formats.h"
#include "library/matmul/block_scales.h"
#include "library/matmul/tiling_rules.h"
#include "link/settings.h"
#include "machine/local_budget.h"
#include "tilewright/cube.h"
#include "tilewright/rules.h"

namespace tilewright {
namespace {

constexpr uint64_t kSignedResult = 1ull << Scale::kSignedBit;
// What one line of a sparse factor covers.
constexpr int64_t kSparseDepth = 64;

// What all the Matmul objects on a cube core share.
struct SharedMemories {
    std::array<const Engine*, 2> in_l1 = {};   // by half
    std::array<const Engine*, 2> in_l0c = {};  // whose tile each half holds
    std::array<bool, 2> is_undrained = {};
    int64_t products = 0, tiles = 0;
};

Type sum_type(const MatmulObject& object) { return is_integer(object.a.type) ? Type::i32 : Type::f32; }

bool fits_half_of_l0c(const TCubeTiling& tiling) {
    return 2 * kSumBytes * tiling.baseM * tiling.baseN <= capacity_of(Space::L0C);
}

int64_t strip_columns(const MatmulObject& object) {
    return object.options.splits_channels ? line_length(Type::f32) : square_side(object.c.type);
}

// How many elements along k each one that B holds stands for.
int64_t sparsity_factor(const MatmulObject& object) { return object.b.is_sparse ? 2 : 1; }

int64_t bytes_for_columns(const MatmulObject& object) {
    const int64_t each =
        (object.bias.ref.address ? kSumBytes : 0) + (object.scales.ref.address ? sizeof(uint64_t) : 0);
    return object.tiling.baseN * each;
}

int64_t bytes_for_index(const MatmulObject& object) {
    const TCubeTiling& t = object.tiling;
    return object.b.is_sparse ? t.baseN * ceil_div(t.baseK, kSparseDepth) * kIndexLineBytes : 0;
}

void require_sparse_product(const Call& call, const MatmulObject& object) {
    if (object.single.k % kSparseDepth) unsupported(call, "a sparse Matmul whose K is not a multiple of 64");
    Step step(call, Pipe::S, "");
    if (!step.require(object.b.is_transposed, "isTransposeB", 0, "true for a sparse factor") ||
        !step.require(object.sparse_index.ref.address, "the index", 0, "given with SetSparseIndex") ||
        (object.single.k > object.tiling.baseK &&
         !step.require_multiple("baseK", object.tiling.baseK, kSparseDepth)))
        step.core.stop();
}

// A matrix that the kernel had in UB or L1 is no larger than its part, unless the kernel says so.
FeedShape shape_of(const MatmulObject& object, bool is_left) {
    const TCubeTiling& t = object.tiling;
    const Extents& single = object.single;
    const WholeShape own{single.m, single.n, single.k, single.k};
    const WholeShape& whole =
        (is_left ? object.a : object.b).was_local && !object.whole.is_from_kernel ? own : object.whole;
    const auto positive = [](int64_t count) { return std::max<int64_t>(count, 1); };
    if (is_left)
        return {true,
                single.m,
                single.k,
                whole.m,
                whole.ka,
                t.baseM,
                t.baseK,
                positive(t.stepM),
                positive(t.stepKa),
                positive(t.depthA1)};
    return {false,
            single.n,
            single.k / sparsity_factor(object),
            whole.n,
            whole.kb / sparsity_factor(object),
            t.baseN,
            t.baseK / sparsity_factor(object),
            positive(t.stepN),
            positive(t.stepKb),
            positive(t.depthB1)};
}

void require_room(Core& core, Space space, const char* formula, int64_t bytes, int64_t room) {
    if (bytes <= room) return;
    if (JsonObject* facts = core.fault("matmul.too-large", core.library_site))
        facts->with("space", name_of(space)).with("formula", formula).with("bytes", bytes).with("room", room);
    core.stop();
}

QuantMode_t conversion_of(const MatmulObject& object) {
    const bool per_column = object.scales.ref.address;
    const Type from = sum_type(object), to = object.c.type;
    if (from == to) return NoQuant;
    if (bits_of(to) == 8 && from == Type::f32) return per_column ? VQF322B8_PRE : QF322B8_PRE;
    if (bits_of(to) == 8) return per_column ? VREQ8 : REQ8;
    if (from == Type::i32) return per_column ? VDEQF16 : DEQF16;
    return to == Type::bf16 ? F322BF16 : F322F16;
}

}  // namespace

Footprint place_of(const MatmulObject& object, const Tile& tile, const Delivery& delivery) {
    const int64_t element = bytes_of(object.c.type, 1), rows = tile.rows.length,
                  columns = tile.columns.length;
    const bool is_own_size = delivery.to.ref.space != Space::GM;
    const bool in_sequence = delivery.is_sequential;
    if (object.c.format == MatrixFormat::nz) {
        const int64_t width = strip_columns(object), line = width * element;
        const int64_t height = in_sequence ? rows : is_own_size ? object.single.m : object.whole.m;
        const int64_t pitch =
            (delivery.to.ref.space == Space::L1 ? round_up(height, kFractalLines) : height) * line;
        return {rows * line,
                {ceil_div(columns, width), pitch},
                {},
                in_sequence ? 0 : tile.columns.first / width * pitch + tile.rows.first * line};
    }
    const int64_t granule = object.c.format == MatrixFormat::aligned_nd ? kBlockBytes : 1;
    const int64_t width = object.whole.result_n ? object.whole.result_n
                          : is_own_size         ? object.single.n
                                                : object.whole.n;
    const int64_t pitch = round_up((in_sequence ? columns : width) * element, granule);
    return {columns * element,
            {rows, pitch},
            {},
            in_sequence ? 0 : tile.rows.first * pitch + tile.columns.first * element};
}

void Engine::require_valid_tiling(const Call& call) const {
    Core& core = current_core();
    const TCubeTiling& t = object.tiling;
    const Type type = object.a.type;
    if (t.baseM <= 0 || t.baseN <= 0 || t.baseK <= 0) {
        core.fault("matmul.no-tiling", core.library_site);
        core.stop();
    }
    for (const Matrix* matrix : {&object.a, &object.b}) {
        const MatrixFormat format = matrix->format;
        if (format != MatrixFormat::nd && format != MatrixFormat::nz && format != MatrixFormat::vector)
            unsupported(call, "a Matmul input in a format other than ND, NZ and VECTOR");
    }
    const auto granule = [&](const Matrix& matrix, bool outer_is_inner) {
        const bool in_fractals = matrix.format == MatrixFormat::nz || matrix.data.ref.space == Space::L1;
        return in_fractals && outer_is_inner ? square_side(type) : kFractalLines;
    };
    Step step(call, Pipe::S, "");
    if (!step.require_multiple("baseM", t.baseM, granule(object.a, object.a.is_transposed)) ||
        !step.require_multiple("baseN", t.baseN, granule(object.b, !object.b.is_transposed)) ||
        (object.single.k > t.baseK && !step.require_multiple("baseK", t.baseK, line_length(type))))
        core.stop();
    const int64_t a_bytes = bytes_of(type, int64_t{t.baseM} * t.baseK),
                  b_bytes = bytes_of(type, int64_t{t.baseN} * t.baseK / sparsity_factor(object));
    const auto copies = [](int64_t count) { return count == 2 ? 2 : 1; };
    require_room(core, Space::L0A, "baseM * baseK * dbL0A", a_bytes * copies(t.dbL0A),
                 capacity_of(Space::L0A));
    require_room(core, Space::L0B, "baseN * baseK * dbL0B", b_bytes * copies(t.dbL0B),
                 capacity_of(Space::L0B));
    const bool keeps_one =
        settings().l0c_copies_may_not_fit && t.dbL0C == 2 &&
        !recommend(call, fits_half_of_l0c(t), "dbL0C", 2, "1 where L0C holds only one tile");
    require_room(core, Space::L0C, "baseM * baseN * dbL0C",
                 kSumBytes * t.baseM * t.baseN * (keeps_one ? 1 : copies(t.dbL0C)), capacity_of(Space::L0C));
    const auto in_l1 = [](const Matrix& matrix, int64_t bytes) {
        return matrix.data.ref.space == Space::L1 ? 0 : bytes;
    };
    require_room(core, Space::L1, "(baseM * depthA1 + baseN * depthB1) * baseK",
                 in_l1(object.a, a_bytes * t.depthA1) + in_l1(object.b, b_bytes * t.depthB1),
                 capacity_of(Space::L1));
}

void Engine::start(const Call& call, const MatmulObject& source, int64_t lane) {
    object = source;
    lane_ = lane;
    next_tile_ = 0;
    extras_offset_ = -1;
    require_valid_tiling(call);
    recommend_sound_tiling(call, object);
    if (object.b.is_sparse) require_sparse_product(call, object);
    a_ = Feed(object, object.a, shape_of(object, true));
    b_ = Feed(object, object.b, shape_of(object, false));
}

// A group of stepN columns of tiles is swept down all of M before the next, or the other way round.
bool Engine::advance() {
    const TCubeTiling& t = object.tiling;
    const int64_t down = ceil_div(object.single.m, t.baseM), across = ceil_div(object.single.n, t.baseN);
    if (object.single.m <= 0 || object.single.n <= 0 || object.single.k <= 0 || next_tile_ >= down * across)
        return false;
    const bool m_first = t.iterateOrder == 0;
    const int64_t swept = m_first ? down : across, grouped = m_first ? across : down;
    const int64_t step = std::max(m_first ? t.stepN : t.stepM, 1);
    const int64_t group = next_tile_ / (swept * step) * step, within = next_tile_ % (swept * step);
    const int64_t width = std::min(step, grouped - group);
    const int64_t along = within / width, aside = group + within % width;
    const int64_t row = (m_first ? along : aside) * t.baseM, column = (m_first ? aside : along) * t.baseN;
    tile_ = {{row, std::min<int64_t>(t.baseM, object.single.m - row)},
             {column, std::min<int64_t>(t.baseN, object.single.n - column)}};
    ++next_tile_;
    return true;
}

// It takes the top of L1, above the kernel's own buffers; each vector core takes a half if that is enough.
void Engine::claim_l1() {
    Core& core = current_core();
    auto& users = core.state<SharedMemories>().in_l1;
    const int64_t extras = bytes_for_columns(object) + bytes_for_index(object);
    const int64_t room =
        (capacity_of(Space::L1) - core.state<LocalBudget>().high_water(Space::L1)) & -(2 * kBlockBytes);
    const auto needed = [&] { return a_.l1_bytes() + b_.l1_bytes() + extras; };
    while (needed() > room && (a_.l1_bytes() > b_.l1_bytes() ? a_.give_up_a_slot() || b_.give_up_a_slot()
                                                             : b_.give_up_a_slot() || a_.give_up_a_slot())) {
    }
    require_room(core, Space::L1, "one block of each factor", needed(), room);
    const bool takes_half = 2 * needed() <= room;
    const int64_t end = capacity_of(Space::L1) - (takes_half ? lane_ * room / 2 : 0);
    const bool is_intact = users[lane_] == this && (takes_half || users[1 - lane_] == this);
    if (is_intact && extras_offset_ == end - extras) return;
    users[lane_] = this;
    if (!takes_half) users[1 - lane_] = this;
    extras_offset_ = end - extras;
    a_.place_at(end - needed());
    b_.place_at(end - needed() + a_.l1_bytes());
}

Operand Engine::claim_l0c() {
    SharedMemories& shared = current_core().state<SharedMemories>();
    const int64_t half_bytes = capacity_of(Space::L0C) / 2;
    const bool fits_half = fits_half_of_l0c(object.tiling);
    int64_t half = object.tiling.dbL0C == 2 && fits_half ? shared.tiles++ % 2 : 0;
    if (fits_half && shared.is_undrained[half] && shared.in_l0c[half] != this) half = 1 - half;
    shared.in_l0c[half] = this;
    shared.is_undrained[half] = true;
    if (!fits_half) shared.in_l0c[1] = this;
    return local_operand(Space::L0C, half * half_bytes, sum_type(object));
}

// This tile's part of a vector that has an element for each column, in L1.
Operand Engine::fetch_columns(const Call& call, const Operand& vector, int64_t l1_offset) const {
    const Operand part = after_bytes(vector, tile_.columns.first * vector.element_bytes);
    if (vector.ref.space == Space::L1) return part;
    const Operand near = local_operand(Space::L1, l1_offset, vector.type);
    const Footprint bytes{tile_.columns.length * vector.element_bytes};
    copy_spans(call, near, bytes, part, bytes);
    return near;
}

// The index is in NZ: a strip for each line along k, with whole fractals of columns.
Operand Engine::fetch_index(const Call& call, Span depth) const {
    const Operand near = local_operand(Space::L1, extras_offset_ + bytes_for_columns(object), Type::u8);
    const int64_t strips = depth.length / kSparseDepth;
    const int64_t bytes = round_up(tile_.columns.length, kFractalLines) * kIndexLineBytes;
    const int64_t pitch = round_up(object.whole.n, kFractalLines) * kIndexLineBytes;
    const int64_t start = depth.first / kSparseDepth * pitch + tile_.columns.first * kIndexLineBytes;
    copy_spans(call, near, {bytes, {strips, bytes}}, object.sparse_index,
               {bytes, {strips, pitch}, {}, start});
    return near;
}

Operand Engine::fetch_bias(const Call& call) const {
    if (!object.tiling.isBias) current_core().fault("matmul.undeclared-bias", current_core().library_site);
    return fetch_columns(call, object.bias, extras_offset_);
}

// With no bias table, the vector unit starts every row of the tile at the bias.
void Engine::spread_bias(const Call& call) const {
    const Operand near = fetch_bias(call);
    const int64_t columns = tile_.columns.length, panels = ceil_div(columns, kFractalLines);
    const int64_t rows = round_up(tile_.rows.length, kFractalLines), bytes = panels * rows * kResultLineBytes;
    Step step(call, Pipe::V, "dup");
    step.writes(*l0c_, "dst", {bytes});
    step.reads(near, "bias", {columns * near.element_bytes});
    if (!step.admit()) return;
    std::vector<float> sums(panels * kFractalLines);  // or the bits of integers
    if (near.element_bytes == kSumBytes) {
        std::memcpy(sums.data(), near.ref.address, columns * kSumBytes);
    } else {
        load_reals(near.type, near.ref.address, sums.data(), columns);
    }
    for (int64_t line = 0; line < panels * rows; ++line) {
        std::memcpy(l0c_->ref.address + line * kResultLineBytes, &sums[line / rows * kFractalLines],
                    kResultLineBytes);
    }
    Shadow& shadow = step.core.shadow;
    if (!step.inputs_defined())
        shadow.set(l0c_->ref.address, bytes, shadow.origin(near.ref.address, columns * near.element_bytes));
}

Operand Engine::load_bias(const Call& call) const {
    const Operand near = fetch_bias(call);
    const Operand table = local_operand(Space::bias_table, 0, sum_type(object));
    const int64_t units =
        ceil_div(tile_.columns.length * near.element_bytes, alignment_of(Space::bias_table));
    copy_to_table(call, table, near, {1, units, 0, 0});
    return table;
}

void Engine::compute(const Call& call, bool accumulates, bool drains_next, const Operand* own_l0c) {
    claim_l1();
    SharedMemories& shared = current_core().state<SharedMemories>();
    const TCubeTiling& t = object.tiling;
    if (own_l0c) l0c_ = *own_l0c;
    if (!own_l0c && !(accumulates && l0c_)) l0c_ = claim_l0c();
    uses_unit_flag_ = drains_next && current_core().has(Pipe::FIX) && object.options.uses_unit_flag &&
                      !object.options.splits_channels && !object.storer;
    if (object.a.type == Type::f32) set_hf32(object.in_hf32);
    if (object.in_hf32) set_hf32_ties(object.hf32_ties_away ? Ties::away_from_zero : Ties::to_even);

    for (int64_t k = 0; k < object.single.k; k += t.baseK) {
        const Span depth{k, std::min<int64_t>(t.baseK, object.single.k - k)};
        const Span held{depth.first / sparsity_factor(object), depth.length / sparsity_factor(object)};
        const int64_t half = shared.products++ % 2;
        const Operand left =
            local_operand(Space::L0A, (t.dbL0A == 2) * half * capacity_of(Space::L0A) / 2, object.a.type);
        const Operand right =
            local_operand(Space::L0B, (t.dbL0B == 2) * half * capacity_of(Space::L0B) / 2, object.b.type);
        // With one buffer each, both factors are fetched and then both are used: published profiles of this
        // case show MTE2 and MTE1 taking turns.
        if (a_.has_one_slot() && b_.has_one_slot()) {
            follow(current_core(), Pipe::MTE2, Pipe::MTE1);
            a_.prefetch(call, tile_.rows, depth);
            b_.prefetch(call, tile_.columns, held);
            follow(current_core(), Pipe::MTE1, Pipe::MTE2);
        }
        a_.load(call, left, tile_.rows, depth);
        const Operand index = object.b.is_sparse ? fetch_index(call, depth) : Operand{};
        b_.load(call, right, tile_.columns, held, object.b.is_sparse ? &index : nullptr);
        if (object.a.is_scaled) {
            load_block_scales(call, left, object.a, shape_of(object, true), tile_.rows, depth);
            load_block_scales(call, right, object.b, shape_of(object, false), tile_.columns, depth);
        }
        const bool is_first = k == 0 && !accumulates, is_last = k + depth.length == object.single.k;
        const bool has_bias = is_first && object.bias.ref.address;
        const bool adds_bias = has_bias && capacity_of(Space::bias_table) > 0;
        if (has_bias && !adds_bias) spread_bias(call);
        const Operand bias = adds_bias ? load_bias(call) : Operand{};
        // A single row would make Mmad read A as a plain vector.
        const int64_t rows = tile_.rows.length == 1 ? kFractalLines : tile_.rows.length;
        multiply(call, *l0c_, left, right, adds_bias ? &bias : nullptr,
                 {rows, depth.length, tile_.columns.length,
                  adds_bias               ? Addend::bias
                  : is_first && !has_bias ? Addend::zero
                                          : Addend::result,
                  !uses_unit_flag_ ? 0
                  : is_last        ? kTurnsUnitFlag
                                   : kKeepsUnitFlag,
                  a_.aligns_k(), object.b.is_sparse, false, object.a.is_scaled});
    }
    // SetHF32(false) reaches only the object, and must not leave the mode on for a later Mmad.
    if (object.in_hf32) set_hf32(false);
}

void Engine::drain(const Call& call, const Operand& to, int64_t pitch, int64_t atomic) {
    Core& core = current_core();
    SharedMemories& shared = core.state<SharedMemories>();
    const int64_t half = l0c_->ref.address != core.memory.begin(Space::L0C);
    const bool is_own = l0c_->ref.end;
    const bool fits_half = fits_half_of_l0c(object.tiling);
    if (!is_own && (shared.in_l0c[half] != this || (!fits_half && shared.in_l0c[1] != this)))
        unsupported(call, "Matmul objects whose unfetched tiles do not fit in L0C together");
    shared.is_undrained[half] = false;

    const bool to_rows = object.c.format != MatrixFormat::nz;
    const int64_t rows = tile_.rows.length, element = to.element_bytes;
    const int64_t granule = !to_rows ? std::min(strip_columns(object), kFractalLines)
                            : object.c.format == MatrixFormat::aligned_nd
                                ? std::min(kBlockBytes / element, kFractalLines)
                                : 1;
    Drain how{rows,
              round_up(tile_.columns.length, granule),
              round_up(rows, kFractalLines),
              pitch / (to_rows ? element : kBlockBytes),
              to_rows,
              {},
              conversion_of(object),
              object.scale | (object.c.type == Type::i8 ? kSignedResult : 0),
              object.options.applies_relu,
              object.options.splits_channels,
              uses_unit_flag_ ? kTurnsUnitFlag : 0};
    if (how.quantisation >= DEQF16 && !object.has_scale && !object.scales.ref.address)
        core.fault("matmul.no-scale", core.library_site);
    Operand scales;
    if (object.scales.ref.address) {
        claim_l1();
        scales =
            fetch_columns(call, object.scales,
                          extras_offset_ + (object.bias.ref.address ? object.tiling.baseN * kSumBytes : 0));
    }
    // Whoever learns that the tile is written also learns that its factors have been read.
    follow(core, pipe_from_l0c(to.ref.space), Pipe::MTE2);
    AtomicMode& mode = core.state<AtomicMode>();
    const AtomicMode before = mode;
    if (atomic && require(call, atomic <= 3, "enAtomic", atomic, "from 0 to 3"))
        mode = {AtomicOperation(atomic), object.c.type};
    if (object.storer) {
        object.storer(
            object, to.ref.address, l0c_->ref, rows, tile_.columns.length,
            how.destination_stride - (to_rows ? 0 : rows * strip_columns(object) * element / kBlockBytes));
    } else {
        tilewright::drain(call, to, *l0c_, &scales, how);
    }
    mode = before;
}

}  // namespace tilewright
