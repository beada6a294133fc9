// aclrtBinaryGetFunction, and the launch with a list of arguments that follows it.
#include <dlfcn.h>

#include <cstring>
#include <deque>
#include <vector>

#include "acl/acl_rt.h"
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

struct Binary {
    std::deque<NamedKernel> kernels;
    std::deque<Arguments> argument_lists;  // AscendCL has no call that frees one.
};

Binary& the_binary() {
    static Binary binary;
    return binary;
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
    the_binary().kernels.push_back({name, kernel});
    return true;
}

aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions*, aclrtBinHandle* binary) {
    // Under `exec` the file is a library, which registers its kernels. Otherwise they are in the program.
    if (is_under_exec() && path) {
        const std::string file = std::string(*path == '/' ? "" : "./") + path;
        if (!dlopen(file.c_str(), RTLD_NOW)) return ACL_ERROR_INVALID_PARAM;
    }
    return set_result(binary, &the_binary());
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binary) { return binary ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function,
                                Site site) {
    if (!binary || !name) return ACL_ERROR_INVALID_PARAM;
    for (NamedKernel& named : the_binary().kernels) {
        if (std::strcmp(named.name, name) == 0) return set_result(function, &named);
    }
    report_now("acl.unknown-kernel", {"aclrtBinaryGetFunction", site}, JsonObject().with("name", name));
    return ACL_ERROR_INVALID_PARAM;
}

aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments) {
    const auto held = hold_device();
    return function ? set_result(arguments, &the_binary().argument_lists.emplace_back())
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
