// Conversions, and the descriptions of tensors and buffers.
#include <vector>

#include "acl/acl_base.h"
#include "graph/types.h"
#include "tilewright/narrow_float.h"

struct aclDataBuffer {
    void* data;
    size_t size;
};

struct aclTensorDesc {
    aclDataType type;
    aclFormat format;
    std::vector<int64_t> dims;
};

float aclFloat16ToFloat(aclFloat16 value) { return tilewright::HalfFormat::decode(value); }
aclFloat16 aclFloatToFloat16(float value) { return tilewright::HalfFormat::encode(value); }

// AscendCL numbers its types as the graph engine does. One of less than a byte has no size.
size_t aclDataTypeSize(aclDataType dataType) {
    if (dataType < 0 || static_cast<int>(dataType) > ge::DT_MAX) return 0;
    const int size = ge::GetSizeByDataType(static_cast<ge::DataType>(dataType));
    return size > 0 && size < ge::kDataTypeSizeBitOffset ? size : 0;
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) { return new aclDataBuffer{data, size}; }

aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) {
    if (!buffer) return ACL_ERROR_INVALID_PARAM;
    delete buffer;
    return ACL_SUCCESS;
}

void* aclGetDataBufferAddr(const aclDataBuffer* buffer) { return buffer ? buffer->data : nullptr; }
size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) { return buffer ? buffer->size : 0; }

aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims, aclFormat format) {
    if (numDims < 0 || (numDims > 0 && !dims)) return nullptr;
    return new aclTensorDesc{dataType, format, {dims, dims + numDims}};
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) { delete desc; }
aclDataType aclGetTensorDescType(const aclTensorDesc* desc) { return desc ? desc->type : ACL_DT_UNDEFINED; }
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) {
    return desc ? desc->format : ACL_FORMAT_UNDEFINED;
}
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) { return desc ? desc->dims.size() : 0; }

size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) {
    if (!desc) return 0;
    size_t count = 1;
    for (const int64_t dim : desc->dims) count *= dim < 0 ? 0 : dim;
    return count;
}

size_t aclGetTensorDescSize(const aclTensorDesc* desc) {
    return aclGetTensorDescElementCount(desc) * aclDataTypeSize(aclGetTensorDescType(desc));
}

aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* dimSize) {
    if (!dimSize || index >= aclGetTensorDescNumDims(desc)) return ACL_ERROR_INVALID_PARAM;
    *dimSize = desc->dims[index];
    return ACL_SUCCESS;
}
