// torch's own operators. Each runs its CPU kernel in place, on the device's memory.
#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "acl/acl_rt.h"
#include "acl/graphs.h"
#include "device.h"

namespace tilewright::torch_device {
namespace {

using at::Tensor;
using Names = std::set<std::string_view>;
template <typename T>
using Maybe = std::optional<T>;

const c10::DispatchKeySet kOnCpu(c10::DispatchKey::CPU), kOnNpu(c10::DispatchKey::PrivateUse1);
// These change a tensor whatever it held.
const Names kOverwriting = {"copy_",    "fill_",   "zero_",      "normal_",
                            "uniform_", "random_", "bernoulli_", "exponential_"};
const Names kComparing = {"eq", "ne", "equal", "_local_scalar_dense"};
// These only describe memory, so their CPU kernels take a tensor of any device.
const Names kDescribing = {"set_", "is_set_to"};
// Beside copy_, these move data between devices.
const Names kTakingHostData = {"_foreach_copy_", "index_put_", "_index_put_impl_", "bernoulli_"};

bool is_on_npu(const Tensor& tensor) { return tensor.defined() && tensor.device().type() == kNpu; }

framework::View view_of(const Tensor& tensor) {
    if (!is_on_npu(tensor) || tensor.numel() == 0) return {};
    return framework::view_of(tensor.const_data_ptr(), tensor.element_size(), tensor.sizes(),
                              tensor.strides());
}

// Replaces each tensor in a value, or in a list of them.
void map_tensors(c10::IValue& value, const std::function<Tensor(const Tensor&)>& change) {
    if (value.isTensor() && value.toTensor().defined()) value = change(value.toTensor());
    if (!value.isList() || value.isIntList()) return;
    c10::impl::GenericList changed(value.toList().elementType());
    for (c10::IValue member : value.toListRef()) {
        map_tensors(member, change);
        changed.push_back(std::move(member));
    }
    value = std::move(changed);
}

// CPU tensors on the same memory. Those that share a storage, or are one tensor, still do and are.
class Aliases {
public:
    // Blank ones hold zeros of their own, and serve to find the shapes of results.
    explicit Aliases(bool are_blank = false) : are_blank_(are_blank) {}

    Tensor of(const Tensor& tensor) {
        if (!is_on_npu(tensor)) return tensor;
        Tensor& alias = aliases_[tensor.unsafeGetTensorImpl()];
        if (alias.defined()) return alias;
        c10::Storage& storage = storages_[tensor.storage().unsafeGetStorageImpl()];
        if (!storage && are_blank_) {
            storage = c10::Storage({}, tensor.storage().nbytes(), c10::GetCPUAllocator(), true);
            std::memset(storage.mutable_data(), 0, storage.nbytes());
        } else if (!storage) {
            c10::DataPtr memory(const_cast<void*>(tensor.storage().data()), c10::DeviceType::CPU);
            storage =
                c10::Storage({}, tensor.storage().nbytes(), std::move(memory), c10::GetCPUAllocator(), true);
        }
        alias = at::detail::make_tensor<c10::TensorImpl>(c10::Storage(storage), kOnCpu, tensor.dtype());
        alias.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                           tensor.storage_offset());
        alias._set_conj(tensor.is_conj());
        alias._set_neg(tensor.is_neg());
        return alias;
    }

private:
    bool are_blank_;
    std::map<const c10::TensorImpl*, Tensor> aliases_;
    std::map<const c10::StorageImpl*, c10::Storage> storages_;
};

// What torch_npu keeps beside a storage. Extensions declare it again for themselves, to read the format.
struct DescribedStorage : c10::StorageImpl {
    using StorageImpl::StorageImpl;
    struct {
        c10::SmallVector<int64_t, 5> sizes, strides, stored_sizes;
        int64_t offset = 0;
        char unused = 0;
        aclFormat original_format = ACL_FORMAT_ND, format = ACL_FORMAT_ND;
        caffe2::TypeMeta dtype;
    } description;
};

Tensor described(Tensor tensor) {
    c10::StorageImpl& plain = *tensor.storage().unsafeGetStorageImpl();
    auto storage = c10::make_intrusive<DescribedStorage>(c10::StorageImpl::use_byte_size_t(), plain.nbytes(),
                                                         plain.set_data_ptr({}), plain.allocator(), true);
    storage->description.sizes = storage->description.stored_sizes = tensor.sizes();
    storage->description.strides = tensor.strides();
    storage->description.dtype = tensor.dtype();
    tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(c10::Storage(std::move(storage)));
    return tensor;
}

Tensor empty(c10::IntArrayRef sizes, Maybe<at::ScalarType> dtype, Maybe<at::Layout>, Maybe<at::Device> device,
             Maybe<bool>, Maybe<at::MemoryFormat> format) {
    const c10::DeviceGuard guard(device.value_or(kNpu));
    return described(at::detail::empty_generic(sizes, c10::GetAllocator(kNpu), kOnNpu,
                                               c10::dtype_or_default(dtype), format));
}

Tensor empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, Maybe<at::ScalarType> dtype,
                     Maybe<at::Layout>, Maybe<at::Device> device, Maybe<bool>) {
    const c10::DeviceGuard guard(device.value_or(kNpu));
    return described(at::detail::empty_strided_generic(sizes, strides, c10::GetAllocator(kNpu), kOnNpu,
                                                       c10::dtype_or_default(dtype)));
}

