"""A project inside Python strings."""

import pytest
from support.answers import EXAMPLE, write_answer

import tilewright as tw
from tilewright.core.errors import InputError
from tilewright.project.answers import unpacked


def test_a_finding_names_the_line_of_the_answer(tmp_path):
    kernel = (EXAMPLE / "op_kernel/add_custom.cpp").read_text().replace("Add(zLocal", "Sub(zLocal")
    answer = write_answer(tmp_path / "answer.py", kernel_src=kernel)
    (finding,) = tw.run_cases(answer, inputs=dict.fromkeys("xy", "float32[99]"), reference="x + y").findings
    assert (finding.code, finding.file) == ("wrong-result", str(answer))
    assert "DataCopyPad(zGm" in answer.read_text().splitlines()[finding.line - 1]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("gbk", "\n")])
def test_it_reads_the_same_however_it_is_saved(tmp_path, encoding, newline):
    answer = write_answer(tmp_path / "answer.py", model_src="# 模型")
    clean = unpacked(answer)
    answer.write_text(answer.read_text(), encoding=encoding, newline=newline)
    assert unpacked(answer) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("raise SystemExit", "strings_missing"),
        ("kernel_src = '''", "not_python"),
        ("kernel_src = f'{1}'", "not_a_string"),
        ("kernel_src = ''\nkernel_src += 'x'", "not_a_string"),
    ],
)
def test_what_is_no_project_is_refused_and_never_run(tmp_path, text, message):
    (tmp_path / "answer.py").write_text(text)
    with pytest.raises(InputError) as raised:
        tw.run_cases(tmp_path / "answer.py")
    assert raised.value.message.id == f"project.answer.{message}"


@pytest.mark.parametrize("host", [r"// \ud800", f'#include "{"名" * 90}_tiling.h"', f"OP_ADD({'名' * 90})"])
def test_odd_text_is_left_for_the_compiler_to_judge(tmp_path, host):
    (tmp_path / "answer.py").write_text(f"kernel_src = ''\nhost_operator_src = '''{host}'''", "utf-8")
    assert (unpacked(tmp_path / "answer.py") / "op_host/operator.cpp").is_file()
