// A queue is a pair of events for each buffer: EnQue sets "ready" and DeQue waits for it; FreeTensor sets
// "free" and the next AllocTensor of that buffer waits for that.
#include "instructions/queues.h"

#include <set>

#include "dispatch/begin_call.h"
#include "instructions/events.h"
#include "machine/events.h"

namespace tilewright {
namespace {

using State = Buffer::State;

struct QueueCensus {
    int64_t scratch_buffers = 0;
    std::set<uint32_t> scratch_in_use;  // the ids of those that have been through their queue
};

Ref ref_of(Core& core, const Buffer& buffer) {
    uint8_t* begin = core.memory.begin(buffer.space) + buffer.offset;
    return {begin, begin, begin + buffer.bytes, buffer.id, buffer.lease, buffer.space};
}

void release_event(Core& core, Buffer& buffer) {
    if (buffer.event_id >= 0) core.state<Events>().release(buffer.from, buffer.to, buffer.event_id);
    buffer.event_id = -1;
    buffer.token = {};
}

// Working code has more than eight buffers at a position, but as second buffers of at most eight queues.
bool has_too_many_queues(const Core& core, const Buffer& next) {
    std::set<uint32_t> queues = {next.queue};
    for (const Buffer& buffer : core.buffers.all) {
        if (buffer.event_id >= 0 && buffer.from == next.from && buffer.to == next.to)
            queues.insert(buffer.queue);
    }
    return queues.size() > Events::kIdCount;
}

void signal(Core& core, SiteId site, Buffer& buffer, Pipe from, Pipe to, Reason reason) {
    release_event(core, buffer);
    buffer.from = from;
    buffer.to = to;
    if (!core.has(from) || !core.has(to) || !core.memory.has(buffer.space)) return;
    buffer.token = core.order.set(from, site, reason);
    if (from == to) return;
    Events& events = core.state<Events>();
    buffer.event_id = events.lowest_free(from, to);
    if (buffer.event_id >= 0) return events.take(from, to, buffer.event_id);
    const char* kind = has_too_many_queues(core, buffer) ? "queue.out-of-events" : "queue.many-buffers";
    if (JsonObject* facts = core.fault(kind, site))
        facts->with("from", name_of(from)).with("to", name_of(to));
}

void await(Core& core, SiteId site, Buffer& buffer, Reason reason) {
    core.order.wait(buffer.to, buffer.token, site, reason, buffer.queue);
    release_event(core, buffer);
}

Pipe consumer_of(const QueueKind& kind) {
    return kind.space == Space::L0C ? pipe_from_l0c(Space::UB) : kind.consumer;
}

Buffer& buffer_of(Core& core, SiteId site, const Queue& queue, int index) {
    Buffer* buffer = core.buffers.find(queue.first + index);
    if (!buffer) {
        core.fault("queue.no-buffer", site);
        core.stop();
    }
    return *buffer;
}

// The buffer behind a tensor that is handed to a queue, if it has a life cycle at all.
Buffer* buffer_behind(Core& core, SiteId site, const Queue& queue, const Ref& tensor) {
    Buffer* buffer = core.buffers.find(tensor.owner);
    if (!buffer) core.fault("queue.not-its-tensor", site);
    if (buffer && buffer->queue != queue.first) core.fault("queue.other-queue", site, buffer->made_at);
    return buffer;
}

// The reference does not say which pipes a VECCALC queue orders. So the scalar pipe waits for every pipe
// that is still using a buffer of such a queue, and for no other.
void await_scratch_buffers(Core& core, SiteId site, const Buffer& dequeued) {
    std::set<uint32_t>& ids = core.state<QueueCensus>().scratch_in_use;
    ids.insert(dequeued.id);
    for (const uint32_t id : ids) {
        const Buffer* buffer = core.buffers.find(id);
        if (!buffer || !core.memory.has(buffer->space)) continue;
        const Ref tensor = ref_of(core, *buffer);
        const int64_t begin = tensor.begin - core.memory.data();
        const int64_t end = std::min(tensor.end, core.memory.end(buffer->space)) - core.memory.data();
        if (begin >= end) continue;
        while (const auto use = core.history.find(begin, end, true, core.order.before(Pipe::S), 0))
            core.order.event(use->pipe, Pipe::S, site, Reason::queue_ready);
    }
    core.order.learn_everywhere(core.order.after(Pipe::S));
}

}  // namespace

void note_queue(Core& core, SiteId site, const QueueKind& kind, int64_t buffer_count) {
    if (!kind.is_scratch || kind.depth < 0) return;
    int64_t& count = core.state<QueueCensus>().scratch_buffers;
    count += buffer_count;
    if (count > Events::kIdCount && count - buffer_count <= Events::kIdCount)
        core.fault("queue.many-scratch-buffers", site);
}

void retire_buffers(Core& core, Space space, int64_t begin, int64_t end) {
    core.state<QueueCensus>() = {};
    core.raw.note_call();
    for (Buffer& buffer : core.buffers.all) {
        if (space != Space::none && (buffer.space != space || buffer.offset < begin || buffer.offset >= end))
            continue;
        const bool here = core.memory.has(buffer.space);
        if (here && buffer.state == State::queued && buffer.event_id >= 0)
            core.fault("queue.left-queued", buffer.changed_at);
        if (here && buffer.state == State::held) core.fault("queue.never-freed", buffer.changed_at);
        release_event(core, buffer);
        if (buffer.state != State::plain) buffer.state = State::free;
        buffer.is_retired = true;
    }
}

Ref view_of(const Ref& tensor, int64_t bytes) {
    Ref view = tensor;
    if (bytes <= 0 || tensor.address < tensor.begin || tensor.address >= tensor.end) return view;
    view.begin = tensor.address;
    view.end = tensor.address + std::min(round_up(bytes, kBlockBytes), tensor.end - tensor.address);
    return view;
}

Ref allocate_tensor(const Call& call, Queue& queue, const QueueKind& kind) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    // A TBuf that was never given memory is a fault only when its tensor is used.
    if (kind.depth < 0 && !queue.first) return {};
    Buffer& first = buffer_of(core, site, queue, 0);
    if (kind.depth < 0) {
        first.changed_at = site;
        return ref_of(core, first);
    }
    for (int tried = 0; tried < queue.count; ++tried) {
        Buffer& buffer = buffer_of(core, site, queue, queue.next);
        queue.next = (queue.next + 1) % queue.count;
        if (buffer.state != State::free) continue;
        await(core, site, buffer, Reason::queue_free);
        buffer.state = State::held;
        buffer.changed_at = site;
        ++buffer.lease;
        const Ref tensor = ref_of(core, buffer);
        if (core.memory.has(buffer.space) && tensor.end <= core.memory.end(buffer.space)) {
            core.shadow.age(tensor.begin, buffer.bytes, origin_of(Cause::stale, site),
                            origin_of(Cause::never_written, site));
        }
        return tensor;
    }
    if (JsonObject* facts = core.fault("queue.no-free-buffer", site, first.changed_at))
        facts->with("buffers", queue.count);
    core.stop();
}