void put(const Tensor& values, const Tensor& target, Running& running) {
    running->writes(view_of(target));
    Aliases().of(target).copy_(values);
    running->has_written(view_of(target));
}

bool is_written(const c10::Argument& argument) {
    return argument.alias_info() && argument.alias_info()->isWrite();
}

bool is_view(const c10::FunctionSchema& schema) {
    return std::ranges::any_of(schema.returns(),
                               [](const auto& each) { return each.alias_info() && !is_written(each); });
}

// The chip sorts a NaN beyond the infinity of its sign, and projects count on that to sort int32 as float.
// The NaN that x86 makes of 0 / 0 is negative, unlike the chip's.
void sort_floats(const Tensor& values, int64_t dim, bool descends, Tensor sorted, Tensor indices) {
    constexpr int32_t kHostsNan = 0xFFC00000, kNan = 0x7FC00000;
    const Tensor bits = values.view(at::kInt), size = bits.bitwise_and(INT32_MAX);
    const Tensor keys = size.neg().where(bits.lt(0), size).masked_fill(bits.eq(kHostsNan), kNan);
    const Tensor order = keys.argsort(true, dim, descends);
    sorted.resize_as_(values).copy_(values.gather(dim, order));
    indices.resize_as_(order).copy_(order);
}

void run_kernel(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
    static const c10::OperatorName kSort{"aten::sort", "values_stable"};
    const auto given = torch::jit::last(stack, op.schema().arguments().size());
    if (op.operator_name() != kSort || given[0].toTensor().scalar_type() != at::kFloat)
        return op.redispatchBoxed(kOnCpu, &stack);
    sort_floats(given[0].toTensor(), given[2].toInt(), given[3].toBool(), given[4].toTensor(),
                given[5].toTensor());
    stack.erase(stack.end() - 6, stack.end() - 2);  // The last two are also the results.
}

enum class Purpose { values, result, shapes };  // A result decides a test, or goes to the host.

void run_in_place(const c10::OperatorHandle& op, torch::jit::Stack& stack, const char* name,
                  Purpose purpose) {
    const bool has_values = purpose != Purpose::shapes;
    const std::vector<c10::Argument>& arguments = op.schema().arguments();
    Running running(name);
    Aliases aliases(!has_values);
    std::vector<Tensor> written;
    c10::OptionalDeviceGuard guard;
    for (size_t index = 0; index < arguments.size(); ++index) {
        c10::IValue& value = torch::jit::peek(stack, index, arguments.size());
        const bool writes = is_written(arguments[index]);
        const bool reads = !writes || !(arguments[index].is_out() || kOverwriting.contains(name));
        if (value.isDevice()) value = c10::Device(c10::DeviceType::CPU);
        map_tensors(value, [&](const Tensor& tensor) {
            if (!is_on_npu(tensor)) return tensor;
            if (!guard.current_device()) guard.reset_device(tensor.device());
            const framework::View view = has_values ? view_of(tensor) : framework::View{};
            if (reads) running->reads(view);
            if (reads && purpose == Purpose::result) running->takes_as_result(view);
            if (writes) running->writes(view), written.push_back(tensor);
            return aliases.of(tensor);
        });
    }
    run_kernel(op, stack);

    for (const Tensor& tensor : written) {
        const Tensor alias = aliases.of(tensor);
        if (!has_values) {
            tensor.resize_(alias.sizes());
        } else if (alias.storage().data() !=
                   tensor.storage().data()) {  // The kernel has made an `out` larger.
            put(alias, tensor.resize_(alias.sizes()), running);
        } else {
            tensor.unsafeGetTensorImpl()->set_sizes_and_strides(alias.sizes(), alias.strides());
            running->has_written(view_of(tensor));
        }
    }
    const std::vector<c10::Argument>& returns = op.schema().returns();
    for (size_t index = 0; index < returns.size(); ++index) {
        map_tensors(torch::jit::peek(stack, index, returns.size()), [&](const Tensor& result) {
            const auto own = std::ranges::find_if(
                written, [&](const Tensor& each) { return aliases.of(each).is_same(result); });
            if (is_written(returns[index])) return own == written.end() ? result : *own;
            const Tensor fresh =
                result.is_non_overlapping_and_dense()
                    ? empty_strided(result.sizes(), result.strides(), result.scalar_type(), {}, {}, {})
                    : empty(result.sizes(), result.scalar_type(), {}, {}, {}, {});
            if (has_values) put(result, fresh, running);
            return fresh;
        });
    }
}

