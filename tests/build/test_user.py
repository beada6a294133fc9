import ctypes
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from support.trees import write_tree

from tilewright.build import BuildOptions, Generated, build_library
from tilewright.build.forwarding import forwarded_names, forwarding_headers
from tilewright.build.runtime import NATIVE, build_runtime, native_headers
from tilewright.build.toolchain import COMPILER_VARIABLE, find_compiler
from tilewright.chips import DEFAULT_CHIP, load_ascend_chip
from tilewright.core.errors import InputError, UnsupportedError
from tilewright.project import configured, discover
from tilewright.source.includes import included_names

OPTIONS = BuildOptions(load_ascend_chip(DEFAULT_CHIP))
COMPILERS = [name for name in ("g++", "clang++") if shutil.which(name)]


@pytest.fixture(params=COMPILERS)
def each_compiler(request, monkeypatch):
    monkeypatch.setenv(COMPILER_VARIABLE, request.param)


def value_of(source, options=OPTIONS, **more):
    return ctypes.CDLL(build_library([source], options, **more)).value()


def value_beside_kernel(source, options=OPTIONS):
    """Device code needs the runtime, which must stay out of this process."""
    load = "import sys, ctypes as c; c.CDLL(sys.argv[1], c.RTLD_GLOBAL); print(c.CDLL(sys.argv[2]).value())"
    libraries = build_runtime(), build_library([source], options)
    return int(subprocess.check_output([sys.executable, "-c", load, *libraries]))


def options_for(folder, options, more="", **settings):
    """Of a program whose CMake file passes on the chip's name."""
    cmake = f"""project(demo CXX)
        add_executable(demo main.cpp)
        target_compile_definitions(demo PRIVATE SOC="${{SOC_VERSION}}")
        {more}"""
    main = "__global__ __aicore__ void k() {}\nint main() { k<<<1, nullptr, nullptr>>>(); }"
    write_tree(folder, {"CMakeLists.txt": cmake, "main.cpp": main})
    return options.for_project(replace(configured(discover(folder), options.chip), **settings))


def test_every_input_is_in_the_key_and_a_hit_starts_nothing(tmp_path, monkeypatch):
    files = {
        "src/a.cpp": '#include "../near.h"\n#include FAR\nextern "C" int value() { return A + B + C + D; }',
        "near.h": '#include "made.h"\n#define A 1',
        "inc/far.h": "#define B 10",
    }
    source = write_tree(tmp_path, files) / "src/a.cpp"

    def value(c=100, d=1000):
        options = BuildOptions(OPTIONS.chip, {"C": str(c), "FAR": "<far.h>"}, (tmp_path / "inc",))
        return value_of(source, options, headers=[Generated("made.h", f"#define D {d}")])

    assert [value(), value(c=200), value(d=2000)] == [1111, 1211, 2111]
    write_tree(tmp_path, {"inc/far.h": "#define B 20"})
    assert value() == 1121
    monkeypatch.setattr(subprocess, "Popen", None)
    assert value() == 1121


@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_a_header_that_the_environment_finds_is_in_the_key(tmp_path, monkeypatch, variable):
    source = (
        write_tree(tmp_path, {"a.cpp": '#include <far.h>\nextern "C" int value() { return B; }'}) / "a.cpp"
    )
    monkeypatch.setenv(variable, str(tmp_path / "inc"))
    for number in (1, 2):
        write_tree(tmp_path, {"inc/far.h": '#include "farther.h"', "inc/farther.h": f"#define B {number}"})
        assert value_of(source) == number


def test_the_name_in_a_chip_file_never_becomes_code(tmp_path):
    (tmp_path / "chip.toml").write_text('like = "Ascend910B3"\nname = """x"; #error\n"""')
    options = options_for(tmp_path, BuildOptions(load_ascend_chip(tmp_path / "chip.toml")))
    assert options.defines == {"SOC": '"Ascend910B3"'}


@pytest.mark.parametrize("defines", [{}, {"_XOPEN_SOURCE": "500"}, {"gamma": "own_gamma"}])
def test_a_macro_that_the_precompiled_headers_mention_is_no_obstacle(tmp_path, defines):
    code = '__global__ void k() {}\nextern "C" int value() { return sqrt(49.0); }'
    source = write_tree(tmp_path, {"k.cpp": code}) / "k.cpp"
    assert value_beside_kernel(source, OPTIONS.defining(defines)) == 7


def test_code_knows_its_real_file_and_line(tmp_path, each_compiler):
    code = b'extern "C" [aicore] const char* file() { return __FILE__; }\r\nint line = __LINE__;'
    header = b"\xef\xbb\xbf// \xbc\xd3\r\n" + code
    write_tree(tmp_path, {"a b/算子.h": header, "a b/a.asc": '#include "算子.h"'})
    glue = Generated("glue.cpp", f'#include "{tmp_path}/a b/a.asc"')
    library = ctypes.CDLL(build_library([glue], OPTIONS))
    library.file.restype = ctypes.c_char_p
    assert library.file().decode() == f"{tmp_path}/a b/算子.h"
    assert ctypes.c_int.in_dll(library, "line").value == 3


