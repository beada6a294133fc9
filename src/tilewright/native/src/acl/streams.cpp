// Streams and events, and the calls that wait for them.
#include "acl/streams.h"

#include <algorithm>
#include <chrono>

#include "acl/acl_rt.h"
#include "acl/status.h"
#include "machine/events.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

struct Streams {
    std::map<aclrtStream, StreamClock> clocks;
    std::vector<aclrtStream> destroyed;  // used again, so that clocks stay short
    StreamClock host;
    int64_t task_count = 0;
    const LaunchingOn* launching = nullptr;
};

// Never destroyed: a program's own static objects may still call.
Streams& streams() {
    static auto& all = *new Streams;
    return all;
}

struct StreamEvent {
    StreamClock clock;
    std::chrono::steady_clock::time_point recorded_at;
};

StreamEvent& event_of(aclrtEvent handle) { return *static_cast<StreamEvent*>(handle); }

void host_waits_for(const StreamClock& clock) {
    streams().host.join(clock);
    publish(HostWaited{});
}

void queue_launch(const LaunchEnds& event) {
    if (const LaunchingOn* on = streams().launching)
        publish(LaunchQueued{event.launch, *on, enqueue(on->stream, event.launch.site)});
}

Subscription launch_queueing{queue_launch};

}  // namespace

bool StreamClock::follows(const Task& task) const {
    const auto found = latest_.find(task.stream);
    return found != latest_.end() && found->second >= task.number;
}

void StreamClock::join(const StreamClock& other) {
    for (const auto& [stream, number] : other.latest_) latest_[stream] = std::max(latest_[stream], number);
}

const StreamClock& host_clock() { return streams().host; }
const StreamClock& clock_of(aclrtStream stream) { return streams().clocks[stream]; }

Task enqueue(aclrtStream stream, SiteId site) {
    const Task task{site, stream, ++streams().task_count};
    StreamClock& clock = streams().clocks[stream];
    clock.join(host_clock());
    clock.add(task);
    return task;
}

void wait_for_stream(aclrtStream stream) { host_waits_for(clock_of(stream)); }

void wait_for_device() {
    StreamClock all;
    for (const auto& [stream, clock] : streams().clocks) all.join(clock);
    host_waits_for(all);
}

LaunchingOn::LaunchingOn(aclrtStream stream, bool batch_mode, const void* workspace)
    : stream(stream), batch_mode(batch_mode), workspace(workspace) {
    streams().launching = this;
}

LaunchingOn::~LaunchingOn() { streams().launching = nullptr; }

}  // namespace tilewright

using namespace tilewright;

aclError aclrtCreateStream(aclrtStream* stream) {
    if (!stream) return ACL_ERROR_INVALID_PARAM;
    const auto held = hold_device();
    std::vector<aclrtStream>& destroyed = streams().destroyed;
    if (destroyed.empty()) return set_result(stream, new char);
    *stream = destroyed.back();
    destroyed.pop_back();
    return ACL_SUCCESS;
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) {
    return aclrtCreateStream(stream);
}

aclError aclrtDestroyStream(aclrtStream stream) {
    const auto held = hold_device();
    if (!stream || std::ranges::count(streams().destroyed, stream)) return ACL_ERROR_INVALID_PARAM;
    wait_for_stream(stream);
    streams().destroyed.push_back(stream);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    const auto held = hold_device();
    wait_for_stream(stream);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) {
    return aclrtSynchronizeStream(stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    aclrtSynchronizeStream(stream);
    return set_result(status, ACL_STREAM_STATUS_COMPLETE);
}

aclError aclrtSynchronizeDevice() {
    const auto held = hold_device();
    wait_for_device();
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }

aclError aclrtCreateEvent(aclrtEvent* event) {
    return event ? set_result(event, new StreamEvent) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }

aclError aclrtDestroyEvent(aclrtEvent event) {
    if (!event) return ACL_ERROR_INVALID_PARAM;
    delete &event_of(event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    if (!event) return ACL_ERROR_INVALID_PARAM;
    const auto held = hold_device();
    event_of(event) = {clock_of(stream), std::chrono::steady_clock::now()};
    return ACL_SUCCESS;
}

// It takes effect in the stream's order, after the waits that it follows.
aclError aclrtResetEvent(aclrtEvent event, aclrtStream) {
    return event ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    if (!event) return ACL_ERROR_INVALID_PARAM;
    const auto held = hold_device();
    host_waits_for(event_of(event).clock);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t) { return aclrtSynchronizeEvent(event); }

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
    const aclError waited = aclrtSynchronizeEvent(event);
    return waited == ACL_SUCCESS ? set_result(status, ACL_EVENT_RECORDED_STATUS_COMPLETE) : waited;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    if (!event) return ACL_ERROR_INVALID_PARAM;
    const auto held = hold_device();
    streams().clocks[stream].join(event_of(event).clock);
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    if (!start || !end) return ACL_ERROR_INVALID_PARAM;
    const auto elapsed = event_of(end).recorded_at - event_of(start).recorded_at;
    return set_result(milliseconds, std::chrono::duration<float, std::milli>(elapsed).count());
}
