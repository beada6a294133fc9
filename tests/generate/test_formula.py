"""The formula's way to instructions, followed in NumPy so that nothing need be compiled."""

import math
import operator
from contextlib import suppress
from functools import cache, partial
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.formulas import PLAIN_FUNCTIONS, random_formula
from support.refusals import refused

from tilewright.cases.case import Case
from tilewright.cases.contents import new_array
from tilewright.cases.expected import evaluate, oracle_for
from tilewright.cases.judging import judge
from tilewright.cases.reference import Function
from tilewright.cases.specs import parse_spec
from tilewright.chips import load_ascend_chip
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.prototype import Parameter, Prototype
from tilewright.generate.names import operator_name
from tilewright.generate.project import Target, render_project
from tilewright.generate.schedule.instructions import Scalar, Tile
from tilewright.generate.schedule.placement import data_sources
from tilewright.generate.shaped import plain_blueprint


def target(dtypes="float16", chip="Ascend910B1"):
    return Target(operator_name("Fused"), tuple(map(parse_dtype, dtypes.split())), load_ascend_chip(chip))


TARGET = target()
NUMPY_NAMES = {
    **{
        "Sub": "subtract",
        "Mul": "multiply",
        "Div": "divide",
        "Max": "maximum",
        "Min": "minimum",
        "Ln": "log",
    },
    **{"Adds": "add", "Muls": "multiply", "Maxs": "maximum", "Mins": "minimum", "Select": "where"},
    **{"Asin": "arcsin", "Acos": "arccos", "Atan": "arctan", "Duplicate": "float64"},
}


def pass_of(blueprint):
    return blueprint.context["schedule"].stages[0].passes[0]


def follow(blueprint, inputs, attributes):
    """The outputs' buffers, after every call has written the buffer that it was given."""
    placed = pass_of(blueprint)
    buffers = {f"{name}In": array for name, array in zip(blueprint.inputs, inputs, strict=True)}

    def value(each):
        if isinstance(each, Scalar):
            numbers = [f"({value(operand)})" for operand in each.operands]
            return eval(each.expression.format(*numbers) or each.text, dict(attributes))
        return buffers[placed.buffers[each].name] if isinstance(each, Tile) else each

    def function(step):
        mode = step.mode.replace(":", "_").rpartition("_")[2].lower()
        if step.kind == "mask":
            return getattr(operator, mode)
        if step.instruction == "Erf":
            return np.vectorize(math.erf)
        name = mode if step.kind == "integral" else step.instruction.lower()
        return getattr(np, NUMPY_NAMES.get(step.instruction, name))

    for call in placed.body:
        values = list(map(value, call.reads))
        buffers[placed.buffers[call.writes[0]].name] = (
            function(call.step)(*values) if call.step else values[0]
        )
    return [buffers[f"{name}Out"] for name in blueprint.outputs]


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(["float16", "float32", "bfloat16 float32"]))
def test_placed_instructions_compute_the_reference(seed, dtypes):
    text, attributes = random_formula(Random(seed), PLAIN_FUNCTIONS)
    blueprint = plain_blueprint(target(dtypes), text, attributes)
    helpers = {"np": np, "erf": np.vectorize(math.erf), **attributes}
    inputs = {name: np.random.default_rng([seed, ord(name)]).uniform(-2, 2, 50) for name in blueprint.inputs}
    with np.errstate(all="ignore"):
        expected = dict(inputs)
        exec("\n".join(blueprint.context["reference_lines"]), helpers, expected)
        actual = follow(blueprint, list(inputs.values()), attributes)
    for name, array in zip(blueprint.outputs, actual, strict=True):
        np.testing.assert_allclose(array, expected[name], rtol=1e-7, atol=1e-12, err_msg=text)


@cache
def formula_with_steps(seed):
    text, attributes = random_formula(Random(seed), ["floor", "round", "sign", "exp", "log", "sin", "abs"])
    return text, attributes, plain_blueprint(TARGET, text, attributes)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("values", ["-1..1", "-50..50", "-1e-4..1e-4", "-4..4:steps(0.5)"])
def test_the_default_tolerance_passes_formulas_with_steps_computed_in_float(dtype, values):
    for seed in range(12):
        text, attributes, blueprint = formula_with_steps(seed)

        def reference(blueprint, **names):
            exec("\n".join(blueprint.context["reference_lines"]), {"np": np}, names)
            return {name: names[name] for name in blueprint.outputs}

        spec = parse_spec(f"{dtype}[2000]:{values}")
        sides = [
            tuple(Parameter(name, "required", ()) for name in side)
            for side in (blueprint.inputs, blueprint.outputs)
        ]
        case = Case(
            inputs=dict.fromkeys(blueprint.inputs, spec),
            attrs=attributes,
            reference=Function(partial(reference, blueprint)),
        )
        oracle = oracle_for(case, Prototype("Fused", *sides))
        inputs = {name: new_array(spec, name=name, seed=0) for name in blueprint.inputs}
        with np.errstate(all="ignore"):
            results = follow(blueprint, [*map(np.float32, inputs.values())], attributes)
            actual = {
                name: np.resize(each, 2000).astype(spec.dtype.numpy)
                for name, each in zip(blueprint.outputs, results, strict=True)
            }
        assert all(each.matches for each in judge(case, oracle, actual, evaluate(oracle, inputs))), text


def test_inputs_are_ordered_as_they_first_appear():
    text = "_t = y if w > k else x\nz = _t * np.exp(v)  # gate\r\nu = z + x;"
    blueprint = plain_blueprint(TARGET, text, {"k": 1.0})
    assert (list(blueprint.inputs), blueprint.outputs) == (["y", "w", "x", "v"], ["z", "u"])


