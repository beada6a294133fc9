"""What an operator's host code registers, read from its notes (native/include/tilewright/notes.h)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any, Literal, cast

import numpy as np

from tilewright.chips import AscendChip
from tilewright.core.dtypes import DTYPE_OF_CODE, DType
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.faults import call_site_of
from tilewright.core.messages import Message
from tilewright.core.names import same_name
from tilewright.core.prototype import Attribute, AttributeType, Parameter, Prototype
from tilewright.run.operator.template_keys import TemplateKeys, template_keys_of
from tilewright.source.structs import Field, Struct, dtype_of_cpp

FORMAT_ND = 2
DT_UNDEFINED = 28
_MAX_COMBINATIONS = 100_000
_PRESENCES: dict[int, Literal["optional", "list"]] = {1: "optional", 3: "list"}  # By ops::Option.
_FOLLOWED = ({"dtype", "format", "shape"}, {"dtype"}, {"format"}, {"shape"})  # By ops::FollowType.
_LISTS = {"DataType": "dtypes", "Format": "formats", "UnknownShapeFormat": "dynamic_formats"}

Record = Mapping[str, Any]


class _Notes:
    """A later note replaces an earlier one with the same key."""

    def __init__(self, notes: Sequence[Sequence[str]]) -> None:
        self._notes = notes

    def every(self, key: str) -> list[Sequence[str]]:
        return [values for first, *values in self._notes if first == key]

    def has(self, key: str) -> bool:
        return bool(self.every(key))

    def values(self, key: str) -> Sequence[str]:
        return self.every(key)[-1] if self.has(key) else []

    def text(self, key: str) -> str:
        return "".join(self.values(key)[:1])

    def integers(self, key: str) -> tuple[int, ...]:
        return tuple(map(int, self.values(key)))

    def integer(self, key: str) -> int:
        return int(self.text(key) or 0)

    def followed(self, what: str) -> str | None:
        """The input that gives this parameter its `dtype`, `format` or `shape`."""
        return next((name for name, mode in self.every("follow") if what in _FOLLOWED[int(mode)]), None)


@dataclass(frozen=True)
class Operand:
    """An input or output. Its ge::DataType and ge::Format in the i-th combination are at index i.

    `form` is what stands for it in an aclnn function, and `version` the first such function to take it.
    `list_lengths` are by the call that gave the list, such as `Format`.
    `listed_dtypes` are the codes in its own list, which several `initial_values` follow.
    """

    name: str
    presence: Literal["required", "optional", "list"]
    dtype_codes: tuple[int, ...]
    formats: tuple[int, ...]
    form: Literal["tensor", "scalar", "scalar_list", "array"] = "tensor"
    is_value_dependent: bool = False
    initial_values: tuple[float, ...] = ()
    listed_dtypes: tuple[int, ...] = ()
    shape_of: str | None = None
    shape_from_kernel: bool = False
    contiguity: str = ""  # "auto" after AutoContiguous(), "ignored" after IgnoreContiguous()
    version: int = 0
    list_lengths: Mapping[str, int] = field(default_factory=dict, compare=False)

    def dtype(self, combination: int) -> DType | None:
        return DTYPE_OF_CODE.get(self.dtype_codes[combination])

    def initial_value(self, combination: int) -> float | None:
        by_dtype = dict(zip(self.listed_dtypes or self.dtype_codes, self.initial_values, strict=False))
        return by_dtype.get(self.dtype_codes[combination], next(iter(self.initial_values), None))


@dataclass(frozen=True)
class Definition:
    """`structs` are by the name they were registered under: the operator's, perhaps with `_` and a key."""

    prototype: Prototype
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    attribute_versions: tuple[int, ...]
    has_tiling: bool
    launches_when_empty: bool
    structs: Mapping[str, Struct]
    library_structs: Mapping[str, Struct]
    template_keys: TemplateKeys | None

    @property
    def name(self) -> str:
        return self.prototype.name

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def combinations(self) -> range:
        return range(len(self.operands[0].dtype_codes) if self.operands else 1)


