"""Formulas over shaped inputs, as far as they can be followed with nothing compiled."""

from contextlib import suppress
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import OPERATORS, inputs_of, random_graph
from support.refusals import refused

import tilewright as tw
from tilewright.chips import load_ascend_chip
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.generate.graph.reading import read_formula
from tilewright.generate.graph.reference import numpy_source
from tilewright.generate.graph.signature import parse_input
from tilewright.generate.schedule.scheduler import schedule

CHIP = load_ascend_chip("Ascend910B1")
HALF = [parse_dtype("float16")]


def formula_of(inputs, text):
    inputs = inputs_of(inputs) if isinstance(inputs, str) else inputs
    return read_formula(text, {name: parse_input(name, spec, HALF)[0] for name, spec in inputs.items()})


def assert_shapes_are_numpys(formula, dims):
    graph = formula.graph
    names = {
        name: np.ones(
            [each.value(dims) for each in tensor.shape], "f8" if tensor.dtype.kind == "float" else "i4"
        )
        for name, tensor in graph.inputs.items()
    }
    lines, helpers = numpy_source(formula)
    exec(
        "\n".join([*(f"def {head}: return {body}" for head, body in helpers.items()), *lines]),
        {"np": np},
        names,
    )
    for tensor in graph.outputs:
        assert tuple(each.value(dims) for each in tensor.shape) == np.shape(names[tensor.name])


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_random_graphs_have_numpys_shapes_and_a_schedule(seed):
    formula = formula_of(*random_graph(Random(seed), 2))
    assert_shapes_are_numpys(formula, {"A": 3, "B": 5, "C": 23})
    assert schedule(formula.graph, [], CHIP).stages


BOUNDS = st.sampled_from(["", "0", "1", "3", "-1", "-2", "N", "N-1", "N//2", "-N"])


@given(BOUNDS, BOUNDS, st.sampled_from([1, 2, 3, -1, -2]), st.integers(1, 9))
def test_a_slice_has_numpys_length_or_its_sizes_are_refused(start, stop, step, length):
    with suppress(InputError):
        formula = formula_of("x=[N]", f"y = x[{start}:{stop}:{step}]")
        if all(each.value({"N": length}) >= 0 for each in formula.graph.requirements):
            assert_shapes_are_numpys(formula, {"N": length})


def test_results_take_the_widest_float_unless_they_are_cast():
    text = (
        "a = x + y; b = (x + y).astype(float16); c = n * 2; d = n / 2; e = x > 0; f = argmax(x); g = n[::2]"
    )
    outputs = formula_of("x=float16[N] y=float32[N] n=int8[N]", text).graph.outputs
    expected = ["float32", "float16", "int32", "float32", "bool", "int64", "int8"]
    assert [each.dtype.name for each in outputs] == expected


@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "MeanSquare"])
def test_everyday_operators_need_no_workspace(name):
    assert schedule(formula_of(*OPERATORS[name][:2]).graph, [], CHIP).spills == []


def test_every_stage_leaves_room_for_the_select_of_any():
    graph = formula_of("x=[M,N] y=[K]", "a = where(x > 0, x, 1); b = y * 2").graph
    assert [stage.reserved_bytes for stage in schedule(graph, [], CHIP).stages] == [8192, 8192]


@pytest.mark.parametrize(
    ("factor", "dtype"),
    [
        ("relu(x) / sqrt(K)", "float16"),
        ("softmax(x * x, axis=-1)", "float16"),
        ("(x * x).astype(float16)", "float16"),
        ("x * x", "float32"),
        ("x + x", "float32"),
        ("exp(x)", "float32"),
        ("x / sum(x, axis=-1, keepdims=True)", "float32"),
    ],
)
def test_a_factor_is_rounded_to_half_only_if_it_cannot_overflow(factor, dtype):
    graph = formula_of("x=[M,K] w=[K,N]", f"y = ({factor}) @ w").graph
    assert [each.detail[0].name for each in graph.nodes if each.operation == "product"] == [dtype]


