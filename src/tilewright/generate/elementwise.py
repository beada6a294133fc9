"""A formula as a listing, for the activation of a matmul."""

from tilewright.generate.formula.cpp import Listing
from tilewright.generate.formula.lowering import lower
from tilewright.generate.formula.parsing import Equations
from tilewright.generate.formula.placement import place


def compile_equations(equations: Equations) -> Listing:
    program = lower(equations)
    return Listing(program, place(program), [*equations.inputs, *equations.outputs])
