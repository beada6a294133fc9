"""The kind `matmul`: a product with a bias and an activation, as a formula."""

import ast
import re
from dataclasses import replace

from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.generate.graph.plain import PlainFormula
from tilewright.generate.graph.syntax import split_equations, tree_of
from tilewright.generate.project import Blueprint, Target
from tilewright.generate.shaped import shaped_blueprint
from tilewright.plan.limits import whole_number
from tilewright.plan.matmul.cube_plan import plan_on_cube
from tilewright.plan.workloads import Matmul, Request

DEFAULT_SIZE = 4096
_CASES: dict[str, dict[str, object]] = {
    "whole tiles": {"dims": {"M": 512, "N": 512, "K": 512}},
    "tails": {"dims": {"M": 333, "N": 777, "K": 555}},
    "split K": {"dims": {"M": 19, "N": 37, "K": 20_011}},
    "any shape": {"dims": dict.fromkeys("MNK", "1..1200")},
}


def matmul_blueprint(
    target: Target,
    m: int = DEFAULT_SIZE,
    n: int = DEFAULT_SIZE,
    k: int = DEFAULT_SIZE,
    transpose_b: bool = False,
    bias: bool = False,
    activation: str = "none",
) -> Blueprint:
    """The sizes are only those of the plan, for the tiling function chooses at every call."""
    target.require_dtypes(Message("generate.kind.matmul"))
    dtype = max(target.dtypes, key=lambda each: each.size)
    sizes = (whole_number("M", m), whole_number("N", n), whole_number("K", k))
    plan = plan_on_cube(
        Matmul(*sizes, dtype, dtype, transpose_b=transpose_b), target.chip, Request(buffers=2)
    )
    inputs = {"a": "[M,K]", "b": "[N,K]" if transpose_b else "[K,N]", **({"bias": "[N]"} if bias else {})}
    formula = activated("c", f"a @ b{'.T' * transpose_b}{' + bias' * bias}", activation)
    return replace(
        shaped_blueprint(target, formula, inputs | {"a": "[...,M,K]"}),
        inputs=inputs,
        cases=_CASES,
        plan=plan,
        planned_for=Message("generate.shape.matmul", m=m, n=n, k=k, dtype=dtype),
    )


def activated(result: str, value: str, activation: str) -> str:
    """The equations for `result`. An activation is a function's name, or a formula in `x`."""
    text = activation.strip()
    if text.lower() == "none":
        return f"{result} = {value}"
    plain = PlainFormula(())
    for name, source in split_equations(f"c = {text.lower()}(x)" if text.isidentifier() else f"c = {text}"):
        plain.add(name, tree_of(source))
    if plain.inputs != ["x"] or len(plain.equations) > 1:
        raise InputError("generate.error.activation")
    # A convolution has an input of that name.
    formula = re.sub(r"\bx\b", "_x", ast.unparse(plain.equations[0][1]))
    return f"_x = {value}; {result} = {formula}"
