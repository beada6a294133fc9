"""What every generated project has, and turning it into the text of its files."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tilewright.chips import AscendChip
from tilewright.chips.builtin import builtin_chips
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.core.messages import Message, Reader, worded_for
from tilewright.generate.lines import fit_lines
from tilewright.generate.names import OperatorName, identifier
from tilewright.plan.result import Plan
from tilewright.plan.vector import VectorPlan

LINE_WIDTH = 110
FLOAT_TYPES = ("float16", "float32", "bfloat16")
_MSOPGEN_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class Target:
    """What the user asks of any kind of operator."""

    name: OperatorName
    dtypes: tuple[DType, ...]
    chip: AscendChip

    def require_dtypes(self, what: Message | str, allowed: Sequence[str] = FLOAT_TYPES) -> None:
        for dtype in self.dtypes:
            if dtype.name not in allowed:
                raise InputError("generate.error.dtype", what=what, dtype=dtype, allowed=allowed)


@dataclass(frozen=True)
class Blueprint:
    """`kind` is a folder of templates, and `context` and `filters` what they need beyond the other members.

    `inputs` gives each one's shape for cases.json, and `cases` each case by its name.
    `headers` are templates of `shared/` that go beside the kernel. `plan` is for `planned_for`.
    """

    target: Target
    kind: str
    summary: Sequence[str]
    inputs: Mapping[str, str]
    outputs: Sequence[str]
    cases: Mapping[str, Mapping[str, object]]
    attributes: Mapping[str, object] = field(default_factory=dict)
    headers: Sequence[str] = ()
    context: Mapping[str, object] = field(default_factory=dict)
    filters: Mapping[str, Callable[..., str]] = field(default_factory=dict)
    plan: Plan | VectorPlan | None = None
    planned_for: Message | None = None
    reference: str = ""  # its template, if that is not the kind's own
    other_files: Mapping[str, str] = field(default_factory=dict)
    other_templates: Mapping[str, str] = field(default_factory=dict)  # by the path of their file
    tensor_dtypes: Mapping[str, Sequence[DType]] = field(default_factory=dict)

    def dtypes_of(self, tensor: str) -> Sequence[DType]:
        """One for each combination of the prototype."""
        return self.tensor_dtypes.get(tensor, self.target.dtypes)


class _CompiledTemplates:
    """Compiling takes longer than all else, and a project is rendered more than once."""

    def __init__(self) -> None:
        self._codes: dict[str, bytes] = {}

    def get(self, key: str) -> bytes:
        return self._codes.get(key, b"")

    def set(self, key: str, value: bytes, timeout: int | None = None) -> None:
        self._codes[key] = value


_COMPILED = _CompiledTemplates()


def render_project(blueprint: Blueprint) -> dict[str, str]:
    """The text of each file, by its path in the project."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tilewright.generate"),
        bytecode_cache=jinja2.MemcachedBytecodeCache(_COMPILED),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"id": identifier, "each": _each, "wrap": _wrap, "comment": _comment}
    environment.filters |= blueprint.filters
    environment.tests["naming"] = lambda code, name: bool(re.search(rf"\b{name}\b", re.sub("//.*", "", code)))
    target, kind, stem = blueprint.target, blueprint.kind, blueprint.target.name.kernel
    headers = ["sizes.h", *blueprint.headers] if blueprint.headers else []
    templates = {
        "README.md": f"{kind}/README.md",
        f"op_host/{stem}.cpp": f"{kind}/host.cpp",
        f"op_host/{stem}_tiling.h": f"{kind}/tiling.h",
        f"op_kernel/{stem}.cpp": f"{kind}/kernel.cpp",
        **{f"op_kernel/{stem}_{header}": f"shared/{header}" for header in headers},
        "reference.py": f"{blueprint.reference or kind + '/reference'}.py",
        **blueprint.other_templates,
    }
    title = target.chip.architecture.title
    context = {
        **vars(blueprint),
        **blueprint.context,
        "op": target.name.type,
        "stem": stem,
        "chip": target.chip,
        "dtypes": target.dtypes,
        "dtypes_of": blueprint.dtypes_of,
        "inputs": list(blueprint.inputs),
        "socs": list(
            dict.fromkeys(each.config for each in builtin_chips() if each.architecture.title == title)
        ),
    }
    with worded_for(Reader(language="en")):  # The language of the comments around `planned_for`.
        files: dict[str, str] = {}
        for path, template in templates.items():
            # A header comes after the kernel, and may leave out what that never names.
            uses = set(re.findall(r"\w+(?=[(<])", re.sub("//.*", "", files.get(f"op_kernel/{stem}.cpp", ""))))
            text = environment.get_template(f"{template}.j2")
            files[path] = text.render(context, file=PurePosixPath(path).name, uses=uses)
    files |= {path: fit_lines(text) for path, text in files.items() if path.endswith((".cpp", ".h"))}
    files |= {"cases.json": _cases_json(blueprint), **blueprint.other_files}
    return files if f"{stem}.json" in files else files | {f"{stem}.json": _operator_json(blueprint)}


def msopgen_type(dtype: DType) -> str:
    return _MSOPGEN_TYPES.get(dtype.name, dtype.name)


def _each(names: Iterable[str], pattern: str) -> list[str]:
    return [pattern.replace("@", identifier(name)) for name in names]


def _wrap(items: Iterable[str], opening: str, closing: str) -> str:
    """A list between `opening` and `closing`, whose further lines start under its first item."""
    lines, pieces = [opening], [f"{item}, " for item in items]
    pieces[-1] = pieces[-1].removesuffix(", ") + closing
    for piece in pieces:
        if len((lines[-1] + piece).rstrip()) > LINE_WIDTH and lines[-1] != opening:
            lines.append(" " * len(opening))
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def _comment(lines: Iterable[str]) -> str:
    return "\n".join(
        textwrap.fill(line, LINE_WIDTH, initial_indent="// ", subsequent_indent="//     ") for line in lines
    )


def _operator_json(blueprint: Blueprint) -> str:
    def tensor(name: str) -> dict[str, object]:
        types = list(map(msopgen_type, blueprint.dtypes_of(name)))
        return {"name": name, "param_type": "required", "format": ["ND"] * len(types), "type": types}

    attributes = [
        {"name": name, "param_type": "optional", "type": type(value).__name__, "default_value": value}
        for name, value in blueprint.attributes.items()
    ]
    description = {
        "op": blueprint.target.name.type,
        "language": "cpp",
        "input_desc": list(map(tensor, blueprint.inputs)),
        "output_desc": list(map(tensor, blueprint.outputs)),
        **({"attr": attributes} if attributes else {}),
    }
    return f"[\n{textwrap.indent(_a_row_a_line(description), '    ')}]\n"


def _cases_json(blueprint: Blueprint) -> str:
    cases = [{"name": name, **case} for name, case in blueprint.cases.items()]
    return _a_row_a_line({"format": 1, "inputs": blueprint.inputs, "cases": cases})


def _a_row_a_line(members: Mapping[str, object]) -> str:
    """A JSON object, with one line for each member and for each item of a list."""

    def text(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + textwrap.indent(",\n".join(map(json.dumps, value)), "    ") + "\n]"

    body = ",\n".join(f"{json.dumps(key)}: {text(value)}" for key, value in members.items())
    return f"{{\n{textwrap.indent(body, '    ')}\n}}\n"
