// Which bits of a core's local memory are undefined, and where they came from.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "machine/origins.h"
#include "machine/pages.h"

namespace tilewright {

// A block of 32 B has one tag. Only a block that is partly undefined has a byte of state for each byte.
class Shadow {
public:
    struct Source {
        const uint8_t* address;
        int64_t element_bytes;
    };

    Shadow(uint8_t* memory, int64_t bytes);

    // The origin of an undefined byte in the range, or 0 if there is none.
    Origin origin(const uint8_t* address, int64_t bytes) const {
        return in_one_defined_block(address, bytes) ? 0 : search(address - memory_, bytes);
    }
    // Marks the range as defined if `origin` is 0, else as undefined.
    void set(const uint8_t* address, int64_t bytes, Origin origin) {
        if (origin || !in_one_defined_block(address, bytes)) fill(address - memory_, bytes, origin);
    }
    // Byte for byte, as memmove.
    void copy(const uint8_t* to, const uint8_t* from, int64_t bytes);
    // Element i of the result is undefined where element i of any source is.
    void flow(const uint8_t* to, int64_t element_bytes, std::initializer_list<Source> sources, int64_t count);

    // Whether the instruction now running computes, or only moves data.
    void set_computing(bool computing) { computed_flag_ = computing ? kComputed : 0; }

    // For masks, whose lanes are single bits: a set bit is undefined.
    uint8_t undefined_bits(const uint8_t* address) const;
    void set_bits(const uint8_t* address, uint8_t undefined_bits, Origin origin);

    // Wholly defined blocks of the range become `stale`, and those that nothing wrote `never_written`.
    void age(const uint8_t* address, int64_t bytes, Origin stale, Origin never_written);
    // Back to never written, with the poison pattern in all memory that was used.
    void reset();

    // For gdb, which reads them itself.
    const uint16_t* tags() const { return tags_.data(); }
    const uint8_t* bits() const { return bits_.data(); }

private:
    static constexpr uint16_t kMixed = 0x8000;

    bool in_one_defined_block(const uint8_t* address, int64_t bytes) const {
        const uint64_t offset = address - memory_;
        return offset % 32 + bytes <= 32 && tags_[offset / 32] == 0;
    }
    Origin search(int64_t offset, int64_t bytes) const;
    Origin origin_in_block(int64_t begin, int64_t end) const;
    void fill(int64_t offset, int64_t bytes, Origin origin);
    void fill_in_block(int64_t begin, int64_t end, uint8_t bits, Origin origin);
    void note_use(int64_t begin, int64_t end);

    uint8_t* memory_;
    int64_t bytes_;
    int chunk_shift_;  // memory is reset in 64 chunks, each only if it was used
    uint64_t used_chunks_ = ~0ull;
    Pages<uint16_t> tags_;
    Pages<uint8_t> bits_;
    uint16_t computed_flag_ = 0;
};

}  // namespace tilewright
