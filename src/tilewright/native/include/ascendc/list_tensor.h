// A list of tensors in GM: the offset in bytes of the addresses; then for each tensor a word holding its
// rank and its index, and a word for each dimension; then the addresses. All words have 64 bits.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    T* GetDataPtr() const { return data_; }

    uint64_t GetShape(uint32_t offset, TILEWRIGHT_SITE) const {
        const bool exists =
            tilewright::require({"GetShape", site}, offset < rank_, "offset", offset, "below GetDim()");
        return exists ? shape_[offset] : 0;
    }

    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint32_t dim = 0; dim < rank_; ++dim) size *= shape_[dim];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    static constexpr uint32_t kUnchecked = 0xFFFFFFFF;

    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t length = kUnchecked, uint32_t shapeSize = kUnchecked,
                   TILEWRIGHT_SITE) {
        Init(data, length, shapeSize, site);
    }

    void Init(void* data, uint32_t length = kUnchecked, uint32_t shapeSize = kUnchecked, TILEWRIGHT_SITE) {
        words_ = static_cast<const uint64_t*>(data);
        size_ = 0;
        for (const uint64_t* record = words_ + 1; record < addresses(); record = next(record)) ++size_;
        const tilewright::Call call{"ListTensorDesc", site};
        const uint64_t bytes = words_[0] + size_ * sizeof(uint64_t);
        tilewright::require(call, length >= bytes, "length", length, "at least the size of the list");
        tilewright::require(call, shapeSize == kUnchecked || shapeSize == size_, "shapeSize", shapeSize,
                            "the number of tensors in the list");
    }

    uint32_t GetSize() const { return size_; }

    template <typename T>
    T* GetDataPtr(uint32_t index, TILEWRIGHT_SITE) const {
        return has({"GetDataPtr", site}, index) ? reinterpret_cast<T*>(addresses()[index]) : nullptr;
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, TILEWRIGHT_SITE) const {
        const tilewright::Call call{"GetDesc", site};
        const bool has_room = desc.shape_ != nullptr;
        if (!has(call, index) ||
            !tilewright::require(call, has_room, "desc", 0, "given an array by SetShapeAddr"))
            return;
        const uint64_t* record = words_ + 1;
        for (uint32_t skipped = 0; skipped < index; ++skipped) record = next(record);
        desc.rank_ = static_cast<uint32_t>(*record);
        desc.index_ = *record >> 32;
        desc.data_ = reinterpret_cast<T*>(addresses()[index]);
        for (uint32_t dim = 0; dim < desc.rank_; ++dim) desc.shape_[dim] = record[1 + dim];
    }

private:
    static const uint64_t* next(const uint64_t* record) {
        return record + 1 + static_cast<uint32_t>(*record);
    }
    const uint64_t* addresses() const { return words_ + words_[0] / sizeof(uint64_t); }
    bool has(const tilewright::Call& call, uint32_t index) const {
        return tilewright::require(call, index < size_, "index", index, "below GetSize()");
    }

    const uint64_t* words_ = nullptr;
    uint32_t size_ = 0;
};

}  // namespace AscendC
