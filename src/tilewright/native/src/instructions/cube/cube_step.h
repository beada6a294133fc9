// What the cube's instructions share.
#pragma once

#include "dispatch/step.h"
#include "instructions/cube/fractal.h"
#include "machine/core.h"
#include "tilewright/cube.h"

namespace tilewright {

class CubeStep : public Step {
public:
    using Step::Step;

    // As Step::runs_here(), but also for MTE2, which vector cores have too.
    bool runs_here() {
        return Step::runs_here() && (core.kind == CoreKind::cube || core.block->core_count == 1);
    }

    // Whether the operand is in one of the memories that feed Mmad.
    bool require_l0(const Operand& dst) {
        return dst.ref.space == Space::L0B || require_space(dst, "dst", Space::L0A);
    }
};

// Each fractal of L0C has a flag, by which Mmad (on M) and Fixpipe (on FIX) take turns without events.
class UnitFlags {
public:
    // Before admit(). False if `mode` is no mode at all.
    bool acquire(Step& step, int64_t mode, const Operand& result, const Footprint& footprint);
    // After it.
    void release(Step& step, int64_t mode, const Operand& result, const Footprint& footprint);
    void clear();

private:
    struct Unit {
        bool is_full = false;
        SiteId filled_at = 0;
        Token written, read;
    };

    template <typename Visit>
    void for_each_unit(const Core& core, const Operand& result, const Footprint& footprint, Visit&& visit);

    std::vector<Unit> units_;
};

// Beside L0A and L0B: a power of two for every 32 elements along k, at a sixteenth of their factor's address.
// A block holds two for each of 16 lines.
struct BlockScales {
    static constexpr int64_t kAddressDivisor = 16, kDepth = 32;
    static constexpr uint8_t kNotANumber = 0xFF;

    std::vector<uint8_t>& beside(Space space) {
        std::vector<uint8_t>& bytes = bytes_[space == Space::L0B];
        bytes.resize(capacity_of(space) / kAddressDivisor, kNotANumber);
        return bytes;
    }

private:
    std::vector<uint8_t> bytes_[2];
};

// The extension of a chip with floats of 4 and 8 bits sets these: the value of each code; the code that
// Fixpipe gives a value; and the check of a product's reads of the `bytes` of scales beside a factor.
inline const float* (*small_float_values)(Type) = nullptr;
inline uint8_t (*small_float_code)(Type, float value, bool saturates) = nullptr;
inline void (*check_scale_reads)(Step&, const Operand& factor, int64_t bytes) = nullptr;

// Places the rows that drain() has converted, for layouts and memories that it does not know itself.
class Outlet {
public:
    // Before admit(). False after a fault.
    virtual bool declare(Step& step) = 0;
    // After it, with or without arithmetic.
    virtual void admitted(Step& step) = 0;
    virtual void put(Step& step, int64_t matrix, int64_t row, int64_t column, int64_t count,
                     const uint8_t* values, Origin origin) = 0;

protected:
    ~Outlet() = default;
};

// Beside L0B: two bits for each of its elements, which say where a sparse matrix had it.
struct SparseIndex {
    static constexpr int64_t kElementsPerByte = 4;
    std::vector<uint8_t> bytes = std::vector<uint8_t>(capacity_of(Space::L0B) / kElementsPerByte);
};

}  // namespace tilewright
