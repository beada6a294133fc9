// The logical positions of Ascend C, and the memories and pipes behind them.
#pragma once

#include "tilewright/tensor.h"

#include "tilewright/hide_sizes.h"

namespace AscendC {

enum class TPosition : int32_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX,
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

}  // namespace AscendC

namespace tilewright {

constexpr Space space_of(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    switch (position) {
        case P::GM: return Space::GM;
        case P::A1:
        case P::B1:
        case P::C1:
        case P::SPM:
        case P::TSCM: return Space::L1;
        case P::A2: return Space::L0A;
        case P::B2: return Space::L0B;
        case P::C2: return Space::bias_table;
        case P::CO1: return Space::L0C;
        case P::C2PIPE2GM:
        case P::C2PIPE2LOCAL: return Space::fixpipe_buffer;
        default: return Space::UB;
    }
}

constexpr AscendC::TPosition default_position(AscendC::Hardware hardware) {
    using P = AscendC::TPosition;
    constexpr P kPositions[] = {P::GM, P::VECCALC, P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM, P::MAX};
    return kPositions[static_cast<int>(hardware)];
}

// A queue carries data from one position to another. Its buffers lie at the end that is not GM.
constexpr AscendC::TPosition buffer_position(AscendC::TPosition source, AscendC::TPosition destination) {
    return destination == AscendC::TPosition::GM || space_of(source) == Space::L0C ? source : destination;
}

constexpr QueueKind queue_kind(AscendC::TPosition source, AscendC::TPosition destination, int32_t depth) {
    using P = AscendC::TPosition;
    const Space from = space_of(source), space = space_of(buffer_position(source, destination));
    const auto between = [&](Pipe producer, Pipe consumer) {
        return QueueKind{space, producer, consumer, false, depth};
    };
    if (source == P::VECCALC && destination == P::VECCALC) return {space, Pipe::V, Pipe::V, true, depth};
    if (source == P::VECIN && destination == P::VECOUT) return between(Pipe::MTE2, Pipe::MTE3);
    if (source == P::VECOUT && destination == P::VECIN) return between(Pipe::MTE3, Pipe::MTE2);
    switch (space) {
        case Space::UB:
            return destination == P::GM ? between(Pipe::V, Pipe::MTE3)
                                        : between(from == Space::GM ? Pipe::MTE2 : Pipe::V, Pipe::V);
        case Space::L1:
            return between(from == Space::UB ? Pipe::MTE3 : Pipe::MTE2,
                           destination == P::GM ? Pipe::MTE3 : Pipe::MTE1);
        case Space::L0C: return between(Pipe::M, Pipe::FIX);
        case Space::fixpipe_buffer: return between(Pipe::FIX, Pipe::FIX);
        default: return between(Pipe::MTE1, Pipe::M);
    }
}

// The two positions that a TQue at one position stands for.
constexpr AscendC::TPosition queue_source(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    if (position == P::VECIN || space_of(position) == Space::L1) return P::GM;
    return space_of(position) == Space::UB || position == P::CO1 ? position : P::A1;
}

constexpr AscendC::TPosition queue_destination(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    return position == P::VECOUT || position == P::CO1 || position == P::CO2 ? P::GM : position;
}

}  // namespace tilewright

#include "tilewright/restore_sizes.h"
