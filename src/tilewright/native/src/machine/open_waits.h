// Waits for other cores that hold one pipe only. A core stops at such a wait for as long as any other can
// move. If none can, it leaves the wait open and goes on, as its scalar pipe does on the chip: the signal may
// need one that it sends later from another pipe.
#pragma once

#include <functional>
#include <vector>

#include "machine/order.h"

namespace tilewright {

class Core;

class OpenWaits {
public:
    // How many turns in a row no core must have moved, before one goes past a wait, and past held work.
    static constexpr int kStallsToPassWait = 1, kStallsToSkipWork = 2;

    explicit OpenWaits(Core& core) : core_(core) {}

    void clear();
    void wait(uint32_t channel, Pipe pipe, SiteId site);
    void take_signals();

    bool holds(Pipe pipe) const { return !waits_.empty() && holds(clock_of(pipe)); }
    // Calls `action` once the waits that now hold `pipe` are over.
    void defer(Pipe pipe, std::function<void()> action);

    // Waits until `pipe` is free. False if it cannot be: the caller then skips its work, which cannot be put
    // off, and the core goes on only to learn whether this is a deadlock.
    bool lets_work(Pipe pipe, SiteId site) { return waits_.empty() || wait_for_pipe(pipe, site); }
    // For when the scalar pipe has waited for another.
    void hold_scalar_pipe();
    void finish_all();

private:
    struct Wait {
        uint32_t channel;
        Pipe pipe;
        SiteId site;
        Stamp stamp;
        int64_t record;  // its place in the trace, if it is kept
        bool is_passed = false;
    };
    struct Deferred {
        Clock clock;
        std::function<void()> action;
    };

    Clock clock_of(Pipe pipe) const;
    bool holds(const Clock& clock) const;
    bool take_signal(const Wait& wait);
    bool wait_for_pipe(Pipe pipe, SiteId site);
    void yield();

    Core& core_;
    std::vector<Wait> waits_;
    std::vector<Deferred> deferred_;
    bool has_skipped_ = false;
};

}  // namespace tilewright
