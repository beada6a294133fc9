"""Host code beside a kernel is compiled without the calls that check loads and stores."""

import re
import shutil
import subprocess

import pytest

from tilewright.build.options import BuildOptions
from tilewright.build.probed import build_probed
from tilewright.build.reading import read_device_code
from tilewright.build.user import build_object
from tilewright.chips import load_chip

SOURCE = """
[[gnu::noinline]] __aicore__ inline void shared(float* to) { to[1] = to[0]; }
extern "C" __global__ __aicore__ void kernel(GM_ADDR x) { x[9] = x[8]; shared((float*)x); }
template <typename T> [[gnu::noinline]] void row(T* to, int n) { for (int i = 0; i < n; ++i) to[i] += i; }
void golden(float* to, int n) { for (int i = 0; i < n; ++i) row(to + i * n, to[i]); }
"""


@pytest.mark.skipif(not shutil.which("objdump"), reason="needs objdump")
def test_only_the_device_functions_are_instrumented(tmp_path):
    (source := tmp_path / "both.asc").write_text(SOURCE)
    options = BuildOptions(load_chip("Ascend910B1"))
    built = build_probed(lambda x: build_object(source, x), [read_device_code(source, options)], options)
    listing = subprocess.run(["objdump", "-drC", built], capture_output=True, text=True, check=True).stdout
    functions = dict(re.findall(r"(?ms)^\w+ <(?:void )?(\w+)[^\n]*>:$(.*?)(?:\n\n|\Z)", listing))
    names = ("kernel", "shared", "row", "golden")
    assert ["__tsan_" in functions[name] for name in names] == [True, True, False, False]
