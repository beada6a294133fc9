// The commands that the parent sends to a worker. run/child/worker.py is the other end.
// Each ends with one `done` event, which holds its answer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/json.h"
#include "common/sites.h"

namespace tilewright {

using Bytes = std::vector<uint8_t>;

// Hands out the words of a command in order.
class Command {
public:
    explicit Command(std::vector<std::string> words) : words_(std::move(words)) {}

    bool at_end() const { return next_ == words_.size(); }
    const std::string& word();
    int64_t integer();
    uint64_t unsigned_integer();
    Bytes bytes();                    // written in hexadecimal
    std::vector<int64_t> integers();  // a count, then that many

private:
    std::vector<std::string> words_;
    size_t next_ = 0;
};

std::string hexadecimal(const void* data, size_t bytes);

// Thrown where a command cannot be carried out. The answer is then {"error": message}.
struct CommandFailed {
    std::string message;
};

// Loads a library once, and keeps it.
void* open_library(const std::string& path);

// A tensor's place is the path of a shared file, or `@` and an address in this process.
uint8_t* address_in(const std::string& place);

// The descriptor of a file that the parent shares, closed at the end of the scope.
struct SharedFile {
    explicit SharedFile(const std::string& path);
    ~SharedFile();
    SharedFile(const SharedFile&) = delete;
    SharedFile& operator=(const SharedFile&) = delete;

    int descriptor;
};

// Carries out commands until `return`, whose other words it gives back, or until the parent has gone.
Command serve();

// In kernel_commands.cpp.
void describe_kernels(Command& command, JsonObject& answer);
void launch_kernel(Command& command, JsonObject& answer);
void find_last_writer(Command& command, JsonObject& answer);

// In contiguous.cpp.
void allocate_contiguous_copy(Command& command, JsonObject& answer);

// In registry.cpp and host_call.cpp.
void describe_operators(Command& command, JsonObject& answer);
void infer_outputs(Command& command, JsonObject& answer);
void run_tiling(Command& command, JsonObject& answer);

// In template_keys.cpp: adds `template_keys`, those that host libraries have declared.
void describe_template_keys(JsonObject& answer);

}  // namespace tilewright
