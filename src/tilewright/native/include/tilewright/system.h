// What a kernel may ask about its core, and how it prints.
#pragma once

#include "tilewright/operand.h"

// Built-in variables of the language. They are variables, not macros, so that kernels can shadow them.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local int64_t block_idx;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local int64_t block_num;

namespace tilewright {

inline constexpr int32_t kCubeCore = 1;
inline constexpr int32_t kVectorCore = 2;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local int32_t core_type;

int64_t block_index();
int64_t sub_block_index();
// How many cores of the caller's kind one block has.
int64_t cores_of_kind_in_block();
// Marks the moment in the trace, and returns a count that rises with the core's work.
int64_t read_system_clock(const Call& call);
// Among the chip's cores of the caller's kind, which blocks take in turn.
int64_t physical_core_index();
// A number that stands for the place of the call.
int64_t program_counter(const Call& call);
// The digits of __NPU_ARCH__, as hexadecimal ones.
uint32_t architecture_version();

// Blocks of UB that no instruction may use in these ways.
struct Watch {
    struct Uses {
        bool reads = false, writes = false;
    };
    uint32_t after_block = 0, last_block = 0;
    Uses vector = {}, copies = {};
};
void watch_local_memory(const Call& call, int64_t number, Watch watch);

// The Python side has the same figure.
inline constexpr int64_t kSystemWorkspaceBytes = 16 << 20;
uint8_t* system_workspace();
void set_system_workspace(uint8_t* workspace);
uint8_t* user_workspace(uint8_t* workspace);

// Text is a Scalar of Type::opaque that holds its address.
void print_formatted(const char* format, const Scalar* arguments, int count);
void dump_tensor(const Call& call, const Operand& tensor, int64_t label, int64_t count, int64_t row_length);
bool save_tensor(const Call& call, const Operand& tensor, int64_t bytes, const char* path);
[[noreturn]] void fail_assertion(const Call& call, const char* condition, const char* format,
                                 const Scalar* arguments, int count);

}  // namespace tilewright
