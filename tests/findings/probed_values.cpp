// y = x[:8]. `mode` picks what goes wrong; each finding is on the line with its name.
#include "kernel_operator.h"
using namespace AscendC;

#define BLOCK 8
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define GIVE(to, from) to = from, (void)(to + 1)

#define ADD_HIDDEN(to) to += hidden
#define NARROW(name, from) const uint16_t name##_size = from; SMALLER(name##_size, 0u)
#define STEP(count) NARROW(step, count); offset += step_size

template <typename T>
__aicore__ inline uint32_t Through(uint32_t wide) {
    const T kept = wide;  // template
    return kept;
}

__aicore__ inline void Halve(uint32_t wide, uint16_t* half, uint16_t& other) {
    *half = wide / 2;  // pointer
    other = wide % 2 * 65544;  // reference
}

__aicore__ inline void Pick(int mode, uint32_t& picked) {
    if (mode != 23) picked = 0;
}

struct Range {
    uint32_t first, count;
    __aicore__ inline uint32_t End() const { return first + count; }  // method
};

struct Cursor {
    __aicore__ inline Cursor() {}
    __aicore__ inline explicit Cursor(uint32_t start) : begin(start) {}
    uint32_t begin, step;
};

// Earlier calls have left zeros where these variables lie.
__aicore__ __attribute__((noinline)) void UseStack() { volatile uint32_t zeros[512] = {}; }
__aicore__ __attribute__((noinline)) uint32_t Parts(int mode, uint32_t wide) {
    uint32_t offset = 0, starts[4], picked;
    for (int i = 0; i < (mode == 20 ? 3 : 4); ++i) starts[i] = 0;
    offset += starts[wide % 4];  // element
    Range range;
    range.first = 0;
    if (mode != 21) range.count = 0;
    const Range copy = range;
    offset += copy.End();
    Cursor cursor, cursors[2], other(0);
    if (mode != 22) cursor.step = 0;
    offset += cursor.step;  // object
    Pick(mode, picked);
    offset += picked;  // lent
    if (mode != 24) other.step = 0;
    offset += other.step;  // built
    if (mode != 25) cursors[1].step = 0;
    offset += cursors[1].step;  // objects
    int8_t shift;
    if (mode != 26) shift = mode - 8;  // In mode 6, the same byte as the paint.
    offset += shift - int8_t(mode - 8);  // shift
    return offset;
}

struct Copier {
    __aicore__ inline Copier(uint32_t blocks) : blocks_(blocks) {}  // member
    __aicore__ inline void Run(GM_ADDR x, GM_ADDR y, uint16_t offset) {
        GlobalTensor<float> xGm, yGm;
        xGm.SetGlobalBuffer((__gm__ float*)x);
        yGm.SetGlobalBuffer((__gm__ float*)y);
        TPipe pipe;
        TBuf<TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, 64);
        DataCopy(buffer.Get<float>(), xGm[offset], DataCopyParams{1, blocks_, 0, 0});
        PipeBarrier<PIPE_ALL>();
        DataCopy(yGm, buffer.Get<float>(), 8);
    }
    uint16_t blocks_;
};

struct Padded {
    uint64_t words[4] = {};
    uint8_t kind = 0;
    uint32_t size = 1;
};

struct Several {
    Padded parts[4];
    int64_t lengths[4];
    bool stops;
    int64_t count;
};

__aicore__ __attribute__((noinline)) Padded Part() { return {{}, 1, 4}; }
__aicore__ __attribute__((noinline)) uint32_t FirstSize(const Several& all) { return all.parts[0].size; }

extern "C" __global__ __aicore__ void copying(GM_ADDR x, GM_ADDR y, int32_t mode, uint32_t wide) {
    uint32_t offset, blocks = 1;
    if (mode != 1) offset = 0;
    const uint32_t start = offset;  // local
    if (mode == 2) offset = wide / BLOCK;
    if (mode == 3) blocks = wide;
    if (mode == 4) offset = 4 - FirstSize({{Part(), Part(), Part(), Part()}, {1, 2, 3, 4}, false, 1});
    if (mode == 5) offset = wide;  // A multiple of 65,536, so the result is right.
    if (mode == 6) offset = 8;     // Wrong for another reason, beside conversions that harm nothing.
    const uint8_t hash = wide * 2654435761u, bits = wide >> 3, element = wide + 1;
    const uint16_t none = mode - 7;
    const uint8_t table[256] = {};
    uint32_t in_macro, in_lambda;
    uint8_t small;
    if (mode != 8) GIVE(in_macro, wide * 0);
    if (mode != 9) in_lambda = 0;
    if (mode != 10) small = 0;
    offset += SMALLER(in_macro, 0u);                   // macro
    offset += [&] { return in_lambda; }();             // lambda
    offset += small;                                   // byte
    uint16_t sum = 0, parts[2] = {}, given;
    if (mode == 11) sum += wide;                       // sum
    if (mode == 12) parts[1] = wide;                   // array
    GIVE(given, (mode == 13) * wide);                  // given
    if (mode == 14) for (uint16_t i = 65535; i != wide - 65536; i++) {}  // counter
    offset += sum + parts[1] + given;
    uint32_t hidden;
    uint16_t half, other;
    if (mode != 15) hidden = 0;
    ADD_HIDDEN(offset);                                // hidden
    STEP((mode == 16) * wide);                         // step
    offset += Through<uint16_t>((mode == 17) * wide) + Through<uint32_t>(wide) - wide;
    Halve((mode == 18) * wide * 2 + (mode == 19), &half, other);
    UseStack();
    offset += half + other + Parts(mode, wide);
    Copier(blocks).Run(x, y, start + offset + table[hash] + table[bits] + table[none % 256]);  // argument
    if (mode == 7) *(__gm__ uint8_t*)y = element;
}
