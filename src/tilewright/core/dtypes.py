"""Element types, under every name that users spell them with."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, cast

from tilewright.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class DType:
    """`name` is NumPy's, `cpp` is Ascend C's, and `ge_name` and `ge_code` are the host API's."""

    name: str
    size: int
    kind: Literal["float", "int", "uint", "bool", "complex"]
    cpp: str
    ge_name: str
    ge_code: int
    aliases: tuple[str, ...] = ()

    @property
    def numpy(self) -> "np.dtype[Any]":
        import numpy as np

        if self.name == "bfloat16":
            import ml_dtypes

            return cast("np.dtype[Any]", np.dtype(ml_dtypes.bfloat16))
        return np.dtype(self.name)

    def __str__(self) -> str:
        return self.name


DTYPES = (
    DType("float16", 2, "float", "half", "DT_FLOAT16", 1, ("fp16", "f16")),
    DType("float32", 4, "float", "float", "DT_FLOAT", 0, ("fp32", "f32", "dt_float32")),
    DType("bfloat16", 2, "float", "bfloat16_t", "DT_BF16", 27, ("bf16", "dt_bfloat16")),
    DType("float64", 8, "float", "double", "DT_DOUBLE", 11, ("fp64", "f64")),
    DType("int8", 1, "int", "int8_t", "DT_INT8", 2, ("i8",)),
    DType("int16", 2, "int", "int16_t", "DT_INT16", 6, ("i16",)),
    DType("int32", 4, "int", "int32_t", "DT_INT32", 3, ("i32", "int")),
    DType("int64", 8, "int", "int64_t", "DT_INT64", 9, ("i64",)),
    DType("uint8", 1, "uint", "uint8_t", "DT_UINT8", 4, ("u8",)),
    DType("uint16", 2, "uint", "uint16_t", "DT_UINT16", 7, ("u16",)),
    DType("uint32", 4, "uint", "uint32_t", "DT_UINT32", 8, ("u32",)),
    DType("uint64", 8, "uint", "uint64_t", "DT_UINT64", 10, ("u64",)),
    DType("bool", 1, "bool", "bool", "DT_BOOL", 12),
    DType("complex64", 8, "complex", "complex64", "DT_COMPLEX64", 16),
)
DTYPE_OF_CPP = {dtype.cpp: dtype for dtype in DTYPES}
DTYPE_OF_CODE = {dtype.ge_code: dtype for dtype in DTYPES}
_BY_SPELLING = {
    spelling.lower(): dtype
    for dtype in DTYPES
    for spelling in (dtype.name, dtype.cpp, dtype.ge_name, *dtype.aliases)
}


def parse_dtype(spelling: object) -> DType:
    """Read a name such as `half`, `fp16` or `ge::DT_FLOAT16`, or a NumPy or torch dtype."""
    if isinstance(spelling, DType):
        return spelling
    # A NumPy dtype has a name, which ignores byte order; a scalar type such as np.float16 has a __name__.
    text = str(getattr(spelling, "name", None) or getattr(spelling, "__name__", spelling))
    bare = text.strip().lower().rpartition("::")[2].rpartition(".")[2]
    if bare not in _BY_SPELLING:
        raise unknown_name("dtype", text, (dtype.name for dtype in DTYPES))
    return _BY_SPELLING[bare]


def dtype_of_ge_code(code: int) -> DType:
    if code not in DTYPE_OF_CODE:
        raise InputError(f"ge::DataType {code} is not an element type that Tilewright knows")
    return DTYPE_OF_CODE[code]
