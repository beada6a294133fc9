#include "machine/fiber.h"

#include <cstring>

#include "link/faults.h"
#include "machine/stack_paint.h"
#include "tilewright/kernel_start.h"

namespace tilewright {
namespace {

// Far more than the chip's 32 KiB: host code has larger frames, and pages cost nothing until touched.
constexpr int64_t kStackBytes = 4 << 20;

}  // namespace

// As deep as the runtime goes for a load. AddressSanitizer would leave gaps round the paint.
[[gnu::no_sanitize_address]] void repaint_stack() { paint_own_frame<4096>(); }

Fiber::Fiber() : stack_(kStackBytes, 0) {
    if (!stack_.data()) end_process("limit.host-memory", JsonObject().with("bytes", kStackBytes));
}

void Fiber::start(void (*entry)()) {
    std::memset(stack_.data() + stack_.bytes() - kPaintedBytes, static_cast<uint8_t>(kPaint), kPaintedBytes);
    getcontext(&own_);
    own_.uc_stack.ss_sp = stack_.data();
    own_.uc_stack.ss_size = stack_.bytes();
    own_.uc_link = nullptr;
    makecontext(&own_, entry, 0);
}

void Fiber::resume() { swapcontext(&caller_, &own_); }

void Fiber::suspend() { swapcontext(&own_, &caller_); }

}  // namespace tilewright
