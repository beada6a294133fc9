// What build/probes.py puts around the places of users' code that source/tree/ finds doubtful.
#pragma once

#include <stddef.h>

#include <new>
#include <type_traits>

#include "tilewright/operand.h"

namespace tilewright {

void paint_variable(volatile void* address, size_t bytes);
// Reports it if not.
bool is_variable_set(const volatile void* address, size_t bytes, const char* name, Site site);
void report_narrowing(int64_t value, int64_t result, int bits, Site site);
// For `new` and `malloc`. They fill a small block as a fresh stack is filled.
struct Painting {};
void* paint_block(void* block, size_t bytes) noexcept;
inline void* painted_malloc(size_t bytes) { return paint_block(__builtin_malloc(bytes), bytes); }
// Fills it as a fresh stack is filled. From then on it stays in memory, where a core's loads are watched.
void paint_object(const volatile void* address, size_t bytes);
// It changes nothing that users' code can see, so a loop around it may keep its values in registers.
[[gnu::cold, gnu::const]] bool report_if_paint(uint64_t bits, Site site) noexcept;

// In another instance of a template, it may be an object that a constructor has set.
template <typename T>
constexpr void declared_unset(T& variable) {
    if (std::is_trivially_default_constructible_v<T> && !std::is_constant_evaluated())
        paint_variable(__builtin_addressof(variable), sizeof variable);
}

// If the code only ever gives it one constant, an optimising compiler assumes that one. So does the run.
template <auto... kOnlyValue, typename T>
constexpr T& read_variable(T& variable, const char* name, TILEWRIGHT_SITE) {
    if (!std::is_trivially_default_constructible_v<T> || std::is_constant_evaluated() ||
        is_variable_set(__builtin_addressof(variable), sizeof variable, name, site))
        return variable;
    // A lambda's copy is const.
    if constexpr (std::is_scalar_v<T> && !std::is_const_v<T>)
        ((variable = static_cast<std::remove_cv_t<T>>(kOnlyValue)), ...);
    return variable;
}

// As in src/machine/stack_paint.h.
inline constexpr uint64_t kUnsetWord = 0xFEFE'FEFE'FEFE'FEFE;

constexpr void paint_at_run_time(const volatile void* address, size_t bytes) {
    if (!std::is_constant_evaluated()) paint_object(address, bytes);
}

// After a declaration. In another instance of a template, a constructor may have set the variable.
template <bool kInMemory, typename T>
[[gnu::always_inline]] constexpr void paint_unset(T& variable) {
    if (!std::is_trivially_default_constructible_v<T> || std::is_constant_evaluated()) return;
    if (kInMemory) return paint_object(__builtin_addressof(variable), sizeof variable);
    using Element = std::remove_extent_t<T>;
    if constexpr (std::is_array_v<T> && std::extent_v<T> <= 64 && std::is_arithmetic_v<Element> &&
                  (sizeof(Element) == 4 || sizeof(Element) == 8)) {
        // After a memset, g++ would instrument every access to a small array.
        using Word = std::conditional_t<sizeof(Element) == 4, uint32_t, uint64_t>;
        for (size_t i = 0; i < std::extent_v<T>; ++i)
            variable[i] = __builtin_bit_cast(std::remove_cv_t<Element>, static_cast<Word>(kUnsetWord));
    } else {
        __builtin_memset((void*)__builtin_addressof(variable), uint8_t(kUnsetWord), sizeof variable);
    }
}

// An object that is painted before its constructor runs.
template <typename T>
struct Painted {
    struct First {
        constexpr explicit First(void* all) { paint_at_run_time(all, sizeof(Painted)); }
    };
    constexpr Painted() : first(this) {}

