// What extensions use of torch_npu's C++ API. toolkit/torch_support.py lists the header names that lead here.
#pragma once

#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "acl/acl.h"

// Extensions count on these names.
using std::string;
using std::tuple;
using std::vector;

#define ASCEND_LOGD(...) static_cast<void>(0)
#define ASCEND_LOGI(...) static_cast<void>(0)
#define ASCEND_LOGW(...) static_cast<void>(0)
#define ASCEND_LOGE(...) static_cast<void>(0)
#define ASCEND_LIKELY C10_LIKELY
#define ASCEND_UNLIKELY C10_UNLIKELY
#define TORCH_NPU_API
#define C10_NPU_API
#define NPU_CHECK_ERROR(status, ...) TORCH_CHECK((status) == ACL_SUCCESS, #status " failed")
#define OPS_ERROR(code) ""
#define PTA_ERROR(code) ""

extern "C" void tilewright_report_unsupported(const char* what, const char* file, int line);

namespace tilewright::torch_device {

inline c10::impl::VirtualGuardImpl guard() { return c10::DeviceType::PrivateUse1; }
inline c10::Device device(c10::DeviceIndex index) { return {c10::DeviceType::PrivateUse1, index}; }

// `what` is written as code, since it is not translated.
inline void require_support(bool is_supported, const std::string& what) {
    if (!is_supported) tilewright_report_unsupported(what.c_str(), "", 0);
    TORCH_CHECK_NOT_IMPLEMENTED(is_supported, what);
}

}  // namespace tilewright::torch_device

namespace c10_npu {

class NPUStream {
public:
    explicit NPUStream(c10::Stream stream) : stream_(stream) {}
    // The flag says whether to empty torch_npu's queue of host tasks first. Here they run at once.
    aclrtStream stream(bool = true) const { return reinterpret_cast<aclrtStream>(id()); }
    operator aclrtStream() const { return stream(); }
    operator c10::Stream() const { return stream_; }
    c10::Stream unwrap() const { return stream_; }
    c10::StreamId id() const { return stream_.id(); }
    c10::Device device() const { return stream_.device(); }
    c10::DeviceIndex device_index() const { return stream_.device_index(); }
    c10::DeviceType device_type() const { return stream_.device_type(); }
    bool query() const { return stream_.query(); }
    void synchronize() const { stream_.synchronize(); }
    bool operator==(const NPUStream& other) const { return stream_ == other.stream_; }

private:
    c10::Stream stream_;
};

inline NPUStream getCurrentNPUStream(c10::DeviceIndex index = -1) {
    using namespace tilewright::torch_device;
    return NPUStream(guard().getStream(device(index)));
}
inline NPUStream getDefaultNPUStream(c10::DeviceIndex index = -1) {
    using namespace tilewright::torch_device;
    return NPUStream(guard().getDefaultStream(device(index)));
}
inline NPUStream getNPUStreamFromPool(c10::DeviceIndex index = -1) {
    using namespace tilewright::torch_device;
    return NPUStream(guard().getStreamFromGlobalPool(device(index)));
}
inline void setCurrentNPUStream(NPUStream stream) {
    tilewright::torch_device::guard().exchangeStream(stream);
}

class NPUEvent {
public:
    explicit NPUEvent(unsigned = 0) {}
    void record(const NPUStream& stream = getCurrentNPUStream()) { event_.record(stream); }
    void recordOnce(const NPUStream& stream) { event_.recordOnce(stream); }
    void block(const NPUStream& stream) { event_.block(stream); }
    bool isCreated() const { return event_.was_marked_for_recording(); }
    bool query() const { return event_.query(); }
    void synchronize() const { event_.synchronize(); }
    float elapsed_time(const NPUEvent& end) const { return event_.elapsedTime(end.event_); }

private:
    c10::Event event_{c10::DeviceType::PrivateUse1, c10::EventFlag::BACKEND_DEFAULT};
};

inline bool npuSynchronizeDevice(bool = true) { return aclrtSynchronizeDevice() == ACL_SUCCESS; }

inline c10::DeviceIndex device_count() { return 1; }
inline c10::DeviceIndex current_device() { return tilewright::torch_device::guard().getDevice().index(); }
inline void set_device(c10::DeviceIndex index) {
    tilewright::torch_device::guard().setDevice(tilewright::torch_device::device(index));
}
inline aclError GetDevice(int32_t* index) { return *index = current_device(), ACL_SUCCESS; }
inline aclError SetDevice(c10::DeviceIndex index) { return set_device(index), ACL_SUCCESS; }

struct NPUGuard : c10::DeviceGuard {
    using c10::DeviceGuard::DeviceGuard;
    explicit NPUGuard(c10::DeviceIndex index) : c10::DeviceGuard(tilewright::torch_device::device(index)) {}
};
using OptionalNPUGuard = c10::OptionalDeviceGuard;
using NPUStreamGuard = c10::StreamGuard;

namespace NPUCachingAllocator {
inline void recordStream(const c10::DataPtr&, NPUStream) {}
}  // namespace NPUCachingAllocator

}  // namespace c10_npu