def definition_of(registry: Record, op_type: str | None, kernel: str, chip: AscendChip) -> Definition:
    """The operator of that type, or else the only one, or else the one named like the kernel."""
    record = _record_for(registry["operators"], op_type, kernel)
    signature, notes = record["signatures"][0], _Notes(record["notes"])
    changes = [each for each in record["chips"] if each["chip"].lower() == chip.config]
    input_notes, output_notes = (_with_changes(signature, changes, side) for side in ("inputs", "outputs"))
    type_sets = {name: tuple(map(int, codes)) for name, *codes in notes.every("type_set")}
    operands = _operands([*input_notes, *output_notes], type_sets)
    dependent = {int(index) for indices in notes.every("value_dependent") for index in indices}
    inputs = tuple(
        replace(each, is_value_dependent=True) if index in dependent else each
        for index, each in enumerate(operands[: len(input_notes)])
    )
    outputs = tuple(operands[len(input_notes) :])
    attribute_notes = [_Notes(each["notes"]) for each in signature["attributes"]]
    keys = [template_keys_of(each) for each in registry["template_keys"]]
    return Definition(
        prototype=Prototype(
            name=record["op"],
            inputs=tuple(map(_parameter, inputs)),
            outputs=tuple(map(_parameter, outputs)),
            attributes=tuple(map(_attribute, attribute_notes)),
            chips=tuple(dict.fromkeys(each["chip"] for each in record["chips"])),
        ),
        inputs=inputs,
        outputs=outputs,
        attribute_versions=tuple(each.integer("version") for each in attribute_notes),
        has_tiling=record["has_tiling"],
        launches_when_empty=bool(notes.integer("launch_when_empty")),
        structs={each["op"]: struct_of(each) for each in registry["tiling_structs"]},
        library_structs={each["name"]: struct_of(each) for each in registry["library_structs"]},
        template_keys=max(keys, key=lambda each: each.op_type == record["op"], default=None),
    )


def struct_of(record: Record) -> Struct:
    fields = (
        Field(
            name=each["name"],
            type=struct_of(each["struct"]) if "struct" in each else dtype_of_cpp(each["type"]),
            offset=each["offset"],
            nbytes=each["bytes"],
            count=each["count"],
            site=call_site_of(each.get("site")),
            was_set="struct" in each or each.get("was_set", True),
        )
        for each in record["fields"]
    )
    return Struct(
        record["name"], record["bytes"], tuple(fields), "library" if "library" in record else "macro"
    )


def _record_for(records: Sequence[Record], op_type: str | None, kernel: str) -> Record:
    declared = {each["op"]: each for each in records if each["signatures"]}
    if not declared:
        raise InputError("run.operator.none_registered")
    if op_type in declared:
        return declared[op_type]
    alike = [each for name, each in declared.items() if same_name(name, kernel)]
    if not alike and len(declared) > 1:
        raise unknown_name(Message("run.what.operator"), op_type or kernel, declared)
    return alike[0] if alike else next(iter(declared.values()))


def _with_changes(signature: Record, changes: Sequence[Record], side: str) -> list[_Notes]:
    by_name: dict[str, list[Sequence[str]]] = {}
    for each in (parameter for source in (signature, *changes) for parameter in source[side]):
        by_name.setdefault(_Notes(each["notes"]).text("name"), []).extend(each["notes"])
    return [_Notes(notes) for notes in by_name.values()]


@dataclass(frozen=True)
class _Column:
    """The dtypes or formats of one parameter. Columns with the same `axis` are read in step."""

    axis: object
    codes: tuple[int, ...]

    def along(self, combinations: Sequence[Mapping[object, int]]) -> tuple[int, ...]:
        return tuple(self.codes[min(each[self.axis], len(self.codes) - 1)] for each in combinations)


