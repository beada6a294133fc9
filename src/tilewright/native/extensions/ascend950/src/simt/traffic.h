// What the timing model is told of threads' accesses: how many whole warps make, and how many lines of GM.
#pragma once

#include <array>
#include <cmath>

#include "machine/core.h"
#include "tilewright/simt.h"

namespace tilewright::simt {

// Lanes do not run in step here, so at each site a thread's first access is compared with the last thread's,
// and stands for its others.
class Traffic {
public:
    void count(SiteId site, int thread, const uint8_t* address, bool in_gm) {
        Sample& sample = samples_[in_gm][site % kSiteSlots];
        ++sample.accesses;
        if (std::exchange(sample.thread, thread) == thread) return;
        const uintptr_t line = reinterpret_cast<uintptr_t>(address) / kLineBytes;
        ++sample.compared;
        sample.new_lines += std::exchange(sample.line, line) != line || thread % warpSize == 0;
    }

    // Each opcode has its cycles in the architecture's table.
    void record(Core& core, SiteId site) const {
        double accesses[2] = {}, lines = 0;
        for (const bool in_gm : {false, true}) {
            for (const Sample& sample : samples_[in_gm]) {
                accesses[in_gm] += sample.accesses;
                if (in_gm && sample.compared)
                    lines += 1.0 * sample.accesses * sample.new_lines / sample.compared;
            }
        }
        const std::pair<const char*, double> counts[] = {{"simt_ub", accesses[false] / warpSize},
                                                         {"simt_gm", accesses[true] / warpSize},
                                                         {"simt_line", lines}};
        for (const auto& [opcode, count] : counts) {
            if (count > 0) record_work(core, opcode, site, std::min<double>(std::ceil(count), UINT32_MAX));
        }
    }

    static Stamp record_work(Core& core, const char* opcode, SiteId site, uint32_t repeats) {
        const Stamp stamp = core.order.issue(opcode, Pipe::V, site, {repeats});
        // The timing model takes the type of its work from an operand.
        if (core.trace.keeps_latest())
            core.trace.add_operand({0, 0, 0, 256, 1, 1, 0, Space::UB, Type::f32, 0, false, false});
        return stamp;
    }

private:
    static constexpr int kLineBytes = 128, kSiteSlots = 32;

    struct Sample {
        int64_t accesses = 0, compared = 0, new_lines = 0;
        uintptr_t line = 0;
        int thread = -1;
    };
    std::array<std::array<Sample, kSiteSlots>, 2> samples_ = {};
};

}  // namespace tilewright::simt
