#include "machine/trace.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "link/faults.h"
#include "link/settings.h"

namespace tilewright {
namespace {

struct StoredRecord {
    SiteId site;
    uint16_t opcode;
    Pipe pipe;
    uint8_t operand_count;
    Work work;
};
static_assert(sizeof(StoredRecord) == 24 && sizeof(TraceOperand) == 48 && sizeof(ScalarWork) == 48,
              "core/trace.py has these layouts");

class OpcodeTable {
public:
    uint16_t operator()(const char* opcode) {
        const auto [entry, is_new] = by_address_.try_emplace(opcode);
        if (is_new) {
            entry->second = std::find(names.begin(), names.end(), opcode) - names.begin();
            if (entry->second == names.size()) names.emplace_back(opcode);
        }
        return entry->second;
    }
    std::vector<std::string> names;

private:
    std::unordered_map<const char*, uint16_t> by_address_;
};

template <typename T>
void write_all(const std::vector<T>& items, std::FILE* file) {
    if (!items.empty()) std::fwrite(items.data(), sizeof(T), items.size(), file);
}

}  // namespace

void Trace::start_scalar_work() {
    is_profiled = settings().profiled;
    if (is_profiled) held_lines.reset(settings().data_cache_bytes);
    missed_allocations = 0;
    pending_ = {};
    has_pending_ = is_awaiting_miss_ = false;
    pending_blocks_ = blocks_ = steers_until = sampled_at = stand_in_at = steered_at = 0;
    weight_ = 1;
    weighted_ = 0;
    weighed_ = next_;
}

// Only the misses of loads that follow each other directly, in one block, share a wait.
void Trace::count_global_access(const uint8_t* address, uint32_t allocation, int64_t offset, bool writes) {
    const std::pair now{next_, int64_t{(*scalar_counts_)[local_write]} + (*scalar_counts_)[global_write]};
    if (std::exchange(kept_since_, now) != now) kept_loads_.forget_all();
    // With no probes, turns of loops cannot be told apart.
    const bool has_probes = blocks_ > 0;
    if (!writes && has_probes && kept_loads_.load(allocation, offset)) {
        ++pending_[ScalarWork::kept_loads];
    } else if (held_lines.load(address)) {
        ++pending_[ScalarWork::misses];
        pending_[ScalarWork::miss_waits] += !std::exchange(is_awaiting_miss_, has_probes);
        missed_allocations |= uint64_t{1} << allocation % 63;
    } else {
        is_awaiting_miss_ = false;
        return;
    }
    has_pending_ = true;
}

void Trace::settle_pending() {
    const bool is_in_run = scalar_counts_;
    if (is_in_run ? keeps_latest_ : room_ > 0) {
        ScalarWork row{position_of(next_ - is_in_run), static_cast<float>(weight_), {}};
        for (int kind = 0; kind < ScalarWork::kCounts; ++kind)
            row.counts[kind] =
                static_cast<float>(pending_[kind]) / (kind < kOperationKinds ? kOperationParts : 1);
        kept.scalar_work.push_back(row);
    }
    pending_ = {};
    has_pending_ = false;
    pending_blocks_ = 0;
}

void Trace::finish(SiteId site) {
    if (!scalar_counts_ && pending_blocks_) begin_scalar_run(site);
    if (has_pending_) settle_pending();
}

void Trace::set_weight(double weight, SiteId site) {
    if (weight == weight_) return;
    finish(site);
    earlier_scalar_accesses_ = scalar_accesses();
    scalar_counts_ = nullptr;
    weighted_ = weighted_count();
    weighed_ = next_;
    weight_ = weight;
    settle_pending();
}

// Each core's records, operands and scalar work; then a description in JSON, and its length in 8 bytes.
std::string write_trace(JsonObject launch, std::vector<CoreTrace>& cores) {
    std::string path = settings().trace_directory + "/launch-XXXXXX";
    std::FILE* file = fdopen(mkstemp(path.data()), "wb");
    OpcodeTable opcodes;
    std::vector<JsonObject> summaries, sites;
    std::sort(cores.begin(), cores.end(), [](const auto& a, const auto& b) { return a.core < b.core; });
    for (size_t i = 0; file && i < cores.size(); ++i) {
        CoreTrace core = std::move(cores[i]);
        std::vector<StoredRecord> stored;
        stored.reserve(core.records.size());
        for (const TraceRecord& record : core.records) {
            stored.push_back(
                {record.site, opcodes(record.opcode), record.pipe, record.operand_count, record.work});
        }
        write_all(stored, file);
        write_all(core.operands, file);
        write_all(core.scalar_work, file);
        core.summary.with("scalar_work", core.scalar_work.size());
        summaries.push_back(
            core.summary.with("records", stored.size()).with("operands", core.operands.size()));
    }
    for (SiteId site = 0; site < site_count(); ++site) sites.push_back(describe_site(site));
    const std::string text =
        launch.with("opcodes", opcodes.names).with("sites", sites).with("cores", summaries).text();
    const uint64_t length = text.size();
    bool written =
        file && std::fwrite(text.data(), length, 1, file) && std::fwrite(&length, sizeof length, 1, file);
    if (file && std::ferror(file)) written = false;
    if (file && std::fclose(file) != 0) written = false;
    if (written) return path;
    report_now("limit.trace-file", 0, 0, JsonObject().with("path", path).with("cause", std::strerror(errno)));
    unlink(path.c_str());
    return "";
}

}  // namespace tilewright
