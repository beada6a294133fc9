// Correct operators, whose arithmetic arithmetic_mutants.txt alters one line at a time.
#include "kernel_operator.h"
using namespace AscendC;

#define ARGUMENTS GM_ADDR x, GM_ADDR g, GM_ADDR y, uint32_t n, float a
constexpr uint32_t kTile = 512;

template <typename T>
__aicore__ LocalTensor<T> Tile(TPipe& pipe) {
    TBuf<> buffer;
    pipe.InitBuffer(buffer, kTile * sizeof(T));
    return buffer.Get<T>();
}

template <typename T>
__aicore__ GlobalTensor<T> Global(GM_ADDR address, uint32_t at) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address + at);
    return tensor;
}

template <typename T>
__aicore__ inline void Load(LocalTensor<T> to, GM_ADDR from, uint32_t at, uint32_t count) {
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(to, Global<T>(from, at), DataCopyExtParams{1, uint32_t(count * sizeof(T)), 0, 0, 0}, {});
    PipeBarrier<PIPE_ALL>();
}

template <typename T>
__aicore__ inline void Store(GM_ADDR to, uint32_t at, LocalTensor<T> from, uint32_t count) {
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(Global<T>(to, at), from, DataCopyExtParams{1, uint32_t(count * sizeof(T)), 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
}

#define EACH_TILE for (uint32_t at = 0, c; c = min(kTile, n - at), at < n; at += kTile)

// y = x * clip(x + 3, 0, 6) / 6 where g > a, and else 0.
__aicore__ inline void gated_swish(ARGUMENTS) {
    TPipe pipe;
    auto v = Tile<float>(pipe), w = Tile<float>(pipe), gate = Tile<float>(pipe);
    auto open = Tile<uint8_t>(pipe);
    EACH_TILE {
        Duplicate(gate, 0.0f, kTile);
        Load(v, x, at, c);
        Load(gate, g, at, c);
        Adds(w, v, 3.0f, c);
        Maxs(w, w, 0.0f, c);
        Mins(w, w, 6.0f, c);
        Mul(w, w, v, c);
        Muls(w, w, 1.0f / 6, c);
        CompareScalar(open, gate, a, CMPMODE::GT, kTile);
        Select(v, open, w, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, c);
        Store(y, at, v, c);
    }
}

// y = x / sqrt(mean(x * x) + a) * g, on halves.
__aicore__ inline void rms_norm(ARGUMENTS) {
    TPipe pipe;
    auto h = Tile<half>(pipe), k = Tile<half>(pipe);
    auto v = Tile<float>(pipe), w = Tile<float>(pipe);
    float total = 0;
    EACH_TILE {
        Load(h, x, at, c);
        Cast(v, h, RoundMode::CAST_NONE, c), Mul(v, v, v, c);
        ReduceSum(v, v, w, c);
        total = total + v.GetValue(0);
    }
    const float mean = (float)total / (float)(int32_t)n;
    const float scale = 1.0f / sqrt(mean + a);
    EACH_TILE {
        Load(h, x, at, c);
        Load(k, g, at, c);
        Cast(w, k, RoundMode::CAST_NONE, c);
        Cast(v, h, RoundMode::CAST_NONE, c), Muls(v, v, scale, c);
        Mul(v, v, w, c);
        Cast(h, v, RoundMode::CAST_RINT, c);
        Store(y, at, h, c);
    }
}

// y = softmax(x + g), with a running maximum.
__aicore__ inline void softmax(ARGUMENTS) {
    TPipe pipe;
    auto v = Tile<float>(pipe), w = Tile<float>(pipe), r = Tile<float>(pipe);
    const auto logits = [&](uint32_t at, uint32_t c) {
        Load(v, x, at, c);
        Load(w, g, at, c);
        Add(v, v, w, c);
    };
    const auto power = [&](float exponent) {
        Duplicate(r, exponent, 1);
        Exp(r, r, 1);
        return r.GetValue(0);
    };
    float top = -3e38f;
    float total = 0;
    EACH_TILE {
        logits(at, c);
        ReduceMax(r, v, w, c);
        const float next = max(top, r.GetValue(0));
        Adds(v, v, -next, c);
        Exp(v, v, c);
        ReduceSum(v, v, w, c);
        total = total * power(top - next) + v.GetValue(0);
        top = next;
    }
    EACH_TILE {
        logits(at, c);
        Adds(v, v, -top, c);
        Exp(w, v, c);
        Muls(w, w, 1.0f / total, c);
        Store(y, at, w, c);
    }
}

// y = clip(rint(x * a + g), -127, 127), as int8.
__aicore__ inline void quantise(ARGUMENTS) {
    TPipe pipe;
    auto v = Tile<float>(pipe), w = Tile<float>(pipe);
    auto whole = Tile<int32_t>(pipe);
    auto h = Tile<half>(pipe);
    auto q = Tile<int8_t>(pipe);
    EACH_TILE {
        Load(v, x, at, c);
        Load(w, g, at, c);
        Muls(v, v, a, c);
        Add(v, v, w, c);
        Maxs(v, v, -127.0f, c);
        Mins(v, v, 127.0f, c);
        Cast(whole, v, RoundMode::CAST_RINT, c);
        Cast(v, whole, RoundMode::CAST_NONE, c);
        Cast(h, v, RoundMode::CAST_NONE, c);
        Cast(q, h, RoundMode::CAST_RINT, c);
        Store(y, at, q, c);
    }
}

// y = the sum of the integers g, their least, the first place of the greatest float x, and how many x >= a.
__aicore__ inline void statistics(ARGUMENTS) {
    TPipe pipe;
    auto v = Tile<float>(pipe);
    auto w = Tile<int32_t>(pipe);
    int64_t sum = 0;
    int32_t least = INT32_MAX;
    int32_t place = 0;
    int32_t count = 0;
    float best = -3.4e38f;
    EACH_TILE {
        Load(v, x, at, c);
        Load(w, g, at, c);
        for (uint32_t i = 0; i < c; ++i) {
            const float value = v.GetValue(i);
            const int32_t number = w.GetValue(i);
            sum += number;
            if (number < least) least = number;
            if (value > best) best = value, place = at + i;
            count += value >= a;
        }
    }
    auto out = Tile<int64_t>(pipe);
    out.SetValue(0, sum), out.SetValue(1, least), out.SetValue(2, place), out.SetValue(3, count);
    Store(y, 0, out, 4);
}
