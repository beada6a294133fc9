// printf, DumpTensor and assertions. Text is kept until the launch ends, and comes out in block order.
#include <cstdio>
#include <cstring>

#include "dispatch/addressing.h"
#include "instructions/vector/formats.h"
#include "link/settings.h"
#include "machine/allocation.h"
#include "machine/launch_state.h"
#include "machine/signals.h"
#include "tilewright/system.h"

namespace tilewright {
namespace {

bool has_fraction(Type type) { return is_real(type) || type == Type::f64; }

// An address is opaque, and keeps all its bits.
int64_t as_integer(const Scalar& value) {
    return value.type == Type::opaque ? value.bits : integer_of(value);
}

double as_real(const Scalar& value) {
    if (value.type == Type::f64) return __builtin_bit_cast(double, value.bits);
    return is_real(value.type) ? real_of(value) : static_cast<double>(as_integer(value));
}

template <typename T>
void append(std::string& text, const std::string& specifier, T value) {
    const int length = std::max(std::snprintf(nullptr, 0, specifier.c_str(), value), 0);
    text.resize(text.size() + length);
    std::snprintf(text.data() + text.size() - length, length + 1, specifier.c_str(), value);
}

// The argument's own type decides its width, so a specifier that does not match it does no harm.
void append_argument(std::string& text, const std::string& flags, char conversion, const Scalar& value) {
    if (conversion == 's' && value.type == Type::opaque)
        return append(text, flags + 's', reinterpret_cast<const char*>(value.bits));
    if (conversion == 'p') return append(text, flags + 'p', reinterpret_cast<const void*>(value.bits));
    if (conversion == 'c') return append(text, flags + 'c', static_cast<int>(value.bits));
    if (std::strchr("fFeEgGaA", conversion)) return append(text, flags + conversion, as_real(value));
    if (has_fraction(value.type)) return append(text, flags + 'f', as_real(value));
    if (std::strchr("uxXo", conversion)) return append(text, flags + "l" + conversion, value.bits);
    append(text, flags + "ld", as_integer(value));
}

std::string formatted(const char* format, const Scalar* arguments, int count) {
    std::string text;
    int used = 0;
    for (const char* at = format; *at; ++at) {
        if (*at != '%' || at[1] == '%') {
            text += *at;
            at += *at == '%';
            continue;
        }
        std::string flags = "%";
        for (++at; *at && std::strchr("-+ #.*0123456789hlLqjzt", *at); ++at) {
            if (*at == '*' && used < count) flags += std::to_string(as_integer(arguments[used++]));
            if (!std::strchr("*hlLqjzt", *at)) flags += *at;
        }
        if (!*at) break;
        if (used < count) append_argument(text, flags, *at, arguments[used++]);
    }
    return text;
}

void print(const std::string& text) {
    if (!running_core) {
        std::fputs(text.c_str(), stdout);
        return;
    }
    if (time_is_up.load(std::memory_order_relaxed)) end_kernel_for_timeout();
    Core& core = *core_on_this_thread();
    const int64_t before = core.launch->printed_bytes.fetch_add(text.size()),
                  limit = settings().max_print_bytes;
    if (before + std::ssize(text) <= limit) {
        core.printed += text;
    } else if (JsonObject* facts = before <= limit ? core.fault("limit.printing", core.last_site) : nullptr) {
        facts->with("limit", limit);
    }
}

// How many of the elements asked for are real memory. Looking changes nothing, so no race is looked for.
int64_t readable_count(Core& core, SiteId site, const Operand& tensor, int64_t count) {
    const Access access{tensor.ref, tensor.type, "tensor", Effect::read, 1, {count * tensor.element_bytes}};
    if (!access.is_global() && core.block->core_count > 1 && !core.memory.has(tensor.ref.space)) return 0;
    check_address(core, site, access);
    const Allocation* allocation = access.is_global() ? allocation_of(tensor.ref) : nullptr;
    if (!allocation) return count;
    const int64_t start = allocation->offset_of(tensor.ref.address);
    return start < 0 ? 0 : std::min(count, (allocation->usable_bytes - start) / tensor.element_bytes);
}

}  // namespace

void print_formatted(const char* format, const Scalar* arguments, int count) {
    print(formatted(format, arguments, count));
}

void dump_tensor(const Call& call, const Operand& tensor, int64_t label, int64_t count, int64_t row_length) {
    Core& core = current_core();
    if (count > 0) count = readable_count(core, core.site_of(call), tensor, count);
    if (count <= 0) return;
    std::string text = std::string(call.name) + ": desc=" + std::to_string(label) +
                       ", core=" + std::to_string(core.block_index) + ", data_type=" + name_of(tensor.type) +
                       ", position=" + name_of(tensor.ref.space) + ", dump_size=" + std::to_string(count) +
                       "\n[";
    for (int64_t i = 0; i < count && std::ssize(text) <= settings().max_print_bytes; ++i) {
        Scalar value{0, tensor.type};
        std::memcpy(&value.bits, tensor.ref.address + i * tensor.element_bytes,
                    std::min<size_t>(tensor.element_bytes, sizeof value.bits));
        if (i > 0) text += row_length > 0 && i % row_length == 0 ? "]\n[" : ", ";
        append_argument(text, "%", tensor.type == Type::u64 ? 'u' : 'd', value);
    }
    print(text + "]\n");
}

bool save_tensor(const Call& call, const Operand& tensor, int64_t bytes, const char* path) {
    Core& core = current_core();
    const auto count =
        static_cast<size_t>(readable_count(core, core.site_of(call), {tensor.ref, Type::u8}, bytes));
    std::FILE* file = std::fopen(path, "wb");
    if (!file) return false;
    const bool is_written = std::fwrite(tensor.ref.address, 1, count, file) == count;
    return std::fclose(file) == 0 && is_written;
}

void fail_assertion(const Call& call, const char* condition, const char* format, const Scalar* arguments,
                    int count) {
    JsonObject given;
    given.with("condition", condition).with("text", formatted(format, arguments, count));
    if (!running_core) end_process("crash.assertion", given, intern(call));
    if (JsonObject* facts = running_core->fault("crash.assertion", running_core->site_of(call)))
        *facts = given;
    running_core->stop();
}

}  // namespace tilewright
