"""An operator's description, as `msopgen gen -i` takes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from tilewright.cases.attributes import typed_attributes
from tilewright.cases.records import checked, entry, read_json
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError, unknown_name, within
from tilewright.core.messages import Message
from tilewright.core.names import same_name
from tilewright.core.prototype import Attribute, AttributeType
from tilewright.generate.names import MAX_NAME_CHARACTERS, OperatorName

_PRESENCES = ("required", "optional", "dynamic")
_FORMATS = "ND NCHW NHWC HWCN CHWN NC1HWC0 FRACTAL_Z FRACTAL_NZ NCDHW NDHWC DHWCN NDC1HWC0 FRACTAL_Z_3D"
_ATTRIBUTE_SPELLINGS = {"str": "string", "int32": "int", "int64": "int"}
_EMPTY_VALUES: dict[str, object] = {"bool": False, "int": 0, "float": 0.0, "string": ""}


@dataclass(frozen=True)
class Operand:
    """It has a dtype and a format for each combination of the prototype."""

    name: str
    presence: str
    dtypes: tuple[DType, ...]
    formats: tuple[str, ...]


@dataclass(frozen=True)
class Description:
    """Every attribute has a default. That of a required one only serves the test cases."""

    op: str
    inputs: Sequence[Operand]
    outputs: Sequence[Operand]
    attributes: Sequence[Attribute]


def read_description(path: Path, name: OperatorName) -> Description:
    """Of several operators, it is that of this name."""
    document = read_json(path, Message("generate.description.file"))
    with within(path):
        listed = document if isinstance(document, list) else [document]
        records = [checked(each, Message("generate.description.operator"), dict) for each in listed]
        names = [entry(each, "op", str) or "" for each in records]
        if not records or not all(names):
            raise InputError("generate.description.no_op")
        alike = [index for index, each in enumerate(names) if same_name(each, name.type)]
        if not alike and len(records) > 1:
            raise unknown_name(Message("generate.description.operator"), name.type, names)
        index = alike[0] if alike else 0
        is_own = alike and re.fullmatch("[A-Z][A-Za-z0-9]*", names[index])
        return _description(records[index], names[index] if is_own else name.type)


def _description(record: dict[str, Any], op: str) -> Description:
    inputs, outputs = (
        [_operand(each) for each in _entries(record, key)] for key in ("input_desc", "output_desc")
    )
    attributes = [_attribute(each) for key in ("attr", "attr_desc") for each in _entries(record, key)]
    for names in (
        [each.name for each in inputs] + [each.name for each in attributes],
        [each.name for each in outputs],
    ):
        for name in names:
            if [each.upper() for each in names].count(name.upper()) > 1:
                raise InputError("generate.description.repeated", name=name)
    count = max((len(each.dtypes) for each in inputs + outputs), default=1)
    inputs, outputs = ([_in_all(each, count) for each in group] for group in (inputs, outputs))
    return Description(op, inputs, outputs, attributes)


def _entries(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    listed = [
        checked(each, Message("cases.an_entry", key=key), dict) for each in entry(record, key, list) or ()
    ]
    for each in listed:
        name = entry(each, "name", str) or ""
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or len(name) > MAX_NAME_CHARACTERS:
            raise InputError("generate.description.name", key=key, name=name[:60], limit=MAX_NAME_CHARACTERS)
    return listed


def _words(record: dict[str, Any], key: str) -> list[str]:
    given = entry(record, key, list, str) or []
    return [
        checked(each, key, str).strip() for each in (given.split(",") if isinstance(given, str) else given)
    ]


def _choice(what: str, word: str, known: Sequence[str]) -> str:
    if word not in known:
        raise unknown_name(Message("generate.description.value_of", key=what), word, known)
    return word


def _presence(record: dict[str, Any], known: Sequence[str]) -> str:
    return _choice("param_type", (entry(record, "param_type", str) or "required").lower(), known)


def _operand(record: dict[str, Any]) -> Operand:
    with within(record["name"]):
        dtypes = tuple(map(parse_dtype, _words(record, "type")))
        if not dtypes:
            raise InputError("generate.description.no_type")
        formats = tuple(
            _choice("format", each.upper(), _FORMATS.split()) for each in _words(record, "format")
        )
        if len(dtypes) == 1 and len(set(formats)) > 1:
            dtypes *= len(formats)
        return Operand(record["name"], _presence(record, _PRESENCES), dtypes, formats or ("ND",))


def _in_all(operand: Operand, count: int) -> Operand:
    """A list of one value holds for every combination."""

    def filled(values: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(values) != count and len(set(values)) > 1:
            raise InputError(
                "generate.description.lengths", name=operand.name, given=len(values), wanted=count
            )
        return values if len(values) == count else values[:1] * count

    return replace(operand, dtypes=filled(operand.dtypes), formats=filled(operand.formats))


def _attribute(record: dict[str, Any]) -> Attribute:
    name = record["name"]
    with within(name):
        spelling = re.sub("(?<=list)_?", "_", (entry(record, "type", str) or "").lower())
        kind: Any = _choice("type", _ATTRIBUTE_SPELLINGS.get(spelling, spelling), get_args(AttributeType))
        attribute = Attribute(name, kind, _presence(record, _PRESENCES[:2]) == "required")
    given = record.get("default_value", record.get("value"))
    if isinstance(given, str) and kind != "string":  # Lists are often written as in C++.
        given = given.translate(str.maketrans("{}", "[]"))
    if given in (None, "", {}):
        given = _EMPTY_VALUES.get(kind, [])
    return replace(attribute, default=typed_attributes({name: given}, [attribute], {})[name])
