// Groups of cube cores that run the user's own callbacks on messages from vector cores.
#pragma once

#include "ascendc/cross_core.h"
#include "tilewright/cube_group.h"

namespace AscendC {

using CubeMsgState = tilewright::MessageState;

struct CubeGroupMsgHead {
    CubeMsgState msgState;
    uint8_t aivID;
};

template <int32_t a, int32_t b>
struct IsEqual {};
template <int32_t a>
struct IsEqual<a, a> {
    using Type = void;
};

class KfcWorkspace {
public:
    explicit KfcWorkspace(uint8_t* workspace) : next_(workspace) {}
    uint8_t* GetKfcWorkspace() const { return next_; }
    void UpdateKfcWorkspace(uint32_t bytes) { next_ += bytes; }

private:
    uint8_t* next_;
};

template <typename Message>
class CubeResGroupHandle {
public:
    CubeResGroupHandle() = default;
    CubeResGroupHandle(uint8_t* workspace, uint8_t blockStart, uint8_t blockSize, uint8_t msgQueueSize,
                       uint8_t /* evtID */, TILEWRIGHT_SITE)
        : CubeResGroupHandle({"CubeResGroupHandle", site},
                             {workspace, sizeof(Message), blockStart, blockSize, msgQueueSize}) {}

    void AssignQueue(uint8_t queue, TILEWRIGHT_SITE) {
        tilewright::assign_queue({"AssignQueue", site}, group_, queue);
    }
    template <PipeMode = PipeMode::SCALAR_MODE>
    Message* AllocMessage(TILEWRIGHT_SITE) {
        return reinterpret_cast<Message*>(tilewright::allocate_message({"AllocMessage", site}, group_));
    }
    template <PipeMode mode = PipeMode::SCALAR_MODE>
    uint16_t PostMessage(Message* message, const Message& content, TILEWRIGHT_SITE) {
        const auto pipe = mode == PipeMode::MTE3_MODE ? tilewright::Pipe::MTE3 : tilewright::Pipe::S;
        return post({"PostMessage", site}, message, CubeMsgState::VALID, &content, pipe);
    }
    uint16_t PostFakeMsg(Message* message, TILEWRIGHT_SITE) {
        return post({"PostFakeMsg", site}, message, CubeMsgState::FAKE);
    }
    void SetQuit(Message* message, TILEWRIGHT_SITE) { post({"SetQuit", site}, message, CubeMsgState::QUIT); }
    template <bool sync = true>
    bool Wait(uint16_t offset, TILEWRIGHT_SITE) {
        return tilewright::is_message_freed({"Wait", site}, group_, offset, sync);
    }

    uint16_t FreeMessage(Message* message, CubeMsgState awaited = CubeMsgState::VALID, TILEWRIGHT_SITE) {
        return tilewright::free_message({"FreeMessage", site}, group_, bytes_of(message), awaited);
    }
    void SetSkipMsg(uint8_t count) { tilewright::skip_messages(count); }

    // These two are not of the vendor's API, but for CreateCubeResGroup.
    CubeResGroupHandle(const tilewright::Call& call, const tilewright::CubeGroup& group)
        : group_(group), serves_(tilewright::join_cube_group(call, group)) {}
    template <class Worker, class Callbacks>
    void serve(uint8_t* tiling, const tilewright::Call& call) {
        if (!serves_) return;
        Worker worker;
        Callbacks callbacks;
        callbacks.Init(callbacks, worker, tiling);
        while (uint8_t* message = tilewright::next_message(call, group_))
            callbacks.Call(worker, reinterpret_cast<Message*>(message), *this);
    }

private:
    static uint8_t* bytes_of(Message* message) { return reinterpret_cast<uint8_t*>(message); }
    uint16_t post(const tilewright::Call& call, Message* message, CubeMsgState state,
                  const Message* content = nullptr, tilewright::Pipe pipe = tilewright::Pipe::S) {
        return tilewright::post_message(call, group_, bytes_of(message), state, content, pipe);
    }

    tilewright::CubeGroup group_;
    bool serves_ = false;
};

// On a cube core of the group, this returns only when all its queues have quit.
template <int groupID, class Worker, template <class, class> class Callbacks, typename Message>
CubeResGroupHandle<Message> CreateCubeResGroup(KfcWorkspace& workspace, uint8_t blockStart, uint8_t blockSize,
                                               uint8_t msgQueueSize, uint8_t* tiling, TILEWRIGHT_SITE) {
    const tilewright::Call call{"CreateCubeResGroup", site};
    CubeResGroupHandle<Message> handle(
        call, {workspace.GetKfcWorkspace(), sizeof(Message), blockStart, blockSize, msgQueueSize});
    workspace.UpdateKfcWorkspace(tilewright::CubeGroup::kDepth * msgQueueSize * sizeof(Message));
    handle.template serve<Worker, Callbacks<Worker, Message>>(tiling, call);
    return handle;
}

}  // namespace AscendC
