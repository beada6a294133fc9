"""Projects' own builds under `exec`."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

import tilewright as tw
from tilewright.build.command_line import read_command_line, words_of

ADD = Path(__file__).parents[2] / "examples/add"
KERNELS = Path(__file__).with_name("kernels.asc")
CALL = shlex.join(
    [sys.executable, "-c", "import ctypes; assert ctypes.CDLL('./lib.so').twice_of(21, 0) == 42"]
)
PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(fill LANGUAGES ASC CXX)
        set(SOC_VERSION Ascend910B1)
        include($ENV{ASCEND_HOME_PATH}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
        ascendc_library(kernels STATIC fill.cpp)
        ascendc_compile_definitions(kernels PRIVATE ONE=1)
        add_executable(main main.cpp)
        target_compile_options(main PRIVATE -std=c++11 -Wall -Werror -D_GLIBCXX_USE_CXX11_ABI=0)
        target_link_libraries(main PRIVATE kernels)
    """,
    "value.h": "#define VALUE 7",
    "fill.cpp": """
        #include "kernel_operator.h"
        #include "value.h"
        extern "C" __global__ __mix__(1, 2) void fill(__gm__ int32_t* out) {
        #ifdef __DAV_C220_CUBE__
            out[0] = VALUE * ONE;
        #endif
        }
    """,
    "main.cpp": """
        #include "acl/acl.h"
        #include "aclrtlaunch_fill.h"
        int main() {
            void* out = nullptr;
            int value = 0;
            aclrtMalloc(&out, 64, ACL_MEM_MALLOC_HUGE_FIRST);
            ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, out);
            aclrtSynchronizeDevice();
            aclrtMemcpy(&value, 4, out, 4, ACL_MEMCPY_DEVICE_TO_HOST);
            aclrtFree(out);
            return value != 7;
        }
    """,
}


def shell(script, folder, **keywords):
    return tw.run_command(["sh", "-ec", script], cwd=folder, **keywords)


def test_an_object_keeps_its_auto_sync_unless_the_user_chooses(tmp_path):
    compile_it = f"ccec -xcce --cce-aicore-arch=dav-c220-vec -mllvm -x --cce-auto-sync=off -c {KERNELS}"
    archive = (
        "bisheng -lib kernels.o -o k.a; g++ -shared -Wl,--whole-archive k.a -Wl,--no-whole-archive -o lib.so"
    )
    ran = shell(f"{compile_it}; {archive}; {CALL}", tmp_path)
    (finding,) = ran.findings
    assert (ran.exit_code, ran.status) == (0, "failed")
    assert KERNELS.read_text().splitlines()[finding.line - 1].endswith("// needs auto-sync")
    ran = shell(CALL, tmp_path, auto_sync=True)
    assert (ran.status, ran.findings, ran.launch_counts) == ("ok", (), {"twice": 1})


@pytest.mark.parametrize(
    ("then", "status", "codes"), [("true", "inconclusive", []), ("false", "failed", ["output-unwritten"])]
)
def test_an_unwritten_tail_may_be_padding_if_the_command_passes(tmp_path, then, status, codes):
    ran = shell(f"bisheng -shared {KERNELS} -o lib.so; {CALL.replace('21, 0', '21, 4')}; {then}", tmp_path)
    assert (ran.status, [each.code for each in ran.findings]) == (status, codes)


def test_cmake_builds_once_and_follows_headers(tmp_path):
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    generator = "-G Ninja" if shutil.which("ninja") else ""
    ran = shell(f"cmake -B build {generator}; cmake --build build; build/main", tmp_path)
    assert (ran.status, ran.launch_counts) == ("ok", {"fill": 1})
    built = (tmp_path / "build/main").stat().st_mtime_ns
    assert shell("cmake --build build", tmp_path).status == "ok"
    assert (tmp_path / "build/main").stat().st_mtime_ns == built
    (tmp_path / "value.h").write_text("#define VALUE 7\n#error changed")
    assert [each.file for each in shell("cmake --build build", tmp_path).refusals] == ["value.h"]


def test_what_the_device_compiler_refuses_is_not_built(tmp_path):
    (tmp_path / "a.cpp").write_text(
        "__global__ __aicore__ void k(__gm__ float* x) {\n    double d = *x; *x = d * d;\n}\n"
    )
    ran = shell("c++ -c a.cpp", tmp_path)
    assert (ran.status, {(each.file, each.line) for each in ran.findings}) == ("failed", {("a.cpp", 2)})
    assert not (tmp_path / "a.o").exists()


def test_cpu_mode_builds_kernels_with_the_hosts_compiler(tmp_path):
    (tmp_path / "a.cpp").write_text("""
        #include "tikicpulib.h"
        void next(uint8_t* x, uint8_t* workspace);
        int main() {
            auto* x = (uint8_t*)AscendC::GmAlloc(1);
            auto* workspace = (uint8_t*)AscendC::GmAlloc(16 << 20);
            memcpy_s(x, 1, "a", 1);
            ICPU_RUN_KF(next, 1, x, workspace);
            AscendC::GmFree(workspace);
            return *x != 'b';
        }
    """)
    (tmp_path / "k.cpp").write_text("__global__ __aicore__ void next(GM_ADDR x, GM_ADDR) { ++*x; }")
    ran = shell("c++ -DASCENDC_CPU_DEBUG a.cpp k.cpp -o a; ./a", tmp_path)
    assert (ran.status, ran.launch_counts) == ("ok", {"next": 1})


