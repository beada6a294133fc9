// A core's run of 128 x 256 result tiles: two buffers for each operand in L1 and in L0, the next load
// issued as soon as the current one is first used, and a unit flag between Mmad and Fixpipe.
//
// A Problem has `tiles`, `steps` of kBaseK for each, `stepsA` and `stepsB` per load, and the copies:
// LoadA and LoadB(l1, tile, step), FeedA(l0a, l1, tile, step within the load) and Store(l0c, tile).
#pragma once

#include "common.h"

constexpr uint32_t kBaseM = 128, kBaseN = 256, kFractal = 16;
constexpr uint32_t kL1Bytes = 128 * 1024, kL0Bytes = 32 * 1024;  // of one buffer
constexpr uint32_t kKeepsUnitFlag = 2, kTurnsUnitFlag = 3;

// One operand's two buffers in L1, which use the events `firstId` and the next.
struct Staged {
    uint32_t firstId;
    uint32_t stepsPerLoad;

    __aicore__ inline uint32_t Id(uint32_t step) const { return firstId + step / stepsPerLoad % 2; }
    __aicore__ inline LocalTensor<half> Buffer(uint32_t step) const {
        return LocalTensor<half>(TPosition::A1, Id(step) * kL1Bytes, kL1Bytes / sizeof(half));
    }

    template <typename Load>
    __aicore__ inline void Fill(uint32_t step, Load load) const {
        WaitFlag<HardEvent::MTE1_MTE2>(Id(step));
        load(Buffer(step), step);
        SetFlag<HardEvent::MTE2_MTE1>(Id(step));
    }

    template <typename Load>
    __aicore__ inline void Acquire(uint32_t step, uint32_t allSteps, Load load) const {
        if (step % stepsPerLoad != 0) return;
        if (step + stepsPerLoad < allSteps) Fill(step + stepsPerLoad, load);
        WaitFlag<HardEvent::MTE2_MTE1>(Id(step));
    }

    __aicore__ inline void Release(uint32_t step) const {
        if ((step + 1) % stepsPerLoad == 0) SetFlag<HardEvent::MTE1_MTE2>(Id(step));
    }
};

template <typename Problem>
__aicore__ inline void MultiplyTiles(const Problem& problem) {
    const uint32_t steps = problem.steps, allSteps = problem.tiles * steps;
    const Staged a{0, problem.stepsA}, b{2, problem.stepsB};
    const auto loadA = [&](LocalTensor<half> l1, uint32_t step) {
        problem.LoadA(l1, step / steps, step % steps);
    };
    const auto loadB = [&](LocalTensor<half> l1, uint32_t step) {
        problem.LoadB(l1, step / steps, step % steps);
    };
    const LocalTensor<float> sums(TPosition::CO1, 0, kBaseM * kBaseN);
    SetAll<HardEvent::MTE1_MTE2>(4);
    SetAll<HardEvent::M_MTE1>(2);
    a.Fill(0, loadA);
    b.Fill(0, loadB);
    for (uint32_t step = 0; step < allSteps; ++step) {
        const uint32_t turn = step % 2, tile = step / steps;
        const bool isFirst = step % steps == 0, isLast = (step + 1) % steps == 0;
        const LocalTensor<half> left(TPosition::A2, turn * kL0Bytes, kBaseM * Problem::kBaseK);
        const LocalTensor<half> right(TPosition::B2, turn * kL0Bytes, kBaseN * Problem::kBaseK);
        a.Acquire(step, allSteps, loadA);
        b.Acquire(step, allSteps, loadB);
        WaitFlag<HardEvent::M_MTE1>(turn);
        problem.FeedA(left, a.Buffer(step), tile, step % a.stepsPerLoad);
        // B is in L1 as L0B wants it, one step after the other.
        const uint32_t fractals = kBaseN * Problem::kBaseK / (kFractal * kFractal);
        LoadData(right, b.Buffer(step),
                 LoadData2DParams(step % b.stepsPerLoad * fractals, fractals, 1, 0, 0, false, 0));
        a.Release(step);
        b.Release(step);
        Order<HardEvent::MTE1_M>(turn);
        const uint32_t unitFlag = isLast ? kTurnsUnitFlag : kKeepsUnitFlag;
        Mmad(sums, left, right, MmadParams(kBaseM, kBaseN, Problem::kBaseK, unitFlag, false, isFirst));
        SetFlag<HardEvent::M_MTE1>(turn);
        if (isLast) problem.Store(sums, tile);
    }
    WaitAll<HardEvent::MTE1_MTE2>(4);
    WaitAll<HardEvent::M_MTE1>(2);
}

template <typename Out>
__aicore__ inline FixpipeParamsV220 DrainParams(uint32_t dstStride) {
    FixpipeParamsV220 params(kBaseN, kBaseM, kBaseM, dstStride, false);
    params.quantPre = sizeof(Out) == sizeof(half) ? QuantMode_t::F322F16 : QuantMode_t::NoQuant;
    params.unitFlag = kTurnsUnitFlag;
    return params;
}

// This core's `singleM` x `singleN` part of an m x n result, walked row of tiles by row of tiles.
struct Region {
    __aicore__ inline Region(uint32_t m, uint32_t n, uint32_t singleM, uint32_t singleN) {
        top = GetBlockIdx() % Pieces(m, singleM) * singleM;
        left = GetBlockIdx() / Pieces(m, singleM) * singleN;
        across = Smaller(singleN, n - left) / kBaseN;
        tiles = Smaller(singleM, m - top) / kBaseM * across;
    }
    __aicore__ inline uint32_t Row(uint32_t tile) const { return top + tile / across * kBaseM; }
    __aicore__ inline uint32_t Column(uint32_t tile) const { return left + tile % across * kBaseN; }

    uint32_t top, left, across, tiles;
};
