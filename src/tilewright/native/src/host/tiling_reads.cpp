#include "host/tiling_reads.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "ascendc/tiling_data.h"
#include "host/command.h"

namespace tilewright {
namespace {

// Large as an integer and not a number as a float, so that a field which was not saved cannot pass.
constexpr uint8_t kUnsavedByte = 0xFF;

struct Read {
    Call call;
    const char* type_name;
    const uint8_t* address;
    size_t bytes;
    int64_t offset;
    std::vector<uint8_t> stand_in;  // the saved bytes and poison after them, where there are too few
};

struct Recording {
    bool active = false;
    const uint8_t* tiling = nullptr;
    size_t bytes = 0;
    std::list<Read> reads;
};

std::mutex recording_mutex;
Recording recording;

Read first_read(const Call& call, const char* type_name, const uint8_t* address, size_t bytes) {
    const bool inside = address >= recording.tiling && address <= recording.tiling + recording.bytes;
    Read read{call, type_name, address, bytes, inside ? address - recording.tiling : -1, {}};
    const size_t saved = inside ? recording.bytes - read.offset : 0;
    if (saved < bytes) {
        read.stand_in.assign(bytes, kUnsavedByte);
        std::copy_n(address, saved, read.stand_in.begin());
    }
    return read;
}

}  // namespace

void begin_tiling_reads(const uint8_t* tiling, size_t bytes) {
    recording = {tiling != nullptr, tiling, bytes, {}};
}

std::vector<JsonObject> end_tiling_reads() {
    std::vector<JsonObject> reads;
    for (const Read& read : recording.reads) {
        reads.push_back(describe(read.call)
                            .with("type", read.type_name)
                            .with("bytes", read.bytes)
                            .with("offset", read.offset));
    }
    recording = {};
    return reads;
}

const void* read_tiling(const Call& call, const char* type_name, const volatile void* address, size_t bytes) {
    const auto* from = static_cast<const uint8_t*>(const_cast<const void*>(address));
    if (!recording.active) return from;
    const std::lock_guard lock(recording_mutex);
    auto read = std::find_if(recording.reads.begin(), recording.reads.end(), [&](const Read& earlier) {
        return earlier.call.site.line == call.site.line && earlier.address == from && earlier.bytes == bytes;
    });
    if (read == recording.reads.end())
        read = recording.reads.insert(read, first_read(call, type_name, from, bytes));
    return read->stand_in.empty() ? from : read->stand_in.data();
}

}  // namespace tilewright
