// TPipe, TBufPool and LocalMemAllocator, which hand out local memory.
#pragma once

#include "ascendc/events.h"
#include "ascendc/queue.h"

namespace tilewright {

// What TPipe and TBufPool have in common.
class BufferSource {
public:
    template <typename Que>
    bool InitBuffer(Que& que, int64_t count, uint32_t bytes, TILEWRIGHT_SITE) {
        init_buffers({"InitBuffer", site}, pool_, que.queue_, Que::kind_, count, bytes);
        return true;
    }
    template <AscendC::TPosition position>
    bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t bytes, TILEWRIGHT_SITE) {
        return InitBuffer(buffer, 1, bytes, site);
    }
    template <typename Part>
    bool InitBufPool(Part& part, uint32_t bytes, TILEWRIGHT_SITE) {
        init_part({"InitBufPool", site}, pool_, part.pool_, Part::space_, bytes, nullptr);
        return true;
    }
    template <typename Part, typename Shared>
    bool InitBufPool(Part& part, uint32_t bytes, const Shared& shared, TILEWRIGHT_SITE) {
        init_part({"InitBufPool", site}, pool_, part.pool_, Part::space_, bytes, &shared.pool_);
        return true;
    }
    void Reset(TILEWRIGHT_SITE) { reset_pool({"Reset", site}, pool_); }

    Pool pool_;
};

}  // namespace tilewright

namespace AscendC {

class TPipe : public tilewright::BufferSource {
public:
    TPipe(TILEWRIGHT_SITE) : made_at_(site) { Init(); }
    ~TPipe() { Destroy(made_at_); }

    void Init() { tilewright::open_pipe(this, pool_); }
    void Destroy(TILEWRIGHT_SITE) { tilewright::close_pipe({"TPipe", site}, this, true); }
    void DestroyWithoutPipeAll(TILEWRIGHT_SITE) { tilewright::close_pipe({"TPipe", site}, this, false); }

    TEventID FetchEventID(HardEvent event, TILEWRIGHT_SITE) {
        return tilewright::find_event_id({"FetchEventID", site}, tilewright::setter_of(event),
                                         tilewright::waiter_of(event), false);
    }
    template <HardEvent event>
    TEventID FetchEventID(TILEWRIGHT_SITE) {
        return FetchEventID(event, site);
    }
    template <HardEvent event>
    TEventID AllocEventID(TILEWRIGHT_SITE) {
        return tilewright::find_event_id({"AllocEventID", site}, tilewright::setter_of(event),
                                         tilewright::waiter_of(event), true);
    }
    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        tilewright::release_event_id(tilewright::setter_of(event), tilewright::waiter_of(event), id);
    }

    uint8_t* GetBaseAddr(int8_t position) const {
        return tilewright::local_base(tilewright::space_of(static_cast<TPosition>(position)));
    }

private:
    tilewright::Site made_at_;
};

template <TPosition position, uint32_t bufferIds = 4>
class TBufPool : public tilewright::BufferSource {
public:
    static constexpr tilewright::Space space_ = tilewright::space_of(position);
};

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
public:
    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t count, TILEWRIGHT_SITE) {
        LocalTensor<T> tensor(
            tilewright::take_from_pool({"Alloc", site}, pool_, kSpace, tilewright::bytes_of<T>(count)),
            position);
        tensor.SetSize(count);
        return tensor;
    }
    template <TPosition position, typename T, uint32_t count>
    LocalTensor<T> Alloc(TILEWRIGHT_SITE) {
        return Alloc<position, T>(count, site);
    }
    template <typename T>
    LocalTensor<T> Alloc(uint32_t count, TILEWRIGHT_SITE) {
        return Alloc<kPosition, T>(count, site);
    }
    template <typename T, uint32_t count>
    LocalTensor<T> Alloc(TILEWRIGHT_SITE) {
        return Alloc<kPosition, T>(count, site);
    }
    uint32_t GetCurAddr() const { return pool_.next[static_cast<int>(kSpace)]; }

private:
    static constexpr TPosition kPosition = tilewright::default_position(hardware);
    static constexpr tilewright::Space kSpace = tilewright::space_of(kPosition);
    tilewright::Pool pool_;
};

template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(tilewright::free_local_memory(tilewright::space_of(position)), position);
    return tensor.GetLength() > 0;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(tilewright::current_pipe()); }

namespace AscendC {
using ::GetTPipePtr;
}
