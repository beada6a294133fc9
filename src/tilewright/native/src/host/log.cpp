// The logging macros of host code.
#include <cstdarg>
#include <cstdio>

#include "log/log.h"

void tilewright::log_line(const char* level, const char* file, int line, const char* format, ...) {
    if (file != nullptr) std::fprintf(stderr, "%s:%d: ", file, line);
    std::fprintf(stderr, "%s: ", level);
    va_list values;
    va_start(values, format);
    std::vfprintf(stderr, format, values);
    va_end(values);
    std::fputc('\n', stderr);
}
