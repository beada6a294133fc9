"""`new`: from what an operator computes to its folder."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from pathlib import Path

from tilewright.api.keywords import PATH, by_name, optional, required, several
from tilewright.cases.attributes import number_of
from tilewright.chips import DEFAULT_CHIP, ChipLike, load_ascend_chip
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError, Status
from tilewright.core.messages import Message, option
from tilewright.generate.attention import attention_blueprint
from tilewright.generate.binding import with_binding
from tilewright.generate.conv2d import conv2d_blueprint
from tilewright.generate.folder import write_project
from tilewright.generate.matmul import matmul_blueprint
from tilewright.generate.module import module_blueprint
from tilewright.generate.names import operator_name
from tilewright.generate.project import Blueprint, Target, render_project
from tilewright.generate.rows import reduce_sum_blueprint, rmsnorm_blueprint, softmax_blueprint
from tilewright.generate.shaped import plain_blueprint, shaped_blueprint
from tilewright.generate.skeleton import skeleton_blueprint
from tilewright.plan.limits import listed, one_of
from tilewright.plan.result import Plan
from tilewright.plan.vector import VectorPlan

MAX_FLOAT32 = 3.4028234e38

# What a function takes after the target is what the kind accepts.
KINDS: dict[str, Callable[..., Blueprint]] = {
    "softmax": softmax_blueprint,
    "rmsnorm": rmsnorm_blueprint,
    "reduce-sum": reduce_sum_blueprint,
    "matmul": matmul_blueprint,
    "conv2d": conv2d_blueprint,
    "attention": attention_blueprint,
}
READERS = {".py": module_blueprint, ".json": skeleton_blueprint}


@dataclass(frozen=True)
class NewProject:
    blueprint: Blueprint
    path: Path
    files: tuple[str, ...]
    status: Status = "ok"

    @property
    def name(self) -> str:
        return self.blueprint.target.name.type

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.blueprint.inputs)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.blueprint.outputs)

    @property
    def attrs(self) -> dict[str, object]:
        return dict(self.blueprint.attributes)

    @property
    def dtypes(self) -> tuple[str, ...]:
        return tuple(dtype.name for dtype in self.blueprint.target.dtypes)

    @property
    def plan(self) -> Plan | VectorPlan | None:
        return self.blueprint.plan


def new(
    name: str,
    *,
    expr: str | Iterable[str] | None = None,
    inputs: Mapping[str, str] | None = None,
    kind: str | None = None,
    from_file: str | os.PathLike[str] | None = None,
    attrs: Mapping[str, object] | None = None,
    dtype: object = "float16",
    chip: ChipLike = DEFAULT_CHIP,
    out: str | os.PathLike[str] | None = None,
    torch: bool = False,
    **options: object,
) -> NewProject:
    """Write an operator project into `out`, by default a folder named like its kernel.

    `inputs` gives a formula's inputs their dtypes and shapes, as in `{"x": "bfloat16[M,N]"}`.
    `from_file` is a PyTorch module, which is run, or an msopgen description. `torch` adds a PyTorch binding.
    `dtype` may be a list. `options` are those of the kind, such as `m`, `bias` or `head_dim`; a formula
    takes `length`.
    """
    formulas = several("expr", expr, str, "formula")
    if bool(formulas) + (kind is not None) + (from_file is not None) != 1:
        raise InputError("api.expr_or_kind", kinds="|".join(KINDS))
    ascend = load_ascend_chip(chip)
    if not ascend.architecture.can_generate:
        raise InputError("api.cannot_generate_for", chip=ascend.name)
    dtypes = tuple(dict.fromkeys(map(parse_dtype, listed(dtype) or [dtype])))
    target = Target(operator_name(required("new", name, str, "name")), dtypes, ascend)
    folder = Path(optional("out", out, PATH, "path", target.name.kernel))
    options = {key: value for key, value in options.items() if value is not None and value is not False}
    if attrs := by_name("attrs", attrs):
        options["attr"] = {name: _attribute_value(name, value) for name, value in attrs.items()}
    if inputs := by_name("inputs", inputs):
        options["inputs"] = {name: required("inputs", spec, str, "name") for name, spec in inputs.items()}
    if from_file is not None:
        path = Path(required("from_file", from_file, PATH, "path"))
        if path.suffix.lower() not in READERS or options:
            raise InputError("generate.module.usage")
        blueprint = READERS[path.suffix.lower()](target, path)
    elif kind is None:
        maker = partial(shaped_blueprint if inputs else plain_blueprint, formula="\n;".join(formulas))
        blueprint = _make(maker, None, target, options)
    else:
        kind = one_of(Message("api.quantity.kind"), str(kind).replace("_", "-"), list(KINDS))
        blueprint = _make(KINDS[kind], kind, target, options)
    if torch:
        blueprint = with_binding(blueprint)
    files = render_project(blueprint)
    write_project(folder, files)
    return NewProject(blueprint, folder, tuple(sorted(files)))


def _make(
    maker: Callable[..., Blueprint], kind: str | None, target: Target, options: Mapping[str, object]
) -> Blueprint:
    for name in options:
        if name not in signature(maker).parameters or name in ("target", "formula"):
            flag = (
                f"-{name}"
                if len(name) == 1
                else "--input"
                if name == "inputs"
                else f"--{name.replace('_', '-')}"
            )
            raise InputError("api.not_for_kind", option=option(flag), kind=kind)
    return maker(target, **options)


def _attribute_value(name: str, value: object) -> float:
    number = float(number_of(value, {}))
    if not abs(number) <= MAX_FLOAT32 or 0 < abs(number) < 2**-149:
        raise InputError("api.attribute_not_float32", name=name, number=number)
    return number
