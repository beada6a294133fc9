// The dispatch of every instruction. Its function:
//   1. makes a Step, and checks its parameters with require_*();
//   2. declares the bytes that it reads and writes;
//   3. calls admit(), which publishes the events that checks subscribe to, and records the trace;
//   4. if admitted, does its arithmetic, and passes undefined values on unless inputs_defined().
#pragma once

#include <array>
#include <vector>

#include "common/access.h"
#include "common/json.h"
#include "common/sites.h"
#include "common/traits.h"
#include "link/architecture.h"
#include "machine/origins.h"
#include "machine/subscription.h"

namespace tilewright {

class Core;
struct Instruction;

class Step {
public:
    // `opcode` names the hardware instruction in the trace: a lower-case literal, such as "add" or "copy".
    Step(const Call& call, Pipe pipe, const char* opcode);
    ~Step();
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;

    // False where the core has no such pipe. The vendor's API skips these calls, so that one body serves
    // both kinds of core in a mixed kernel; so must the caller. In any other kernel it is reported.
    bool runs_here();

    // Each reports an error unless the rule holds, and returns whether it does.
    bool require(bool holds, const char* parameter, int64_t value, const char* rule);
    bool require_range(const char* parameter, int64_t value, int64_t low, int64_t high);
    bool require_multiple(const char* parameter, int64_t value, int64_t multiple);
    // By the architecture's row for `form`, a literal; by default that of the opcode.
    bool require_type(Type type, const char* form = nullptr);
    bool require_type(Type type, TypeSet allowed);
    bool require_route(Space from, Space to);
    bool require_space(const Operand& operand, const char* role, Space space);
    // The value that an unsigned hardware field of `bits` bits would hold; reports if that is another.
    int64_t narrowed(const char* parameter, int64_t value, int bits);

    // An operand may be declared in several pieces, of which the trace keeps the first.
    // `alignment` is that of its address; by default the space's own, and in GM the element's.
    void reads(const Operand& operand, const char* role, const Footprint& footprint, int64_t alignment = 0);
    void writes(const Operand& operand, const char* role, const Footprint& footprint, int64_t alignment = 0,
                Effect effect = Effect::write);

    // How much work the timing model bills: {repeats} on V, {m, k, n} on M.
    std::array<uint32_t, 3> work = {};

    // False if there is no arithmetic to do: the run is for timing only. An access that would be unsafe
    // to make stops the core instead, so after this all local footprints are real memory.
    // GM is only ever touched through load() and store().
    bool admit();

    // Whether all local bytes read were defined. If so, admit() has marked the local bytes written as
    // defined too. If not, the caller sets their state itself, through core.shadow.
    bool inputs_defined() const { return inputs_defined_; }

    // One span between GM and local memory, with the state of its bytes. They stay inside the allocation.
    // store() applies the core's atomic mode where the access was declared with Effect::atomic.
    void load(uint8_t* local, const Operand& global, int64_t offset, int64_t bytes);
    void store(const Operand& global, int64_t offset, const uint8_t* local, int64_t bytes);
    // For instructions that convert or rearrange on the way: `data` is any memory, and has one state.
    // load_raw() returns the origin of an undefined byte, or 0.
    Origin load_raw(void* data, const Operand& global, int64_t offset, int64_t bytes);
    void store_raw(const Operand& global, int64_t offset, const void* data, int64_t bytes, Origin origin);

    // Reports a fault at this call; findings/kinds gives each kind its code and severity.
    // Repeats fold, so the facts are null unless they are wanted:
    //   if (auto* facts = step.fault("copy.truncated")) facts->with("moved", moved);
    JsonObject* fault(const char* kind, SiteId other = 0);
    // For something that the chip lacks. The facts name its architecture.
    JsonObject* fault_of_chip(const char* kind);

    const Opcode& opcode() const { return opcode_of(opcode_); }

    Core& core;
    const Pipe pipe;
    const SiteId site;
    std::vector<Access>& accesses;

private:
    Instruction described() const;
    void publish_accesses();
    void count_activity();
    void admit_without_data();
    void trace_operands();
    void record_accesses(bool timing_only);
    void follow_undefined(bool timing_only);

    const char* opcode_;
    const bool is_skipped_;  // see OpenWaits::lets_work()
    Traits traits_ = {};
    int64_t stamp_ = 0;  // 0 until it is issued with data
    Hint hints_ = Hint::none;
    bool changed_stored_bytes_ = false;
    bool inputs_defined_ = true;
};

}  // namespace tilewright
