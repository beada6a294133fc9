// Shapes, as tiling and inference functions see them.
#pragma once

#include <initializer_list>

#include "graph/types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        for (const int64_t dim : dims) AppendDim(dim);
    }

    size_t GetDimNum() const { return count_; }
    void SetDimNum(size_t count) { count_ = count; }
    bool IsScalar() const { return count_ == 0; }
    void SetScalar() { count_ = 0; }

    int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalidDimValue; }
    const int64_t& operator[](size_t index) const { return dims_[index]; }
    int64_t& operator[](size_t index) { return dims_[index]; }

    // Setting a dimension past the last one raises the rank.
    void SetDim(size_t index, int64_t value) {
        if (index >= kMaxDimNum) return;
        dims_[index] = value;
        if (index >= count_) count_ = index + 1;
    }
    Shape& AppendDim(int64_t value) {
        SetDim(count_, value);
        return *this;
    }

    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t index = 0; index < count_; ++index) {
            if (__builtin_mul_overflow(size, GetDim(index), &size)) return kInvalidDimValue;
        }
        return size;
    }

    bool operator==(const Shape& other) const {
        for (size_t index = 0; index < count_; ++index) {
            if (GetDim(index) != other.GetDim(index)) return false;
        }
        return count_ == other.count_;
    }

private:
    size_t count_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

// In elements, for each dimension.
class Stride : public Shape {
public:
    int64_t GetStride(size_t index) const { return GetDim(index); }
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const = default;

private:
    Shape origin_;
    Shape storage_;
};

template <typename T>
class Range {
public:
    Range() = default;
    explicit Range(T* same) : min_(same), max_(same) {}
    Range(T* min, T* max) : min_(min), max_(max) {}

    T* GetMin() const { return min_; }
    T* GetMax() const { return max_; }
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }

private:
    T* min_ = nullptr;
    T* max_ = nullptr;
};

}  // namespace gert
