"""The cube's layouts, from their definitions."""

import ml_dtypes
import numpy as np

# In the order in which test kernels number them. An int4 is held in an int8 until it is packed.
TYPES = ("float16", "bfloat16", "float32", "int8", "int4")
LINE = {"float16": 16, "bfloat16": 16, "float32": 8, "int8": 32, "int4": 64}


def numpy_type(name):
    return np.dtype({"bfloat16": ml_dtypes.bfloat16, "int4": np.int8}.get(name, name))


def sum_type(name):
    return "int32" if name.startswith("int") else "float32"


def whole_numbers(name, *shape, seed=0):
    """Small enough that their products and sums are exact in any order."""
    limit = 128 if name == "int8" else 8
    return np.random.default_rng([seed, *shape]).integers(-limit, limit, shape).astype(numpy_type(name))


def padded(matrix, rows, columns, value=0):
    widths = [(0, -length % granule) for length, granule in zip(matrix.shape, (rows, columns), strict=True)]
    return np.pad(matrix, widths, constant_values=value)


def tiles(matrix, rows, columns, value=0):
    """Indexed by the tile's row and column, and then by the element's."""
    whole = padded(matrix, rows, columns, value)
    return whole.reshape(-1, rows, whole.shape[1] // columns, columns).swapaxes(1, 2)


def zz(matrix, line, value=0):
    return tiles(matrix, 16, line, value).ravel()


def nz(matrix, line, value=0):
    return tiles(matrix, 16, line, value).swapaxes(0, 1).ravel()


def zn(matrix, line, value=0):
    return nz(matrix.T, line, value)


def packed(name, values):
    """The bytes that memory holds."""
    flat = np.ascontiguousarray(values).ravel().view(np.uint8)
    return flat[::2] & 15 | flat[1::2] << 4 if name == "int4" else flat


def sparse_factor(k, n):
    """A right factor with two zeros in each four along k; its other elements; and their index, in Zn."""
    held = whole_numbers("int8", k // 2, n)
    places = np.sort(np.random.default_rng(0).random((k // 4, 4, n)).argsort(axis=1)[:, :2], axis=1)
    whole = np.zeros((k // 4, 4, n))
    np.put_along_axis(whole, places, held.reshape(-1, 2, n), axis=1)
    index = zn((places - [[0], [1]]).reshape(-1, n), 32).reshape(-1, 4) @ [1, 4, 16, 64]
    return whole.reshape(k, n), held, index.astype(np.uint8)
