// Devices and contexts.
#include "acl/acl.h"
#include "acl/status.h"
#include "link/settings.h"

using tilewright::set_result;
using tilewright::settings;

namespace {

char the_context;
thread_local int32_t current_device = 0;

aclError check_device(int32_t id) { return id < 0 ? ACL_ERROR_RT_INVALID_DEVICEID : ACL_SUCCESS; }
aclError check_handle(void* handle) { return handle ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }

}  // namespace

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return aclrtSynchronizeDevice(); }
const char* aclGetRecentErrMsg() { return ""; }
// A launch that fails is a finding, and other calls return their own errors.
aclError aclrtGetLastError(aclrtLastErrLevel) { return ACL_SUCCESS; }
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return ACL_SUCCESS; }

aclError aclrtSetDevice(int32_t deviceId) {
    if (deviceId >= 0) current_device = deviceId;
    return check_device(deviceId);
}

aclError aclrtResetDevice(int32_t deviceId) {
    aclrtSynchronizeDevice();
    return check_device(deviceId);
}

aclError aclrtGetDevice(int32_t* deviceId) { return set_result(deviceId, current_device); }
aclError aclrtGetDeviceCount(uint32_t* count) { return set_result(count, 1); }
aclError aclrtGetRunMode(aclrtRunMode* runMode) { return set_result(runMode, ACL_HOST); }
const char* aclrtGetSocName() { return settings().chip.c_str(); }

aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo info, int64_t* value) {
    if (info == ACL_DEVICE_INFO_L2_SIZE) return set_result(value, settings().l2_bytes);
    return set_result(
        value, info == ACL_DEVICE_INFO_VECTOR_CORE_NUM ? settings().vector_cores : settings().ai_cores);
}

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    return set_result(
        value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? settings().vector_cores : settings().ai_cores);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    const aclError status = aclrtSetDevice(deviceId);
    return status == ACL_SUCCESS ? set_result(context, &the_context) : status;
}

aclError aclrtDestroyContext(aclrtContext context) {
    aclrtSynchronizeDevice();
    return check_handle(context);
}

aclError aclrtSetCurrentContext(aclrtContext context) { return check_handle(context); }
aclError aclrtGetCurrentContext(aclrtContext* context) { return set_result(context, &the_context); }
