// Queues of messages in GM, which any vector core fills and a group of cube cores serves.
#pragma once

#include "tilewright/operand.h"

namespace tilewright {

// The first byte of every message.
enum class MessageState : int8_t { FREE, VALID, QUIT, FAKE };

// One core's view of a group. Messages at one depth of all queues lie side by side.
struct CubeGroup {
    static constexpr int64_t kDepth = 4;

    uint8_t* area = nullptr;
    int64_t message_bytes = 0;
    int64_t first_vector_core = 0;  // the cube cores are those of these vector cores' blocks
    int64_t vector_cores = 0;
    int64_t queues = 0;
    int64_t own_queue = -1;
};

// Whether this core is one of the group's cube cores.
bool join_cube_group(const Call& call, const CubeGroup& group);

// For vector cores; on a cube core these do nothing. An offset counts messages from the head of their queue.
void assign_queue(const Call& call, CubeGroup& group, int64_t queue);
uint8_t* allocate_message(const Call& call, const CubeGroup& group);
// `content` is null for a message that has only a state.
int64_t post_message(const Call& call, const CubeGroup& group, uint8_t* message, MessageState state,
                     const void* content, Pipe pipe);
bool is_message_freed(const Call& call, const CubeGroup& group, int64_t offset, bool waits);

// For the group's cube cores. Null once all of this core's queues have quit.
uint8_t* next_message(const Call& call, const CubeGroup& group);
int64_t free_message(const Call& call, const CubeGroup& group, uint8_t* message, MessageState awaited);
void skip_messages(int64_t count);

}  // namespace tilewright
