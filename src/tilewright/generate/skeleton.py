"""A project for an msopgen description: its whole prototype, and a kernel with no arithmetic yet."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.build.cpp_text import cpp_string
from tilewright.core.errors import InputError
from tilewright.core.prototype import Attribute
from tilewright.generate.importers.msopgen import Description, Operand, read_description
from tilewright.generate.names import check_names, identifier
from tilewright.generate.project import Blueprint, Target, msopgen_type
from tilewright.generate.translation import literal, translate
from tilewright.plan import vector_rule
from tilewright.plan.vector import Elementwise

# Of one position, for all its queues.
MAX_BUFFERS = 8
_DTYPES = "float16 bfloat16 float32 float64 int8 uint8 int16 uint16 int32 uint32 int64 uint64 bool"
_FIELD_TYPES = {"bool": "bool", "int": "int64_t", "float": "float"}


def skeleton_blueprint(target: Target, path: Path) -> Blueprint:
    """Each output is a copy of an input with its dtypes, or else zeros."""
    described = read_description(path, target.name)
    inputs, outputs = described.inputs, described.outputs
    dtypes = tuple(dict.fromkeys(dtype for each in (*inputs, *outputs) for dtype in each.dtypes))
    target = replace(target, name=replace(target.name, type=described.op), dtypes=dtypes)
    target.require_dtypes(described.op, _DTYPES.split())
    loaded = [each for each in inputs if each.presence == "required"][:MAX_BUFFERS]
    given = [each for each in inputs if each.presence != "optional"]
    if not given or len(outputs) > MAX_BUFFERS or any(each.presence == "dynamic" for each in outputs):
        raise InputError("generate.description.beyond", limit=MAX_BUFFERS)
    first = (loaded or given)[0]
    sources = {each.name: _source(each, loaded) for each in outputs}
    # An operator with no output may write its inputs.
    common = {
        "attrs": {each.name: each.default for each in described.attributes if each.required},
        "inout": [] if outputs else [first.name],
    }
    lengths: dict[str, int | str] = {"tail": 100_003, "one element": 1, "any length": "1..1000000"}
    return Blueprint(
        target,
        "skeleton",
        summary=[f"{name} = {source.name if source else 0}" for name, source in sources.items()]
        or [f"{first.name} stays as it is"],
        inputs={each.name + ".0" * (each.presence == "dynamic"): "[N]" for each in given},
        outputs=[each.name for each in outputs],
        cases={
            name: {"dims": {"N": length}} | {key: value for key, value in common.items() if value}
            for name, length in lengths.items()
        },
        attributes={each.name: each.default for each in described.attributes},
        tensor_dtypes={each.name: each.dtypes for each in (*outputs, *inputs)},
        other_files={f"{target.name.kernel}.json": _description_json(described)},
        filters={"cpp": _cpp_value},
        context={
            "described": described,
            "loaded": loaded,
            "first": first,
            "sources": sources,
            "local": _local_names(described),
            "fields": {
                each.name: _FIELD_TYPES[each.type]
                for each in described.attributes
                if each.type in _FIELD_TYPES
            },
            "buffers": 2 if max(len(loaded), len(outputs)) <= MAX_BUFFERS // 2 else 1,
            "footprint": literal(_footprint(loaded or [first], outputs)),
            "element_bytes": max(dtype.size for dtype in dtypes),
            "planner": translate(
                vector_rule.choose_block_dim, vector_rule.choose_shares, vector_rule.choose_tile
            ),
        },
    )


def _footprint(inputs: Sequence[Operand], outputs: Sequence[Operand]) -> vector_rule.Footprint:
    """One that holds for all combinations of dtypes."""
    combinations = zip(*(each.dtypes for each in (*inputs, *outputs)), strict=True)
    footprints = [Elementwise(0, each[: len(inputs)], each[len(inputs) :]).footprint for each in combinations]
    widest = max(footprints, key=lambda each: each.queued)
    return replace(widest, narrowest=min(each.narrowest for each in footprints))


def _source(output: Operand, loaded: Sequence[Operand]) -> Operand | None:
    """An output that is named like an input shares its memory."""
    alike = [each for each in loaded if each.dtypes == output.dtypes]
    return min(alike, key=lambda each: each.name != output.name, default=None)


def _local_names(described: Description) -> dict[tuple[str, str], str]:
    """By role and name: what C++ and Python call each, since a description may have `lambda` or `default`."""
    groups: dict[str, Sequence[Operand | Attribute]] = {
        "input": described.inputs,
        "output": described.outputs,
        "attr": described.attributes,
    }
    names: dict[tuple[str, str], str] = {}
    for role, group in groups.items():
        for number, each in enumerate(group):
            for name in (each.name, f"{each.name}_{role}", f"{role}_{number}", f"{role}_number_{number}"):
                if _is_free(name, list(names.values())):
                    names[role, each.name] = name
                    break
    return names


def _is_free(name: str, taken: list[str]) -> bool:
    try:
        check_names([name])
    except InputError:
        return False
    return identifier(name).lower() not in (identifier(each).lower() for each in taken)


def _cpp_value(value: object) -> str:
    match value:
        case list():
            return f"{{{', '.join(map(_cpp_value, value))}}}"
        case str():
            return cpp_string(value)
        case float():
            return f"{value!r}f"
    return str(value).lower()


def _description_json(described: Description) -> str:
    def tensor(each: Operand) -> dict[str, object]:
        types = list(map(msopgen_type, each.dtypes))
        return {"name": each.name, "param_type": each.presence, "format": each.formats, "type": types}

    attributes = [
        {"name": each.name, "param_type": "required" if each.required else "optional", "type": each.type}
        | ({} if each.required else {"default_value": each.default})
        for each in described.attributes
    ]
    tensors = {
        "input_desc": list(map(tensor, described.inputs)),
        "output_desc": list(map(tensor, described.outputs)),
    }
    return (
        json.dumps([{"op": described.op, "language": "cpp", **tensors, "attr": attributes}], indent=4) + "\n"
    )
