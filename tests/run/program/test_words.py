# ruff: noqa: RUF001
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilewright.run.program.words import read_verdict

FAILED = """
PASSED: 0 FAILED: 3 | passed 0 failed 3 | memory copy: FAIL | Output is invalid | 结果异常
Shape 0 failed | layer 0 FAILED | case: 0 failed | Comparison failed at index: 0 | failed: 0 != 1 | FAIL
not passed | The kernel did not pass | Passed: False | is_passed = false | {"all_pass": false}
passed: 0, failed: 4 | 7 passed, 1 failed | 0 passed | 3/4 tests passed | Passed: 3/4
[ERROR] output mismatch | [ERROR] result error | Results do not match | result is wrong | outputs differ
check result: False | verification unsuccessful | \x1b[31mFAILED\x1b[0m | ❌ softmax
case 0 passed\\ncase 1 failed | output 1 does not match\\noutput 2 passed | 未通过 | 测试不通过
用例0失败 | 结果不一致 | 计算结果错误 | 是否通过：否 | 精度不达标 | 精度超差 | 验证没有通过
0 errors in x, test failed | 失败: 2, 通过: 6 | Result: INCORRECT | compare with golden failed
kernel launch failed
"""
PASSED = """
failures=0 errors=0 | 0 failed 8 passed | Failed 0 of 9 | Fail count 0 | 失败 0 个 | 未检测到错误
PASS | All tests passed! | case 0 passed | 8 passed, 0 failed | passed: 8, failed: 0 | PASSED 8 FAILED 0
0 errors | Failures: 0 | error ratio: 0.0000 | no mismatch | No errors found | mismatch count = 0
0/64 mismatches | Passed: True | 4/4 passed | 1/2 passed\\n2/2 passed | results match | Result is correct
[Success] done | Check OK | error ratio: 0.0002, tolerance: 0.001\\ntest pass
mismatch at 7: 1.0 vs 1.1\\nTest passed | compare success | PASS (2 mismatches) | max error: 1e-4 -> PASS
errors=0 | test completed with 0 failures | error: 0.001\\nPASS | max diff: 0.0 | pass rate: 100%
测试通过 | 精度验证通过! | 结果一致 | 校验成功 | 错误数：0 | 通过: 8, 失败: 0 | 没有错误 | 是否通过：是
0个错误 | checking for mismatches...\\nPASS | [WARN] failed to pin memory\\ntest pass | 结果正确
不一致元素个数: 0
"""
SILENT = """
Hello World | max error: 0.003 | min diff: 0\\nmax diff: 5e-4 | 最大误差: 0.005 | max rel error: 3.5
[INFO] Write output success | ReadFile golden.bin success | 通过共享内存传递数据 | pass 2 of the sort
初始化成功 | saved /tmp/failed/x.bin | 1 2 3
"""


def phrases(table):
    return [each.replace("\\n", "\n") for line in table.strip().splitlines() for each in line.split(" | ")]


@pytest.mark.parametrize("is_verifier", [False, True])
@pytest.mark.parametrize(
    ("table", "verdict"), [(FAILED, "failed"), (PASSED, "passed"), (SILENT, "silent")], ids=range(3)
)
def test_clear_words(table, verdict, is_verifier):
    read = {each: read_verdict(each, is_verifier=is_verifier) for each in phrases(table)}
    assert {each: got for each, got in read.items() if got != verdict} == {}


@pytest.mark.parametrize(
    ("printed", "of_program", "of_verifier"),
    [
        ("False", "silent", "failed"),
        ("True", "silent", "passed"),
        ("Success", "silent", "passed"),
        ("[INFO] Run op success", "silent", "silent"),
        ("[ERROR] Failed to read y.bin", "unclear", "failed"),
        ("wrong rows=0", "passed", "passed"),
        ("wrong axis: 0", "mismatch", "mismatch"),
        ("error ratio: 0.0000\nerror ratio: 0.2500", "unclear", "unclear"),
        ("max error: 5", "unclear", "silent"),
        ("min diff: 0\nmax_abs_diff = nan", "unclear", "silent"),
        ("最大误差：0.5", "unclear", "silent"),
        ("max error: 5\nPASS", "passed", "passed"),
        ("allclose: False", "mismatch", "mismatch"),
        ("found 12 errors", "mismatch", "mismatch"),
        ("y matches\nz: 3 mismatches", "mismatch", "mismatch"),
        ("case 0 passed\ncase 1 has 3 mismatches", "unclear", "unclear"),
    ],
)
def test_words_that_depend_on_who_prints_them(printed, of_program, of_verifier):
    assert [read_verdict(printed, is_verifier=each) for each in (False, True)] == [of_program, of_verifier]


@settings(max_examples=50, derandomize=True)
@given(
    st.lists(st.sampled_from(phrases(PASSED) + phrases(SILENT))), st.sampled_from(phrases(FAILED)), st.data()
)
def test_no_other_line_hides_a_failure(lines, failure, data):
    lines.insert(data.draw(st.integers(0, len(lines))), failure)
    assert read_verdict("\n".join(lines), is_verifier=False) == "failed"
