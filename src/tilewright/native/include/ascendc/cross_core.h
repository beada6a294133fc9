// Syncs between cores, and the scalar cache that stands between them.
#pragma once

#include "ascendc/events.h"
#include "ascendc/tensor.h"
#include "tilewright/registers.h"
#include "tilewright/rules.h"

namespace tilewright {

inline void set_cross_core_flag(const Call& call, int64_t mode, pipe_t pipe, int64_t id) {
    const bool is_sound = require(call, (pipe != PIPE_S || mode == kPairMode) && is_one_pipe(pipe), "pipe",
                                  pipe, "a pipe other than PIPE_S and PIPE_ALL");
    // The flag is set all the same, or a deadlock would follow the finding.
    if (!is_sound) barrier_all(call);
    set_cross_core_flag(call, mode, is_sound ? pipe_of(pipe) : Pipe::S, id);
}

// The vendor's software syncs copy their counters through this tensor, and so write past one that is smaller.
inline void recommend_counter_room(const Call& call, const Ref& tensor, int64_t blocks, const char* rule) {
    const int64_t bytes = tensor.end - tensor.address;
    if (tensor.end) recommend(call, bytes >= 32 * blocks, "the size of ubWorkspace", bytes, rule);
}

inline void recommend_prepared_order(const Call& call) {
    if (core_type == kVectorCore)
        recommend(call, core_registers().has_prepared_order,
                  "the number of earlier calls of InitDetermineComputeWorkspace", 0, "1");
}

inline void wait_cross_core_flag(const Call& call, int64_t id, int64_t mode, pipe_t pipe) {
    wait_cross_core_flag(call, id, mode, is_one_pipe(pipe) ? pipe_of(pipe) : Pipe::S);
}

}  // namespace tilewright

namespace AscendC {

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id, TILEWRIGHT_SITE) {
    tilewright::set_cross_core_flag({"CrossCoreSetFlag", site}, mode, pipe, id);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, TILEWRIGHT_SITE) {
    tilewright::wait_cross_core_flag({"CrossCoreWaitFlag", site}, id, mode, pipe);
}

inline void WaitEvent(uint16_t id, TILEWRIGHT_SITE) {
    tilewright::wait_cross_core_flag({"WaitEvent", site}, id);
}

template <bool isAIVOnly = true>
void SyncAll(TILEWRIGHT_SITE) {
    tilewright::sync_all({"SyncAll", site}, isAIVOnly, nullptr, 0);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0, TILEWRIGHT_SITE) {
    const tilewright::Operand counters = tilewright::operand(workspace);
    tilewright::recommend_counter_room({"SyncAll", site}, ubWorkspace.ref_,
                                       usedCores > 0 && usedCores < block_num ? usedCores : block_num,
                                       "32 B for each block");
    tilewright::sync_all({"SyncAll", site}, isAIVOnly, &counters, usedCores);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
           TILEWRIGHT_SITE) {
    tilewright::post_to_block({"IBSet", site}, {tilewright::operand(workspace), isAIVOnly, block, event});
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
            TILEWRIGHT_SITE) {
    tilewright::wait_for_block({"IBWait", site}, {tilewright::operand(workspace), isAIVOnly, block, event});
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>&,
                                          const LocalTensor<int32_t>& ubWorkspace, TILEWRIGHT_SITE) {
    const tilewright::Call call{"InitDetermineComputeWorkspace", site};
    tilewright::recommend_counter_room(call, ubWorkspace.ref_, block_num + 1,
                                       "32 B for each block, and 32 B more");
    tilewright::core_registers().has_prepared_order = true;
    tilewright::barrier_all(call);
}

inline void NotifyNextBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, TILEWRIGHT_SITE) {
    tilewright::recommend_prepared_order({"NotifyNextBlock", site});
    tilewright::notify_next_core({"NotifyNextBlock", site});
}

inline void WaitPreBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, TILEWRIGHT_SITE) {
    tilewright::recommend_prepared_order({"WaitPreBlock", site});
    tilewright::wait_for_previous_core({"WaitPreBlock", site});
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode mode>
class GroupBarrier {
    static_assert(mode == PipeMode::MTE3_MODE, "Atlas A2 has only MTE3_MODE");

public:
    GroupBarrier(uint8_t* workspace, uint32_t arriveSize, uint32_t waitSize)
        : groups_{workspace, arriveSize, waitSize} {}

    void Arrive(uint32_t index, TILEWRIGHT_SITE) {
        tilewright::arrive_at_barrier({"Arrive", site}, groups_, index);
    }
    void Wait(uint32_t index, TILEWRIGHT_SITE) {
        tilewright::wait_at_barrier({"Wait", site}, groups_, index);
    }
    uint64_t GetWorkspaceLen() const {
        return 512 * (groups_.arriving > groups_.waiting ? groups_.arriving : groups_.waiting);
    }

private:
    tilewright::Groups groups_;
};

// Keeps the compiler from moving memory accesses across it. It orders no pipes.
inline void Barrier() { asm volatile("" ::: "memory"); }

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT, template <typename> class Tensor>
void DataCacheCleanAndInvalid(const Tensor<T>& tensor, TILEWRIGHT_SITE) {
    tilewright::flush_scalar_cache({"DataCacheCleanAndInvalid", site}, tensor.ref_.address,
                                   lines == CacheLine::ENTIRE_DATA_CACHE);
}

template <typename T>
TILEWRIGHT_UNWATCHED T ReadGmByPassDCache(T* address, TILEWRIGHT_SITE) {
    return *static_cast<const T*>(
        tilewright::scalar_read_past_cache({"ReadGmByPassDCache", site}, tilewright::operand(address)));
}

template <typename T>
TILEWRIGHT_UNWATCHED void WriteGmByPassDCache(T* address, std::type_identity_t<T> value, TILEWRIGHT_SITE) {
    using namespace tilewright;
    *static_cast<T*>(scalar_write_past_cache({"WriteGmByPassDCache", site}, operand(address), &value)) =
        value;
}

}  // namespace AscendC

// The message holds the mode in bits 4 and 5, and the flag's id in bits 8 to 11.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, TILEWRIGHT_SITE) {
    tilewright::set_cross_core_flag({"ffts_cross_core_sync", site}, message >> 4 & 3, pipe,
                                    message >> 8 & 15);
}

inline void wait_flag_dev(int64_t id, TILEWRIGHT_SITE) {
    tilewright::wait_cross_core_flag({"wait_flag_dev", site}, id);
}
