// The aclrtc calls. run/program/rtc.py compiles the source into a library.
#include "acl/run_time_compiling.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "acl/acl_rt_compile.h"
#include "acl/status.h"
#include "link/channel.h"
#include "link/faults.h"

using namespace tilewright;

namespace {

struct SourceProgram {
    std::string source, name;
    std::vector<std::string> headers, header_names, expressions;
    std::string binary, log;
};

bool take_texts(std::vector<std::string>& to, int count, const char** texts) {
    if (count < 0 || (count && !texts) || std::count(texts, texts + count, nullptr)) return false;
    to.assign(texts, texts + count);
    return true;
}

aclError give_size(aclrtcProg handle, std::string SourceProgram::* text, size_t* size) {
    if (!handle) return ACL_ERROR_RTC_INVALID_PROG;
    if (!size) return ACL_ERROR_RTC_INVALID_INPUT;
    return set_result(size, (static_cast<SourceProgram*>(handle)->*text).size() + 1);
}

aclError give_text(aclrtcProg handle, std::string SourceProgram::* text, char* to) {
    if (!handle) return ACL_ERROR_RTC_INVALID_PROG;
    if (!to) return ACL_ERROR_RTC_INVALID_INPUT;
    std::strcpy(to, (static_cast<SourceProgram*>(handle)->*text).c_str());
    return ACL_SUCCESS;
}

}  // namespace

aclError aclrtcCreateProg(aclrtcProg* handle, const char* source, const char* name, int header_count,
                          const char** headers, const char** header_names) {
    auto program = std::make_unique<SourceProgram>();
    if (!handle) return ACL_ERROR_RTC_INVALID_PROG;
    if (!source || !take_texts(program->headers, header_count, headers) ||
        !take_texts(program->header_names, header_count, header_names))
        return ACL_ERROR_RTC_INVALID_INPUT;
    program->source = source;
    program->name = name ? name : "";
    return set_result(handle, program.release());
}

aclError aclrtcDestroyProg(aclrtcProg* handle) {
    if (!handle || !*handle) return ACL_ERROR_RTC_INVALID_PROG;
    delete static_cast<SourceProgram*>(*handle);
    return set_result(handle, nullptr);
}

aclError aclrtcAddNameExpr(aclrtcProg handle, const char* expression) {
    auto* program = static_cast<SourceProgram*>(handle);
    if (!program) return ACL_ERROR_RTC_INVALID_PROG;
    if (!expression || !*expression) return ACL_ERROR_RTC_INVALID_INPUT;
    if (!program->binary.empty()) return ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION;
    program->expressions.push_back(expression);
    return ACL_SUCCESS;
}

aclError aclrtcCompileProg(aclrtcProg handle, int option_count, const char** option_texts) {
    auto* program = static_cast<SourceProgram*>(handle);
    std::vector<std::string> options;
    if (!program) return ACL_ERROR_RTC_INVALID_PROG;
    if (!take_texts(options, option_count, option_texts)) return ACL_ERROR_RTC_INVALID_INPUT;
    const auto held = hold_device();
    JsonObject request = event("compile");
    request.with("source", program->source).with("name", program->name).with("options", options);
    request.with("headers", program->headers).with("header_names", program->header_names);
    send(request.with("expressions", program->expressions)
             .with("cwd", std::filesystem::current_path().string()));
    // "return", the library if there is one, and the log.
    const auto reply = receive();
    if (!reply || reply->size() != 3) exit_after_fault();
    const std::string& library = (*reply)[1];
    program->binary = library.empty() ? "" : std::string(kCompiledMark) + library;
    program->log = (*reply)[2];
    return library.empty() ? ACL_ERROR_RTC_COMPILATION : ACL_SUCCESS;
}

// A kernel is registered under its expression.
aclError aclrtcGetLoweredName(aclrtcProg handle, const char* expression, const char** lowered) {
    const auto* program = static_cast<SourceProgram*>(handle);
    if (!program) return ACL_ERROR_RTC_INVALID_PROG;
    if (!expression || !lowered) return ACL_ERROR_RTC_INVALID_INPUT;
    if (program->binary.empty()) return ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION;
    const auto found = std::ranges::find(program->expressions, expression);
    return found == program->expressions.end() ? ACL_ERROR_RTC_NAME_EXPR_NOT_VALID
                                               : set_result(lowered, found->c_str());
}

aclError aclrtcGetBinDataSize(aclrtcProg handle, size_t* size) {
    return give_size(handle, &SourceProgram::binary, size);
}
aclError aclrtcGetBinData(aclrtcProg handle, char* data) {
    return give_text(handle, &SourceProgram::binary, data);
}
aclError aclrtcGetCompileLogSize(aclrtcProg handle, size_t* size) {
    return give_size(handle, &SourceProgram::log, size);
}
aclError aclrtcGetCompileLog(aclrtcProg handle, char* log) {
    return give_text(handle, &SourceProgram::log, log);
}
