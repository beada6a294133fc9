// The arguments of aclnn functions.
#pragma once

#include "acl/acl_base.h"

using aclnnStatus = int32_t;
struct aclOpExecutor;
struct aclTensor;
struct aclScalar;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclTensorList;
struct aclScalarList;

inline constexpr aclnnStatus OK = 0;
inline constexpr aclnnStatus ACLNN_SUCCESS = 0;
inline constexpr aclnnStatus ACLNN_ERR_PARAM_NULLPTR = 161001;
inline constexpr aclnnStatus ACLNN_ERR_PARAM_INVALID = 161002;
inline constexpr aclnnStatus ACLNN_ERR_INNER = 561000;

// `strides` and `offset` count elements. Null strides are those of a contiguous tensor.
aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData);
aclScalar* aclCreateScalar(const void* value, aclDataType dataType);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t size);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t size);
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t size);
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t size);
aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t size);

aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclDestroyScalarList(const aclScalarList* list);

// There is nothing to set up: the operators come from the project that is being run.
inline aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }
inline aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }
