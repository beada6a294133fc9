// The host's side of ascendc/host_api/tiling/template_argument.h.
#pragma once

#include <initializer_list>

#include "tilewright/any_integer.h"
#include "tilewright/notes.h"

namespace tilewright {

using KeyValues = std::initializer_list<AnyInteger>;

// A `uint` has its mode first among the values, and the key holds a value's position, not the value.
struct KeyParameter {
    const char* kind;
    const char* name;
    int bits;
    KeyValues values;
};
using KeyParameters = std::initializer_list<KeyParameter>;

struct TemplateKeys;

TemplateKeys* declare_template_keys(const char* op_type, KeyParameters parameters);
bool select_template_keys(TemplateKeys* keys, std::initializer_list<KeyParameters> selections);

// All ones if a value is not among those declared.
uint64_t encode_template_key(const TemplateKeys* keys, KeyValues values);

}  // namespace tilewright

#define TILEWRIGHT_KEY_PARAMETER(kind, name, bits, ...) \
    ::tilewright::KeyParameter {                        \
        kind, name, bits, { __VA_ARGS__ }               \
    }

#define ASCENDC_TPL_DTYPE_DECL(name, ...) TILEWRIGHT_KEY_PARAMETER("number", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) TILEWRIGHT_KEY_PARAMETER("number", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) TILEWRIGHT_KEY_PARAMETER("number", #name, 1, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) TILEWRIGHT_KEY_PARAMETER("dtype", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) TILEWRIGHT_KEY_PARAMETER("kernel_type", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) TILEWRIGHT_KEY_PARAMETER("uint", #name, bits, __VA_ARGS__)

#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_KERNEL_TYPE_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) TILEWRIGHT_KEY_PARAMETER("uint", #name, 0, __VA_ARGS__)

// These three are properties of a selection, not parameters, so they have no name.
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) TILEWRIGHT_KEY_PARAMETER("kernel_type", "", 0, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) TILEWRIGHT_KEY_PARAMETER("deterministic", "", 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) TILEWRIGHT_KEY_PARAMETER("struct", "", 0, 0)

#define ASCENDC_TPL_ARGS_DECL(op_type, ...)       \
    static auto* const tilewright_template_keys = \
        ::tilewright::declare_template_keys(#op_type, {__VA_ARGS__});
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) \
    TILEWRIGHT_ON_LOAD = ::tilewright::select_template_keys(tilewright_template_keys, {__VA_ARGS__});

#define GET_TPL_TILING_KEY(...) ::tilewright::encode_template_key(tilewright_template_keys, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
