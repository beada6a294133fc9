// Gives Mmad the values of the small floats, and Fixpipe their codes.
#include <array>

#include "formats/small_floats.h"
#include "instructions/cube/cube_step.h"

namespace tilewright {
namespace {

const float* values_of_codes(Type type) {
    static const auto tables = [] {
        ByType<std::array<float, 256>> made = {};
        for (int i = 0; i < kTypeCount; ++i) {
            for (int code = 0; is_small_float(Type(i)) && code < 1 << bits_of(Type(i)); ++code)
                made[i][code] = decode_small_float(Type(i), code);
        }
        return made;
    }();
    return tables[index_of(type)].data();
}

uint8_t code_of_result(Type type, float value, bool saturates) {
    return encode_small_float(type, value, type == Type::hif8 ? Rounding::away : Rounding::even, saturates);
}

[[maybe_unused]] const bool are_given =
    (small_float_values = values_of_codes) && (small_float_code = code_of_result);

}  // namespace
}  // namespace tilewright
