// Reductions and sorting, for every type of number.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "elements/element_step.h"

namespace tilewright {
namespace {

// NaN comes last.
bool is_less(const Scalar& a, const Scalar& b) {
    if (a.type == Type::u64) return a.bits < b.bits;
    if (!is_real(a.type)) return integer_of(a) < integer_of(b);
    return std::isnan(real_of(b)) ? !std::isnan(real_of(a)) : real_of(a) < real_of(b);
}

bool is_nan(const Scalar& one) { return is_real(one.type) && std::isnan(real_of(one)); }

// Of two equal extremes, the earlier one stays.
struct Running {
    void add(const Scalar& next, int64_t next_index) {
        if (reduction == Reduction::sum) {
            value.bits += integer_of(next);
        } else if (index < 0 || (!is_nan(value) &&
                                 (is_nan(next) || (reduction == Reduction::max ? is_less(value, next)
                                                                               : is_less(next, value))))) {
            value = next;
            index = next_index;
        }
    }

    Reduction reduction;
    Scalar value = {};
    int64_t index = -1;
};

}  // namespace

void reduce_integers(const Call& call, Reduction reduction, const Extent& extent, const Operand& dst,
                     const Strided& src, ResultOrder order, int64_t dst_stride) {
    ElementStep step(call);
    if (!step.runs_here()) return;
    const bool by_repeat = dst_stride >= 0;
    const Type type = src.operand.type;
    const Lanes lanes = step.lanes(extent, bits_of(type), {.repeat_bits = by_repeat ? 8 : 31});
    if (lanes.empty()) return;
    step.require_type(type, "reg.cadd");
    if (reduction == Reduction::sum) order = ResultOrder::value;
    // An index is as wide as an element, or has 32 bits where it stands alone.
    const int64_t size = order == ResultOrder::index ? 4 : dst.element_bytes;
    const int64_t bytes = order == ResultOrder::value || order == ResultOrder::index ? size : 2 * size;
    const Stream source = step.stream(src, {"src", "srcBlkStride", 16, "srcRepStride", 16}, lanes);
    step.writes(dst, "dst", {bytes, by_repeat ? Stride{lanes.repeats, dst_stride * bytes} : Stride{}}, size);
    step.reads(source, lanes);
    if (!step.admit(lanes.repeats)) return;
    Running running{reduction};
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        lanes.for_each_run(repeat, [&](int64_t first, int64_t count) {
            for (int64_t lane = first; lane < first + count; ++lane)
                running.add({step.get(source.at(repeat, lane), source.bits / 8), type},
                            by_repeat ? lane : repeat * lanes.width + lane);
        });
        if (!by_repeat && repeat + 1 < lanes.repeats) continue;
        uint8_t* to = dst.ref.address + (by_repeat ? repeat * dst_stride * bytes : 0);
        if (order != ResultOrder::index)
            step.put(to + (order == ResultOrder::index_value ? size : 0), size, running.value.bits);
        if (order != ResultOrder::value)
            step.put(to + (order == ResultOrder::value_index ? size : 0), size, running.index);
        running = {reduction};
        step.origin = 0;
    }
}

void reduce_matrix(const Call& call, Reduction reduction, const Operand& dst, const Operand& src,
                   int64_t rows, int64_t columns, int64_t pitch, bool of_rows) {
    ElementStep step(call);
    if (!step.runs_here() || !rows || !columns) return;
    const int64_t results = of_rows ? rows : columns, length = of_rows ? columns : rows;
    step.writes_elements(dst, "dst", results);
    step.reads(src, "src", {columns * src.element_bytes, {rows, pitch * src.element_bytes}});
    if (!step.admit_elements(src, rows * pitch)) return;
    for (int64_t result = 0; result < results; ++result) {
        Running running{reduction};
        step.origin = 0;
        for (int64_t i = 0; i < length; ++i)
            running.add(step.get(src, of_rows ? result * pitch + i : i * pitch + result), i);
        step.put(dst, result, running.value.bits);
    }
}