bool enqueue(const Call& call, Queue& queue, const QueueKind& kind, const Ref& tensor) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    Buffer* buffer = buffer_behind(core, site, queue, tensor);
    if (!buffer) core.stop();
    if (buffer->state == State::free || buffer->state == State::queued) {
        const char* fault =
            buffer->state == State::free ? "queue.enqueued-after-free" : "queue.enqueued-twice";
        core.fault(fault, site, buffer->changed_at);
    } else if (kind.depth > 0 && queue.length >= kind.depth) {
        if (JsonObject* facts = core.fault("queue.full", site)) facts->with("depth", kind.depth);
    }
    if (queue.length == Queue::kMaxBuffers) core.stop();
    queue.waiting[(queue.head + queue.length++) % Queue::kMaxBuffers] = buffer->id;
    if (buffer->state != State::plain) buffer->state = State::queued;
    buffer->changed_at = site;
    publish(PipesSynchronised{core});
    signal(core, site, *buffer, kind.producer, consumer_of(kind), Reason::queue_ready);
    return true;
}

Ref dequeue(const Call& call, Queue& queue, const QueueKind& kind) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    Buffer* buffer = queue.length ? core.buffers.find(queue.waiting[queue.head]) : nullptr;
    if (!buffer) {
        core.fault("queue.empty", site);
        core.stop();
    }
    queue.head = (queue.head + 1) % Queue::kMaxBuffers;
    --queue.length;
    await(core, site, *buffer, Reason::queue_ready);
    if (kind.is_scratch) await_scratch_buffers(core, site, *buffer);
    if (buffer->state != State::plain) buffer->state = State::held;
    buffer->changed_at = site;
    return ref_of(core, *buffer);
}

void free_tensor(const Call& call, Queue& queue, const QueueKind& kind, const Ref& tensor) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    Buffer* buffer = kind.depth < 0 ? nullptr : buffer_behind(core, site, queue, tensor);
    if (!buffer || buffer->state == State::plain) return;
    if (buffer->state == State::free) core.fault("queue.freed-twice", site, buffer->changed_at);
    if (buffer->state == State::queued) core.fault("queue.freed-while-queued", site, buffer->changed_at);
    buffer->state = State::free;
    buffer->changed_at = site;
    if (!kind.is_scratch) signal(core, site, *buffer, consumer_of(kind), kind.producer, Reason::queue_free);
}

void free_all_events(const Call& call, Queue& queue) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    for (int i = 0; i < queue.count; ++i) {
        Buffer* buffer = core.buffers.find(queue.first + i);
        if (buffer && buffer->state == State::free) await(core, site, *buffer, Reason::queue_free);
    }
}

bool has_idle_buffer(const Queue& queue) {
    for (int i = 0; i < queue.count; ++i) {
        const Buffer* buffer = current_core().buffers.find(queue.first + i);
        if (buffer && buffer->state == State::free) return true;
    }
    return false;
}

void set_user_tag(const Ref& tensor, int32_t tag) {
    if (Buffer* buffer = current_core().buffers.find(tensor.owner)) buffer->tag = tag;
}

int32_t user_tag(const Ref& tensor) {
    const Buffer* buffer = current_core().buffers.find(tensor.owner);
    return buffer ? buffer->tag : 0;
}

}  // namespace tilewright
