// Device memory as a framework uses it, whose built-in operators run on the CPU (toolkit/torch_device).
// It is compiled against this header alone, so that a change to the runtime does not rebuild it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tilewright::framework {

// The user's line that called the framework.
struct Place {
    const char* file = "";
    int line = 0;
};

// The bytes of a tensor: a run of them, repeated along each axis. The axis of the least pitch is the first.
struct View {
    struct Axis {
        int64_t count;
        int64_t pitch;
    };
    const uint8_t* address;
    int64_t bytes;
    std::vector<Axis> axes;
};

// `strides` count elements.
View view_of(const void* address, int64_t element_bytes, std::span<const int64_t> shape,
             std::span<const int64_t> strides);

// Null if it passes the limit of memory, which is reported.
void* allocate(uint64_t bytes, Place place);
// The memory lasts a while longer. Bindings do free a workspace before its launch, and a caching allocator
// lets them.
void release(void* address);

// One built-in operator, which is a task of the stream. While it lives, it may access the views it has named.
class BuiltIn {
public:
    BuiltIn(const char* name, Place place, void* stream);
    ~BuiltIn();

    void reads(const View& view);
    void writes(const View& view);
    // The values decide a test, or go to the host: those that a kernel should have defined are reported.
    void takes_as_result(const View& view);
    // Call when the values are there. If it read undefined ones, the poison pattern says which still are.
    void has_written(const View& view);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tilewright::framework

extern "C" {
void tilewright_report_unsupported(const char* what, const char* file, int line);
int64_t tilewright_tensor_bytes(int at_peak);
void tilewright_reset_peak_bytes();
}