void sort_elements(const Call& call, const Operand& dst, const Operand& dst_indices, const Operand& src,
                   const Operand& src_indices, int64_t count, bool descends) {
    ElementStep step(call);
    if (!step.runs_here() || !count) return;
    const bool gives_indices = dst_indices.type != Type::opaque,
               takes_indices = src_indices.type != Type::opaque;
    step.require_type(src.type, "reg.max");
    step.writes_elements(dst, "dstTensor", count);
    step.reads_elements(src, "srcTensor", count);
    if (gives_indices) step.writes_elements(dst_indices, "dstIndexTensor", count);
    if (takes_indices) step.reads_elements(src_indices, "srcIndexTensor", count);
    if (!step.admit_elements(src, count)) return;
    struct Entry {
        Scalar key;
        uint64_t index;
        Origin index_origin;
    };
    std::vector<Entry> entries(count);
    for (int64_t i = 0; i < count; ++i) entries[i].key = step.get(src, i);
    const Origin order_origin = step.origin;  // One undefined key may move every other.
    for (int64_t i = 0; i < count; ++i) {
        step.origin = order_origin;
        entries[i].index = takes_indices ? step.get(src_indices, i).bits : i;
        entries[i].index_origin = step.origin;
    }
    std::ranges::stable_sort(entries, [&](const Entry& a, const Entry& b) {
        return descends ? is_less(b.key, a.key) : is_less(a.key, b.key);
    });
    for (int64_t i = 0; i < count; ++i) {
        step.origin = order_origin;
        step.put(dst, i, entries[i].key.bits);
        step.origin = entries[i].index_origin;
        if (gives_indices) step.put(dst_indices, i, entries[i].index);
    }
}

void select_top(const Call& call, const library::Ranking& ranking, const Operand& values,
                const Operand& indices) {
    ElementStep step(call);
    const int64_t rows = ranking.shape.rows, pitch = ranking.shape.columns, count = ranking.shape.valid;
    const bool is_small = ranking.is_small, takes_indices = ranking.indices.type != Type::opaque;
    if (!step.runs_here() || !rows || !step.Step::require_type(values.type, "reg.max") ||
        !step.require_range("outter", rows, 1, INT32_MAX) ||
        !step.require(pitch % 32 == 0 && pitch <= (is_small ? 32 : 4096), "inner", pitch,
                      is_small ? "32" : "a multiple of 32 up to 4,096") ||
        !step.require_range("n", count, 1, pitch) || !step.require_range("k", ranking.k, 1, count))
        return;
    const auto declare = [&](const Operand& result, const char* role) {
        const int64_t bytes = ranking.k * result.element_bytes,
                      row = round_up(bytes, is_small ? 1 : kBlockBytes);
        step.writes(result, role, {bytes, {rows, row}});
        return row / result.element_bytes;
    };
    const int64_t value_pitch = declare(values, "dstValue"), index_pitch = declare(indices, "dstIndex");
    step.reads(ranking.scores, "src", {count * values.element_bytes, {rows, pitch * values.element_bytes}});
    if (takes_indices) step.reads(ranking.indices, "srcIndex", {count * 4, {is_small ? rows : 1, pitch * 4}});
    if (!step.admit_elements(values, rows * pitch)) return;
    std::vector<Scalar> keys(count);
    std::vector<int64_t> order(count);
    for (int64_t row = 0; row < rows; ++row) {
        step.origin = 0;
        for (int64_t i = 0; i < count; ++i) keys[i] = step.get(ranking.scores, row * pitch + i);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
            if (is_nan(keys[a]) != is_nan(keys[b])) return is_nan(keys[a]);
            return ranking.largest ? is_less(keys[b], keys[a]) : is_less(keys[a], keys[b]);
        });
        for (int64_t i = 0; i < ranking.k; ++i) step.put(values, row * value_pitch + i, keys[order[i]].bits);
        for (int64_t i = 0; i < ranking.k; ++i) {
            const uint64_t index =
                takes_indices ? step.get(ranking.indices, is_small * row * pitch + order[i]).bits : order[i];
            step.put(indices, row * index_pitch + i, index);
        }
    }
}

}  // namespace tilewright
