"""An operator's prototype and inference functions against each other, and against the reference."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from tilewright.core.dtypes import DTYPE_OF_CODE
from tilewright.core.faults import CallSite, Fault
from tilewright.core.messages import say
from tilewright.core.prototype import Shape
from tilewright.run.operator.definition import DT_UNDEFINED, Definition, Operand
from tilewright.run.operator.host_call import HostCall, agreeing_combinations, members_of
from tilewright.source.includes import read_source
from tilewright.source.lexing import line_at
from tilewright.source.sources import Sources

_INFER_SHAPE = re.compile(rb"\bInferShapeContext\s*\*")
_INFER_DTYPE = re.compile(rb"\bInferDataTypeContext\s*\*")
_INTEGERS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


@dataclass(frozen=True)
class Inferred:
    """What the host code says of an output. `shape` is None if it says nothing, or leaves a size open."""

    dtype_code: int
    shape: Shape | None


def list_faults(definition: Definition, host: Sources) -> Iterator[Fault]:
    """The i-th entries of all these lists make one combination, so they must be equally long."""
    lists = [(each, *listed) for each in definition.operands for listed in each.list_lengths.items()]
    if not lists:
        return
    first, first_call, wanted = lists[0]
    for operand, call, length in lists:
        if length != wanted:
            facts = {"name": operand.name, "list": call, "length": length}
            facts |= {"first": first.name, "first_list": first_call, "wanted": wanted}
            # Only an operand with FormatList has no Format.
            is_beside_list = call == "UnknownShapeFormat" and "Format" not in operand.list_lengths
            kind = "prototype.beside_format_list" if is_beside_list else "prototype.lists_differ"
            yield Fault(kind, _declaration_of(operand.name, host), facts=facts)


def operand_faults(definition: Definition, host: Sources) -> Iterator[Fault]:
    for operand in definition.operands:
        if not _initial_values_fit(operand):
            site = _declaration_of(operand.name, host)
            yield Fault("prototype.initial_values", site, facts={"name": operand.name})
        if operand.form == "array" and operand.listed_dtypes and not _is_one_kind_of_array(operand):
            site = _declaration_of(operand.name, host)
            yield Fault("prototype.value_depend", site, facts={"name": operand.name})


def _initial_values_fit(operand: Operand) -> bool:
    values, codes = operand.initial_values, operand.listed_dtypes
    if len(values) < 2 or not codes:
        return True
    pairs = set(zip(codes, map(str, values), strict=False))
    return len(values) == len(codes) and len(pairs) == len(set(codes))


def _is_one_kind_of_array(operand: Operand) -> bool:
    names = {str(DTYPE_OF_CODE.get(code)) for code in operand.listed_dtypes}
    return names in ({"float32"}, {"bool"}) or ("int64" in names and names <= _INTEGERS)


def attribute_faults(definition: Definition, host: Sources) -> Iterator[Fault]:
    for attribute in definition.prototype.attributes:
        if keyword.iskeyword(attribute.name):
            site = _declaration_of(attribute.name, host)
            yield Fault("prototype.keyword", site, facts={"name": attribute.name})


def inference_faults(
    call: HostCall, inferred: Mapping[str, Inferred], expected: Mapping[str, Shape], host: Sources
) -> Iterator[Fault]:
    """`expected` are the shapes of the reference's results.

    msopgen writes functions that copy the first input. Single-operator calls never run them, so working
    projects often leave them as they are, and that is told apart from a function that someone got wrong.
    """
    first = next((each.type for each in call.inputs.values()), None)
    for operand in call.definition.outputs:
        answer, name = inferred.get(operand.name), operand.name
        if answer is None or name not in expected:
            continue
        if answer.shape is not None and _differ(answer.shape, expected[name]):
            is_unedited = not answer.shape or (first and answer.shape == first.shape)
            facts: dict[str, object] = {
                "name": name,
                "given": list(answer.shape),
                "wanted": list(expected[name]),
            }
            kind = "inference.unedited_shape" if is_unedited else "inference.shape"
            yield Fault(kind, _site_of(_INFER_SHAPE, host), facts=facts)
        allowed = {operand.dtype_codes[index] for index in _combinations_for_inputs(call)}
        if not allowed & {answer.dtype_code, DT_UNDEFINED}:
            given = DTYPE_OF_CODE.get(
                answer.dtype_code, say("run.what.numbered_dtype", code=answer.dtype_code)
            )
            facts = {"name": name, "given": given, "wanted": call.outputs[name].type.dtype}
            kind = "inference.unedited_dtype" if first and given == first.dtype else "inference.dtype"
            yield Fault(kind, _site_of(_INFER_DTYPE, host), facts=facts)


def _combinations_for_inputs(call: HostCall) -> Sequence[int]:
    operands = call.definition.inputs
    stated = [
        (each, tensor.type.dtype) for each in operands for tensor in members_of(each, call.inputs).values()
    ]
    return agreeing_combinations(call.definition, stated)


def _differ(inferred: Shape, expected: Shape) -> bool:
    """A reference may drop, keep or merge dimensions as it likes, but not reorder them."""
    ours, theirs = ([size for size in shape if size != 1] for shape in (inferred, expected))
    return prod(ours) != prod(theirs) or (prod(ours) > 0 and len(ours) == len(theirs) and ours != theirs)


def _site_of(pattern: re.Pattern[bytes], host: Sources) -> CallSite | None:
    found = host.search(pattern)
    return found.site if found else None


def _declaration_of(name: str, host: Sources) -> CallSite | None:
    """The last one, which is the one in the #else where there are two."""
    pattern = re.compile(rb'\b(?:Input|Output|Attr)\s*\(\s*"%s"' % re.escape(name.encode(errors="replace")))
    texts = {path: read_source(path) for path in host.code}
    sites = [
        CallSite(str(path), line_at(text, match.start()))
        for path, text in texts.items()
        for match in pattern.finditer(text)
    ]
    return sites[-1] if sites else None
