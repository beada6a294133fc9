"""Run UB tensors through lines of Ascend C. All lines of one `UbLines` share one compile.

    LINES = UbLines()
    ADD = LINES.add("Add(z, x, y, n);", z=blank(128, "half"), x=..., y=..., n=100)

    def test_add():
        ran = ADD.run(x=x, y=y, n=7)   # or the values given above; shapes may change, dtypes may not
        assert ran.kinds == [] and (ran["z"][:7] == (x + y)[:7]).all() and ran.undefined("z")[7:].all()

Lines must be added while the module is imported. An array becomes a LocalTensor in a TBuf of its own size,
and its masked elements are undefined. An int becomes an int64_t, a float a float, and `Bits` a uint64_t[2].
`pipe` is in scope too.
"""

import atexit
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import ml_dtypes
import numpy as np

import tilewright
from tilewright.chips import load_chip
from tilewright.findings import Circumstances, grade
from tilewright.project import discover
from tilewright.run.kernel.runner import KernelRunner
from tilewright.run.options import Options

DTYPES = {
    "half": np.dtype("float16"),
    "bfloat16_t": np.dtype(ml_dtypes.bfloat16),
    "float": np.dtype("float32"),
    "bool": np.dtype("bool"),
    **{f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
_C_TYPES = {dtype: name for name, dtype in DTYPES.items()}
_INCLUDE_DIRS = (Path(__file__).parent, Path(tilewright.__file__).parent / "native" / "src")
_ALL_BITS = 2**64 - 1


class Bits(int):
    """A mask of 128 bits."""


def blank(count, c_type):
    """A tensor that nothing has written."""
    return np.ma.masked_array(np.zeros(count, DTYPES[c_type]), mask=True)


@dataclass(frozen=True)
class Ran:
    """The tensors afterwards, as flat arrays, and what was reported."""

    arrays: dict
    undefined_bytes: dict
    faults: tuple

    def __getitem__(self, name):
        return self.arrays[name]

    def undefined(self, name):
        """Whether each element has an undefined bit."""
        return self.undefined_bytes[name].reshape(len(self[name]), -1).any(axis=1)

    def undefined_bits(self, name):
        return np.unpackbits(self.undefined_bytes[name], bitorder="little").astype(bool)

    @property
    def kinds(self):
        return [fault.kind for fault in self.faults]

    @property
    def codes(self):
        return [(finding.code, finding.severity) for finding in grade(self.faults, Circumstances(Path()))]


@dataclass(frozen=True)
class Line:
    lines: "UbLines"
    number: int
    code: str
    values: dict

    def __str__(self):
        return self.code

    def run(self, *, timing_only=False, **values):
        values = {**self.values, **values}
        assert values.keys() == self.values.keys()
        numbers, spans, data, undefined = [], {}, [], []
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                assert value.dtype == self.values[name].dtype, name
                start = sum(map(len, data))
                spans[name] = slice(start, start + value.nbytes)
                numbers += [start, value.nbytes]
                data.append(np.ma.getdata(value).ravel().view(np.uint8))
                undefined.append(np.repeat(np.ma.getmaskarray(value).ravel(), value.itemsize))
            elif isinstance(self.values[name], float):
                numbers += [int(np.float32(value).view(np.uint32)), 0]
            else:
                numbers += [int(value) & _ALL_BITS, int(value) >> 64 & _ALL_BITS]
        data, undefined = (np.concatenate([*parts, [0]]).astype(np.uint8) for parts in (data, undefined))
        faults = self.lines.launch(
            [self.number, np.array([*numbers, 0], np.uint64), data, undefined], timing_only
        )
        return Ran(
            arrays={name: data[span].copy().view(values[name].dtype) for name, span in spans.items()},
            undefined_bytes={name: undefined[span] for name, span in spans.items()},
            faults=faults,
        )

    def source(self):
        declarations = " ".join(_declaration(name, value) for name, value in self.values.items())
        return f"void line_{self.number}(Harness& given, TPipe& pipe) {{ {declarations}\n{self.code}\n}}\n"


class UbLines:
    """`preamble` is C++ to put before the lines, such as includes and helper functions."""

    def __init__(self, preamble="", *, auto_sync=True, chip="Ascend910B1"):
        self._chip = chip
        self._auto_sync = auto_sync
        self._preamble = preamble
        self._lines = []

    def add(self, code, /, **values):
        assert "runner" not in vars(self), "the lines have been compiled already"
        self._lines.append(Line(self, len(self._lines), code, values))
        return self._lines[-1]

    @cached_property
    def runner(self):
        folder = tempfile.TemporaryDirectory()
        atexit.register(folder.cleanup)
        path = Path(folder.name) / "lines.cpp"
        path.write_text(self._source())
        chip = load_chip(self._chip)
        options = Options(chip, include_dirs=_INCLUDE_DIRS, debug=True)
        runner = KernelRunner(discover(path, kernel="lines"), options)
        atexit.register(runner.close)
        return runner

    def launch(self, arguments, timing_only):
        chip = self.runner.setup.chip
        options = Options(chip, threads=1, timing_only=timing_only, auto_sync=self._auto_sync)
        faults = self.runner.call(arguments, 1, options).faults
        # Unrelated lines share one process, and some leave saturation on.
        return tuple(each for each in faults if each.kind != "register.saturation-inherited")

    def _source(self):
        table = ", ".join(f"line_{line.number}" for line in self._lines)
        return f"""#include "ub.h"
using namespace AscendC;
{self._preamble}
{"".join(line.source() for line in self._lines)}
__global__ __vector__ void lines(int32_t line, GM_ADDR numbers, GM_ADDR data, GM_ADDR undefined) {{
    static constexpr void (*kLines[])(Harness&, TPipe&) = {{{table}}};
    Harness harness(numbers, data, undefined);
    kLines[line](harness, harness.pipe);
    harness.hand_back();
}}
"""


def _declaration(name, value):
    if isinstance(value, np.ndarray):
        return f"auto {name} = given.tensor<{_C_TYPES[value.dtype]}>();"
    if isinstance(value, Bits):
        return f"uint64_t* {name} = given.next();"
    return f"const auto {name} = given.number<{'float' if isinstance(value, float) else 'int64_t'}>();"
