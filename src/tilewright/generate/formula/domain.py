"""Inputs for which a formula has a finite value, since a case with none verifies nothing."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from tilewright.cases.contents import new_array
from tilewright.cases.specs import parse_spec
from tilewright.core.dtypes import DType
from tilewright.generate.formula.parsing import Equations
from tilewright.generate.formula.reference import numpy_lines
from tilewright.generate.graph.reference import numpy_helpers

_NEED_POSITIVE_INPUTS = {"log", "log2", "log10", "sqrt", "rsqrt"}
_BOUNDS = ("", ":0.01..1", ":1..10", ":-10..10", ":-1000..1000")
_SEEDS = 32


def finite_draw(equations: Equations, attributes: Mapping[str, float], dtype: DType) -> tuple[str, int]:
    """The bounds for all inputs, and a seed with which the first element of an output is finite."""
    helpers = numpy_helpers(equations.operations).items()
    # These lines are written from the parsed terms, and hold none of the user's text but checked names.
    lines = [*(f"def {signature}: return {body}" for signature, body in helpers), *numpy_lines(equations)]
    code = compile("\n".join(lines), "reference", "exec")
    usual = _BOUNDS[bool(equations.operations & _NEED_POSITIVE_INPUTS)]
    for bounds in dict.fromkeys((usual, *_BOUNDS)):
        spec = parse_spec(f"{dtype}[1]{bounds}")
        for seed in range(_SEEDS):
            names: dict[str, Any] = {"np": np, "math": math}
            names |= {name: np.float64(value) for name, value in attributes.items()}
            names |= {name: new_array(spec, name=name, seed=seed).astype(float) for name in equations.inputs}
            # Python's own numbers raise where NumPy's give infinity.
            with np.errstate(all="ignore"), suppress(ArithmeticError):
                exec(code, names)
                if any(np.isfinite(names[name]).all() for name in equations.outputs):
                    return bounds, seed
    return usual, 0
