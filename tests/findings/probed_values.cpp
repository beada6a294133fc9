// y = x[:8]. `mode` picks what goes wrong; each finding is on the line with its name.
#include "kernel_operator.h"
using namespace AscendC;

#define BLOCK 8
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define GIVE(to, from) to = from, (void)(to + 1)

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
    Copier(blocks).Run(x, y, start + offset + table[hash] + table[bits] + table[none % 256]);  // argument
    if (mode == 7) *(__gm__ uint8_t*)y = element;
}
