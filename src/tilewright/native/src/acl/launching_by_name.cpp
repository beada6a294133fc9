// aclrtBinaryGetFunction, and the launch with a list of arguments that follows it.
#include <dlfcn.h>

#include <climits>
#include <cstring>
#include <deque>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "acl/acl_rt.h"
#include "acl/run_time_compiling.h"
#include "acl/status.h"
#include "link/channel.h"
#include "link/faults.h"
#include "tilewright/launcher.h"

using namespace tilewright;

namespace {

struct NamedKernel {
    const char* name;
    ErasedKernel kernel;
};

using Arguments = std::deque<std::vector<uint8_t>>;

struct Binaries {
    std::deque<NamedKernel> kernels;
    std::set<std::string> libraries;
    std::deque<Arguments> argument_lists;  // AscendCL has no call that frees one.
};

Binaries& binaries() {
    static Binaries all;
    return all;
}

// A handle holds the path of its library, since two may have a kernel of one name. An empty path means all.
aclError give_handle(aclrtBinHandle* binary, const std::string& library) {
    return set_result(binary, const_cast<std::string*>(&*binaries().libraries.insert(library).first));
}

bool is_in(const ErasedKernel& kernel, const std::string& library) {
    Dl_info found;
    return library.empty() || (dladdr(kernel.function, &found) && library == found.dli_fname);
}

aclError load_compiled(const std::string& data, aclrtBinHandle* binary) {
    const std::string library = data.c_str() + kCompiledMark.size();
    return dlopen(library.c_str(), RTLD_NOW) ? give_handle(binary, library) : ACL_ERROR_INVALID_PARAM;
}

bool match(const ErasedKernel& kernel, const Arguments& arguments) {
    if (arguments.size() != kernel.parameter_count) return false;
    for (size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].size() < kernel.parameters[index].bytes) return false;
    }
    return true;
}

}  // namespace

bool tilewright::register_kernel(const char* name, const ErasedKernel& kernel) {
    binaries().kernels.push_back({name, kernel});
    return true;
}

aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions*, aclrtBinHandle* binary) {
    const auto held = hold_device();
    std::string start(PATH_MAX, '\0');
    if (path) std::ifstream(path).read(start.data(), start.size());
    if (start.starts_with(kCompiledMark)) return load_compiled(start, binary);
    // Under `exec` the file is a library, which registers its kernels. Otherwise they are in the program.
    if (is_under_exec() && path) {
        const std::string file = std::string(*path == '/' ? "" : "./") + path;
        if (!dlopen(file.c_str(), RTLD_NOW)) return ACL_ERROR_INVALID_PARAM;
    }
    return give_handle(binary, "");
}

// Any other data stands for the kernels of the program.
aclError aclrtBinaryLoadFromData(const void* data, size_t length, const aclrtBinaryLoadOptions*,
                                 aclrtBinHandle* binary) {
    const auto held = hold_device();
    if (!data || length < kCompiledMark.size()) return ACL_ERROR_INVALID_PARAM;
    const std::string start(static_cast<const char*>(data), std::min<size_t>(length, PATH_MAX));
    return start.starts_with(kCompiledMark) ? load_compiled(start, binary) : give_handle(binary, "");
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binary) { return binary ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function,
                                Site site) {
    if (!binary || !name) return ACL_ERROR_INVALID_PARAM;
    for (NamedKernel& named : binaries().kernels) {
        if (std::strcmp(named.name, name) == 0 && is_in(named.kernel, *static_cast<std::string*>(binary)))
            return set_result(function, &named);
    }
    report_now("acl.unknown-kernel", {"aclrtBinaryGetFunction", site}, JsonObject().with("name", name));
    return ACL_ERROR_INVALID_PARAM;
}

aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments) {
    const auto held = hold_device();
    return function ? set_result(arguments, &binaries().argument_lists.emplace_back())
                    : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t size,
                               aclrtParamHandle* parameter) {
    if (!arguments || !value) return ACL_ERROR_INVALID_PARAM;
    const auto* bytes = static_cast<const uint8_t*>(value);
    return set_result(parameter, &static_cast<Arguments*>(arguments)->emplace_back(bytes, bytes + size));
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle arguments) {
    return arguments ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blockDim, aclrtStream stream,
                                     aclrtLaunchKernelCfg*, aclrtArgsHandle arguments, void*, Site site) {
    if (!function || !arguments) return ACL_ERROR_INVALID_PARAM;
    const auto& [name, kernel] = *static_cast<NamedKernel*>(function);
    Arguments values = *static_cast<Arguments*>(arguments);  // A launch may move the workspace's address on.
    if (!match(kernel, values)) {
        report_now("acl.wrong-arguments", {name, site},
                   JsonObject().with("given", values.size()).with("wanted", kernel.parameter_count));
        return ACL_ERROR_INVALID_PARAM;
    }
    std::vector<void*> addresses;
    for (std::vector<uint8_t>& value : values) addresses.push_back(value.data());
    launch_from_host({name, site}, kernel, {blockDim, stream}, addresses.data());
    return ACL_SUCCESS;
}

aclError aclrtLaunchKernelWithArgsArray(aclrtFuncHandle function, uint32_t numBlocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* config, void** arguments, Site site) {
    if (!function) return ACL_ERROR_INVALID_PARAM;
    const ErasedKernel& kernel = static_cast<NamedKernel*>(function)->kernel;
    Arguments values;
    for (size_t index = 0; arguments && index < kernel.parameter_count && arguments[index]; ++index) {
        const auto* bytes = static_cast<const uint8_t*>(arguments[index]);
        values.emplace_back(bytes, bytes + kernel.parameters[index].bytes);
    }
    return aclrtLaunchKernelWithConfig(function, numBlocks, stream, config, &values, nullptr, site);
}
