// The shape that the size and tiling functions of the high-level APIs take.
#pragma once

#include <vector>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    graphStatus SetDim(size_t index, int64_t value) {
        if (index >= dims_.size()) return GRAPH_FAILED;
        dims_[index] = value;
        return GRAPH_SUCCESS;
    }

    // 0 with no dimensions, and -1 with one that is not known.
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (const int64_t dim : dims_) {
            if (dim < 0) return UNKNOWN_DIM;
            size *= dim;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

class TensorDesc {
public:
    TensorDesc(const Shape& shape = {}, Format format = FORMAT_ND, DataType type = DT_FLOAT)
        : shape_(shape), format_(format), type_(type) {}

    Shape GetShape() const { return shape_; }
    Shape GetOriginShape() const { return shape_; }
    Format GetFormat() const { return format_; }
    Format GetOriginFormat() const { return format_; }
    DataType GetDataType() const { return type_; }

private:
    Shape shape_;
    Format format_;
    DataType type_;
};

}  // namespace ge