def test_only_kernel_code_sees_the_chips_macros():
    text = 'extern "C" int value() {\n#ifdef __NPU_ARCH__\nreturn __NPU_ARCH__;\n#endif\nreturn 0; }'
    assert value_of(Generated("host.cpp", f"// no __global__ here\n{text}")) == 0
    assert (
        value_beside_kernel(Generated("kernel.cpp", f"__global__ void k(uint32_t, half) {{}}\n{text}"))
        == 2201
    )


def test_sloppy_code_does_what_it_seems_to(each_compiler):
    text = """int total = 0;
        int add_up(int count) { for (int i = 0; i < count; ++i) total += i; }
        bool wraps(int most) { return most + 1 < most; }
        extern "C" int value() {
            volatile int count = 5;
            short narrowed{count};
            __fp16 small = 100;
            add_up(narrowed);
            return total + wraps(0x7FFFFFFA + count) + float(small);
        }"""
    assert value_of(Generated("sloppy.cpp", text)) == 111


def test_a_projects_settings_follow_the_chip_and_never_hide_our_headers(tmp_path):
    write_tree(tmp_path, {"cann/acl/acl.h": "", "own/a.h": ""})
    folders = (tmp_path / "cann", tmp_path / "own")
    more = "target_compile_definitions(demo PRIVATE TILE=1)"
    given = BuildOptions(load_ascend_chip("Ascend910B4"), {"TILE": "2"})
    options = options_for(tmp_path, given, more, include_dirs=folders)
    assert (options.defines, options.include_dirs) == ({"SOC": '"Ascend910B4"', "TILE": "2"}, folders[1:])


def test_what_only_clang_accepts_builds_where_there_is_one(monkeypatch):
    if COMPILERS != ["g++", "clang++"]:
        pytest.skip("needs both compilers")
    monkeypatch.delenv(COMPILER_VARIABLE, raising=False)
    text = """struct S { template <int N> int f() { return N; } template <> int f<1>() { return 7; } };
        extern "C" int value() { return S().f<1>(); }"""
    for _ in ("built", "cached"):
        options = BuildOptions(OPTIONS.chip)
        assert value_of(Generated("special.cpp", text), options) == 7
        (note,) = options.notes
        assert "clang++" in note and "special.cpp:1" in note


def test_a_build_with_fpermissive_is_reported(cli, tmp_path, monkeypatch):
    if "g++" not in COMPILERS:
        pytest.skip("needs g++")
    monkeypatch.setenv(COMPILER_VARIABLE, "g++")
    write_tree(tmp_path, {"k.cpp": "__global__ __aicore__ void k(int* x) { void* p = x; x = p; }"})
    (note,) = cli("run", tmp_path, "--build-only", "--json").json["notes"]
    assert "g++ -fpermissive" in note and "k.cpp:1" in note


def error_of(tmp_path, text):
    with pytest.raises((InputError, UnsupportedError)) as raised:
        build_library([write_tree(tmp_path, {"k.cpp": text}) / "k.cpp"], OPTIONS)
    return raised.value


def test_an_error_inside_our_templates_shows_the_users_line(tmp_path, each_compiler):
    text = '#include "ascendc/types.h"\nstruct Big { char bytes[99]; };\nauto x = tilewright::scalar(Big{});'
    error = error_of(tmp_path, text)
    assert error.status == "error"
    assert f"{tmp_path}/k.cpp:3: static" in str(error)
    assert str(error).endswith("3 | auto x = tilewright::scalar(Big{});")


@pytest.mark.parametrize(
    ("text", "status", "named"),
    [
        ('#include "catlass/catlass.hpp"', "unsupported", "the header catlass/catlass.hpp"),
        ('#include "my_tiling.h"', "error", "my_tiling.h"),
        ("namespace AscendC {}\nAscendC::Hccl<1> hccl;", "unsupported", "provide Hccl"),
        ("void f() { aclmdlExecute(); }", "unsupported", "provide aclmdlExecute"),
        ("namespace AscendC {}\nvoid f() { AscendC::Invented(); }", "error", "Invented"),
        ("struct Mine {};\nvoid f() { Mine().Hccl(); }", "error", "Hccl"),
        ("void f() { aclInit(nullptr); }", "error", "aclInit"),
        ("void f(int* stale, int* stale) {}", "error", "stale"),
        ("void f() { GetTanhMaxMinTmpSize(); }", "error", "GetTanhMaxMinTmpSize"),
        ("void f() { load_gm_to_ca(); }", "unsupported", "provide load_gm_to_ca"),
        ('static_assert(false, "unsupported: Mmad of int4");', "unsupported", "provide Mmad of int4\n"),
    ],
)
def test_what_is_the_vendors_is_unsupported_and_the_rest_an_error(
    tmp_path, each_compiler, text, status, named
):
    error = error_of(tmp_path, text)
    assert (error.status, named in str(error)) == (status, True)


