#include "machine/global_log.h"

namespace tilewright {
namespace {

// An epoch takes the room of this many touches.
constexpr int64_t kTouchesPerEpoch = sizeof(Knowledge) / sizeof(Touch);

bool contains(const Rows& outer, const Rows& inner) {
    if (inner.offset < outer.offset || inner.end() > outer.end()) return false;
    if (outer.rows == 1) return true;
    const bool in_step = inner.rows == 1 || inner.pitch == outer.pitch;
    return in_step && (inner.offset - outer.offset) % outer.pitch + inner.bytes <= outer.bytes;
}

bool extend(Rows& last, const Rows& next) {
    const bool side_by_side = last.rows == next.rows && last.pitch == next.pitch;
    if (side_by_side &&
        (next.offset == last.offset + last.bytes || next.offset + next.bytes == last.offset)) {
        last.offset = std::min(last.offset, next.offset);
        last.bytes += next.bytes;
        if (last.rows > 1 && last.bytes >= last.pitch) last = {last.offset, last.end() - last.offset};
        return true;
    }
    const int64_t pitch = last.rows > 1 ? last.pitch : next.offset - last.offset;
    const bool in_step =
        next.bytes == last.bytes && pitch > last.bytes && (next.rows == 1 || next.pitch == pitch);
    if (!in_step || next.offset != last.offset + last.rows * pitch) return false;
    last = {last.offset, last.bytes, pitch, last.rows + next.rows};
    return true;
}

}  // namespace

void GlobalLogger::start(int64_t core, int64_t first_core, int64_t max_touches) {
    *this = {};
    core_ = core;
    max_touches_ = max_touches;
    knowledge.first_core = first_core;
}

bool GlobalLogger::fold_otherwise(Open& open, Rows& last, const Rows& next) {
    open.repeats = contains(last, next) ? open.repeats + 1 : 0;
    return open.repeats || extend(last, next);
}

void GlobalLogger::leave_out(uint32_t allocation, const Rows& rows, Pipe pipe, Effect effect) {
    for (Touch& range : log.left_out) {
        if (range.allocation != allocation || range.pipe != pipe || range.effect != effect) continue;
        range.rows = range.rows.spanning(rows);
        return;
    }
    log.left_out.push_back(
        {rows.spanning(rows), 0, allocation, 0, static_cast<uint32_t>(core_), pipe, effect});
}

void GlobalLogger::append(Open& open, Touch touch) {
    // A finished run may be one more row or column of the run before it, as in a nested loop.
    if (const int64_t last = open.index; last > first_foldable_ && last + 1 == std::ssize(log.touches)) {
        Touch &finished = log.touches[last], &before = log.touches[last - 1];
        const bool alike = before.allocation == finished.allocation && before.effect == finished.effect &&
                           before.pipe == finished.pipe && site_of(before.stamp) == site_of(finished.stamp);
        if (alike && extend(before.rows, finished.rows)) {
            before.stamp = finished.stamp;
            before.copies_done = finished.copies_done;
            before.polled |= finished.polled;
            if (before.effect == Effect::read) before.round = finished.round;
            log.touches.pop_back();
            if (!unflushed_.empty() && unflushed_.back() == last) unflushed_.pop_back();
            open.index = -1;
        }
    }
    if (std::ssize(log.touches) + std::ssize(log.epochs) * kTouchesPerEpoch >= max_touches_)
        return leave_out(touch.allocation, touch.rows, touch.pipe, touch.effect);
    uint32_t& epoch_end = epoch_ends_[held_.empty() ? 0 : index_of(touch.pipe)];
    if (!epoch_end) {
        log.epochs.push_back(known_to(touch.pipe));
        epoch_end = log.epochs.size();
    }
    open = {std::ssize(log.touches), 0};
    if (touch.is_cached_store()) unflushed_.push_back(open.index);
    touch.epoch = epoch_end - 1;
    log.touches.push_back(touch);
}

Touch* GlobalLogger::latest_of(SiteId site) {
    const int64_t index = open_[site % open_.size()].index;
    const bool is_kept = index >= 0 && index < std::ssize(log.touches);
    return is_kept && site_of(log.touches[index].stamp) == site ? &log.touches[index] : nullptr;
}

void GlobalLogger::mark_past_cache(SiteId site) {
    Touch* store = latest_of(site);
    if (!store) return;
    store->past_cache = true;
    if (!unflushed_.empty() && &log.touches[unflushed_.back()] == store) unflushed_.pop_back();
}

bool GlobalLogger::note_poll(SiteId site) {
    if (!waiting_loops && std::exchange(has_moved_on_, false)) return false;
    Touch* read = latest_of(site);
    return read && !std::exchange(read->polled, true);
}

void GlobalLogger::note_read_in_next_round(SiteId site) {
    if (Touch* read = latest_of(site)) read->round = round_ + 1;
}

// A long wait takes two entries, and not one for each round.
void GlobalLogger::merge_idle_rounds() {
    const int64_t count = std::ssize(log.touches);
    if (count < 2 || count != first_foldable_ + 1) return;
    Touch &last = log.touches[count - 1], &before = log.touches[count - 2];
    const bool is_same_wait = last.polled && before.polled && last.epoch == before.epoch &&
                              last.allocation == before.allocation &&
                              site_of(last.stamp) == site_of(before.stamp) &&
                              contains(last.rows, before.rows) && contains(before.rows, last.rows);
    if (!is_same_wait) return;
    before.stamp = last.stamp;
    before.round = last.round;
    open_[site_of(last.stamp) % open_.size()] = {};
    log.touches.pop_back();
}

void GlobalLogger::begin_round(int64_t round, bool beside_polls) {
    if (std::exchange(round_, round) == round) return;
    beside_polls_ = beside_polls;
    if (beside_polls) {
        merge_idle_rounds();
        first_foldable_ = std::ssize(log.touches);
    }
    for (const Open& open : open_) {
        if (open.index >= first_foldable_ && log.touches[open.index].effect == Effect::read)
            log.touches[open.index].round = round;
    }
}

void GlobalLogger::hold(Pipe pipe, Stamp awaited, const Knowledge& signalled) {
    constexpr size_t kMaxHeld = 32;
    if (held_.empty()) {
        end_epoch();
        from_held_.assign(kPipeCount, {.first_core = knowledge.first_core, .in_launch = {}});
    }
    if (held_.size() == kMaxHeld) {
        const Held& oldest = held_.front();
        end_epoch();
        knowledge.learn(oldest.knowledge);
        for (int each = 0; each < kPipeCount; ++each) unreached_[each] -= !(oldest.reached_by >> each & 1);
        held_.erase(held_.begin());
    }
    held_.push_back({pipe, awaited, signalled});
    for (int32_t& count : unreached_) ++count;
}

void GlobalLogger::catch_up(Pipe pipe, const Order& order) {
    const Clock known = order.after(pipe);
    const int own = index_of(pipe);
    for (Held& held : held_) {
        if (held.reached_by >> own & 1 || known[index_of(held.pipe)] < held.awaited) continue;
        end_epoch();
        from_held_[own].learn(held.knowledge);
        knowledge.time = std::max(knowledge.time, held.knowledge.time) + 1;
        held.reached_by |= 1u << own;
        --unreached_[own];
    }
}

Knowledge GlobalLogger::known_to(Pipe pipe) const {
    Knowledge known = knowledge;
    if (!held_.empty()) known.learn(from_held_[index_of(pipe)]);
    known.time = knowledge.time;
    return known;
}

Clock GlobalLogger::known_to(Pipe pipe, int64_t core) const {
    Clock clock = knowledge.of(core);
    if (!held_.empty()) join(clock, from_held_[index_of(pipe)].of(core));
    return clock;
}

void GlobalLogger::end_epoch() {
    epoch_ends_ = {};
    first_foldable_ = std::ssize(log.touches);
}

void GlobalLogger::flush(const uint8_t* address, Stamp stamp) {
    log.write_backs.add(address, stamp, last_store_);
    if (last_store_ > std::exchange(last_flush_, stamp)) first_foldable_ = std::ssize(log.touches);
    if (!address) unflushed_.clear();
}

}  // namespace tilewright
