// Small steps that the cube's service and the Matmul object share.
#pragma once

#include "dispatch/step.h"
#include "instructions/cube/fractal.h"
#include "machine/core.h"

namespace tilewright {

inline Operand after_bytes(Operand operand, int64_t bytes) {
    operand.ref.address += bytes;
    return operand;
}

inline Operand local_operand(Space space, int64_t offset, Type type) {
    return {{current_core().memory.begin(space) + offset, nullptr, nullptr, 0, 0, space},
            type,
            static_cast<uint32_t>(bytes_of(type, 1))};
}

// Between GM and UB or L1: spans of any length, as many and as long on both sides. It is never atomic.
inline void copy_spans(const Call& call, const Operand& dst, const Footprint& written, const Operand& src,
                       const Footprint& read) {
    const bool loads = src.ref.space == Space::GM;
    Step step(call, loads ? Pipe::MTE2 : Pipe::MTE3, "copy");
    step.writes(dst, "dst", written, loads ? 0 : 1);
    step.reads(src, "src", read, loads ? 1 : 0);
    if (written.empty() || !step.admit()) return;
    for (int64_t i = 0; i < read.inner.count; ++i) {
        const int64_t to = written.offset + i * written.inner.bytes,
                      from = read.offset + i * read.inner.bytes;
        loads ? step.load(dst.ref.address + to, src, from, read.bytes)
              : step.store(dst, to, src.ref.address + from, read.bytes);
    }
}

// Holds `pipe` until the latest work of `earlier` is done.
inline void follow(Core& core, Pipe pipe, Pipe earlier) {
    const Token latest = core.order.latest(earlier);
    if (latest.number > number_of(core.order.before(pipe)[index_of(earlier)]))
        core.order.wait(pipe, latest, core.library_site, Reason::library);
}

}  // namespace tilewright
