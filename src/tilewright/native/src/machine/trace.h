// What a core issued, in order. core/trace.py reads the file and says what each field means.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "common/sites.h"
#include "common/types.h"
#include "machine/scalar_work.h"
#include "tilewright/input_reads.h"

namespace tilewright {

using Work = std::array<uint32_t, 4>;

struct TraceRecord {
    const char* opcode;
    SiteId site;
    Pipe pipe;
    uint8_t operand_count;
    Work work;
};

struct TraceOperand {
    int64_t offset;  // from the start of its allocation or local memory
    int64_t inner_stride;
    int64_t outer_stride;
    uint32_t bytes;
    uint32_t inner_count;
    uint32_t outer_count;
    uint32_t allocation;
    Space space;
    Type type;
    uint8_t effect;
    bool bypasses_l2;
    bool in_library;
    uint8_t padding[3] = {};  // named, so that the file holds no stray bytes
};

struct CoreTrace {
    int64_t core = 0;    // its place among the cores of the launch
    JsonObject summary;  // who it is, and its buffers
    std::vector<TraceRecord> records;
    std::vector<TraceOperand> operands;
    std::vector<ScalarWork> scalar_work;
};

// Numbers every record, and keeps as many as it may. Numbers go on rising from one block to the next.
class Trace {
public:
    enum ScalarAccess { local_read, local_write, global_read, global_write };

    void start(int64_t max_records) {
        first_ = next_;
        room_ = max_records;
        scalar_counts_ = nullptr;
        earlier_scalar_accesses_ = 0;
        input_reads = {};
        kept = {};
        start_scalar_work();
    }

    int64_t append(const char* opcode, Pipe pipe, SiteId site, const Work& work = {}) {
        if (has_pending_) [[unlikely]] {
            settle_pending();
        }
        earlier_scalar_accesses_ = scalar_accesses();
        keeps_latest_ = room_-- > 0;
        if (keeps_latest_) kept.records.push_back({opcode, site % kMaxSites, pipe, 0, work});
        scalar_counts_ = nullptr;
        input_reads.suspend();
        return next_++;
    }

    bool keeps_latest() const { return keeps_latest_; }
    void add_operand(const TraceOperand& operand) {
        kept.operands.push_back(operand);
        ++kept.records.back().operand_count;
    }

    void begin_scalar_run(SiteId site) {
        append("scalar", Pipe::S, site);
        uncounted_ = {};
        scalar_counts_ = keeps_latest_ ? &kept.records.back().work : &uncounted_;
    }

    // A run of scalar accesses is one record, whose number this returns.
    int64_t count_scalar(ScalarAccess access, SiteId site) {
        if (!scalar_counts_ || (*scalar_counts_)[access] >= InputReads::kMaxCounted) [[unlikely]] {
            begin_scalar_run(site);
        }
        ++(*scalar_counts_)[access];
        return next_ - 1;
    }

    // Of the run that count_scalar() has just added to.
    uint32_t& scalar_count(ScalarAccess access) { return (*scalar_counts_)[access]; }

    uint32_t position_of(int64_t number) const { return static_cast<uint32_t>(number - first_); }
    int64_t next_number() const { return next_; }
    int64_t issued() const { return next_ - first_; }
    int64_t scalar_accesses() const {
        if (!scalar_counts_) return earlier_scalar_accesses_;
        return std::accumulate(scalar_counts_->begin(), scalar_counts_->end(), earlier_scalar_accesses_);
    }

    // Arithmetic belongs to the open run of accesses, or else to the next record. True if there has been so
    // much of it that it needs a run of its own.
    bool count_block(const uint16_t* operations) {
        for (int kind = 0; kind < kOperationKinds; ++kind) pending_[kind] += operations[kind];
        has_pending_ = true;
        ++blocks_;
        is_awaiting_miss_ = false;
        if (operations[kTurn]) kept_loads_.forget_all();
        return !scalar_counts_ && ++pending_blocks_ > kMaxBlocksBetweenRecords;
    }
    // After count_scalar(), in a profiled run.
    void count_global_access(const uint8_t* address, uint32_t allocation, int64_t offset, bool writes);

    // How many records of the whole run each of the next ones stands for.
    double weight() const { return weight_; }
    void set_weight(double weight, SiteId site);
    double weighted_count() const { return weighted_ + weight_ * (next_ - weighed_); }
    // Before the trace is taken.
    void finish(SiteId site);

    // About what the core has cost the host so far.
    static constexpr int64_t kRecordEffort = 64, kAccessEffort = 4;
    int64_t effort() const { return kRecordEffort * issued() + kAccessEffort * scalar_accesses() + blocks_; }

    // From its first guess on, a timing-only run may do what the kernel never would.
    void note_guess(SiteId& first, SiteId site) { first = first ? first : site % kMaxSites; }
    SiteId guessed_at() const { return stand_in_at ? stand_in_at : sampled_at; }
    SiteId sampled_at = 0;     // the first loop of which it left turns out
    SiteId stand_in_at = 0;    // the first read of a value that was not computed
    SiteId steered_at = 0;     // the first such read that may steer the kernel
    int64_t steers_until = 0;  // the count of scalar accesses up to which a read may

    bool is_profiled = false;  // Settings::profiled, where a call to settings() would cost too much
    HeldLines held_lines;
    uint64_t missed_allocations = 0;  // a bit for each, modulo 63
    CoreTrace kept;
    InputReads input_reads;

private:
    static constexpr int64_t kMaxBlocksBetweenRecords = 64;

    void start_scalar_work();
    void settle_pending();

    std::array<int64_t, ScalarWork::kCounts> pending_ = {};
    bool has_pending_ = false;
    int64_t pending_blocks_ = 0;
    int64_t blocks_ = 0;
    bool is_awaiting_miss_ = false;
    KeptLoads kept_loads_;
    std::pair<int64_t, int64_t> kept_since_;  // the record, and its stores so far
    double weight_ = 1;
    double weighted_ = 0;  // the sum of the weights of the records before number `weighed_`
    int64_t weighed_ = 1;

    int64_t first_ = 1;
    int64_t next_ = 1;
    int64_t room_ = 0;
    int64_t earlier_scalar_accesses_ = 0;  // before the run that is being counted
    bool keeps_latest_ = false;
    Work* scalar_counts_ = nullptr;
    Work uncounted_ = {};
};

// Writes a new file in the settings' trace directory and returns its path, or "" if that failed.
std::string write_trace(JsonObject launch, std::vector<CoreTrace>& cores);

}  // namespace tilewright
