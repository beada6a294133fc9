// EXEC_NPU_CMD, for extensions that bring no copy of their own.
#pragma once

#include <dlfcn.h>

#include <array>
#include <memory>
#include <optional>
#include <type_traits>

#include "aclnn/acl_meta.h"
#include "torch_npu/npu.h"

namespace tilewright::torch_device {

inline aclDataType acl_type_of(at::ScalarType type) {
    static constexpr std::pair<at::ScalarType, aclDataType> kTypes[] = {
        {at::kByte, ACL_UINT8},
        {at::kChar, ACL_INT8},
        {at::kShort, ACL_INT16},
        {at::kInt, ACL_INT32},
        {at::kLong, ACL_INT64},
        {at::kHalf, ACL_FLOAT16},
        {at::kFloat, ACL_FLOAT},
        {at::kDouble, ACL_DOUBLE},
        {at::kBool, ACL_BOOL},
        {at::kBFloat16, ACL_BF16},
        {at::kUInt16, ACL_UINT16},
        {at::kUInt32, ACL_UINT32},
        {at::kUInt64, ACL_UINT64},
        {at::kFloat8_e5m2, ACL_FLOAT8_E5M2},
        {at::kFloat8_e4m3fn, ACL_FLOAT8_E4M3FN},
        {at::kFloat8_e8m0fnu, ACL_FLOAT8_E8M0},
        {at::kComplexFloat, ACL_COMPLEX64},
        {at::kComplexDouble, ACL_COMPLEX128}};
    for (const auto& [ours, theirs] : kTypes) {
        if (ours == type) return theirs;
    }
    require_support(false, std::string("aclCreateTensor(") + c10::toString(type) + ")");
    return ACL_DT_UNDEFINED;
}

// Turns torch's values into aclnn's, and owns those until the call is over.
class AclnnArguments {
public:
    aclTensor* of(const at::Tensor& given) {
        if (!given.defined()) return nullptr;
        const bool is_number = given.is_cpu() && given.dim() == 0;
        const at::Tensor& tensor = tensors_.emplace_back(is_number ? given.to(device(-1)) : given);
        return own(aclCreateTensor(tensor.sizes().data(), tensor.dim(), acl_type_of(tensor.scalar_type()),
                                   tensor.strides().data(), 0, ACL_FORMAT_ND, nullptr, 0, tensor.data_ptr()),
                   aclDestroyTensor);
    }
    aclScalar* of(const at::Scalar& scalar) {
        const at::Tensor value = at::scalar_tensor(scalar, scalar.type());
        return own(aclCreateScalar(value.data_ptr(), acl_type_of(scalar.type())), aclDestroyScalar);
    }
    aclIntArray* of(at::IntArrayRef values) {
        return own(aclCreateIntArray(values.data(), values.size()), aclDestroyIntArray);
    }
    aclBoolArray* of(at::ArrayRef<bool> values) {
        return own(aclCreateBoolArray(values.data(), values.size()), aclDestroyBoolArray);
    }
    aclFloatArray* of(at::ArrayRef<float> values) {
        return own(aclCreateFloatArray(values.data(), values.size()), aclDestroyFloatArray);
    }
    aclFloatArray* of(at::ArrayRef<double> values) {
        return of(at::ArrayRef<float>(std::vector<float>(values.begin(), values.end())));
    }
    aclTensorList* of(at::TensorList tensors) {
        std::vector<const aclTensor*> members;
        for (const at::Tensor& each : tensors) members.push_back(of(each));
        return own(aclCreateTensorList(members.data(), members.size()), aclDestroyTensorList);
    }
    aclScalarList* of(at::ArrayRef<at::Scalar> scalars) {
        std::vector<const aclScalar*> members;
        for (const at::Scalar& each : scalars) members.push_back(of(each));
        return own(aclCreateScalarList(members.data(), members.size()), aclDestroyScalarList);
    }
    aclDataType of(at::ScalarType type) { return acl_type_of(type); }
    const char* of(const std::string& text) { return text.c_str(); }
    aclIntArray* of(const at::OptionalIntArrayRef& values) {
        return values.has_value() ? of(*values) : nullptr;
    }
    template <typename T>
    auto of(const std::vector<T>& values) {
        return of(at::ArrayRef<T>(values));
    }
    template <typename T, size_t kSize>
    auto of(const std::array<T, kSize>& values) {
        return of(at::ArrayRef<T>(values));
    }
    template <typename T, unsigned kSize>
    auto of(const c10::SmallVector<T, kSize>& values) {
        return of(at::ArrayRef<T>(values));
    }
    template <typename T>
    auto of(const std::optional<T>& value) {
        return value ? of(*value) : nullptr;
    }
    // A number keeps its type, so one that is not the prototype's is misread, as it is on the chip.
    template <typename T, typename = std::enable_if_t<std::is_scalar_v<T>>>
    T of(T value) {
        return value;
    }

private:
    template <typename T>
    T* own(T* value, aclnnStatus (*destroy)(const T*)) {
        owned_.emplace_back(value, destroy);
        return value;
    }

    std::vector<at::Tensor> tensors_;
    std::vector<std::shared_ptr<void>> owned_;
};

template <typename... Arguments>
aclnnStatus call_aclnn_function(const std::string& name, Arguments... arguments) {
    static void* const library = dlopen("libcust_opapi.so", RTLD_LAZY);
    const auto function = reinterpret_cast<aclnnStatus (*)(Arguments...)>(dlsym(library, name.c_str()));
    require_support(function != nullptr, name);
    return function(arguments...);
}

template <typename... Arguments>
void call_aclnn(const std::string& name, const Arguments&... arguments) {
    AclnnArguments converted;
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    TORCH_CHECK(
        call_aclnn_function(name + "GetWorkspaceSize", converted.of(arguments)..., &bytes, &executor) == 0,
        "call ", name, " failed");
    const at::Tensor workspace = at_npu::native::OpPreparation::unsafe_empty_workspace(bytes);
    const aclrtStream stream = c10_npu::getCurrentNPUStream();
    TORCH_CHECK(call_aclnn_function(name, workspace.data_ptr(), bytes, executor, stream) == 0, "call ", name,
                " failed");
}

}  // namespace tilewright::torch_device

#define EXEC_NPU_CMD(function, ...) ::tilewright::torch_device::call_aclnn(#function, __VA_ARGS__)
#define EXEC_NPU_NO_FORMAT_CHECK_CMD EXEC_NPU_CMD
#define EXEC_NPU_CMD_EXT EXEC_NPU_CMD
