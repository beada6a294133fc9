// What each pipe of a core knows to be finished: a vector clock per pipe, over completion and not issue.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "machine/trace.h"

namespace tilewright {

// An instruction's number in the high bits and its site in the low ones, so a later one is greater.
using Stamp = int64_t;
inline constexpr int kStampSiteBits = 20;
inline constexpr Stamp kStampSiteMask = (1 << kStampSiteBits) - 1;

constexpr int64_t number_of(Stamp stamp) { return stamp >> kStampSiteBits; }
constexpr SiteId site_of(Stamp stamp) { return stamp & kStampSiteMask; }

// For each pipe, the stamp up to which its work is finished. Eight wide, to be compared as a vector.
using Clock = std::array<Stamp, 8>;

inline void join(Clock& into, const Clock& other) {
    for (size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], other[i]);
}

// What a set hands to its wait.
struct Token {
    Clock clock = {};
    int64_t number = 0;  // of the set; 0 if there was none
};

// Why a pipe waits, for the trace.
enum class Reason : uint32_t { flag, queue_ready, queue_free, barrier, auto_sync, library, unit_flag };

class OpenWaits;

class Order {
public:
    Order(Trace& trace, OpenWaits& open_waits) : trace_(trace), open_waits_(open_waits) {}

    // At the start of a block, nothing is outstanding.
    void start();

    // Records an instruction, and returns its stamp.
    Stamp issue(const char* opcode, Pipe pipe, SiteId site, const Work& work = {}) {
        return stamp(pipe, trace_.append(opcode, pipe, site, work), site);
    }
    Stamp issue_scalar(Trace::ScalarAccess access, SiteId site) {
        return stamp(Pipe::S, trace_.count_scalar(access, site), site);
    }

    // What has finished before the next instruction on `pipe` starts.
    const Clock& before(Pipe pipe) const { return before_[index_of(pipe)]; }
    // The same, with all work issued to `pipe` so far.
    Clock after(Pipe pipe) const;

    // The latest copy to GM that has finished before the next instruction on `pipe` starts.
    Stamp copies_done_before(Pipe pipe) const {
        return std::max(before(pipe)[index_of(Pipe::MTE3)], before(pipe)[index_of(Pipe::FIX)]);
    }

    // How far the cube has been made to wait for its own work. before() counts all of that as finished.
    Stamp cube_drained() const { return cube_drained_; }

    // For a wait on the latest instruction of `pipe` itself, with no set in between.
    Token latest(Pipe pipe) const { return {after(pipe), number_of(issued_[index_of(pipe)])}; }
    Token set(Pipe pipe, SiteId site, Reason reason);
    void wait(Pipe pipe, const Token& token, SiteId site, Reason reason, uint32_t queue = 0);
    void event(Pipe from, Pipe to, SiteId site, Reason reason) {
        wait(to, set(from, site, reason), site, reason);
    }
    // Waits for one earlier instruction, and not for all that its pipe has been given since.
    void wait_for(Pipe pipe, Pipe earlier_pipe, Stamp earlier, SiteId site);
    // The same for the predicted time alone: it orders nothing for the checks.
    void presume_wait(Pipe pipe, Stamp earlier, SiteId site);
    void barrier(Pipe pipe, SiteId site, Reason reason);
    void barrier_all(SiteId site);
    // The scalar pipe has waited for this, and so it holds for all that is issued from now on.
    void learn_everywhere(const Clock& clock);
    // The same, with no wait.
    void assume(const Clock& clock);

private:
    Stamp stamp(Pipe pipe, int64_t number, SiteId site) {
        issued_[index_of(pipe)] = number << kStampSiteBits | kStampSiteMask;
        return number << kStampSiteBits | site;
    }
    void learn(Pipe pipe, Clock clock);

    Trace& trace_;
    OpenWaits& open_waits_;
    Clock issued_ = {};
    Stamp cube_drained_ = 0;
    std::array<Clock, kPipeCount> before_ = {};
};

}  // namespace tilewright