def test_without_declared_inputs_every_result_is_a_float_and_numpys_names_are_free():
    text = "a = softmax > 0; b = (sum > 0) + (int8 > 0) * 2**-1; c = np.max(sum, 3000000000)"
    blueprint = plain_blueprint(TARGET, text)
    assert {dtype.name for name in "abc" for dtype in blueprint.dtypes_of(name)} == {"float16"}
    results = follow(blueprint, [np.array([-1.0, 1]), np.array([1.0, 1]), np.array([1.0, -1])], {})
    assert [each.tolist() for each in results] == [[0, 1], [1.5, 1], [3e9, 3e9]]


def test_a_long_chain_needs_no_scratch():
    text = "_t0 = x;" + "".join(f"_t{i + 1}=abs(_t{i})-1;" for i in range(450)) + "z = _t450"
    assert pass_of(plain_blueprint(target("float32"), text)).scratch == []


def test_shared_parts_are_computed_once_and_scalars_on_the_host():
    blueprint = plain_blueprint(target("float32"), "z = exp(x) * (1 - beta) + exp(x) ** 2", {"beta": 0.5})
    assert [call.step.instruction for call in pass_of(blueprint).body] == ["Exp", "Muls", "Mul", "Add"]


@pytest.mark.parametrize("text", ["z = x * sigmoid(x) + 2 * y", "z = exp(x) * x - abs(y) * y", "z = tanh(x)"])
def test_two_sources_lie_half_a_turn_apart(text):
    placed = pass_of(plain_blueprint(TARGET, text))
    for call in (each for each in placed.body if each.step and each.step.instruction != "Div"):
        sides = [placed.buffers[tile].side for tile in data_sources(call, placed.builder)]
        assert len(set(sides)) == len(sides)


@pytest.mark.parametrize(
    ("text", "stays_half"),
    [
        ("z = relu(x + y)", True),
        ("z = -abs(x) * 0.5", True),
        ("z = x + y + w", False),
        ("z = x * 0.1", False),
        ("z = where(x * y > 0, x, y)", False),
    ],
)
def test_half_is_widened_unless_it_rounds_once(text, stays_half):
    assert plain_blueprint(TARGET, text).context["schedule"].stays_half == stays_half


def test_half_is_widened_where_the_chip_would_flush_it():
    on_chips = (plain_blueprint(target(chip=chip), "z = x / y") for chip in ("Ascend910B1", "Ascend950PR"))
    assert [each.context["schedule"].stays_half for each in on_chips] == [True, False]


@pytest.mark.parametrize(
    ("text", "id"),
    [
        ("z = __import__('os').getpid()", "formula.not_allowed"),
        ("z = x[0]", "formula.not_allowed"),
        ("z = x ^ 2", "formula.xor"),
        ("z = exp(x, y)", "formula.argument_count"),
        ("x + y", "formula.no_result"),
        ("s = x + y, d = x - y", "formula.stray_equals"),
        ("z = (x + y", "formula.syntax"),
        ("z = x × y", "formula.not_ascii"),
        ("z = x + float", "name.cpp_keyword"),
        ("z = x + class", "name.cpp_keyword"),
        ("new = x", "name.cpp_keyword"),
        ("z = lambda * x", "name.python_keyword"),
        ("z = x + tiling", "name.taken"),
        ("z = x + X", "name.too_similar"),
        ("2z = x", "name.spelling"),
        ("z = exp(exp)", "formula.function_as_name"),
        ("z = z + x", "formula.has_value"),
        ("z = x; z = y", "formula.assigned_twice"),
        ("z = 2", "formula.no_shape"),
        ("_t = x; z = y", "formula.unused"),
        ("", "formula.no_output"),
        ("None = x", "name.python_keyword"),
        ("__debug__ = x; z = __debug__", "name.spelling"),
        ("z = math * erf(x)", "name.taken"),
        ("z = x + 1 / 0", "formula.not_finite"),
        ("z = x * (-8) ** 0.5", "formula.not_finite"),
        ("z = x * 1e999", "formula.large_number"),
        ("z = " + "-" * 3000 + "x", "formula.too_deep"),
        (";".join(f"z{i} = x + {i}" for i in range(400)), "formula.too_large"),
        (
            "_c0 = x > 0;" + "".join(f"_c{i + 1} = _c{i} & _c{i};" for i in range(60)) + "z = _c60",
            "formula.too_many_operations",
        ),
        ("z = x" + " " * 10_000, "formula.too_long"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_formula_gets_a_clear_message(text, id):
    with refused(f"generate.{id}"):
        plain_blueprint(TARGET, text)


def test_a_misspelt_function_gets_the_nearest_name():
    with refused("core.unknown_name", name="sigmod", nearest="sigmoid"):
        plain_blueprint(TARGET, "z = sigmod(x)")


def test_the_reference_sees_attributes_as_the_kernel_does():
    names = {}
    exec(
        render_project(plain_blueprint(TARGET, "z = x * (1 - b)", {"b": 0.99999}))["reference.py"],
        names,
    )
    assert names["reference"](np.ones(1)) == [168 * 2**-24]


WORDS = [
    *"xyz()+-*/=<>,;.&|~01_#'\\\n ",
    "**",
    "exp",
    "where",
    "if",
    "else",
    "not",
    "inf",
    "np",
    "1e38",
    "z=",
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_any_text_gives_a_project_or_a_message(text):
    with suppress(InputError):
        files = render_project(plain_blueprint(TARGET, f"w = x {text}"))
        assert compile(files["reference.py"], "reference.py", "exec")
