// Devices, contexts, streams and events.
#include <chrono>

#include "acl/acl.h"
#include "acl/status.h"
#include "link/settings.h"

using tilewright::give;
using tilewright::settings;

namespace {

using Clock = std::chrono::steady_clock;

char the_context;
char the_stream;
thread_local int32_t current_device = 0;

aclError check_device(int32_t id) { return id < 0 ? ACL_ERROR_RT_INVALID_DEVICEID : ACL_SUCCESS; }
aclError check_handle(void* handle) { return handle ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }
Clock::time_point* time_of(aclrtEvent event) { return static_cast<Clock::time_point*>(event); }

}  // namespace

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() { return ""; }

aclError aclrtSetDevice(int32_t deviceId) {
    if (deviceId >= 0) current_device = deviceId;
    return check_device(deviceId);
}

aclError aclrtResetDevice(int32_t deviceId) { return check_device(deviceId); }
aclError aclrtGetDevice(int32_t* deviceId) { return give(deviceId, current_device); }
aclError aclrtGetDeviceCount(uint32_t* count) { return give(count, 1); }
aclError aclrtGetRunMode(aclrtRunMode* runMode) { return give(runMode, ACL_HOST); }
const char* aclrtGetSocName() { return settings().chip.c_str(); }
aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }

aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo info, int64_t* value) {
    if (info == ACL_DEVICE_INFO_L2_SIZE) return give(value, settings().l2_bytes);
    return give(value,
                info == ACL_DEVICE_INFO_VECTOR_CORE_NUM ? settings().vector_cores : settings().ai_cores);
}

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    return give(value,
                attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? settings().vector_cores : settings().ai_cores);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    const aclError status = aclrtSetDevice(deviceId);
    return status == ACL_SUCCESS ? give(context, &the_context) : status;
}

aclError aclrtDestroyContext(aclrtContext context) { return check_handle(context); }
aclError aclrtSetCurrentContext(aclrtContext context) { return check_handle(context); }
aclError aclrtGetCurrentContext(aclrtContext* context) { return give(context, &the_context); }

aclError aclrtCreateStream(aclrtStream* stream) { return give(stream, &the_stream); }
aclError aclrtDestroyStream(aclrtStream stream) { return check_handle(stream); }
aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) { return ACL_SUCCESS; }

aclError aclrtCreateEvent(aclrtEvent* event) {
    return event ? give(event, new Clock::time_point) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    const aclError status = check_handle(event);
    delete time_of(event);
    return status;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) { return give(time_of(event), Clock::now()); }
aclError aclrtSynchronizeEvent(aclrtEvent event) { return check_handle(event); }
aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent event) { return check_handle(event); }

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    if (!start || !end) return ACL_ERROR_INVALID_PARAM;
    return give(milliseconds,
                std::chrono::duration<float, std::milli>(*time_of(end) - *time_of(start)).count());
}