def test_other_code_is_compiled_as_it_is_asked_to_be(tmp_path):
    source = "int main() { return __cplusplus != 201103L; }"
    (tmp_path / "a.cpp").write_text(source)
    assert shell("c++ --version; c++ -std=c++11 a.cpp -o a; ./a", tmp_path).status == "ok"


@pytest.mark.parametrize(
    ("command", "status", "id"),
    [
        ("bisheng --npu-arch=dav-2002 -c a.asc", "error", "driver.other_chip"),
        ("ccec --cce-aicore-arch=dav-m200 -xcce -c a.cpp", "error", "driver.other_chip"),
        ("bisheng --npu-soc=Ascend310P3 -c a.asc", "error", "driver.other_chip"),
        ("bisheng --npu-arch=dav-1 -c a.asc", "unsupported", "driver.unknown_target"),
        ("bisheng --npu-arch=dav-$(printf %05000d 1) -c a.asc", "unsupported", "driver.unknown_target"),
        ("bisheng -c a.asc", "error", "driver.no_source"),
        ("bisheng a.asc -o", "error", "driver.no_value"),
        ("bisheng -c a.aicpu", "unsupported", "driver.not_provided"),
        ("msopgen gen -i a.json", "unsupported", "driver.no_packages"),
    ],
)
def test_refusals(tmp_path, command, status, id):
    ran = shell(command, tmp_path)
    assert (ran.exit_code, ran.status, [each.message.id for each in ran.obstacles]) == (1, status, [id])


@pytest.mark.parametrize(
    ("source", "more", "id"),
    [
        ('#include "aclnn_mine.h"', "", "toolkit.no_operator"),
        ('#include "aclnnop/aclnn_add.h"', "", "build.not_provided"),
        ('#include "acl/acl.h"\nint main() { aclmdlExecute(); }', "", "build.not_provided"),
        ("int main() {}", "-lascend_none", "driver.no_library"),
        ("int main() { slip; }", "", None),
    ],
)
def test_host_code_that_needs_what_we_lack_is_unsupported(tmp_path, source, more, id):
    (tmp_path / "a.cpp").write_text(source)
    ran = shell(f"c++ a.cpp {more}", tmp_path)
    assert [each.message.id for each in ran.obstacles] == [id] * bool(id)
    assert ran.status == ("unsupported" if id else "failed")


@pytest.mark.parametrize(
    ("rules", "then"),
    [
        ("add_subdirectory(op_host)", "true"),
        ("find_package(ASC)\nnpu_op_package(mine TYPE RUN)", "cmake --build b -t package; b/custom_*.run"),
    ],
)
def test_building_a_package_compiles_its_operators(tmp_path, rules, then):
    project = shutil.copytree(ADD, tmp_path / "add")
    (project / "cmake").mkdir()
    (project / "cmake/func.cmake").touch()
    (project / "op_host/CMakeLists.txt").write_text("opbuild(OPS_SRC add_custom.cpp)")
    (project / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\n{rules}")
    assert shell(f"cmake -B b; cmake --build b; {then}", project).status == "ok"
    (tmp_path / "elsewhere").mkdir()
    ran = shell("cmake --build ../add/b", tmp_path / "elsewhere")
    assert [each.message.id for each in ran.obstacles] == ["driver.not_served"]


def test_msprof_runs_its_program(tmp_path):
    script = "msprof op simulator --application='touch a' --output=o; msprof --ai-core=on touch -- b"
    assert shell(f"{script}; ! msprof --application=false", tmp_path).status == "ok"
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a", "b"]


def test_reading_a_command_line(tmp_path):
    (tmp_path / "more").write_text("-D 'TEXT=\"a b\"' -UGONE")
    line = read_command_line(shlex.split("-DGONE -DON @more -I x -Iy -x asc a.cpp -x none b.o -oc"), tmp_path)
    assert line.defines() == {"ON": "1", "TEXT": '"a b"'}
    assert (line.values("-I"), line.last("-o")) == (["x", "y"], "c")
    inputs = [each for each in line.arguments if not each.option]
    assert words_of(inputs) == ["-x", "asc", "a.cpp", "-x", "none", "b.o"]


def test_an_object_that_never_spills_has_all_of_ub(tmp_path):
    (tmp_path / "k.asc").write_text("""
        #include "acl/acl.h"
        #include "kernel_operator.h"
        using namespace AscendC;
        __global__ __vector__ void k() {
            Duplicate(LocalTensor<int>(TPosition::VECIN, 255 << 10, 256), 1, 256);
        }
        int main() { aclInit(nullptr); aclrtSetDevice(0); k<<<1>>>(); return aclrtSynchronizeDevice(); }
    """)
    statuses = [
        shell(f"bisheng --npu-arch=dav-3510 {flag} k.asc -o k; ./k", tmp_path, chip="Ascend950PR").status
        for flag in ("--cce-disable-vf-stack-reserved-ubuf", "")
    ]
    assert statuses == ["ok", "failed"]