def test_many_errors_are_cut_short(tmp_path):
    error = error_of(tmp_path, "".join(f"int x{n} = missing{n};\n" for n in range(9)))
    assert str(error).endswith("and 6 more errors")


def test_a_missing_compiler_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv(COMPILER_VARIABLE, "absent++")
    with pytest.raises(InputError, match=r"TILEWRIGHT_CXX names 'absent\+\+'"):
        find_compiler()
    monkeypatch.delenv(COMPILER_VARIABLE)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("tilewright.build.toolchain.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"tilewright\[compiler\]"):
        find_compiler()


def test_an_assertion_that_does_not_compile_is_dropped_as_on_the_chip(tmp_path):
    text = """#include "ascendc/debug.h"
        extern "C" int value() { int seven = 7 ASSERT(undeclared != 0); return seven; }"""
    for _ in ("built", "cached"):
        options = BuildOptions(OPTIONS.chip)
        build_library([write_tree(tmp_path, {"a.cpp": text}) / "a.cpp"], options)
        (note,) = options.notes
        assert "ASSERT" in note and "a.cpp:2" in note
    with pytest.raises(InputError, match="other_slip"):
        build_library([write_tree(tmp_path, {"a.cpp": text + "int i = other_slip;"}) / "a.cpp"], OPTIONS)


def test_a_gbk_character_that_ends_like_a_backslash_continues_no_line(tmp_path):
    lines = [
        'extern "C" int value() { int sum = 0;',
        "// 运算乗",
        "sum += 1; // 乗 ",
        "sum += 10; // 运算\\",
        "sum += 100;",
        "return sum; }",
    ]
    assert "乗".encode("gbk").endswith(b"\\")
    for encoding in ("gbk", "utf-8"):
        assert value_of(write_tree(tmp_path, {"a.cpp": "\r\n".join(lines).encode(encoding)}) / "a.cpp") == 11


def test_a_gbk_character_that_ends_like_a_backslash_escapes_nothing_in_a_literal(tmp_path):
    text = 'const char* a = "乗"; [aicore] int f() { return sizeof("乗n\\n"); }\n'
    text += 'extern "C" int value() { return f(); }'
    assert value_of(write_tree(tmp_path, {"a.cpp": text.encode("gbk")}) / "a.cpp") == len("乗n\n\0".encode())


def test_comments_in_several_encodings_do_no_harm(tmp_path, capfd):
    comments = b"// caf\xe9\n" + "// 运算\n".encode("gbk")
    text = comments + 'extern "C" int value() { return sizeof("世"); }'.encode()
    assert value_of(write_tree(tmp_path, {"a.cpp": text}) / "a.cpp") == len("世\0".encode())
    assert capfd.readouterr().err == ""


def test_every_forwarded_header_stands_for_one_of_ours():
    headers = forwarding_headers([f"#include <{name}>".encode() for name in forwarded_names()])
    assert [each.name for each in headers] == forwarded_names()
    ours = set(native_headers())
    for folder in NATIVE.glob("extensions/*/include"):
        ours |= {str(path.relative_to(folder)) for path in folder.rglob("*.h")}
    assert {name for each in headers for name in included_names(each.text.encode())} <= ours


def test_tuples_are_there_for_code_that_names_them(each_compiler):
    text = """using namespace AscendC;
        extern "C" int value() { return MakeLayout(MakeShape(4, 2), MakeStride(4, 1))(MakeCoord(3, 1)); }"""
    assert value_of(Generated("tuples.cpp", text)) == 13


def test_a_float_may_be_passed_for_a_half(tmp_path):
    """Not for each compiler, which would build a second runtime: `make test-clang` runs it too."""
    code = """__global__ void k() {}
        struct Op { float twice(half value) const { return 2 * float(value); } };
        template <int> int in_a_template(Op op, float wide) { return op.twice(wide); }
        extern "C" int value() { return in_a_template<0>({}, 3.5f); }"""
    assert value_beside_kernel(write_tree(tmp_path, {"k.cpp": code}) / "k.cpp") == 7


def test_a_function_that_no_source_defines_is_named_as_it_was_written(cli, tmp_path):
    text = "namespace own { void absent(int); }\n__global__ __aicore__ void k() { own::absent(1); }"
    ended = cli("run", write_tree(tmp_path, {"k.cpp": text}) / "k.cpp", "--block-dim=1")
    assert (ended.exit_code, "own::absent(int)" in ended.err) == (2, True)
