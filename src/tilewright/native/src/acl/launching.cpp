// Launches from a program's own host code. What Python read from the sources about each kernel arrives
// in the environment (run/program/environment.py), or under `exec` in each object (device_code.py there).
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "acl/address_spaces.h"
#include "acl/graphs.h"
#include "acl/repeats.h"
#include "acl/status.h"
#include "acl/streams.h"
#include "ascendc/cpu_debug.h"
#include "link/faults.h"
#include "link/settings.h"
#include "machine/core.h"
#include "tilewright/launch.h"

namespace tilewright {
namespace {

struct KernelTraits {
    KernelKind kind = KernelKind::vector;
    int workspace_index = -1;
    int system_bytes = 0;  // by which the kernel's argument is moved on, past the system's part
    int batch_mode = 0;
};

struct Running {
    const ErasedKernel& kernel;
    void* cube_function;
    void* const* arguments;
};

// The kernels of one build. `table` holds " name=kind,index,bytes,batch" for each.
struct KernelBuild {
    std::string table;
    std::string cube_library;
    bool lacks_auto_sync = false;
    bool never_spills = false;  // so it may use the part of UB that is kept for that
    const void* module = nullptr;
};

std::optional<KernelKind> chosen_kind;
uint64_t tiling_key = 0;

void grow_ub(int64_t bytes) {
    change_setting("ub_bytes=" + std::to_string(settings().ub_bytes + bytes));
    change_setting("spill_bytes=" + std::to_string(settings().spill_bytes - bytes));
}

// `add` for `&demo::add<half, 2>`.
std::string bare_name(std::string written) {
    written.erase(written.find_last_not_of(") ", written.find('<') - 1) + 1);
    return written.substr(written.find_last_of(":&*( ") + 1);
}

std::vector<KernelBuild>& kernel_builds() {
    const auto variable = [](const char* name) { return std::getenv(name) ? std::getenv(name) : ""; };
    static auto& all =
        *new std::vector{KernelBuild{variable("TILEWRIGHT_KERNELS"), variable("TILEWRIGHT_CUBE_LIBRARY")}};
    return all;
}

const void* module_holding(const void* address) {
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : nullptr;
}

// Two libraries may each have a kernel of this name, and a launch through a pointer has no kernel's name.
KernelBuild build_of(const char* name, const void* function) {
    const std::vector<KernelBuild>& all = kernel_builds();
    const void* module = all.size() > 1 ? module_holding(function) : nullptr;
    const std::string row = " " + bare_name(name) + "=";
    const auto fit = [&](const KernelBuild& each) {
        return std::pair(each.table.find(row) != std::string::npos, module && each.module == module);
    };
    return *std::ranges::max_element(all, {}, fit);
}

// The table's first kernel stands in for unknown names.
KernelTraits traits_of(const char* name, const char* table) {
    if (!*table) return {};
    const char* row = std::strstr(table, (" " + bare_name(name) + "=").c_str());
    KernelTraits traits;
    int kind = 0;
    std::sscanf(std::strchr(row ? row : table, '='), "=%d,%d,%d,%d", &kind, &traits.workspace_index,
                &traits.system_bytes, &traits.batch_mode);
    traits.kind = static_cast<KernelKind>(kind);
    return traits;
}

// The same kernel in the build for cube cores, where the sources needed one.
void* cube_build_of(void* function, const std::string& path) {
    if (path.empty()) return function;
    void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    Dl_info found;
    const bool is_named = library && dladdr(function, &found) && found.dli_saddr == function;
    return is_named ? dlsym(library, found.dli_sname) : nullptr;
}

void take_workspace(const KernelTraits& traits, const ErasedKernel& kernel, void* const* arguments,
                    Launch& launch) {
    const size_t index = traits.workspace_index;
    if (index >= kernel.parameter_count || kernel.parameters[index].bytes != sizeof(void*)) return;
    uint8_t*& workspace = *static_cast<uint8_t**>(arguments[index]);
    launch.system_workspace = workspace;
    if (workspace && traits.system_bytes) launch.user_workspace = workspace += traits.system_bytes;
}

std::vector<const void*> pointers_among(const ErasedKernel& kernel, void* const* arguments) {
    std::vector<const void*> pointers;
    for (size_t index = 0; index < kernel.parameter_count; ++index) {
        if (kernel.parameters[index].is_pointer) pointers.push_back(*static_cast<void**>(arguments[index]));
    }
    return pointers;
}

GraphNode node_of_launch(const Call& call, const ErasedKernel& kernel, int64_t block_dim,
                         void* const* arguments) {
    std::vector<std::vector<char>> values;
    for (size_t index = 0; index < kernel.parameter_count; ++index) {
        const char* value = static_cast<const char*>(arguments[index]);
        values.emplace_back(value, value + kernel.parameters[index].bytes);
    }
    return [=](void* stream) {
        auto copies = values;  // A launch may change them.
        std::vector<void*> addresses;
        for (auto& each : copies) addresses.push_back(each.data());
        launch_from_host(call, kernel, {block_dim, stream}, addresses.data());
    };
}

}  // namespace

void launch_from_host(const Call& call, const ErasedKernel& kernel, const LaunchConfig& config,
                      void* const* arguments) {
    if (running_core) unsupported(call, "launching a kernel from a kernel");
    if (tilewright_is_capturing())
        return add_to_graph(node_of_launch(call, kernel, config.block_dim, arguments));
    const auto held = hold_device();
    if (is_needless_repeat(kernel, config, arguments)) return;
    const KernelBuild build = build_of(call.name, kernel.function);
    const KernelTraits traits = traits_of(call.name, build.table.c_str());
    Running running{kernel, cube_build_of(kernel.function, build.cube_library), arguments};
    Launch launch{call, chosen_kind.value_or(traits.kind), config.block_dim};
    launch.arguments = &running;
    launch.tiling_key = tiling_key;
    launch.body = [](void* erased) {
        const auto& [kernel, cube_function, arguments] = *static_cast<Running*>(erased);
        kernel.invoke(kernel.function, arguments);
    };
    launch.cube_body = [](void* erased) {
        const auto& [kernel, cube_function, arguments] = *static_cast<Running*>(erased);
        if (!cube_function) {
            unsupported(current_launch().call,
                        "a static or deduced kernel in sources that test __DAV_C220_CUBE__");
        }
        kernel.invoke(cube_function, arguments);
    };
    std::optional<HostPointers> host_pointers;
    if (!config.on_cpu) host_pointers.emplace(kernel, arguments);
    const std::vector<const void*> memories = pointers_among(kernel, arguments);
    launch.memories = memories.data();
    launch.memory_count = std::ssize(memories);
    take_workspace(traits, kernel, arguments, launch);
    const LaunchingOn on(config.stream, traits.batch_mode);
    std::fflush(stdout);
    const bool drops_auto_sync =
        build.lacks_auto_sync && settings().auto_sync && !std::getenv("TILEWRIGHT_AUTO_SYNC_CHOSEN");
    if (drops_auto_sync) change_setting("auto_sync=0");
    const int64_t freed = build.never_spills ? settings().spill_bytes : 0;
    if (freed) grow_ub(freed);
    if (!run(launch)) exit_after_fault();
    if (freed) grow_ub(-freed);
    if (drops_auto_sync) change_setting("auto_sync=1");
    if (config.on_cpu) wait_for_stream(config.stream);
}

// An object of the compiler driver calls this as it is loaded. Its `table` tells which module it is in.
bool add_kernel_build(const char* table, const char* cube_library, bool lacks_auto_sync, bool never_spills) {
    kernel_builds().push_back({table, cube_library, lacks_auto_sync, never_spills, module_holding(table)});
    return true;
}

void set_tiling_key(uint64_t key) { tiling_key = key; }

}  // namespace tilewright

void AscendC::SetKernelMode(KernelMode mode) {
    using tilewright::KernelKind;
    // MIX_MODE is the default, and says no more than the kernel's source does.
    tilewright::chosen_kind.reset();
    if (mode == KernelMode::AIV_MODE) tilewright::chosen_kind = KernelKind::vector;
    if (mode == KernelMode::AIC_MODE) tilewright::chosen_kind = KernelKind::cube;
    if (mode == KernelMode::MIX_AIC_1_1) tilewright::chosen_kind = KernelKind::mixed_1_1;
}
