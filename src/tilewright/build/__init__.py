"""Rewriting sources, generated headers, the compiler, the cache."""

from tilewright.build.options import BuildOptions, Generated
from tilewright.build.runtime import build_event_loop, build_runtime, build_runtime_program
from tilewright.build.user import build_library, build_program

__all__ = [
    "BuildOptions",
    "Generated",
    "build_event_loop",
    "build_library",
    "build_program",
    "build_runtime",
    "build_runtime_program",
]
