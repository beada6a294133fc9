// Vector cores have a group of cube cores multiply tiles, and copy the products on. See test_cube_groups.py.
#include <cstring>

#include "global.h"
#include "lib/matmul_intf.h"
#include "tiling/platform/platform_ascendc.h"
using namespace AscendC;

constexpr int SIDE = 16, TILE = SIDE * SIDE;
template <typename T>
using InGm = MatmulType<TPosition::GM, CubeFormat::ND, T>;

struct alignas(64) Job {
    CubeGroupMsgHead head;
    uint8_t followers;
    bool keeps;
    GM_ADDR a;
    GM_ADDR b;
    GM_ADDR c;
};

template <class Worker, class Message>
struct Multiply {
    TCubeTiling tiling;

    static void Init(Multiply& self, Worker& mm, GM_ADDR) {
        TCubeTiling& t = self.tiling = {};
        t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = SIDE;
        t.baseM = t.baseN = t.baseK = SIDE;
        t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0A = t.dbL0B = t.dbL0C = 1;
        mm.Init(&t, GetTPipePtr());
    }

    static void Call(Worker& mm, __gm__ Message* job, CubeResGroupHandle<Message>& group) {
        const int followers = job->followers;
        mm.SetTensorA(Global<half>(job->a));
        mm.SetTensorB(Global<half>(job->b));
        mm.IterateAll(Global<float>(job->c));
        if (!job->keeps) group.FreeMessage(job);
        for (int i = 1; i <= followers; ++i) group.FreeMessage(job + i, CubeMsgState::FAKE);
        group.SetSkipMsg(followers);
    }
};

__global__ __mix__(1, 2) void grouped(GM_ADDR a, GM_ADDR b, GM_ADDR products, GM_ADDR copies, GM_ADDR space,
                                      int32_t start, int32_t size, int32_t rounds, GM_ADDR manner) {
    const auto is = [&](const char* name) { return !std::strcmp((const char*)manner, name); };
    const int queues = 2 * GetBlockNum(), queue = GetBlockIdx();
    TPipe pipe;
    KfcWorkspace workspace(space);
    using Worker = MatmulImpl<InGm<half>, InGm<half>, InGm<float>>;
    auto group = CreateCubeResGroup<1, Worker, Multiply, Job>(workspace, start, size, queues, nullptr);
    if ASCEND_IS_AIC return;

    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, is("full UB") ? 191 * 1024 : TILE * sizeof(float));
    if (!is("no queue")) group.AssignQueue(queue + is("queue too high"));
    for (int round = 0; round < rounds; ++round) {
        const int own = round * queues + queue, made = is("in pairs") ? own & ~1 : own;
        const Job job{{CubeMsgState::VALID, uint8_t(queue)}, is("in pairs"), is("never freed"),
                      a + made * TILE * sizeof(half), b, products + made * TILE * sizeof(float)};
        __gm__ Job* message = group.AllocMessage();
        const uint16_t offset = made == own ? group.PostMessage(message, job) : group.PostFakeMsg(message);
        if (is("posts only")) continue;
        while (is("polling") && !group.Wait<false>(offset)) {}
        if (!is("polling") && !is("no wait")) group.Wait(offset);
        DataCopy(buffer.Get<float>(), Global<float>(products)[made * TILE], TILE);
        PipeBarrier<PIPE_ALL>();
        DataCopy(Global<float>(copies)[own * TILE], buffer.Get<float>(), TILE);
        PipeBarrier<PIPE_ALL>();
    }
    if (!is("never quits")) group.SetQuit(group.AllocMessage());
}

__global__ __vector__ void sizes(__gm__ uint32_t* bytes) {
    const auto& chip = *platform_ascendc::PlatformAscendCManager::GetInstance();
    bytes[0] = chip.GetResCubeGroupWorkSpaceSize();
    bytes[1] = chip.GetResGroupBarrierWorkSpaceSize();
}
