// Users' code is compiled with -fsanitize=unreachable (build/toolchain.py), which calls this.
#include <cstdlib>

extern "C" [[noreturn]] void __ubsan_handle_builtin_unreachable(void*) { std::abort(); }
