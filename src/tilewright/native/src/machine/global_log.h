// A core's accesses to GM, from which races between cores and the writer of each byte are found.
#pragma once

#include <utility>
#include <vector>

#include "machine/knowledge.h"
#include "machine/touch.h"
#include "machine/write_backs.h"

namespace tilewright {

struct GlobalLog {
    std::vector<Touch> touches;
    // An epoch is the time between two signals. Only those with accesses are kept.
    std::vector<Knowledge> epochs;
    // Once there is no room: for each allocation and kind of access, one range round all that was left out.
    std::vector<Touch> left_out;
    WriteBacks write_backs;
};

// Folds each access into the last one of its site where that keeps a regular pattern.
class GlobalLogger {
public:
    void start(int64_t core, int64_t first_core, int64_t max_touches);

    // Returns how many times in a row the access has only repeated bytes that its site had touched.
    int64_t add(uint32_t allocation, const Rows& rows, Pipe pipe, Effect effect, Stamp stamp,
                const Order& order) {
        if (unreached_[index_of(pipe)]) [[unlikely]] {
            catch_up(pipe, order);
        }
        if (pipe == Pipe::S && effect != Effect::read) last_store_ = stamp;
        Open& open = open_[site_of(stamp) % open_.size()];
        if (open.index >= first_foldable_) {
            Touch& last = log.touches[open.index];
            const bool same = last.allocation == allocation && last.effect == effect && last.pipe == pipe &&
                              site_of(last.stamp) == site_of(stamp);
            if (same && fold(open, last.rows, rows)) {
                last.stamp = stamp;
                if (effect != Effect::read) last.copies_done = order.copies_done_before(pipe);
                has_moved_on_ |= effect != Effect::read || !open.repeats;
                return open.repeats;
            }
        }
        has_moved_on_ = true;
        append(open, {rows, stamp, allocation, 0, static_cast<uint32_t>(core_), pipe, effect, false, false,
                      stamp, order.copies_done_before(pipe), round_});
        return 0;
    }
    // For the read that was just added. It is a poll in a loop that can only wait, or if the core has done
    // nothing else in GM since the last call. True if that is news.
    bool note_poll(SiteId site);
    // The read that was just added is made only after the core has yielded.
    void note_read_in_next_round(SiteId site);
    // Once any core polls, an entry holds the accesses of one round only.
    void begin_round(int64_t round, bool beside_polls);
    bool is_beside_polls() const { return beside_polls_; }
    // For the store that was just added.
    void mark_past_cache(SiteId site);

    // A signal for which only `pipe` has waited. Each pipe knows of it once it follows that wait.
    void hold(Pipe pipe, Stamp awaited, const Knowledge& signalled);
    void catch_up(Pipe pipe, const Order& order);
    // `knowledge` with the held signals that `pipe` has caught up with; and the part of that about one core.
    Knowledge known_to(Pipe pipe) const;
    Clock known_to(Pipe pipe, int64_t core) const;

    // Call before `knowledge` changes, and after a signal has been made from it.
    void end_epoch();
    // As WriteBacks::add().
    void flush(const uint8_t* address, Stamp stamp);
    // The scalar stores that may still be in the core's cache, oldest first, as places in the log.
    const std::vector<int64_t>& unflushed() const { return unflushed_; }

    Knowledge knowledge;  // that every pipe has
    GlobalLog log;
    int waiting_loops = 0;  // that the core is inside

private:
    struct Open {
        int64_t index = -1;
        int64_t repeats = 0;
    };

    struct Held {
        Pipe pipe;
        Stamp awaited;
        Knowledge knowledge;
        unsigned reached_by = 0;  // a bit for each pipe
    };

    static bool fold(Open& open, Rows& last, const Rows& next) {
        if (last.rows == 1 && next.rows == 1 && next.offset == last.offset + last.bytes) [[likely]] {
            last.bytes += next.bytes;
            open.repeats = 0;
            return true;
        }
        return fold_otherwise(open, last, next);
    }
    void leave_out(uint32_t allocation, const Rows& rows, Pipe pipe, Effect effect);
    static bool fold_otherwise(Open& open, Rows& last, const Rows& next);
    void append(Open& open, Touch touch);
    // Null if the log had no room for it.
    Touch* latest_of(SiteId site);
    void merge_idle_rounds();

    int64_t core_ = 0;
    int64_t max_touches_ = 0;
    int64_t first_foldable_ = 0;
    int64_t round_ = 0;
    bool beside_polls_ = false;
    bool has_moved_on_ = false;
    Stamp last_store_ = 0;  // by the scalar pipe
    Stamp last_flush_ = 0;
    std::array<Open, 32> open_;
    std::vector<int64_t> unflushed_;
    std::vector<Held> held_;
    // By pipe: what it has learnt from held signals; how many it has not; and 1 past its epoch's place, or 0.
    std::vector<Knowledge> from_held_;
    std::array<int32_t, kPipeCount> unreached_ = {};
    std::array<uint32_t, kPipeCount> epoch_ends_ = {};
};

}  // namespace tilewright