    First first;
    T object;
};

// A number of fewer than `kMinBytes` may equal the paint by chance. A temporary is given back by value,
// since a reference may be bound to it.
template <size_t kMinBytes, typename T>
[[gnu::always_inline]] constexpr T read_part(T&& part, TILEWRIGHT_SITE) {
    using Plain = std::remove_reference_t<T>;
    constexpr bool is_telling = sizeof part >= kMinBytes || std::is_same_v<const Plain, const bool>;
    if constexpr (std::is_scalar_v<Plain> && !std::is_volatile_v<Plain> && is_telling && sizeof part <= 8) {
        if (!std::is_constant_evaluated()) {
            uint64_t bits = kUnsetWord;
            __builtin_memcpy(&bits, __builtin_addressof(part), sizeof part);
            if (bits == kUnsetWord) asm volatile("" : : "r"(report_if_paint(bits, site)));
        }
    }
    return static_cast<T&&>(part);
}

// In another instance of a template, `value` may be no integer. A small negative number keeps its bits.
template <typename To, typename From>
constexpr From narrowed(From value, TILEWRIGHT_SITE) {
    if constexpr (std::is_integral_v<From> && std::is_integral_v<To> && sizeof(From) > sizeof(To)) {
        const int64_t whole = static_cast<std::make_signed_t<From>>(value);
        const int64_t result = static_cast<To>(value);
        const bool fits =
            whole == result || (whole < 0 && whole == static_cast<std::make_signed_t<To>>(value));
        if (!fits && !std::is_constant_evaluated()) report_narrowing(whole, result, 8 * sizeof(To), site);
    }
    return value;
}

// Stands for a value that each instance of a template converts to a type of its own.
template <typename From>
class Converted {
    // A class such as bfloat16_t takes any number by itself, and two ways would be ambiguous.
    struct AnyNumber {
        explicit operator double() const;
    };

public:
    constexpr explicit Converted(From value, TILEWRIGHT_SITE) : value_(value), site_(site) {}
    template <typename To>
        requires(std::is_convertible_v<From, To> && !std::is_convertible_v<AnyNumber, To>)
    constexpr operator To() const {
        if constexpr (!std::is_same_v<To, bool>) narrowed<To>(value_, site_);
        return value_;
    }

private:
    From value_;
    Site site_;
};

// Stands for a narrow variable on the left of += or *=, or beside ++.
template <typename T>
class Updated {
public:
    constexpr explicit Updated(T& variable, TILEWRIGHT_SITE) : variable_(variable), site_(site) {}
    constexpr T& operator+=(const auto& step) { return assign(variable_ + step); }
    constexpr T& operator*=(const auto& factor) { return assign(variable_ * factor); }
    constexpr T& operator++() { return *this += 1; }
    constexpr auto operator++(int) {
        const auto before = variable_;
        ++*this;
        return before;
    }

private:
    constexpr T& assign(auto value) {
        variable_ = narrowed<std::remove_cv_t<T>>(value, site_);
        return variable_;
    }

    T& variable_;
    Site site_;
};

// The local memory that a pointer may reach: all of it, if no tensor is known to hold the pointer.
struct PointerBounds {
    uintptr_t begin = 0;
    uintptr_t bytes = 0;

    bool operator==(const PointerBounds&) const = default;
};

// A pointer as a variable holds it. `variable` is 0, or the number under which its origins are noted.
struct HeldPointer {
    uintptr_t variable;
    uintptr_t value;
};

// With an `offset` of 1, the start of a tensor cannot be taken for the end of the one before.
[[gnu::always_inline]] constexpr HeldPointer held(uintptr_t variable, int offset, auto pointer) {
    return {variable, std::is_constant_evaluated() ? 0 : (uintptr_t)pointer + offset};
}

// A pointer's tensor does not change while it is in use, so the compiler may ask once for a whole loop.
[[gnu::const]] PointerBounds bounds_of_pointer(uintptr_t variable, uintptr_t value) noexcept;
[[gnu::cold]] void report_pointer_outside(HeldPointer pointer, uintptr_t address, size_t bytes, Site site);
// Gives the value back, so that the compiler cannot ask for its bounds any earlier.
uintptr_t note_pointer_origin(HeldPointer pointer, HeldPointer origin, bool is_member);
// An address in the tensor that it came from, if it lies outside that. Else 0.
uintptr_t origin_of_stray(HeldPointer pointer);

template <typename T>
[[gnu::always_inline]] constexpr T* kept_near(HeldPointer pointer, T* address, TILEWRIGHT_SITE) {
    if (std::is_constant_evaluated()) return address;
    const PointerBounds bounds = bounds_of_pointer(pointer.variable, pointer.value);
    if (reinterpret_cast<uintptr_t>(address) - bounds.begin >= bounds.bytes) [[unlikely]] {
        report_pointer_outside(pointer, reinterpret_cast<uintptr_t>(address), sizeof(T), site);
    }
    return address;
}

// For an argument of memcpy and its like.
template <typename T>
T* range_kept_near(HeldPointer pointer, size_t bytes, T* address, TILEWRIGHT_SITE) {
    if (bytes) kept_near(pointer, (const char*)address, site);
    if (bytes) kept_near(pointer, (const char*)address + bytes - 1, site);
    return address;
}

template <typename T>
constexpr T* given_to(uintptr_t variable, bool is_member, HeldPointer origin, T* value) {
    if (std::is_constant_evaluated()) return value;
    return (T*)note_pointer_origin(held(variable, 0, value), origin, is_member);
}

// A pointer that moves belongs to the tensor that it came from, or else to that of its first access.
class Walker {
public:
    constexpr explicit Walker(HeldPointer start)
        : first_(start.variable && start.value ? origin_of_stray(start) : 0) {
        if (first_) bounds_ = bounds_of_pointer(0, first_);
    }
    template <typename T>
    [[gnu::always_inline]] constexpr T* kept(T* address, TILEWRIGHT_SITE) {
        if (std::is_constant_evaluated()) return address;
        const auto number = reinterpret_cast<uintptr_t>(address);
        if (number - bounds_.begin < bounds_.bytes) [[likely]] {
            return address;
        }
        if (first_) report_pointer_outside({0, first_}, number, sizeof(T), site);
        if (!first_) bounds_ = bounds_of_pointer(0, first_ = number + 1);
        return address;
    }

private:
    uintptr_t first_;
    PointerBounds bounds_;
};

// Each is called with 1 on the way in, and with -1 on the way out.
void note_waiting_loop(int step);
void note_working_wait(int step);
void note_read_of_flag(int step);
void note_function_not_inline(int step);

template <void (*note)(int)>
struct Inside {
    constexpr Inside() { step(1); }
    constexpr ~Inside() { step(-1); }
    static constexpr void step(int by) {
        if (!std::is_constant_evaluated()) note(by);
    }
};

}  // namespace tilewright

