// The pieces of local memory that InitBuffer has handed out, and the event flags that guard them.
#pragma once

#include <vector>

#include "machine/order.h"

namespace tilewright {

struct Buffer {
    enum class State : uint8_t { plain, free, held, queued };  // a TBuf is plain

    uint32_t id = 0;
    uint32_t queue = 0;  // the id of the first buffer of its queue
    Space space = Space::none;
    State state = State::plain;
    bool is_retired = false;  // its pool has been reset
    uint16_t lease = 0;
    int64_t offset = 0;
    int64_t bytes = 0;
    SiteId made_at = 0;
    SiteId changed_at = 0;  // its latest AllocTensor, EnQue, DeQue or FreeTensor
    int32_t tag = 0;

    // The set that its latest EnQue or FreeTensor made, until the matching wait.
    Token token;
    Pipe from = Pipe::S;
    Pipe to = Pipe::S;
    int8_t event_id = -1;
};

class Buffers {
public:
    // Null if the id is 0, or that of a retired buffer whose place has been used again.
    Buffer* find(uint32_t id) {
        const size_t place = (id - 1) % kKept;
        return id && place < all.size() && all[place].id == id ? &all[place] : nullptr;
    }
    // Makes `count` buffers with consecutive ids, and returns the first id.
    uint32_t add(int64_t count) {
        // A kernel that never resets its pool has all places taken, which has been reported.
        for (size_t skipped = 0; skipped < kKept && !has_room_for(count); ++skipped) ++last_id_;
        for (int64_t made = 0; made < count; ++made) {
            const size_t place = last_id_ % kKept;
            if (place == all.size()) all.emplace_back();
            all[place] = {};
            all[place].id = ++last_id_;
        }
        return last_id_ - count + 1;
    }
    void clear() {
        all.clear();
        last_id_ = 0;
    }

    std::vector<Buffer> all;

private:
    // Kernels that reset a pool in a loop make buffers without end, but have at most 64 at a time.
    static constexpr size_t kKept = 4096;

    bool has_room_for(int64_t count) const {
        for (int64_t ahead = 0; ahead < count; ++ahead) {
            const size_t place = (last_id_ + ahead) % kKept;
            if (place < all.size() && !all[place].is_retired) return false;
        }
        return true;
    }

    uint32_t last_id_ = 0;
};

}  // namespace tilewright