def _operands(parameters: Sequence[_Notes], type_sets: Mapping[str, tuple[int, ...]]) -> list[Operand]:
    dtypes = _columns(parameters, "dtype", DT_UNDEFINED, type_sets)
    formats = _columns(parameters, "format", FORMAT_ND, {})
    lengths: dict[object, int] = {}
    for column in (*dtypes, *formats):
        lengths[column.axis] = max(lengths.get(column.axis, 0), len(column.codes))
    if prod(lengths.values()) > _MAX_COMBINATIONS:
        raise InputError("run.operator.many_combinations", limit=_MAX_COMBINATIONS)
    combinations = [dict(zip(lengths, each, strict=True)) for each in product(*map(range, lengths.values()))]
    return [
        _operand(notes, dtype.along(combinations), format.along(combinations))
        for notes, dtype, format in zip(parameters, dtypes, formats, strict=True)
    ]


def _columns(
    parameters: Sequence[_Notes], what: str, fallback: int, named_sets: Mapping[str, tuple[int, ...]]
) -> list[_Column]:
    """All DataType and Format lists share an axis. Any other list, or set that several share, has its own."""
    names = [each.text("name") for each in parameters]
    columns: list[_Column] = []
    for position, notes in enumerate(parameters):
        if leader := notes.followed(what):
            if leader not in names[:position]:
                raise unknown_name(
                    Message("run.what.followed", name=names[position]), leader, names[:position]
                )
            columns.append(columns[names.index(leader)])
        elif free := notes.integers(f"free_{what}s"):
            columns.append(_Column((position, what), free))
        elif tied := notes.integers(f"tied_{what}s") or named_sets.get(notes.text("type_set")):
            columns.append(_Column(notes.text("type_set") or tied, tied))
        else:
            columns.append(_Column(None, notes.integers(f"{what}s") or (fallback,)))
    return columns


def _operand(notes: _Notes, dtype_codes: tuple[int, ...], formats: tuple[int, ...]) -> Operand:
    form: Literal["tensor", "scalar", "scalar_list", "array"] = "tensor"
    if notes.has("scalar") or notes.has("scalar_list"):
        form = "scalar" if notes.has("scalar") else "scalar_list"
    elif notes.integer("value_depend"):
        form = "array"
    return Operand(
        name=notes.text("name"),
        presence=_PRESENCES.get(notes.integer("presence"), "required"),
        dtype_codes=dtype_codes,
        formats=formats,
        form=form,
        is_value_dependent=bool(notes.integer("value_depend")),
        initial_values=tuple(map(float, notes.values("initial"))),
        listed_dtypes=notes.integers("free_dtypes") or notes.integers("dtypes"),
        shape_of=notes.followed("shape"),
        shape_from_kernel=notes.has("shape_from_kernel"),
        contiguity=notes.text("contiguity"),
        version=notes.integer("version"),
        list_lengths={call: len(notes.values(key)) for call, key in _LISTS.items() if notes.values(key)},
    )


def _parameter(operand: Operand) -> Parameter:
    is_declared = set(operand.dtype_codes) != {DT_UNDEFINED}
    dtypes = tuple(map(DTYPE_OF_CODE.get, operand.dtype_codes)) if is_declared else ()
    return Parameter(operand.name, operand.presence, dtypes, operand.initial_value(0))


def _attribute(notes: _Notes) -> Attribute:
    name, type_name = notes.text("name"), notes.text("type")
    if not type_name:
        raise InputError("run.operator.untyped_attribute", name=name)
    is_optional = _PRESENCES.get(notes.integer("presence")) == "optional"
    if not notes.has("default") and not is_optional:
        return Attribute(name, cast(AttributeType, type_name), required=True)
    try:
        values = [_attribute_value(text, type_name) for text in notes.values("default")]
    except ValueError:
        raise InputError("run.operator.attribute_types", name=name) from None
    default: object = values
    if type_name == "list_list_int":
        default = [list(map(int, row)) for row in notes.every("default_row")]
    elif not type_name.startswith("list_"):
        default = values[0] if values else _attribute_value("" if type_name == "string" else "0", type_name)
    return Attribute(name, cast(AttributeType, type_name), False, default)


def _attribute_value(text: str, type_name: str) -> object:
    if type_name.endswith("float"):
        with np.errstate(over="ignore"):
            return float(str(np.float32(text)))  # As the user wrote it: 0.1, not 0.10000000149.
    if type_name.endswith("bool"):
        return text == "1"
    return text if type_name == "string" else int(text)
