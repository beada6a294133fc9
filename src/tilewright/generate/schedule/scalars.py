"""What is the same for every element: a literal in the kernel, or a field that the host works out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tilewright.generate.names import identifier
from tilewright.generate.schedule.instructions import Scalar, Value


@dataclass(frozen=True)
class HostScalars:
    """`scalars` are in the order of their arithmetic, attributes first. The kernel reads `used`."""

    scalars: Sequence[Scalar]
    used: Sequence[Scalar | float]

    @cached_property
    def fields(self) -> dict[Value, str]:
        """The tiling data's members: scalars, and the numbers that a kernel has no literal for."""
        return {
            each: self._names[each] if isinstance(each, Scalar) else _special_name(each)
            for each in self.used
            if isinstance(each, Scalar) or not math.isfinite(_as_float32(each))
        }

    def field_values(self) -> dict[str, str]:
        return {name: self._on_host(value, single=True) for value, name in self.fields.items()}

    def lines(self) -> list[str]:
        """Declares every scalar that a field needs."""
        needed = set(self.fields)
        for scalar in reversed(self.scalars):
            needed.update(scalar.operands if scalar in needed else ())
        lines = []
        for index, scalar in enumerate(self.scalars):
            value = scalar.expression.format(*map(self._on_host, scalar.operands))
            if scalar in needed:
                value = value or f"*attrs->GetAttrPointer<float>({index})"
                lines.append(f"const double {self._names[scalar]} = {value};")
        return lines

    def in_kernel(self, value: Scalar | float) -> str:
        if isinstance(value, Scalar) or not math.isfinite(_as_float32(value)):
            return f"tiling.{self._names[value] if isinstance(value, Scalar) else _special_name(value)}"
        return f"{np.float32(value)!s}f"

    @cached_property
    def _names(self) -> dict[Value, str]:
        unnamed = [scalar for scalar in self.scalars if not scalar.text]
        names: dict[Value, str] = {scalar: f"scalar{index}" for index, scalar in enumerate(unnamed)}
        named = (each for each in self.scalars if each.text)
        return names | {each: each.text if each.expression else identifier(each.text) for each in named}

    def _on_host(self, value: Value, *, single: bool = False) -> str:
        if not isinstance(value, float):
            return f"static_cast<float>({self._names[value]})" if single else self._names[value]
        number = _as_float32(value) if single else value
        return repr(number).replace("inf", "HUGE_VAL").replace("nan", 'std::nan("")')


def _as_float32(number: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def _special_name(number: float) -> str:
    return "notANumber" if math.isnan(number) else "plusInfinity" if number > 0 else "minusInfinity"