std::vector<Tensor> tensors_in(c10::ArrayRef<c10::IValue> values) {
    std::vector<Tensor> tensors;
    for (c10::IValue each : values)
        map_tensors(each, [&](const Tensor& tensor) { return tensors.emplace_back(tensor); });
    return tensors;
}

// Indices, masks, lengths and single numbers may stay on the host.
void refuse_host_data(const c10::FunctionSchema& schema, const torch::jit::Stack& stack) {
    const auto given = torch::jit::last(stack, schema.arguments().size());
    for (size_t index = 0; index < given.size(); ++index) {
        const std::string& argument = schema.arguments()[index].name();
        for (const Tensor& tensor : tensors_in(given[index])) {
            const bool is_data = tensor.dim() > 0 && tensor.numel() > 0 && tensor.is_floating_point();
            TORCH_CHECK(!tensor.is_cpu() || !is_data || argument == "scalars",
                        "Expected all tensors to be on the same device, but `", argument, "` of ",
                        schema.name(), " is on the cpu");
        }
    }
}

// The results get their memory now, and their values in each replay.
void capture(const c10::OperatorHandle& op, torch::jit::Stack& stack, const char* name) {
    torch::jit::Stack arguments = torch::jit::last(stack, op.schema().arguments().size()).vec();
    run_in_place(op, stack, name, Purpose::shapes);
    add_to_graph([=, results = tensors_in(torch::jit::last(stack, op.schema().returns().size()))](void*) {
        const at::AutoDispatchBelowADInplaceOrView below_autograd;
        torch::jit::Stack again = arguments;
        run_in_place(op, again, name, Purpose::values);
        const std::vector<Tensor> values = tensors_in(again);
        for (size_t index = 0; index < values.size(); ++index) {
            if (!values[index].is_same(results[index])) results[index].copy_(values[index]);
        }
    });
}

void run_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    const std::string& qualified = op.schema().name();
    const char* name = qualified.c_str() + qualified.rfind(':') + 1;
    if (is_view(op.schema()) || kDescribing.contains(name)) return op.redispatchBoxed(kOnCpu, stack);
    const auto argument = [&](size_t index) {
        return torch::jit::peek(*stack, index, op.schema().arguments().size());
    };
    if (qualified == "aten::resize_") {
        const Tensor tensor = argument(0).toTensor();
        const c10::DeviceGuard guard(tensor.device());
        Running running(name);
        running->reads(
            {static_cast<const uint8_t*>(tensor.storage().data()), int64_t(tensor.storage().nbytes()), {}});
        return op.redispatchBoxed(kOnCpu, stack);
    }
    const bool is_copy = qualified == "aten::copy_";
    if (!is_copy && qualified.starts_with("aten::") && !kTakingHostData.contains(name))
        refuse_host_data(op.schema(), *stack);
    const bool downloads = is_copy && !is_on_npu(argument(0).toTensor());
    const bool uploads = is_copy && !is_on_npu(argument(1).toTensor());
    const bool host_waits = (downloads || uploads)
                                ? !argument(2).toBool()
                                : std::ranges::any_of(op.schema().returns(), [](const auto& each) {
                                      return each.type()->isSubtypeOf(*c10::NumberType::get()) ||
                                             each.type()->isSubtypeOf(*c10::BoolType::get());
                                  });
    if (tilewright_is_capturing()) {
        TORCH_CHECK(uploads || !host_waits, name,
                    " waits for the NPU, which is not allowed while a graph is captured");
        return capture(op, *stack, name);
    }
    run_in_place(op, *stack, name,
                 downloads || kComparing.contains(name) ? Purpose::result : Purpose::values);
    if (host_waits) aclrtSynchronizeStream(current_stream());
}

// Each tensor has memory of its own, which no other stream will be given.
void record_stream(Tensor&, c10::Stream) {}

torch::CppFunction on_cpu() { return torch::CppFunction::makeFromBoxedFunction<run_on_cpu>(); }

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) { library.fallback(on_cpu()); }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", empty_strided);
    library.impl("record_stream", record_stream);
    // For another device, torch's own versions of these want more kernels, or round at each step.
    for (const char* name : {"copy_", "convolution", "_convolution", "convolution_backward",
                             "native_layer_norm", "native_group_norm"}) {
        library.impl(name, on_cpu());
    }
}

}  // namespace
}  // namespace tilewright::torch_device
