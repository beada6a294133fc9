// Memory, devices, streams and events.
#include "device.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/Resize.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>

#include <cstring>
#include <map>
#include <mutex>

#include "acl/acl_rt.h"
#include "acl/graphs.h"

namespace tilewright::torch_device {
namespace {

// Tests name the card that they had. Every number means the one emulated chip.
constexpr c10::DeviceIndex kDeviceCount = 16;

thread_local c10::DeviceIndex device_index = 0;
thread_local c10::StreamId stream_id = 0;
thread_local const framework::Place* running_at = nullptr;
std::atomic<void (*)(framework::Place*)> find_place = nullptr;

// Python is not asked while the device is held, since a thread that has Python's lock may be waiting for it.
framework::Place current_place() {
    if (running_at) return *running_at;
    framework::Place place;
    if (const auto find = find_place.load()) find(&place);
    return place;
}

aclrtStream handle_of(c10::StreamId id) { return reinterpret_cast<aclrtStream>(id); }

struct DeviceAllocator : c10::Allocator {
    c10::DataPtr allocate(size_t bytes) override {
        if (bytes == 0) return {nullptr, current_device()};
        void* address = framework::allocate(bytes, current_place());
        TORCH_CHECK_WITH(OutOfMemoryError, address, "NPU out of memory");
        if (!tilewright_is_capturing()) return {address, address, framework::release, current_device()};
        // The graph's launches know only its address, so the graph shares it.
        const std::shared_ptr<void> shared(address, framework::release);
        add_to_graph([shared](void*) {});
        return c10::InefficientStdFunctionContext::makeDataPtr(address, [shared](void*) {}, current_device());
    }
    void copy_data(void* to, const void* from, size_t bytes) const override {
        Running copy("copy_");
        copy->reads({static_cast<const uint8_t*>(from), static_cast<int64_t>(bytes), {}});
        copy->writes({static_cast<const uint8_t*>(to), static_cast<int64_t>(bytes), {}});
        std::memcpy(to, from, bytes);
    }
};

// Ordinary memory, which only remembers that it is called pinned.
struct PinnedAllocator : c10::Allocator {
    static PinnedAllocator& instance() {
        static auto& only = *new PinnedAllocator;
        return only;
    }
    static void release(void* address) {
        const std::lock_guard lock(instance().mutex);
        instance().bytes_at.erase(static_cast<const char*>(address));
        c10::free_cpu(address);
    }
    c10::DataPtr allocate(size_t bytes) override {
        void* address = c10::alloc_cpu(bytes);
        const std::lock_guard lock(mutex);
        bytes_at[static_cast<const char*>(address)] = bytes;
        return {address, address, release, c10::DeviceType::CPU};
    }
    void copy_data(void* to, const void* from, size_t bytes) const override { std::memcpy(to, from, bytes); }
    bool holds(const char* address) {
        const std::lock_guard lock(mutex);
        const auto found = bytes_at.lower_bound(address);
        return found != bytes_at.end() && address < found->first + found->second;
    }

    std::mutex mutex;
    std::map<const char*, size_t, std::greater<>> bytes_at;
};

struct Guard : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const override { return kNpu; }
    c10::DeviceIndex deviceCount() const noexcept override { return kDeviceCount; }
    c10::Device getDevice() const override { return current_device(); }
    void uncheckedSetDevice(c10::Device device) const noexcept override { device_index = device.index(); }
    void setDevice(c10::Device device) const override { exchangeDevice(device); }
    c10::Device exchangeDevice(c10::Device device) const override {
        TORCH_CHECK(device.index() < kDeviceCount, "Invalid device ID: ", device);
        return {kNpu, device.has_index() ? std::exchange(device_index, device.index()) : device_index};
    }
    void synchronizeDevice(c10::DeviceIndex) const override { aclrtSynchronizeDevice(); }

    static c10::Stream stream_on(c10::Device device, c10::StreamId id) {
        return c10::Stream(c10::Stream::UNSAFE, device.has_index() ? device : current_device(), id);
    }
    c10::Stream getStream(c10::Device device) const override { return stream_on(device, stream_id); }
    c10::Stream getDefaultStream(c10::Device device) const override { return stream_on(device, 0); }
    c10::Stream getStreamFromGlobalPool(c10::Device device, bool) const override {
        return getNewStream(device, 0);
    }
    c10::Stream getNewStream(c10::Device device, int) const override {
        aclrtStream stream;
        aclrtCreateStream(&stream);
        return stream_on(device, reinterpret_cast<c10::StreamId>(stream));
    }
    c10::Stream exchangeStream(c10::Stream stream) const noexcept override {
        return stream_on(stream.device(), std::exchange(stream_id, stream.id()));
    }
    void synchronizeStream(const c10::Stream& stream) const override {
        aclrtSynchronizeStream(handle_of(stream.id()));
    }
    bool queryStream(const c10::Stream& stream) const override { return synchronizeStream(stream), true; }

    void record(void** event, const c10::Stream& stream, c10::DeviceIndex, c10::EventFlag) const override {
        if (!*event) aclrtCreateEvent(event);
        aclrtRecordEvent(*event, handle_of(stream.id()));
    }
    void destroyEvent(void* event, c10::DeviceIndex) const noexcept override { aclrtDestroyEvent(event); }
    void block(void* event, const c10::Stream& stream) const override {
        aclrtStreamWaitEvent(handle_of(stream.id()), event);
    }
    void synchronizeEvent(void* event) const override { aclrtSynchronizeEvent(event); }
    bool queryEvent(void* event) const override { return synchronizeEvent(event), true; }
    double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
        float milliseconds = 0;
        aclrtEventElapsedTime(&milliseconds, start, end);
        return milliseconds;
    }
};

// Random numbers are the CPU's, as the operators that draw them are.
struct Hooks : at::PrivateUse1HooksInterface {
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
    const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override {
        return at::detail::getDefaultCPUGenerator();
    }
    at::Generator getNewGenerator(c10::DeviceIndex) const override {
        return at::detail::createCPUGenerator();
    }
    at::Device getDeviceFromPtr(void*) const override { return current_device(); }
    c10::Allocator* getPinnedMemoryAllocator() const override { return &PinnedAllocator::instance(); }
    bool isPinnedPtr(const void* data) const override {
        return PinnedAllocator::instance().holds(static_cast<const char*>(data));
    }
    void resizePrivateUse1Bytes(const c10::Storage& storage, size_t bytes) const override {
        Running resize("resize_");
        resize->reads(
            {static_cast<const uint8_t*>(storage.data()), static_cast<int64_t>(storage.nbytes()), {}});
        at::native::resize_bytes_cpu(storage.unsafeGetStorageImpl(), bytes);
    }
};

[[gnu::constructor]] void register_device() {
    c10::SetAllocator(kNpu, new DeviceAllocator);
    c10::impl::DeviceGuardImplRegistrar(kNpu, new Guard);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
}

}  // namespace

c10::Device current_device() { return {kNpu, device_index}; }
void* current_stream() { return handle_of(stream_id); }

Running::Running(const char* name)
    : place_(current_place()),
      outer_(std::exchange(running_at, &place_)),
      built_in_(name, place_, current_stream()) {}

Running::~Running() { running_at = outer_; }

extern "C" void tilewright_find_places_with(void (*find)(framework::Place*)) { find_place = find; }

}  // namespace tilewright::torch_device
