"""An operator project inside Python strings, as MultiKernelBench has language models write them."""

import ast
import json
import re
from pathlib import Path

from tilewright.core.cache import cached, key_of
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.scratch import scratch_folder
from tilewright.core.text import is_file, read_text

MAX_ANSWER_BYTES = 2**22
MODEL_FILE = "model_new.py"

_BINDING_FOLDER = "CppExtension/csrc"
_FILES = {
    "host_tiling_src": "op_host/{stem}_tiling.h",
    "host_operator_src": "op_host/{stem}.cpp",
    "kernel_src": "op_kernel/{stem}.cpp",
    "python_bind_src": f"{_BINDING_FOLDER}/op.cpp",
    "model_src": MODEL_FILE,
}
_REQUIRED = ("host_operator_src", "kernel_src")
# The lengths keep a file's name within 255 bytes, in any script.
_TILING_HEADER = re.compile(r'#\s*include\s*"([0-9A-Za-z_]{1,200}|\w{1,60})_tiling\.h"')
_OP_TYPE = re.compile(r"\bOP_ADD\s*\(\s*(\w{1,100})", re.ASCII)


def is_answer(path: Path) -> bool:
    return path.suffix.lower() == ".py" and is_file(path)


def binding_sources(root: Path) -> tuple[Path, ...]:
    """Those of the torch binding that a project in this layout has, if it has one."""
    return tuple(sorted((root / _BINDING_FOLDER).glob("*.cpp")))


def unpacked(answer: Path) -> Path:
    """A folder in the cache with its files, whose lines have the numbers that they have in the answer.

    The answer is only read, and never run.
    """
    text = read_text(answer, Message("project.answer.what"), max_bytes=MAX_ANSWER_BYTES)
    strings = _strings(answer, text)
    if missing := [name for name in _REQUIRED if name not in strings]:
        raise InputError("project.answer.strings_missing", path=answer, names=missing)
    stem = _stem(strings["host_operator_src"])
    key = key_of("answer", *(part for each in strings.items() for part in each))
    root = cached(key, "answer", lambda scratch: (scratch / "answer").touch()).parent / "project"
    for name, content in strings.items():
        path = root / _FILES[name].format(stem=stem)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with scratch_folder(root.parent) as scratch:
                (scratch / "fresh").write_text(content, encoding="utf-8", errors="replace")
                (scratch / "fresh").replace(path)
    return root


def _strings(answer: Path, text: str) -> dict[str, str]:
    try:
        statements = ast.parse(text).body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        raise InputError("project.answer.not_python", path=answer, cause=error) from None
    strings = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(content)) as value) if name in _FILES:
                # An escape such as \ud800 makes half a character, which no file can hold.
                strings[name] = (
                    _preface(name, answer, value.lineno) + content.encode(errors="replace").decode()
                )
            case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)) if name in _FILES:
                raise InputError("project.answer.not_a_string", path=answer, line=statement.lineno, name=name)
    return strings


def _preface(name: str, answer: Path, line: int) -> str:
    """Findings then name the answer, and what reads the file without a preprocessor has its numbers."""
    if _FILES[name] == MODEL_FILE:
        return "\n" * (line - 1)
    return "\n" * (line - 2) + f"#line {line} {json.dumps(str(answer.absolute()), ensure_ascii=False)}\n"


def _stem(host: str) -> str:
    """What the files are called: as the host code includes its header, or else after the operator."""
    if header := _TILING_HEADER.search(host):
        return header[1]
    op_type = _OP_TYPE.search(host)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", op_type[1]).lower() if op_type else "operator"
