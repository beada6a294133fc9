// The bounds-checked C functions that host code uses. Each refuses a count that passes the capacity.
#pragma once

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

using errno_t = int;

#ifndef EOK
#define EOK 0
#endif

inline errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count) {
    if (destination == nullptr || source == nullptr) return EINVAL;
    if (capacity == 0 || count > capacity) return ERANGE;
    std::memmove(destination, source, count);
    return EOK;
}

inline errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count) {
    return memmove_s(destination, capacity, source, count);
}

// With too large a count, it still fills the capacity.
inline errno_t memset_s(void* destination, size_t capacity, int value, size_t count) {
    if (destination == nullptr) return EINVAL;
    std::memset(destination, value, count < capacity ? count : capacity);
    return capacity == 0 || count > capacity ? ERANGE : EOK;
}

inline errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t count) {
    if (destination == nullptr || source == nullptr) return EINVAL;
    const size_t length = strnlen(source, count);
    if (length >= capacity) return ERANGE;
    destination[length] = '\0';
    return memmove_s(destination, capacity, source, length);
}

inline errno_t strcpy_s(char* destination, size_t capacity, const char* source) {
    return strncpy_s(destination, capacity, source, capacity);
}

// The length written, or -1 if the text was cut short.
inline int vsnprintf_s(char* destination, size_t capacity, size_t count, const char* format, va_list values) {
    const size_t room = count < capacity ? count + 1 : capacity;
    const int length = std::vsnprintf(destination, room, format, values);
    return static_cast<size_t>(length) < room ? length : -1;
}

inline int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(destination, capacity, count, format, values);
    va_end(values);
    return length;
}

template <typename... Values>
int sprintf_s(char* destination, size_t capacity, const char* format, Values... values) {
    return snprintf_s(destination, capacity, capacity, format, values...);
}
