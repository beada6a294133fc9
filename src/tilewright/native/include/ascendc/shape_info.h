// The shape that a tensor may carry for high-level APIs to read.
#pragma once

#include <cstdint>

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

inline constexpr int K_MAX_DIM = 8;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(dims < K_MAX_DIM ? dims : K_MAX_DIM),
          originalShapeDim(originalDims < K_MAX_DIM ? originalDims : K_MAX_DIM),
          dataFormat(format) {
        for (int i = 0; i < shapeDim; ++i) shape[i] = sizes[i];
        for (int i = 0; i < originalShapeDim; ++i) originalShape[i] = originalSizes[i];
    }
    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format) {}

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;
};

inline int GetShapeSize(const ShapeInfo& info) {
    int size = 1;
    for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
    return size;
}

}  // namespace AscendC
