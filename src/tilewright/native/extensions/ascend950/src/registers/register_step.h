// The dispatch of every register instruction. Its function makes a RegisterStep, passes each source through
// read(), fills a Result, and hands that to write().
#pragma once

#include <cstring>

#include "dispatch/begin_call.h"
#include "instructions/vector/formats.h"
#include "registers/function_state.h"

namespace tilewright::reg {

// A flawed byte is reported only where it comes to matter, since a tail loads whole registers by design.
enum Flaw : uint8_t { kUndefined = 1, kRaced = 2 };

struct Result : Register {
    Result() { std::memset(flaws, 0, sizeof flaws); }
};
struct Zeros : Result {
    Zeros() { std::memset(bytes, 0, sizeof bytes); }
};

constexpr int width_of(Type type) { return std::max(bits_of(type), 8) / 8; }

template <typename T>
T* as(uint8_t* bytes) {
    return reinterpret_cast<T*>(bytes);
}
template <typename T>
const T* as(const uint8_t* bytes) {
    return reinterpret_cast<const T*>(bytes);
}

// `at` is an offset in bytes. A lane obeys the mask's bit for its first byte, and may be on if that is
// flawed.
inline bool may_be_on(const Register& mask, int at) { return mask.bytes[at] | mask.flaws[at]; }
bool is_full(const Register& mask, int width);

inline void copy_lane(Register& to, int to_at, const Register& from, int from_at, int width) {
    std::memcpy(to.bytes + to_at, from.bytes + from_at, width);
    std::memcpy(to.flaws + to_at, from.flaws + from_at, width);
}
inline uint8_t flaws_in(const Register& from, int at, int width) {
    uint8_t all = 0;
    for (int i = 0; i < width; ++i) all |= from.flaws[at + i];
    return all;
}
inline void add_flaws(Register& to, int at, int width, uint8_t flaws) {
    for (int i = 0; i < width; ++i) to.flaws[at + i] |= flaws;
}
inline uint64_t unsigned_at(const Register& from, int at, int width) {
    uint64_t value = 0;
    std::memcpy(&value, from.bytes + at, width);
    return value;
}
// Each lane of `to` gets all flaws of that lane of `from`.
void spread_flaws(Register& to, const Register& from, int width);
// `to` keeps the lanes that the mask enables, and takes the rest from `others`.
void blend(Register& to, const Register& others, const Register& mask, int width);

class RegisterStep {
public:
    explicit RegisterStep(const Call& call)
        : call(call),
          core(current_core()),
          site(begin_call(core, call)),
          function(core.state<FunctionState>()) {
        is_alone_ = !function.is_open();
        if (is_alone_) function.enter(core, site);
        ++function.turns;
    }
    ~RegisterStep() {
        if (is_alone_) function.leave(core);
    }
    RegisterStep(const RegisterStep&) = delete;
    RegisterStep& operator=(const RegisterStep&) = delete;

    // By the architecture's row for `opcode`, a literal.
    bool require_type(const char* opcode, Type type);

    const Register& read(const Register& source) {
        if (!source.is_set) [[unlikely]] {
            mark_unset(const_cast<Register&>(source));
        }
        latest_load_ = std::max(latest_load_, source.latest_load);
        if (source.is_flawed) note_flaws(source.origin, source.race);
        return source;
    }
    // `spare` holds a scalar's lanes.
    const Register& read(const Source& source, int width, Register& spare);
    // Reports these flaws of what was read, whose value decides an address or a count. False if there are
    // any.
    bool require_sound(uint8_t flaws);

    void write(Register& dst, const Register& result);
    void write(Register& dst, Register& result, int width, Masking masking);

    const Call& call;
    Core& core;
    const SiteId site;
    FunctionState& function;
    bool computes = false;  // and does not merely move

protected:
    void note_flaws(Origin origin, const Race& race);
    void report_race(const char* kind, SiteId later, SiteId earlier, int64_t offset);

    int64_t latest_load_ = 0;
    Race race_ = {};
    Origin origin_ = 0;

private:
    void mark_unset(Register& source) const;

    bool is_alone_;
};

}  // namespace tilewright::reg
