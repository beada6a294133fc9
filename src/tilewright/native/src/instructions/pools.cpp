// Handing out local memory: TPipe, TBufPool, LocalMemAllocator and tensors at fixed addresses.
#include "instructions/events.h"
#include "instructions/queues.h"
#include "machine/local_budget.h"
#include "tilewright/rules.h"
#include "tilewright/sync.h"
#include "tilewright/tensor.h"

namespace tilewright {
namespace {

constexpr int kMaxPoolBuffers = 16;

struct Pipes {
    std::vector<std::pair<void*, Pool*>> open;
    // For GetTPipePtr where the kernel has no TPipe. Event ids belong to the core, so any pipe will do.
    Pool stand_in;
    SiteId second_at = 0;
    bool overlap = false;

    void finish(Core& core) const {
        if (second_at && !overlap) core.fault("reference.second-pipe", second_at);
    }
};

struct Allocators {
    std::array<SiteId, kSpaceCount> made_at = {};
};

// Where `count` buffers of `bytes` start.
int64_t claim(Core& core, SiteId site, Pool& pool, Space space, int64_t count, int64_t bytes) {
    int64_t& next = pool.next[index_of(space)];
    const int64_t start = round_up(next, alignment_of(space));
    next = start + count * bytes;
    if (!pool.is_part) {
        core.state<LocalBudget>().claim(space, count, bytes, next, site);
    } else if (JsonObject* facts = next > pool.end ? core.fault("local.pool-full", site) : nullptr) {
        facts->with("needed", next - pool.begin).with("room", pool.end - pool.begin);
    }
    return start;
}

Ref ref_at(Core& core, Space space, int64_t offset, int64_t bytes) {
    uint8_t* begin = core.memory.begin(space) + offset;
    return {begin, begin, begin + bytes, 0, 0, space};
}

void report_second_pipe(Core& core, SiteId site, const Pool& pool, Space space) {
    Pipes& pipes = core.state<Pipes>();
    for (const auto& [pipe, other] : pipes.open) {
        if (other == &pool || other->next[index_of(space)] == 0) continue;
        pipes.overlap = true;
        core.fault("queue.second-pipe", site);
    }
}

void require_space(Core& core, SiteId site, const Pool& pool, Space space) {
    if (!pool.is_part || pool.space == space) return;
    if (JsonObject* facts = core.fault("reference.pool-memory", site))
        facts->with("space", name_of(space)).with("pool_space", name_of(pool.space));
}

void place(Core& core, SiteId site, Buffer& buffer, int64_t offset, int64_t bytes) {
    buffer.offset = offset;
    buffer.bytes = bytes;
    if (core.memory.has(buffer.space) && offset + bytes <= capacity_of(buffer.space) &&
        buffer.state == Buffer::State::plain) {
        core.shadow.age(core.memory.begin(buffer.space) + offset, bytes, 0,
                        origin_of(Cause::never_written, site));
    }
}

}  // namespace

void reset_left_modes() { current_core().left_modes.reset(); }

// A TPipe may be a global variable, made before any core runs.
void open_pipe(const Call& call, void* pipe, Pool& pool) {
    pool = {};
    if (!running_core) return;
    running_core->left_modes.reset();
    Pipes& pipes = running_core->state<Pipes>();
    std::erase_if(pipes.open, [&](const auto& entry) { return entry.first == pipe; });
    if (!pipes.open.empty()) pipes.second_at = running_core->site_of(call);
    pipes.open.emplace_back(pipe, &pool);
}

void open_allocator(const Call& call, Space space) {
    if (!running_core) return;
    const SiteId site = running_core->site_of(call);
    SiteId& first = running_core->state<Allocators>().made_at[index_of(space)];
    if (JsonObject* facts = first ? running_core->fault("reference.second-allocator", site, first) : nullptr)
        facts->with("space", name_of(space));
    if (!first) first = site;
}

void close_pipe(const Call& call, void* pipe, bool drain) {
    if (!running_core) return;
    Core& core = *running_core;
    auto& open = core.state<Pipes>().open;
    if (!std::erase_if(open, [&](const auto& entry) { return entry.first == pipe; })) return;
    if (drain) drain_pipes(core, call);
    if (open.empty()) retire_buffers(core, Space::none, 0, INT64_MAX);
}

void* current_pipe() {
    Pipes& pipes = current_core().state<Pipes>();
    return pipes.open.empty() ? &pipes.stand_in : pipes.open.back().first;
}

void reset_pool(const Call& call, Pool& pool) {
    Core& core = current_core();
    barrier_all(call);
    pool.buffer_count = 0;
    for (int space = 0; space < kSpaceCount; ++space) {
        if (pool.next[space] > pool.begin) retire_buffers(core, Space(space), pool.begin, pool.next[space]);
        if (pool.next[space]) pool.next[space] = pool.begin;
    }
    if (!pool.is_part) core.state<Events>().release_all();
}

void init_part(const Call& call, Pool& pool, Pool& part, Space space, int32_t max_buffers, int64_t bytes,
               const Pool* shared) {
    Core& core = current_core();
    bytes = round_up(bytes, kBlockBytes);
    if (shared)
        require(call, bytes <= shared->end - shared->begin, "len", bytes,
                "at most that of the pool it shares");
    recommend(call, max_buffers <= kMaxPoolBuffers, "bufIDSize", max_buffers, "at most 16");
    require_space(core, core.site_of(call), shared ? *shared : pool, space);
    part = {.max_buffers = max_buffers, .space = space, .is_part = true};
    part.begin = shared ? shared->begin : claim(core, core.site_of(call), pool, space, 1, bytes);
    part.end = part.begin + bytes;
    part.next[index_of(space)] = part.begin;
}

void start_buffers(const Call& call, Queue& queue, const QueueKind& kind, int64_t count) {
    Core& core = current_core();
    const SiteId site = core.site_of(call);
    if (!require(call, count >= 1 && count <= Queue::kMaxBuffers, "num", count, "from 1 to 64")) core.stop();
    core.left_modes.reset();  // For a TPipe that is a global variable.
    queue = {};
    queue.count = count;
    queue.first = core.buffers.add(count);
    for (int64_t i = 0; i < count; ++i) {
        Buffer& buffer = *core.buffers.find(queue.first + i);
        buffer.queue = queue.first;
        buffer.space = kind.space;
        buffer.state = kind.depth < 0 ? Buffer::State::plain : Buffer::State::free;
        buffer.made_at = site;
    }
    note_queue(core, site, kind, count);
}

void place_buffer(const Call& call, const Queue& queue, int64_t index, int64_t offset, int64_t bytes) {
    Core& core = current_core();
    if (!require(call, index < queue.count, "index", index, "less than the number of buffers") ||
        !require(call, offset >= 0, "the address", offset, "0 or more") ||
        !require(call, bytes >= 0, "the length", bytes, "0 or more"))
        core.stop();
    Buffer& buffer = *core.buffers.find(queue.first + index);
    const Ref memory = local_at(call, buffer.space, offset, bytes);
    place(core, core.site_of(call), buffer, offset, memory.end - memory.begin);
}

void init_buffers(const Call& call, Pool& pool, Queue& queue, const QueueKind& kind, int64_t count,
                  int64_t bytes) {
    start_buffers(call, queue, kind, count);
    Core& core = current_core();
    const SiteId site = core.site_of(call);
    const int64_t total_before = pool.buffer_count;
    pool.buffer_count += count;
    if (total_before <= Queue::kMaxBuffers && pool.buffer_count > Queue::kMaxBuffers)
        core.fault("queue.too-many-buffers", site);
    if (!pool.is_part) report_second_pipe(core, site, pool, kind.space);
    require_space(core, site, pool, kind.space);
    if (pool.is_part && pool.buffer_count > pool.max_buffers) {
        if (JsonObject* facts = core.fault("reference.pool-buffers", site))
            facts->with("buffers", pool.buffer_count).with("limit", pool.max_buffers);
    }

    bytes = round_up(bytes, alignment_of(kind.space));
    const int64_t start = claim(core, site, pool, kind.space, count, bytes);
    for (int64_t i = 0; i < count; ++i)
        place(core, site, *core.buffers.find(queue.first + i), start + i * bytes, bytes);
}

Ref take_from_pool(const Call& call, Pool& pool, Space space, int64_t bytes) {
    Core& core = current_core();
    bytes = round_up(bytes, kBlockBytes);
    return ref_at(core, space, claim(core, core.site_of(call), pool, space, 1, bytes), bytes);
}

Ref local_at(const Call& call, Space space, int64_t offset, int64_t bytes) {
    Core& core = current_core();
    bytes = round_up(bytes, kBlockBytes);
    core.state<LocalBudget>().claim(space, 1, bytes, offset + bytes, core.site_of(call));
    return ref_at(core, space, offset, bytes);
}

Ref free_local_memory(Space space) {
    Core& core = current_core();
    const auto& open = core.state<Pipes>().open;
    const int64_t used = open.empty() ? core.state<LocalBudget>().high_water(space)
                                      : open.back().second->next[index_of(space)];
    const int64_t start = std::min(round_up(used, alignment_of(space)), capacity_of(space));
    return ref_at(core, space, start, capacity_of(space) - start);
}

uint8_t* local_base(Space space) {
    expose_local_memory();
    return current_core().memory.begin(space);
}

}  // namespace tilewright
