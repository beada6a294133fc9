"""One test of an operator, as the user describes it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from tilewright.cases.compare import Tolerance
from tilewright.cases.contents import Source, is_plain_type, type_of
from tilewright.cases.formula import Dims
from tilewright.cases.reference import Reference
from tilewright.cases.specs import TensorSpec
from tilewright.core.errors import InputError
from tilewright.core.prototype import Parameter, parameter_of

T = TypeVar("T")

_SIZE = r"\s*([0-9]{1,18})\s*"
_RANGE = re.compile(rf"{_SIZE}\.\.{_SIZE}(?::{_SIZE})?")


@dataclass(frozen=True)
class Case:
    """The tensors of a list go by `name.0`, `name.1`. `dims` holds the sizes that each dimension may take.

    `attrs` are an operator's attributes or a bare kernel's scalars; `block_dim` is for a bare kernel.
    `tolerance` holds for all outputs, but for what `output_tolerances` states for one of them.
    """

    name: str = ""
    inputs: Mapping[str, Source] = field(default_factory=dict)
    outputs: Mapping[str, Source] = field(default_factory=dict)
    attrs: Mapping[str, object] = field(default_factory=dict)
    inout: tuple[str, ...] = ()
    dims: Mapping[str, Sequence[int]] = field(default_factory=dict)
    reference: Reference | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    seed: int | None = None
    block_dim: int | str | None = None
    output_tolerances: Mapping[str, Tolerance] = field(default_factory=dict)
    expects_failure: bool = False

    @property
    def sizes(self) -> dict[str, int]:
        """The dimensions that can take just one size."""
        return {name: sizes[0] for name, sizes in self.dims.items() if len(sizes) == 1}

    @property
    def formula_dims(self) -> tuple[str, ...]:
        """The dimensions that the attributes or the block count name."""
        words = re.findall(r"\w+", " ".join(map(str, [*self.attrs.values(), self.block_dim])))
        return tuple(name for name in self.dims if name in words)

    @property
    def symbols(self) -> tuple[str, ...]:
        """The dimensions in use."""
        sources = (*self.inputs.values(), *self.outputs.values())
        in_shapes = (symbol for each in sources if isinstance(each, TensorSpec) for symbol in each.symbols)
        return tuple(dict.fromkeys((*in_shapes, *self.formula_dims)))

    @property
    def free_symbols(self) -> tuple[str, ...]:
        return tuple(name for name in self.symbols if name not in self.sizes)

    @property
    def prefilled_outputs(self) -> dict[str, Source]:
        """Those that are given contents, and not just a type."""
        return {name: source for name, source in self.outputs.items() if not is_plain_type(source)}

    def tolerance_of(self, output: str) -> Tolerance:
        """A list's tolerance holds for each of its tensors."""
        tolerance = self.tolerance
        for name in (parameter_of(output), output):
            tolerance = tolerance.overlaid(self.output_tolerances.get(name, Tolerance()))
        return tolerance

    def at(self, sizes: Dims) -> "Case":
        return replace(self, dims={**self.dims, **{name: (size,) for name, size in sizes.items()}})

    def overlaid(self, top: "Case") -> "Case":
        """With whatever `top` states in place of this case's own."""
        own = {name: each.overlaid(top.tolerance) for name, each in self.output_tolerances.items()}
        stated = {name: own.get(name, each).overlaid(each) for name, each in top.output_tolerances.items()}
        return Case(
            name=top.name or self.name,
            inputs={**self.inputs, **top.inputs},
            outputs={**self.outputs, **top.outputs},
            attrs={**self.attrs, **top.attrs},
            inout=top.inout or self.inout,
            dims={**self.dims, **top.dims},
            reference=top.reference or self.reference,
            tolerance=self.tolerance.overlaid(top.tolerance),
            output_tolerances=own | stated,
            seed=self.seed if top.seed is None else top.seed,
            block_dim=self.block_dim if top.block_dim is None else top.block_dim,
            expects_failure=self.expects_failure or top.expects_failure,
        )


def described(case: Case) -> dict[str, str]:
    """The inputs of a bound case, as `--input` reads them; an array shows its type."""
    return {
        name: str(each if isinstance(each, TensorSpec) else type_of(each))
        for name, each in case.inputs.items()
    }


def with_tolerances(case: Case, values: Mapping[str, Mapping[str, Any]]) -> Case:
    """`values` holds, for fields of `Tolerance`, a value by output. The name "" stands for all outputs."""
    names = dict.fromkeys(name for by_output in values.values() for name in by_output)
    found = {name: Tolerance(**{key: each.get(name) for key, each in values.items()}) for name in names}
    return replace(case, tolerance=found.pop("", Tolerance()), output_tolerances=found)


def case_text(case: Mapping[str, str]) -> str:
    return " ".join(f"{name}={text}" for name, text in case.items())


def parse_sizes(text: str) -> Sequence[int]:
    """What a dimension may take: `128`, `1,15,17`, `1..4096` or `2048..65536:2048`, ends included."""
    sizes: Sequence[int] = ()
    if match := _RANGE.fullmatch(text):
        step = int(match[3] or 1)
        sizes = range(int(match[1]), int(match[2]) + 1, step) if step else ()
    elif all(re.fullmatch(_SIZE, item) for item in text.split(",")):
        sizes = sorted({int(item.strip()) for item in text.split(",")})
    if not sizes:
        raise InputError("cases.bad_sizes", text=text)
    return sizes


def grouped(tensors: Mapping[str, T], parameters: Sequence[Parameter]) -> dict[str, T | list[T] | None]:
    """By parameter, in the order declared: a list for a list, and None for what is absent."""
    return {
        each.name: (
            [tensor for name, tensor in tensors.items() if parameter_of(name) == each.name]
            if each.presence == "list"
            else tensors.get(each.name)
        )
        for each in parameters
    }


def by_parameter(tensors: Mapping[str, T]) -> dict[str, T | list[T]]:
    """As `grouped`, where only the names tell which belong to a list."""
    found: dict[str, Any] = {}
    for name, tensor in tensors.items():
        if name == parameter_of(name):
            found[name] = tensor
        else:
            found.setdefault(parameter_of(name), []).append(tensor)
    return found


def members(values: Mapping[str, Any], lists: Sequence[str]) -> dict[str, Any]:
    """The reverse of `grouped`. `lists` names the parameters that are lists."""
    tensors: dict[str, Any] = {}
    for name, value in values.items():
        if name in lists and isinstance(value, list | tuple):
            tensors |= {f"{name}.{index}": member for index, member in enumerate(value)}
        elif value is not None:
            tensors[f"{name}.0" if name in lists else name] = value
    return tensors
