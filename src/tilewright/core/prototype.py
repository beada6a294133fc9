"""An operator's interface, and the type and shape of one tensor."""

from dataclasses import dataclass
from math import prod
from typing import Literal

from tilewright.core.dtypes import DType

MAX_RANK = 25  # What gert::Shape holds.

Shape = tuple[int, ...]
AttributeType = Literal[
    "bool", "int", "float", "string", "list_bool", "list_int", "list_float", "list_list_int"
]


@dataclass(frozen=True)
class TensorType:
    dtype: DType
    shape: Shape

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.size

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Parameter:
    """An input or output. Its dtype in the operator's i-th combination is `dtypes[i]`.

    That is None for an element type that has no NumPy form. A `list` takes any number of tensors.
    """

    name: str
    presence: Literal["required", "optional", "list"]
    dtypes: tuple[DType | None, ...]
    initial_value: float | None = None


@dataclass(frozen=True)
class Attribute:
    name: str
    type: AttributeType
    required: bool
    default: object = None


@dataclass(frozen=True)
class Prototype:
    """`chips` are the names given to AddConfig, such as `ascend910b`."""

    name: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: tuple[Attribute, ...] = ()
    chips: tuple[str, ...] = ()


def parameter_of(tensor_name: str) -> str:
    """`xs` for `xs.0`."""
    return tensor_name.partition(".")[0]
