// Correct code that probes could break. It ends with 0 if every value is right.
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

#define QUOTE(x) #x
#define QUOTE_LATE(x) QUOTE(x)
#define LINE_PLUS(array) (atoi(QUOTE_LATE(__LINE__)) + array[0])
#define EXPECT(condition) wrong += !(condition) && puts(#condition) >= 0

struct Config {
    static constexpr int kSize = 2;
    int given, usual = 3;
    int operator[](int index) const { return given + index; }
};

class Private {
    Private() {}
    int value;

public:
    static int Make(int one) {
        Private made;
        if (one) made.value = 1;
        return made.value;
    }
};

template <typename T>
T Picked(int one, T (*change)(T)) {
    T value;
    if (one) value = change(std::is_scalar_v<T> ? T() : value);
    return value;
}

template <typename Row>
__aicore__ inline float First(Row row) { return row[0]; }

template <typename T>
__aicore__ inline float At(const float* values, int64_t index) {
    const T narrow = index;
    if constexpr (std::is_integral_v<T>) return values[narrow];
    return 0;
}

struct Ones {
    __aicore__ float operator[](int) const { return 1; }
};

struct Plan {
    int count, step = 1;
    __aicore__ constexpr Plan() {}
    __aicore__ constexpr explicit Plan(int given) : step(1) { if (given) count = given; }
};

__aicore__ constexpr float Sum(const float* values, int count) {
    Plan usual, plan(count);
    float sum = values[0];
    for (const float* next = values + 1; next < values + plan.count; next += usual.step) sum += *next;
    return sum;
}

struct Stack {
    __ubuf__ float* top;
    __aicore__ void Push(float value) { top[1] = value, ++top; }
};

struct __attribute__((packed)) Packed {
    uint8_t kind;
    uint16_t offset;
};

__aicore__ inline int64_t Gap(__ubuf__ float* from, __ubuf__ float* to) { return (int64_t)to - (int64_t)from; }

// It gives 0 if `a` is all 1 and `b` all 2.
__aicore__ inline float Hops(__ubuf__ float* a, __ubuf__ float* b, int one) {
    const int apart = b - a;
    __ubuf__ float *turn = a, *other = a + one * apart;
    float sum = 0;
    for (int i = 0; i < 2; ++i, turn += b - a) sum += turn[1];
    return sum + other[1] + a[apart + 1] + (a + Gap(a, b) / 4)[1] - 9;
}

__global__ __aicore__ void styles(GM_ADDR y, int one) {
    TPipe pipe;
    TBuf<> first, second;
    pipe.InitBuffer(first, 32);
    pipe.InitBuffer(second, 32);
    auto* a = (__ubuf__ float*)first.Get<float>().GetPhyAddr();
    auto* b = (__ubuf__ float*)second.Get<float>().GetPhyAddr();
    Stack stack{b};
    --stack.top;
    for (int i = 0; i < 8; ++i) a[i] = 1, stack.Push(2);
    static constexpr float kTable[2] = {1, 2};
    static_assert(Sum(kTable, 2) == 3);
    Packed packed{};
    packed.offset += one;
    *(__gm__ float*)y = Sum(a, 8) + First(b) + First(Ones{}) + a[packed.offset] + At<int8_t>(a, one) + At<half>(a, one);
    *(__gm__ float*)y += Hops(a, b, one);
}

int main(int one, char**) {
    int wrong = 0, zeros[2], unset;
    if (one == 1) unset = 0;
    if (one > 1) return unset * 0;
    union { int whole; char bytes[8]; };
    zeros[0] = whole = 0;
    EXPECT(LINE_PLUS(zeros) == __LINE__);

    Config bound, config;
    alignas(4096) Config aligned;
    const int sized[bound.kSize] = {};
    config.given = one;
    const int &low = config[0], &high = config[1];
    const volatile uintptr_t address = reinterpret_cast<uintptr_t>(&aligned);
    EXPECT(sized[1] == 0 && low == 1 && high == 2 && address % 4096 == 0 && Private::Make(one) == 1);
    EXPECT(Picked<int>(one, [](int x) { return x; }) == 0);
    EXPECT(Picked<Config>(one, [](Config x) { return x; }).usual == 3);

    uint8_t* y = nullptr;
    float sum = 0;
    aclrtMalloc((void**)&y, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    styles<<<1, nullptr, nullptr>>>(y, one);
    aclrtSynchronizeDevice();
    aclrtMemcpy(&sum, sizeof sum, y, sizeof sum, ACL_MEMCPY_DEVICE_TO_HOST);
    EXPECT(sum == 13);
    return wrong;
}
