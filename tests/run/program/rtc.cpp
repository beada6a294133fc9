// A program whose kernels are strings. With any argument, a kernel writes past its tensor.
#include <cstdio>
#include <string>

#include "acl/acl.h"
#include "acl/acl_rt_compile.h"

const char* kSource = R"(#include "kernel_operator.h"
#include "my/step.h"
extern "C" __global__ __vector__ void fill(__gm__ int32_t* out, int32_t place) {
    out[place] = VALUE;
}
namespace mine {
template <typename T>
__global__ __vector__ void add(__gm__ T* out, int32_t place) { out[place] += kStep; }
}
)";
const char* kAdd = "mine::add<int32_t>";

aclError compile(aclrtcProg& program, const char* source, const char* define) {
    const char *header = "constexpr int kStep = 100;", *name = "my/step.h";
    const char* options[] = {"--npu-arch=dav-2201", define};
    aclrtcCreateProg(&program, source, "fill.asc", 1, &header, &name);
    aclrtcAddNameExpr(program, kAdd);
    return aclrtcCompileProg(program, 2, options);
}

aclrtBinHandle load(aclrtcProg program) {
    size_t size = 0;
    aclrtcGetBinDataSize(program, &size);
    std::string data(size, 0);
    aclrtcGetBinData(program, data.data());
    aclrtBinaryLoadOption option{ACL_RT_BINARY_LOAD_OPT_MAGIC};
    option.value.magic = ACL_RT_BINARY_MAGIC_ELF_AICORE;
    aclrtBinaryLoadOptions options{&option, 1};
    aclrtBinHandle binary = nullptr;
    aclrtBinaryLoadFromData(data.data(), size, &options, &binary);
    return binary;
}

void launch(aclrtBinHandle binary, const char* name, void* out, int32_t place) {
    aclrtFuncHandle function = nullptr;
    void* arguments[] = {&out, &place};
    aclrtBinaryGetFunction(binary, name, &function);
    aclrtLaunchKernelWithArgsArray(function, 1, nullptr, nullptr, arguments);
}

int main(int count, char**) {
    aclrtcProg first, second, broken;
    const char* lowered = nullptr;
    int32_t values[2] = {};
    void* out = nullptr;
    if (compile(first, kSource, "-DVALUE=3") || compile(second, kSource, "-DVALUE=4")) return 1;
    if (aclrtcGetLoweredName(first, "add", &lowered) != ACL_ERROR_RTC_NAME_EXPR_NOT_VALID) return 2;
    if (aclrtcAddNameExpr(first, "late") != ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION) return 3;
    aclrtcGetLoweredName(first, kAdd, &lowered);
    aclrtMalloc(&out, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    launch(load(first), "fill", out, 0);
    launch(load(second), "fill", out, count > 1 ? 64 : 1);
    launch(load(first), lowered, out, 0);
    aclrtSynchronizeDevice();
    aclrtMemcpy(values, sizeof values, out, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(out);
    printf("values %d %d\n", values[0], values[1]);
    if (count > 1) return 0;

    size_t size = 0;
    if (compile(broken, "int x = slip;", "-DVALUE") != ACL_ERROR_RTC_COMPILATION) return 4;
    aclrtcGetCompileLogSize(broken, &size);
    std::string log(size, 0);
    aclrtcGetCompileLog(broken, log.data());
    if (log.find("slip") == log.npos) return 5;
    return aclrtcDestroyProg(&first) || aclrtcDestroyProg(&first) != ACL_ERROR_RTC_INVALID_PROG;
}
