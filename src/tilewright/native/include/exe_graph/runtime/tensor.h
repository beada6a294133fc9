// An input or output, as tiling and inference functions see it.
#pragma once

#include "exe_graph/runtime/shape.h"
#include "tilewright/operand.h"

namespace tilewright {
struct HostCall;
}

namespace gert {

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

struct TensorPlacementUtils {
    static bool IsOnHost(TensorPlacement placement) {
        return placement == kOnHost || placement == kFollowing;
    }
    static bool IsOnDevice(TensorPlacement placement) { return !IsOnHost(placement); }
};

class StorageFormat {
public:
    explicit StorageFormat(ge::Format format = ge::FORMAT_ND) : format_(format) {}
    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    void SetDataType(ge::DataType type) { type_ = type; }

private:
    friend struct tilewright::HostCall;

    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    // Every tensor is contiguous here.
    const Stride& GetStride() const {
        const Shape& shape = GetStorageShape();
        stride_.SetDimNum(shape.GetDimNum());
        for (int64_t axis = shape.GetDimNum(), step = 1; axis--; step *= shape.GetDim(axis))
            stride_.SetDim(axis, step);
        return stride_;
    }

    // Only an input that is declared value-dependent lies on the host.
    TensorPlacement GetPlacement() const { return placement_; }
    const void* GetAddr(TILEWRIGHT_SITE) const;
    template <typename T>
    const T* GetData(TILEWRIGHT_SITE) const {
        return static_cast<const T*>(GetAddr(site));
    }

private:
    friend struct tilewright::HostCall;

    StorageShape shape_;
    mutable Stride stride_;
    TensorPlacement placement_ = kOnDeviceHbm;
    const void* data_ = nullptr;
    size_t parameter_ = 0;
};

}  // namespace gert
