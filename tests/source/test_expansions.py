"""Writing out a use of a macro, against what the compiler's own preprocessor makes of it."""

import re
import subprocess
from pathlib import Path

from tilewright.build.toolchain import find_compiler
from tilewright.source.placing import with_expansions
from tilewright.source.tree.expansions import Macros

DEFINITIONS = rb"""#define SIZE 4 // four
#define TWICE(a) ((a) + /* the same */ \
    (a))
#define JOIN(a, b) a ## b
#define JOIN_LATE(a, b) JOIN(a, b)
#define NAMED(a) say(#a, "a, // b", a)
#define SAY(text, ...) say(text, ##__VA_ARGS__)
#define ALL(...) {__VA_ARGS__}
#define NOTHING()
#define MINUS(a) -a
#define APPLY(f, a) f(a)
#if 1
#define EITHER(a) a
#else
#define EITHER(a) 0
#endif
"""
USES = [
    b"TWICE(TWICE(SIZE))",
    b"JOIN(x, SIZE) JOIN_LATE(x, SIZE) JOIN(1, 6)",
    b'NAMED(f(1, "\\n)") + SIZE)',
    b'SAY("a") SAY("b", 1, (2, 3))',
    b"ALL() ALL(1, 2) NOTHING()",
    b"MINUS(-1) APPLY(TWICE, ',')",
    b"TWICE(1 + // one\n 2) __LINE__",
]


def tokens_of(source):
    command = [*find_compiler().command, "-E", "-P", "-xc++", "-"]
    printed = subprocess.run(command, input=source, capture_output=True, check=True).stdout
    return b"".join(printed.replace(b"--", b"decrement").split())


def written_out(uses):
    source, path = DEFINITIONS + uses, Path("a.cpp")
    copy = b"#line 1\n" + source
    macros = Macros([copy], set(re.findall(rb"#define (\w+)", DEFINITIONS)))
    depths = [uses.count(b"(", 0, at) - uses.count(b")", 0, at) for at in range(len(uses))]
    starts = [at for at in range(len(uses)) if not depths[at] and not uses[at - 1 : at].strip()]
    probes = macros.probes({path: copy}, [(path, len(copy) - len(uses) + at) for at in starts])
    return with_expansions(source, probes).removeprefix(DEFINITIONS)


def test_a_use_that_is_written_out_means_the_same_without_the_definitions():
    blank = b"\n" * DEFINITIONS.count(b"\n")
    assert tokens_of(blank + b"\n".join(map(written_out, USES))) == tokens_of(DEFINITIONS + b"\n".join(USES))


def test_a_macro_that_another_build_may_define_otherwise_is_left():
    assert written_out(b"EITHER(1)") == b"EITHER(1)"


def test_a_use_is_left_if_an_inner_macro_would_paste_a_name_that_the_compiler_replaces():
    assert written_out(b"JOIN_LATE(x, __LINE__)") == b"JOIN_LATE(x, __LINE__)"
