"""A PyTorch binding for a project, and a pytest file that holds it to the project's reference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tilewright.cases.contents import DEFAULT_BOUNDS
from tilewright.cases.specs import parse_spec
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.generate.names import check_names
from tilewright.generate.project import Blueprint
from tilewright.generate.schedule.addresses import size_name

FOLDER = "torch_binding"
_SCALAR_TYPES = {
    **{"float16": "Half", "bfloat16": "BFloat16", "float32": "Float", "float64": "Double", "bool": "Bool"},
    **{"int8": "Char", "uint8": "Byte", "int16": "Short", "int32": "Int", "int64": "Long"},
}
# In C++, and in a schema of torch's.
_ATTRIBUTE_TYPES = {bool: ("bool", "bool"), int: ("int64_t", "int"), float: ("double", "float")}


def with_binding(blueprint: Blueprint) -> Blueprint:
    _require_plain(blueprint)
    stem = blueprint.target.name.kernel
    templates = {
        f"{FOLDER}/binding.cpp": "torch/binding.cpp",
        f"{FOLDER}/setup.py": "torch/setup.py",
        f"{FOLDER}/test_{stem}.py": "torch/test.py",
    }
    binding = {
        "folder": FOLDER,
        "attributes": {
            name: (*_ATTRIBUTE_TYPES[type(value)], value) for name, value in blueprint.attributes.items()
        },
        "dtypes": {name: _output_dtype(blueprint, name) for name in blueprint.outputs},
        "cases": dict(_cases(blueprint)),
        "size_name": size_name,
    }
    return replace(blueprint, other_templates=templates, context={**blueprint.context, "binding": binding})


def _require_plain(blueprint: Blueprint) -> None:
    """Only a description can have more than required tensors and numbers."""
    described: Any = blueprint.context.get("described")
    tensors = [*described.inputs, *described.outputs] if described else []
    is_plain = all(each.presence == "required" for each in tensors) and blueprint.outputs
    is_in_place = set(blueprint.inputs) & set(blueprint.outputs)
    if (
        not is_plain
        or is_in_place
        or any(type(each) not in _ATTRIBUTE_TYPES for each in blueprint.attributes.values())
    ):
        raise InputError("generate.binding.prototype")
    blueprint.target.require_dtypes("--torch", list(_SCALAR_TYPES))
    check_names([*blueprint.inputs, *blueprint.outputs, *blueprint.attributes])


def _scalar_type(dtype: DType) -> str:
    return f"at::k{_SCALAR_TYPES[dtype.name]}"


def _output_dtype(blueprint: Blueprint, output: str) -> list[tuple[dict[str, str], str]]:
    """Where the inputs have these types, it has that one. The last holds otherwise."""
    dtypes = blueprint.dtypes_of(output)
    varying = {name: each for name in blueprint.inputs if len(set(each := blueprint.dtypes_of(name))) > 1}
    exceptions = [
        ({name: _scalar_type(each[index]) for name, each in varying.items()}, _scalar_type(dtype))
        for index, dtype in enumerate(dtypes)
        if dtype != dtypes[0] and varying
    ]
    return [*exceptions, ({}, _scalar_type(dtypes[0]))]


def _cases(blueprint: Blueprint) -> Iterator[tuple[str, Mapping[str, object]]]:
    """Those of cases.json that have one size for each dimension, in each combination of dtypes."""
    combinations = dict.fromkeys(zip(*map(blueprint.dtypes_of, blueprint.inputs), strict=True))
    for name, case in blueprint.cases.items():
        dims: Any = case.get("dims", {})
        for dtypes in combinations if all(isinstance(each, int) for each in dims.values()) else ():
            specs = zip(blueprint.inputs.values(), dtypes, strict=True)
            label = f"{name}, {' '.join(dict.fromkeys(map(str, dtypes)))}" if len(combinations) > 1 else name
            yield label, {"inputs": [_draw(*each, dims) for each in specs], "attrs": case.get("attrs", {})}


def _draw(text: str, dtype: DType, dims: Mapping[str, int]) -> str:
    """The arguments of the test's own `draw`."""
    spec = parse_spec(text).sized(dims)
    if spec.values or (spec.pattern and spec.pattern.name != "sorted"):
        raise InputError("generate.binding.pattern", text=text)
    low, high = (each.value({}) for each in spec.bounds) if spec.bounds else DEFAULT_BOUNDS[dtype.kind]
    return f"(torch.{dtype}, {spec.sizes}, {low}, {high}{', True' * bool(spec.pattern)})"
