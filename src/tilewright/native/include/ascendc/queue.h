// TQueBind, TQue and TBuf.
#pragma once

#include "ascendc/tensor.h"
#include "tilewright/rules.h"

namespace AscendC {

using TBufHandle = uint8_t*;

struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto config = 0>
class TQueBind {
public:
    static constexpr tilewright::QueueKind kind_ = tilewright::queue_kind(src, dst, depth);

    template <typename T>
    LocalTensor<T> AllocTensor(TILEWRIGHT_SITE) {
        check_form<false>({"AllocTensor", site});
        return {tilewright::allocate_tensor({"AllocTensor", site}, queue_, kind_), kPosition};
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, TILEWRIGHT_SITE) {
        check_form<true>({"AllocTensor", site});
        tensor = LocalTensor<T>(tilewright::allocate_tensor({"AllocTensor", site}, queue_, kind_), kPosition);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, TILEWRIGHT_SITE) {
        return tilewright::enqueue({"EnQue", site}, queue_, kind_, tensor.ref_);
    }
    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor, TILEWRIGHT_SITE) {
        return tilewright::enqueue({"EnQue", site}, queue_, tilewright::queue_kind(from, to, depth),
                                   tensor.ref_);
    }

    template <typename T>
    LocalTensor<T> DeQue(TILEWRIGHT_SITE) {
        check_form<false>({"DeQue", site});
        return {tilewright::dequeue({"DeQue", site}, queue_, kind_), kPosition};
    }
    template <TPosition, TPosition, typename T>
    LocalTensor<T> DeQue(TILEWRIGHT_SITE) {
        return DeQue<T>(site);
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, TILEWRIGHT_SITE) {
        check_form<true>({"DeQue", site});
        tensor = LocalTensor<T>(tilewright::dequeue({"DeQue", site}, queue_, kind_), kPosition);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, TILEWRIGHT_SITE) {
        tilewright::free_tensor({"FreeTensor", site}, queue_, kind_, tensor.ref_);
    }
    void FreeAllEvent(TILEWRIGHT_SITE) { tilewright::free_all_events({"FreeAllEvent", site}, queue_); }

    int32_t GetTensorCountInQue() const { return queue_.length; }
    bool HasTensorInQue() const { return queue_.length > 0; }
    bool VacantInQue() const { return queue_.length < depth; }
    bool HasIdleBuffer() const { return tilewright::has_idle_buffer(queue_); }

    void InitStartBufHandle(TBufHandle, uint8_t count, uint32_t, TILEWRIGHT_SITE) {
        tilewright::start_buffers({"InitStartBufHandle", site}, queue_, kind_, count);
    }
    template <typename Pool>
    void InitBufHandle(Pool*, uint32_t index, TBufHandle, uint32_t address, uint32_t bytes, TILEWRIGHT_SITE) {
        tilewright::place_buffer({"InitBufHandle", site}, queue_, index, address, bytes);
    }

    tilewright::Queue queue_;

private:
    template <bool fills_argument>
    static void check_form(const tilewright::Call& call) {
        if constexpr (depth >= 0 && fills_argument != (depth == 0)) {
            tilewright::recommend(call, false, "the queue's depth", depth,
                                  fills_argument ? "0 in the form that fills its argument"
                                                 : "above 0 in the form that returns a tensor");
        }
    }

    static constexpr TPosition kPosition = tilewright::buffer_position(src, dst);
};

template <TPosition position, int32_t depth, auto config = 0>
class TQue : public TQueBind<tilewright::queue_source(position), tilewright::queue_destination(position),
                             depth, config> {};

template <TPosition source, int32_t depth = 1, auto config = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, config>;

template <TPosition position = TPosition::VECCALC>
class TBuf : public TQueBind<position, position, -1> {
public:
    template <typename T>
    LocalTensor<T> Get(TILEWRIGHT_SITE) {
        return {tilewright::allocate_tensor({"Get", site}, this->queue_, this->kind_), position};
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t count, TILEWRIGHT_SITE) {
        LocalTensor<T> part = Get<T>(site);
        if (count > part.GetSize() && part.GetSize())
            tilewright::recommend({"Get", site}, false, "len", count, "no more elements than the TBuf holds");
        part.SetSize(count);
        return part;
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset, TILEWRIGHT_SITE) {
        const LocalTensor<uint8_t> whole = Get<uint8_t>(site);
        if (byteOffset + tilewright::bytes_of<PrimT<T>>(count) > whole.GetLength() && whole.GetLength())
            tilewright::recommend({"GetWithOffset", site}, false, "size", count,
                                  "no more elements than the TBuf holds after bufOffset");
        LocalTensor<T> part = whole[byteOffset].template ReinterpretCast<T>();
        part.SetSize(count);
        part.ref_ = tilewright::view_of(part.ref_, part.GetLength());
        return part;
    }
};

}  // namespace AscendC
