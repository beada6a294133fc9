// One core, while it runs one block. Its memory is used again for later blocks.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "common/access.h"
#include "link/faults.h"
#include "machine/access_history.h"
#include "machine/activity.h"
#include "machine/buffers.h"
#include "machine/fiber.h"
#include "machine/global_log.h"
#include "machine/left_modes.h"
#include "machine/local_memory.h"
#include "machine/open_waits.h"
#include "machine/raw_pointers.h"
#include "machine/scalar_cache.h"
#include "machine/shadow.h"

namespace tilewright {

class Core;
class LaunchState;

// The cores that run one block index: one, or in a mixed kernel the cube core and then its vector cores.
struct Block {
    int64_t index = 0;
    int64_t position = 0;  // among the blocks that run, which may be a sample
    int core_count = 0;
    std::array<Core*, kMaxCoresPerBlock> cores = {};
    // For how many turns no core that it could wait for has moved. A core that acts on this sets it to 0.
    int stalls = 0;
};

class Core {
public:
    enum class Status : uint8_t { ready, waiting, finished, stopped };

    explicit Core(CoreKind kind) : kind(kind), memory(kind), parts_(parts_of(kind)) {}

    void start(LaunchState& owner, Block& own_block, int place_in_block);
    // Runs the end-of-kernel checks, and lets go of all that belonged to the block.
    void finish();

    bool has(Pipe pipe) const { return parts_.has(pipe); }

    // The site that findings name: inside a high-level API, the user's call of it.
    SiteId site_of(const Call& call) {
        if (library_site) return last_site = library_site;
        const SiteId site = sites(call);
        if (!is_on_chip_[site].load(std::memory_order_relaxed) && site != last_site) [[unlikely]] {
            is_on_chip_[site].store(require_call(call.name, site), std::memory_order_relaxed);
        }
        return last_site = site;
    }
    // Reports a call that the architecture lacks, and returns whether it has it.
    bool require_call(const char* name, SiteId site);

    // As Step::fault().
    JsonObject* fault(const char* fault_kind, SiteId site, SiteId other = 0);
    // Abandons the kernel on this core, after a fault that the chip could not go on from.
    [[noreturn]] void stop();
    // Abandons it with no fault, which makes the launch a sample.
    [[noreturn]] void cut_short();
    // Brings the counts of `activity` up to date.
    const Activity& activity_so_far();

    // A default-constructed T for each block. If it has finish(Core&), that is called at the kernel's end.
    template <typename T>
    T& state() {
        static const size_t slot = next_slot_++;
        if (slot >= states_.size()) states_.resize(slot + 1);
        if (!states_[slot]) {
            states_[slot] = std::make_unique<Holder<T>>();
            states_in_order_.push_back(states_[slot].get());
        }
        return static_cast<Holder<T>&>(*states_[slot]).value;
    }

    const CoreKind kind;
    LaunchState* launch = nullptr;
    Block* block = nullptr;
    int64_t index = 0;        // among the cores of the launch
    int64_t block_index = 0;  // as GetBlockIdx gives it
    int64_t sub_block_index = 0;
    Status status = Status::ready;

    LocalMemory memory;
    Shadow shadow{memory.data(), memory.bytes()};
    Buffers buffers;
    Trace trace;
    OpenWaits open_waits{*this};
    Order order{trace, open_waits};
    AccessHistory history{memory.bytes()};
    GlobalLogger global;
    ScalarCache cache;
    RawPointers raw;
    Activity activity;
    Faults faults;
    // What an earlier launch left and this kernel has not set; at its end, also what it leaves itself.
    LeftModes left_modes;
    std::string printed;
    Fiber fiber;

    SiteCache sites;
    SiteId last_site = 0;
    SiteId library_site = 0;
    int library_depth = 0;
    int possible_flags = 0;           // stores that have been held back (dispatch/global_access.h)
    bool without_data = false;        // Settings::no_data, where a call to settings() would cost too much
    int64_t max_work = 0;             // its share of Settings::max_work
    int64_t work_at_advance = 0;      // with max_work: when it last got further in a tensor
    bool has_stored = false;          // with max_work: to GM
    uint64_t copied_allocations = 0;  // a bit for each, modulo 64, so that scalars seldom need look at copies
    std::vector<Access> accesses;     // of the Step under way

private:
    struct AnyHolder {
        virtual ~AnyHolder() = default;
        virtual void finish(Core& core) = 0;
    };
    template <typename T>
    struct Holder final : AnyHolder {
        void finish(Core& core) override {
            if constexpr (requires { value.finish(core); }) value.finish(core);
        }
        T value{};
    };

    // The sites whose call has been found on the chip, and need not be looked up again.
    static inline std::array<std::atomic<bool>, kMaxSites> is_on_chip_ = {};
    static inline std::atomic<size_t> next_slot_ = 0;
    const CoreParts parts_;
    std::vector<std::unique_ptr<AnyHolder>> states_;
    std::vector<AnyHolder*> states_in_order_;
};

// The core that this thread is running, or null. A library may point it at another core of the same block.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Core* running_core;

[[noreturn]] void report_call_outside_kernel();

inline Core& current_core() {
    if (!running_core) [[unlikely]] {
        report_call_outside_kernel();
    }
    return *running_core;
}

}  // namespace tilewright
