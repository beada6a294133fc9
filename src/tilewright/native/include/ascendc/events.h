// Flags and barriers between the pipes of one core.
#pragma once

#include "tilewright/sync.h"

#include "tilewright/hide_sizes.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int32_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7
};

namespace tilewright {

constexpr bool is_one_pipe(pipe_t pipe) { return pipe < PIPE_ALL || pipe == PIPE_FIX; }
constexpr Pipe pipe_of(pipe_t pipe) { return pipe == PIPE_FIX ? Pipe::FIX : static_cast<Pipe>(pipe); }

}  // namespace tilewright

namespace AscendC {

#define TILEWRIGHT_EVENT(from, to) \
    from##_##to = static_cast<int>(tilewright::Pipe::from) << 4 | static_cast<int>(tilewright::Pipe::to)
#define TILEWRIGHT_EVENTS(a, b) TILEWRIGHT_EVENT(a, b), TILEWRIGHT_EVENT(b, a)

// An event's value holds its two pipes.
enum class HardEvent : uint8_t {
    TILEWRIGHT_EVENTS(MTE2, MTE1),
    TILEWRIGHT_EVENTS(MTE1, M),
    TILEWRIGHT_EVENTS(MTE2, V),
    TILEWRIGHT_EVENTS(MTE3, V),
    TILEWRIGHT_EVENTS(M, V),
    TILEWRIGHT_EVENTS(MTE3, MTE1),
    TILEWRIGHT_EVENTS(MTE1, V),
    TILEWRIGHT_EVENTS(MTE2, M),
    TILEWRIGHT_EVENTS(MTE2, MTE3),
    TILEWRIGHT_EVENTS(M, FIX),
    TILEWRIGHT_EVENTS(MTE1, FIX),
    TILEWRIGHT_EVENTS(MTE2, FIX),
    TILEWRIGHT_EVENTS(MTE3, FIX),
    TILEWRIGHT_EVENTS(S, V),
    TILEWRIGHT_EVENTS(S, M),
    TILEWRIGHT_EVENTS(S, MTE2),
    TILEWRIGHT_EVENTS(S, MTE3),
    TILEWRIGHT_EVENTS(S, FIX),
    TILEWRIGHT_EVENT(V, V),
    TILEWRIGHT_EVENT(FIX, FIX),
    MAX = 0xFF,
};

#undef TILEWRIGHT_EVENTS
#undef TILEWRIGHT_EVENT

using TEventID = int8_t;
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

}  // namespace AscendC

namespace tilewright {

constexpr Pipe setter_of(AscendC::HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) >> 4); }
constexpr Pipe waiter_of(AscendC::HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) & 15); }

inline void barrier(const Call& call, pipe_t pipe) {
    is_one_pipe(pipe) ? barrier(call, pipe_of(pipe)) : barrier_all(call);
}

inline bool require_pair(const Call& call, pipe_t from, pipe_t to) {
    return require(call, is_one_pipe(from), "pipe", from, "one pipe, not PIPE_ALL") &&
           require(call, is_one_pipe(to), "tpipe", to, "one pipe, not PIPE_ALL");
}

}  // namespace tilewright

inline void pipe_barrier(pipe_t pipe, TILEWRIGHT_SITE) { tilewright::barrier({"pipe_barrier", site}, pipe); }

inline void set_flag(pipe_t from, pipe_t to, int64_t id, TILEWRIGHT_SITE) {
    const tilewright::Call call{"set_flag", site};
    if (require_pair(call, from, to)) set_event(call, tilewright::pipe_of(from), tilewright::pipe_of(to), id);
}

inline void wait_flag(pipe_t from, pipe_t to, int64_t id, TILEWRIGHT_SITE) {
    const tilewright::Call call{"wait_flag", site};
    if (require_pair(call, from, to))
        wait_event(call, tilewright::pipe_of(from), tilewright::pipe_of(to), id);
}

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id, TILEWRIGHT_SITE) {
    tilewright::set_event({"SetFlag", site}, tilewright::setter_of(event), tilewright::waiter_of(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id, TILEWRIGHT_SITE) {
    tilewright::wait_event({"WaitFlag", site}, tilewright::setter_of(event), tilewright::waiter_of(event),
                           id);
}

template <pipe_t pipe>
void PipeBarrier(TILEWRIGHT_SITE) {
    tilewright::barrier({"PipeBarrier", site}, pipe);
}

template <MemDsbT>
void DataSyncBarrier(TILEWRIGHT_SITE) {
    tilewright::barrier_all({"DataSyncBarrier", site});
}

template <pipe_t from, pipe_t to>
class TQueSync {
public:
    void SetFlag(TEventID id, TILEWRIGHT_SITE) { set_flag(from, to, id, site); }
    void WaitFlag(TEventID id, TILEWRIGHT_SITE) { wait_flag(from, to, id, site); }
};

}  // namespace AscendC

#include "tilewright/restore_sizes.h"
