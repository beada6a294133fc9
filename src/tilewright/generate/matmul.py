"""A matrix product on the cube, with bias and activation on the vector cores beside it."""

from tilewright.chips.ascend import FRACTAL
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.units import round_down
from tilewright.generate.elementwise import compile_equations
from tilewright.generate.formula.parsing import Equations, parse_equations
from tilewright.generate.formula.reference import numpy_lines
from tilewright.generate.graph.reference import numpy_helpers
from tilewright.generate.project import Blueprint, Target
from tilewright.plan.limits import whole_number
from tilewright.plan.mappings import CubeSteps
from tilewright.plan.matmul.cube_plan import plan_on_cube
from tilewright.plan.workloads import Matmul, Request

DEFAULT_SIZE = 4096
MAX_ACTIVATION_SCRATCH = 4


def matmul_blueprint(
    target: Target,
    m: int = DEFAULT_SIZE,
    n: int = DEFAULT_SIZE,
    k: int = DEFAULT_SIZE,
    transpose_b: bool = False,
    bias: bool = False,
    activation: str = "none",
) -> Blueprint:
    target.require_dtypes(Message("generate.kind.matmul"))
    dtype = max(target.dtypes, key=lambda each: each.size)
    sizes = (whole_number("M", m), whole_number("N", n), whole_number("K", k))
    work = Matmul(*sizes, dtype, dtype, transpose_b=transpose_b)
    plan = plan_on_cube(work, target.chip, Request(dataflow="os", buffers=2))
    assert isinstance(plan.steps, CubeSteps)
    equations = _activation(activation)
    # Fixpipe applies ReLU by itself. Anything more goes through the vector cores.
    is_relu = equations is not None and equations.lines == ["c = relu(x)"]
    is_mixed = bias or (equations is not None and not is_relu)
    listing = compile_equations(equations) if equations and is_mixed else None
    if listing and (listing.scalars.fields or len(listing.scratch) > MAX_ACTIVATION_SCRATCH):
        raise InputError("generate.error.activation_size", limit=MAX_ACTIVATION_SCRATCH)
    product = f"a @ b{'.T' * transpose_b}{' + bias' * bias}"
    base_m, base_n, base_k = plan.tile
    return Blueprint(
        target,
        "matmul",
        summary=[f"x = {product}", *equations.lines] if equations else [f"c = {product}"],
        inputs={"a": "[M,K]", "b": "[N,K]" if transpose_b else "[K,N]", **({"bias": "[N]"} if bias else {})},
        outputs=["c"],
        cases={
            "whole tiles": {"dims": {"M": 4 * base_m, "N": 2 * base_n, "K": 512}},
            "tails": {"dims": {"M": 333, "N": 777, "K": 555}},
            "any shape": {"dims": dict.fromkeys("MNK", "1..1200")},
        },
        headers=["cube.h", "rows.h"] if is_mixed else ["cube.h"],
        context={
            "transpose_b": transpose_b,
            "base_k": _whole_fractals(base_k),
            "load_k": _whole_fractals(plan.steps.chunk_k),
            "has_bias": bias,
            "is_mixed": is_mixed,
            "is_relu": is_relu,
            "listing": listing,
            "product": product,
            "helpers": numpy_helpers(equations.operations) if equations else {},
            "reference_lines": numpy_lines(equations) if equations else [],
        },
        plan=plan,
        planned_for=Message("generate.shape.matmul", m=m, n=n, k=k, dtype=dtype),
    )


def _whole_fractals(depth: int) -> int:
    """The planner counts floats in eights, and the kernel transposes them in squares of 16."""
    return max(FRACTAL, round_down(depth, FRACTAL))


def _activation(text: str) -> Equations | None:
    """A function's name, or a formula in `x`."""
    text = text.strip()
    if text.lower() == "none":
        return None
    equations = parse_equations(f"c = {text.lower()}(x)" if text.isidentifier() else f"c = {text}")
    if equations.inputs != ("x",) or len(equations.assignments) > 1:
        raise InputError("generate.error.activation")
    return equations