def test_cases_draw_an_index_that_fits_all_its_tables(tmp_path):
    inputs = inputs_of("a=[V,D] b=[P,D] ids=int64[N]")
    project = tw.new("Lookups", expr="y = a[ids.astype(int32)] + b[ids]", inputs=inputs, out=tmp_path)
    assert project.blueprint.inputs["ids"] == "int64[N]:0..min(V,P)"


def test_the_cores_share_a_full_reduction():
    first, second = schedule(formula_of(*OPERATORS["MeanSquare"][:2]).graph, [], CHIP).steps
    assert (first.stage.layout.stage.parts is not None, second.synchronises) == (True, True)


@pytest.mark.parametrize(
    ("inputs", "text", "id"),
    [
        ("x=[M,N] y=[M]", "z = x + y", "graph.broadcast"),
        ("x=[M,N]", "z = sum(x, axis=2)", "graph.axis"),
        ("x=[M,N]", "z = sum(x, axis=0.5)", "graph.arguments"),
        ("x=[M,N]", "z = sum(x, axis=1, axis=1)", "graph.arguments"),
        ("x=[N]", f"z = pad(x, ((0, {10**30}),))", "graph.long_axis"),
        ("x=[N]", f"_n = 1000; z = x * ({'*'.join(['_n'] * 200)})", "graph.long_size"),
        ("x=[M,N,K]", f"z = x * ({'*'.join(['(M+N+K)'] * 200)})", "graph.long_size"),
        (f"x=[M,N,K,{'*'.join(['(M+N+K)'] * 200)}]", "z = x", "graph.long_size"),
        ("ml_dtypes=[N]", "z = ml_dtypes.astype(bfloat16)", "name.taken"),
        ("x=[M,N]", "z = x.reshape(M, 2, -1)", "graph.reshape"),
        ("x=[M,4]", "z = x[:, 4]", "graph.out_of_range"),
        ("x=[M,N]", "z = x + y", "graph.undeclared"),
        ("x=[M,N] y=[N]", "z = x", "formula.unused"),
        ("x=[M*N]", "z = x", "graph.unsolved"),
        ("x=float64[N]", "z = x", "graph.dtype"),
        ("x=float16", "z = x", "graph.input"),
        ("x=int64[N]", "z = x + 1", "graph.int64"),
        ("x=int32[N]", "z = x and 3", "graph.bitwise"),
        ("x=[N]", "z = x ^ 2", "graph.integers_only"),
        ("x=[N]", "y, z = split(x, 2)", "graph.reshape"),
        ("x=[3*N]", "y, z = split(x, 3)", "graph.not_allowed"),
        ("x=[M,N]", "z = norm(x, 2)", "graph.arguments"),
        ("x=[...,N]", "z = x / x.shape[0]", "graph.leading_axes"),
        ("x=[N]", "z = x // 2", "graph.integers_only"),
        ("x=[...,N]", "z = sum(x, axis=0)", "graph.leading_axes"),
        ("x=[N] i=[N]", "z = x[i]", "graph.index"),
        ("x=[N]", "z = [x for x in x]", "graph.not_allowed"),
        ("x=[N]", "z = x.__class__", "graph.not_allowed"),
        ("x=[N]", "N = x", "formula.has_value"),
    ],
)
def test_what_cannot_be_generated_is_named_and_nothing_is_written(tmp_path, inputs, text, id):
    with refused(f"generate.{id}"):
        tw.new("Refused", expr=text, inputs=inputs_of(inputs), out=tmp_path / "op")
    assert list(tmp_path.iterdir()) == []


def test_a_reference_whose_result_is_too_large_to_hold_is_not_tried(tmp_path):
    tw.new("Wide", expr=f"z = pad(x, ((0, {2**39}),))", inputs={"x": "[4]"}, out=tmp_path / "op")
    assert str(2**39) in (tmp_path / "op/reference.py").read_text()


WORDS = [
    *"xnN()[]+-*/,:.<01",
    "sum(x",
    "axis=",
    "None",
    "...",
    ".T",
    "//",
    "astype",
    "int8",
    "arange(N)",
    "x[n]",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join))
def test_any_text_gives_a_schedule_or_a_message(text):
    with suppress(InputError):
        assert schedule(formula_of("x=[N,N] n=int32[N]", f"k = x * n; w = x {text}").graph, [], CHIP).stages
