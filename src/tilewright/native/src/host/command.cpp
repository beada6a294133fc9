#include "host/command.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "host/platform.h"
#include "link/channel.h"
#include "link/settings.h"
#include "link/words.h"

namespace tilewright {
namespace {

void change_settings(Command& command, JsonObject&) {
    while (!command.at_end()) change_setting(command.word());
}

struct Handler {
    const char* name;
    void (*carry_out)(Command&, JsonObject&);
};

constexpr Handler kHandlers[] = {
    {"set", change_settings},          {"operators", describe_operators},
    {"infer", infer_outputs},          {"tile", run_tiling},
    {"kernels", describe_kernels},     {"launch", launch_kernel},
    {"last-writer", find_last_writer}, {"contiguous", allocate_contiguous_copy},
    {"offer-cores", offer_cores},
};

// Users' libraries are not linked to the runtime, which a Python extension loads for itself alone.
bool share_runtime() {
    Dl_info self;
    return dladdr(reinterpret_cast<void*>(&share_runtime), &self) &&
           dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

void carry_out(const std::string& name, Command& command, JsonObject& answer) {
    for (const Handler& handler : kHandlers) {
        if (name == handler.name) return handler.carry_out(command, answer);
    }
    throw CommandFailed{"the worker has no command " + name};
}

}  // namespace

const std::string& Command::word() {
    if (at_end()) throw CommandFailed{"a command to the worker is too short"};
    return words_[next_++];
}

int64_t Command::integer() { return std::strtoll(word().c_str(), nullptr, 10); }

uint64_t Command::unsigned_integer() { return std::strtoull(word().c_str(), nullptr, 10); }

Bytes Command::bytes() {
    const std::string& digits = word();
    Bytes bytes(digits.size() / 2);
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = byte_of_digits(&digits[2 * i]);
    return bytes;
}

std::vector<int64_t> Command::integers() {
    std::vector<int64_t> values(unsigned_integer());
    for (int64_t& value : values) value = integer();
    return values;
}

std::string hexadecimal(const void* data, size_t bytes) {
    std::string digits(2 * bytes, '0');
    for (size_t i = 0; i < digits.size(); ++i) {
        const uint8_t byte = static_cast<const uint8_t*>(data)[i / 2];
        digits[i] = "0123456789abcdef"[i % 2 == 0 ? byte >> 4 : byte & 15];
    }
    return digits;
}

void* open_library(const std::string& path) {
    [[maybe_unused]] static const bool is_shared = share_runtime();
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library != nullptr) return library;
    const std::string message = dlerror();
    const size_t symbol = message.rfind(' ') + 1;
    const std::unique_ptr<char, void (*)(void*)> name(
        message.compare(symbol, 2, "_Z") ? nullptr
                                         : abi::__cxa_demangle(&message[symbol], nullptr, nullptr, nullptr),
        std::free);
    throw CommandFailed{name ? message.substr(0, symbol) + name.get() : message};
}

uint8_t* address_in(const std::string& place) {
    return reinterpret_cast<uint8_t*>(std::strtoull(place.c_str() + 1, nullptr, 10));
}

SharedFile::SharedFile(const std::string& path) : descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    if (descriptor < 0) throw CommandFailed{"cannot open the tensor " + path + ": " + std::strerror(errno)};
}

SharedFile::~SharedFile() { close(descriptor); }

Command serve() {
    while (auto words = receive()) {
        Command command(std::move(*words));
        const std::string name = command.word();
        if (name == "return") return command;
        JsonObject answer = event("done");
        try {
            carry_out(name, command, answer);
        } catch (const CommandFailed& failure) {
            answer.with("error", failure.message);
        }
        std::fflush(nullptr);  // what the user's code printed belongs to this command
        send(answer);
    }
    return Command({});
}

}  // namespace tilewright