// `more` is std::nothrow, or nothing.
template <typename... More>
void* operator new(size_t bytes, tilewright::Painting, const More&... more) noexcept(sizeof...(more) > 0) {
    return tilewright::paint_block(::operator new(bytes, more...), bytes);
}
template <typename... More>
void* operator new[](size_t bytes, tilewright::Painting, const More&... more) noexcept(sizeof...(more) > 0) {
    return tilewright::paint_block(::operator new[](bytes, more...), bytes);
}

#define TILEWRIGHT_PROBE_NEW \
    ::tilewright::Painting {}
#define TILEWRIGHT_PROBE_MALLOC(name) ::tilewright::painted_malloc
#define TILEWRIGHT_PROBE_DECLARED(name) ::tilewright::declared_unset(name);
#define TILEWRIGHT_PROBE_READ(name, ...) ::tilewright::read_variable<__VA_ARGS__>(name, #name)
#define TILEWRIGHT_PROBE_UNSET(in_memory, name) ::tilewright::paint_unset<in_memory>(name);
#define TILEWRIGHT_PROBE_OBJECT(name) ::tilewright::Painted<std::remove_reference_t<decltype(name)>>().object
#define TILEWRIGHT_PROBE_BUILT(name) \
    ::tilewright::paint_at_run_time(__builtin_addressof(name), sizeof name), decltype(name)
#define TILEWRIGHT_PROBE_PART ::tilewright::read_part
#define TILEWRIGHT_PROBE_NARROWED ::tilewright::narrowed
#define TILEWRIGHT_PROBE_CONVERTED(...) (::tilewright::Converted{__VA_ARGS__})
#define TILEWRIGHT_PROBE_UPDATED(...) (::tilewright::Updated{__VA_ARGS__})
#define TILEWRIGHT_PROBE_HELD ::tilewright::held
#define TILEWRIGHT_PROBE_POINTER(pointer, ...) \
    (*::tilewright::kept_near(pointer, __builtin_addressof(__VA_ARGS__)))
#define TILEWRIGHT_PROBE_ARROW(...) (::tilewright::kept_near(__VA_ARGS__))
#define TILEWRIGHT_PROBE_RANGE(...) (::tilewright::range_kept_near(__VA_ARGS__))
#define TILEWRIGHT_PROBE_GIVEN(...) (::tilewright::given_to(__VA_ARGS__))
#define TILEWRIGHT_PROBE_WALKER(variable, name) \
    ::tilewright::Walker name##_walker_(::tilewright::held(variable, 0, name));
#define TILEWRIGHT_PROBE_WALKING(name, ...) (*name##_walker_.kept(__builtin_addressof(__VA_ARGS__)))
#define TILEWRIGHT_PROBE_WALKING_ARROW(name, ...) (name##_walker_.kept(__VA_ARGS__))
// Not `if`, which would take the `else` that may follow the loop.
#define TILEWRIGHT_PROBE_WAIT(note)                                         \
    switch (::tilewright::Inside<::tilewright::note> tilewright_waiting; 0) \
    default:
#define TILEWRIGHT_PROBE_FLAG(...) \
    ((void)::tilewright::Inside<::tilewright::note_read_of_flag>(), __VA_ARGS__)
#define TILEWRIGHT_PROBE_NOT_INLINE \
    ::tilewright::Inside<::tilewright::note_function_not_inline> tilewright_not_inline;
