// What build/probes.py puts around the places of users' code that source/tree/ finds doubtful.
#pragma once

#include <stddef.h>

#include <type_traits>

#include "tilewright/operand.h"

namespace tilewright {

void paint_variable(volatile void* address, size_t bytes);
// Reports it if not.
bool is_variable_set(const volatile void* address, size_t bytes, const char* name, Site site);
void report_narrowing(int64_t value, int64_t result, int bits, Site site);

template <typename T>
constexpr void declared_unset(T& variable) {
    if (!std::is_constant_evaluated()) paint_variable(&variable, sizeof variable);
}

// If the code only ever gives it one constant, an optimising compiler assumes that one. So does the run.
template <auto... kOnlyValue, typename T>
constexpr T& read_variable(T& variable, const char* name, TILEWRIGHT_SITE) {
    if (std::is_constant_evaluated() || is_variable_set(&variable, sizeof variable, name, site))
        return variable;
    // A lambda's copy is const.
    if constexpr (!std::is_const_v<T>) ((variable = static_cast<std::remove_cv_t<T>>(kOnlyValue)), ...);
    return variable;
}

// In another instance of a template, `value` may be no integer. A small negative number keeps its bits.
template <typename To, typename From>
constexpr From narrowed(From value, TILEWRIGHT_SITE) {
    if constexpr (std::is_integral_v<From> && sizeof(From) > sizeof(To)) {
        const int64_t whole = static_cast<std::make_signed_t<From>>(value);
        const int64_t result = static_cast<To>(value);
        const bool fits =
            whole == result || (whole < 0 && whole == static_cast<std::make_signed_t<To>>(value));
        if (!fits && !std::is_constant_evaluated()) report_narrowing(whole, result, 8 * sizeof(To), site);
    }
    return value;
}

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
};

// A pointer's tensor does not change while it is in use, so the compiler may ask once for a whole loop.
[[gnu::const]] PointerBounds bounds_of_pointer(uintptr_t pointer);
[[gnu::cold]] void report_pointer_outside(uintptr_t inside, uintptr_t address, size_t bytes, Site site);

template <typename T>
[[gnu::always_inline]] inline T* kept_near(const volatile void* pointer, int offset, T* address,
                                           TILEWRIGHT_SITE) {
    const uintptr_t inside = reinterpret_cast<uintptr_t>(pointer) + offset;
    const PointerBounds bounds = bounds_of_pointer(inside);
    if (reinterpret_cast<uintptr_t>(address) - bounds.begin >= bounds.bytes) [[unlikely]] {
        report_pointer_outside(inside, reinterpret_cast<uintptr_t>(address), sizeof(T), site);
    }
    return address;
}

// A pointer that moves belongs to the tensor of its first access.
class Walker {
public:
    template <typename T>
    [[gnu::always_inline]] T* kept(T* address, TILEWRIGHT_SITE) {
        const auto number = reinterpret_cast<uintptr_t>(address);
        if (number - bounds_.begin < bounds_.bytes) [[likely]] {
            return address;
        }
        if (first_) report_pointer_outside(first_, number, sizeof(T), site);
        if (!first_) bounds_ = bounds_of_pointer(first_ = number + 1);
        return address;
    }

private:
    uintptr_t first_ = 0;
    PointerBounds bounds_;
};

// Each is called with 1 on the way in, and with -1 on the way out.
void note_waiting_loop(int step);
void note_function_not_inline(int step);

template <void (*note)(int)>
struct Inside {
    Inside() { note(1); }
    ~Inside() { note(-1); }
};

}  // namespace tilewright

#define TILEWRIGHT_PROBE_DECLARED(name) ::tilewright::declared_unset(name);
#define TILEWRIGHT_PROBE_READ(name, ...) ::tilewright::read_variable<__VA_ARGS__>(name, #name)
#define TILEWRIGHT_PROBE_NARROWED ::tilewright::narrowed
#define TILEWRIGHT_PROBE_UPDATED(...) (::tilewright::Updated{__VA_ARGS__})
#define TILEWRIGHT_PROBE_POINTER(pointer, offset, ...) \
    (*::tilewright::kept_near(pointer, offset, __builtin_addressof(__VA_ARGS__)))
#define TILEWRIGHT_PROBE_WALKER(name) ::tilewright::Walker name##_walker_;
#define TILEWRIGHT_PROBE_WALKING(name, ...) (*name##_walker_.kept(__builtin_addressof(__VA_ARGS__)))
// Not `if`, which would take the `else` that may follow the loop.
#define TILEWRIGHT_PROBE_WAIT                                                            \
    switch (::tilewright::Inside<::tilewright::note_waiting_loop> tilewright_waiting; 0) \
    default:
#define TILEWRIGHT_PROBE_NOT_INLINE \
    ::tilewright::Inside<::tilewright::note_function_not_inline> tilewright_not_inline;
