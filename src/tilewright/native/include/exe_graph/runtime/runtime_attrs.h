// The values of an operator's attributes, in the order of its prototype.
#pragma once

#include "graph/types.h"

namespace tilewright {
struct HostCall;
}

namespace gert {

class ContinuousVector {
public:
    ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return data_; }

private:
    const void* data_;
    size_t size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector : private ContinuousVector {
public:
    using ContinuousVector::GetSize;
    const ContinuousVector* Get(size_t index) const {
        return static_cast<const ContinuousVector*>(GetData()) + index;
    }
};

// An Int is held as int64_t, a Float as float and a String as its characters. Null past the last one.
class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return count_; }

    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < count_ ? static_cast<const T*>(values_[index]) : nullptr;
    }

    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto* GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

private:
    friend struct tilewright::HostCall;

    const void* const* values_ = nullptr;
    size_t count_ = 0;
};

}  // namespace gert