namespace torch_npu::utils {

inline c10::DeviceType get_npu_device_type() { return c10::DeviceType::PrivateUse1; }
inline bool is_npu(const at::Device& device) { return device.type() == get_npu_device_type(); }
inline bool is_npu(const at::Tensor& tensor) { return tensor.defined() && is_npu(tensor.device()); }
inline bool is_npu(const at::TensorOptions& options) { return is_npu(options.device()); }

}  // namespace torch_npu::utils

namespace at_npu::key {
inline constexpr c10::DeviceType NativeDeviceType = c10::DeviceType::PrivateUse1;
inline constexpr c10::DispatchKey NativeDispatchKey = c10::DispatchKey::PrivateUse1;
}  // namespace at_npu::key

namespace at_npu::native {

// Every tensor lies as torch describes it, in none of the chip's own layouts.
inline int64_t get_npu_format(const at::Tensor&) { return ACL_FORMAT_ND; }
inline std::vector<int64_t> get_npu_storage_sizes(const at::Tensor& tensor) { return tensor.sizes().vec(); }

inline at::Tensor npu_format_cast(const at::Tensor& tensor, int64_t format) {
    const bool is_plain = format <= ACL_FORMAT_ND || format == ACL_FORMAT_NCDHW || format == ACL_FORMAT_NCL;
    tilewright::torch_device::require_support(is_plain, "npu_format_cast(" + std::to_string(format) + ")");
    return tensor;
}

inline at::Tensor empty_with_format(c10::IntArrayRef sizes, const at::TensorOptions& options, int64_t format,
                                    bool = false) {
    return npu_format_cast(at::empty(sizes, options), format);
}

inline at::Tensor from_blob(void* data, c10::IntArrayRef sizes, const at::TensorOptions& options) {
    const c10::Device device = tilewright::torch_device::guard().getDevice();
    return at::for_blob(data, sizes).options(options.device(device)).target_device(device).make_tensor();
}

struct NpuUtils {
    static at::Tensor format_contiguous(const at::Tensor& tensor) { return tensor.contiguous(); }
    static bool check_match(const at::Tensor* tensor) { return tensor->is_contiguous(); }
};

struct CalcuOpUtil {
    static int64_t GetTensorNpuFormat(const at::Tensor& tensor) { return get_npu_format(tensor); }
};

struct OpPreparation {
    static at::Tensor apply_tensor(c10::IntArrayRef sizes, const at::TensorOptions& options) {
        return at::empty(sizes, options);
    }
    static at::Tensor apply_tensor(const at::Tensor& like, c10::IntArrayRef sizes) {
        return at::empty(sizes, like.options());
    }
    static at::Tensor apply_tensor(const at::Tensor& like) { return apply_tensor(like, like.sizes()); }
    static at::Tensor apply_tensor_without_format(c10::IntArrayRef sizes, const at::TensorOptions& options) {
        return apply_tensor(sizes, options);
    }
    static at::Tensor apply_tensor_without_format(const at::Tensor& like, c10::IntArrayRef sizes) {
        return apply_tensor(like, sizes);
    }
    static at::Tensor apply_tensor_without_format(const at::Tensor& like) { return apply_tensor(like); }
    static at::Tensor unsafe_empty_workspace(uint64_t bytes) {
        return at::empty({static_cast<int64_t>(bytes)}, at::dtype(at::kByte).device(key::NativeDeviceType));
    }
};

class OpCommand {
public:
    using Handler = std::function<int()>;

    static void RunOpApi(const std::string&, const Handler& handler, bool waits = false) {
        handler();
        if (waits) c10_npu::getCurrentNPUStream().synchronize();
    }
    static void RunOpApiV2(const std::string& name, const Handler& handler, bool waits = false) {
        RunOpApi(name, handler, waits);
    }
    OpCommand& Name(const std::string& name) { return name_ = name, *this; }
    OpCommand& SetCustomHandler(Handler handler) { return handler_ = std::move(handler), *this; }
    void Run() {
        tilewright::torch_device::require_support(bool(handler_),
                                                  "OpCommand().Name(\"" + name_ + "\").Run()");
        RunOpApi(name_, handler_, waits_);
    }
    // It may come before or after Run.
    OpCommand& Sync() { return c10_npu::getCurrentNPUStream().synchronize(), waits_ = true, *this; }

    // With these, CANN's graph compiler would find the operator.
    template <typename... Arguments>
    OpCommand& Input(const Arguments&...) {
        return *this;
    }
    template <typename... Arguments>
    OpCommand& Output(const Arguments&...) {
        return *this;
    }
    template <typename... Arguments>
    OpCommand& Attr(const Arguments&...) {
        return *this;
    }

private:
    std::string name_;
    Handler handler_;
    bool waits_ = false;
};

}  // namespace at_npu::native
