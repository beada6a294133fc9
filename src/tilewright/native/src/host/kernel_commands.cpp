// The commands that describe and launch kernels. run/child/launch.py writes their words.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <optional>

#include "checks/non_finite.h"
#include "common/types.h"
#include "host/command.h"
#include "host/tiling_reads.h"
#include "link/faults.h"
#include "link/settings.h"
#include "machine/allocation.h"
#include "machine/device_memory.h"
#include "tilewright/entry.h"
#include "tilewright/launch.h"

namespace tilewright {
namespace {

// The allocator has reported it, so the command just ends.
struct OutOfMemory {};

struct Memory {
    uint8_t* address;
    uint64_t bytes;
    bool owned;
    bool is_result;
};

// The memory of the latest launch. It stays until the next, so that the parent can ask who wrote it.
std::vector<Memory> memories;

void release_memories() {
    for (const Memory& memory : memories) {
        if (memory.owned) release_device_memory(memory.address);
    }
    memories.clear();
}

const Entry* entries_of(const std::string& library) {
    return static_cast<const Entry*>(dlsym(open_library(library), "tilewright_entries"));
}

const char* name_of(Role role) {
    static constexpr const char* kNames[] = {"unknown", "host_visible", "input",
                                             "output",  "workspace",    "tiling"};
    return kNames[static_cast<int>(role)];
}

// The enumerator up to `last` that has this name.
template <typename Enum>
std::optional<Enum> named(const std::string& name, Enum last) {
    for (int index = 0; index <= static_cast<int>(last); ++index) {
        if (name == name_of(static_cast<Enum>(index))) return static_cast<Enum>(index);
    }
    return std::nullopt;
}

uint8_t* allocate(AllocationRequest request) {
    request.slack_bytes = malloc_slack(request.bytes);
    uint8_t* address = allocate_device_memory(request);
    if (address == nullptr) throw OutOfMemory{};
    return address;
}

void fill(const Memory& memory, const Bytes& pattern) {
    if (pattern.empty()) return;
    const uint64_t bytes = settings().no_data && memory.is_result ? 0 : memory.bytes;
    for (uint64_t at = 0; at + pattern.size() <= bytes; at += pattern.size()) {
        std::memcpy(memory.address + at, pattern.data(), pattern.size());
    }
    host_wrote(memory.address, memory.bytes);
}

// Shows the file's first `period` bytes again and again, up to `end`.
void repeat_start(uint8_t* address, int file, int64_t period, int64_t end) {
    for (int64_t at = period; at < end; at += period) {
        if (mmap(address + at, period, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
            end_process("limit.host-memory", JsonObject().with("bytes", end));
    }
}

// A memory is a shared file, an address that the program allocated, or new. It may start as a pattern.
Memory read_memory(Command& command) {
    AllocationRequest request;
    request.name = command.word();
    request.role = named(command.word(), Role::tiling).value();
    request.type = named(command.word(), Type::boolean).value_or(Type::opaque);
    request.bytes = command.unsigned_integer();
    request.initialised = command.integer();
    const std::string& place = command.word();
    const int64_t period = command.integer(), repeats_until = command.integer();
    Memory memory{nullptr, request.bytes, true, request.role == Role::output};
    if (place.starts_with('@')) {
        memory = {address_in(place), request.bytes, false, false};
        const bool is_constant = settings().constant_inputs && request.role == Role::input;
        if (Allocation* own = is_constant ? allocation_at(memory.address) : nullptr)
            own->is_launch_input = true;
    } else if (place.empty()) {
        memory.address = allocate(request);
    } else {
        const SharedFile file(place);
        request.shared_file = file.descriptor;
        memory.address = allocate(request);
        if (period) repeat_start(memory.address, file.descriptor, period, repeats_until);
    }
    fill(memory, command.bytes());
    return memory;
}

uint8_t* address_of(int64_t memory) { return memory < 0 ? nullptr : memories.at(memory).address; }

// Lays a list out as ListTensorDesc reads it: the offset of the addresses, the shapes, the addresses.
uint8_t* read_list(Command& command) {
    AllocationRequest request;
    request.name = command.word();
    request.role = Role::input;
    std::vector<uint64_t> words{0};
    std::vector<uint64_t> addresses(command.unsigned_integer());
    for (uint64_t index = 0; index < addresses.size(); ++index) {
        addresses[index] = reinterpret_cast<uint64_t>(address_of(command.integer()));
        const std::vector<int64_t> shape = command.integers();
        words.push_back(shape.size() | index << 32);
        words.insert(words.end(), shape.begin(), shape.end());
    }
    words[0] = words.size() * sizeof(uint64_t);
    words.insert(words.end(), addresses.begin(), addresses.end());
    request.bytes = words.size() * sizeof(uint64_t);
    uint8_t* address = allocate(request);
    memories.push_back({address, request.bytes, true, false});
    std::memcpy(address, words.data(), request.bytes);
    host_wrote(address, request.bytes);
    return address;
}

Bytes read_argument(Command& command) {
    const std::string& form = command.word();
    if (form == "value") return command.bytes();
    const uint8_t* address = form == "list" ? read_list(command) : address_of(command.integer());
    Bytes bytes(sizeof(address));
    std::memcpy(bytes.data(), &address, sizeof(address));
    return bytes;
}

// Made once and never filled, so that a launch does not pay for pages that its kernel leaves alone.
uint8_t* system_workspace(uint64_t bytes) {
    static uint8_t* address = nullptr;
    if (address == nullptr) {
        AllocationRequest request;
        request.name = "system workspace";
        request.bytes = bytes;
        request.role = Role::workspace;
        request.initialised = true;
        address = allocate(request);
    }
    return address;
}

void read_and_launch(Command& command, JsonObject& answer) {
    const Entry* entries = entries_of(command.word());
    const std::string& cube_library = command.word();
    const int64_t index = command.integer();
    Launch launch{entries[index].call};
    launch.body = entries[index].body;
    if (!cube_library.empty()) launch.cube_body = entries_of(cube_library)[index].body;
    launch.kind = named(command.word(), KernelKind::mixed_1_2).value();
    launch.block_dim = command.integer();
    launch.tiling_key = command.unsigned_integer();

    for (int64_t left = command.integer(); left > 0; --left) memories.push_back(read_memory(command));
    if (const uint64_t bytes = command.unsigned_integer()) launch.system_workspace = system_workspace(bytes);
    launch.user_workspace = address_of(command.integer());
    const int64_t tiling = command.integer();

    std::vector<Bytes> values;
    while (!command.at_end()) values.push_back(read_argument(command));
    if (std::ssize(values) != entries[index].parameter_count) {
        throw CommandFailed{
            "the kernel as compiled has other parameters than its first definition in the source"};
    }
    std::vector<void*> arguments;
    for (Bytes& value : values) arguments.push_back(value.data());
    launch.arguments = arguments.data();
    std::vector<const void*> addresses{launch.system_workspace};
    for (const Memory& memory : memories) addresses.push_back(memory.address);
    launch.memories = addresses.data();
    launch.memory_count = std::ssize(addresses);

    begin_tiling_reads(address_of(tiling), tiling < 0 ? 0 : memories[tiling].bytes);
    const bool completed = run(launch);
    answer.with("tiling_reads", end_tiling_reads());
    for (const Memory& memory : memories) {
        if (completed && memory.is_result) host_reads(memory.address, memory.bytes, launch.call);
    }
}

}  // namespace

void describe_kernels(Command& command, JsonObject& answer) {
    std::vector<std::vector<JsonObject>> signatures;
    for (const Entry* entry = entries_of(command.word()); entry->body != nullptr; ++entry) {
        std::vector<JsonObject>& signature = signatures.emplace_back();
        for (int index = 0; index < entry->parameter_count; ++index) {
            const EntryParameter& parameter = entry->parameters[index];
            signature.push_back(JsonObject()
                                    .with("is_pointer", parameter.is_pointer)
                                    .with("type", name_of(parameter.type))
                                    .with("bytes", parameter.bytes));
        }
    }
    answer.with("signatures", signatures);
}

void launch_kernel(Command& command, JsonObject& answer) {
    release_memories();
    forget_non_finite_makers();
    try {
        read_and_launch(command, answer);
    } catch (const OutOfMemory&) {
        release_memories();
    }
}

void find_last_writer(Command& command, JsonObject& answer) {
    const uint64_t memory = command.unsigned_integer();
    const uint64_t offset = command.unsigned_integer();
    if (memory >= memories.size()) return;
    if (const auto writer = last_writer(memories[memory].address + offset)) answer.with("writer", *writer);
    answer.with("maker", describe_site(non_finite_maker(memories[memory].address + offset)));
}

}  // namespace tilewright
