// The chip's units of data, and the names and sizes of the enumerations in operand.h.
#pragma once

#include <initializer_list>
#include <iterator>
#include <string_view>
#include <vector>

#include "tilewright/operand.h"

namespace tilewright {

inline constexpr int64_t kBlockBytes = 32;
inline constexpr int64_t kBlockBits = kBlockBytes * 8;
inline constexpr int64_t kRepeatBlocks = 8;
inline constexpr int64_t kRepeatBytes = kRepeatBlocks * kBlockBytes;
inline constexpr int64_t kFractalLines = 16;  // of a block each

inline constexpr int kPipeCount = 7;

struct TypeRow {
    const char* name;
    int bits;
    bool is_integer;
};
constexpr bool is_integer_kind(std::string_view kind) { return kind != "float" && kind != "complex"; }
#define TILEWRIGHT_ROW(name, code, bits, enumerator, cpp, numpy, kind) {#cpp, bits, is_integer_kind(#kind)},
inline constexpr TypeRow kTypeRows[] = {{"struct", 8, false}, TILEWRIGHT_DTYPES(TILEWRIGHT_ROW)};
#undef TILEWRIGHT_ROW
inline constexpr int kTypeCount = std::size(kTypeRows);

constexpr int index_of(Pipe pipe) { return static_cast<int>(pipe); }
constexpr int index_of(Space space) { return static_cast<int>(space); }
constexpr int index_of(Type type) { return static_cast<int>(type); }

inline const char* name_of(Pipe pipe) {
    static constexpr const char* kNames[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};
    return kNames[index_of(pipe)];
}

inline const char* name_of(Space space) {
    static constexpr const char* kNames[] = {"nothing", "GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    return kNames[index_of(space)];
}

inline const char* name_of(Type type) { return kTypeRows[index_of(type)].name; }
constexpr int bits_of(Type type) { return kTypeRows[index_of(type)].bits; }

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

constexpr int64_t bytes_of(Type type, int64_t count) { return ceil_div(count * bits_of(type), 8); }
constexpr bool is_real(Type type) { return type == Type::f16 || type == Type::bf16 || type == Type::f32; }
constexpr bool is_integer(Type type) { return kTypeRows[index_of(type)].is_integer; }

class TypeSet {
public:
    constexpr TypeSet() = default;
    constexpr TypeSet(std::initializer_list<Type> types) {
        for (const Type type : types) members_ |= 1u << index_of(type);
    }
    static constexpr TypeSet of_bits(uint32_t members) {
        TypeSet set;
        set.members_ = members;
        return set;
    }
    constexpr bool has(Type type) const { return members_ >> index_of(type) & 1; }

private:
    static_assert(kTypeCount <= 32);
    uint32_t members_ = 0;
};

inline std::vector<const char*> names_of(TypeSet types) {
    std::vector<const char*> names;
    for (int type = 0; type < kTypeCount; ++type) {
        if (types.has(Type(type))) names.push_back(name_of(Type(type)));
    }
    return names;
}

}  // namespace tilewright
