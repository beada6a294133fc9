"""An operator from a formula: its graph, its schedule and its test cases."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.generate.graph.nodes import Graph, Tensor
from tilewright.generate.graph.plain import PlainFormula
from tilewright.generate.graph.reading import Formula, read_equations, read_formula
from tilewright.generate.graph.reference import numpy_source
from tilewright.generate.graph.samples import (
    Trial,
    case_name,
    sample_sizes,
    size_ranges,
    spec_of,
)
from tilewright.generate.graph.signature import parse_input, solve, symbols_of
from tilewright.generate.graph.sizes import LEADING, ZERO, Size, product, shape_text, size
from tilewright.generate.graph.syntax import split_equations, tree_of
from tilewright.generate.project import Blueprint, Target, render_project
from tilewright.generate.schedule import addresses
from tilewright.generate.schedule.estimate import flat_plan
from tilewright.generate.schedule.scheduler import Schedule, schedule
from tilewright.generate.translation import Translation, literal, translate
from tilewright.plan import rows_rule, vector_rule
from tilewright.plan.limits import MAX_VECTOR_LENGTH, whole_number
from tilewright.plan.matmul import cube_cycles, cube_rule

DEFAULT_LENGTH = 2**24


def plain_blueprint(
    target: Target, formula: str, attr: Mapping[str, float] | None = None, length: int = DEFAULT_LENGTH
) -> Blueprint:
    """With no declared inputs, all tensors have one shape and dtype. The plan is for `length` elements."""
    target.require_dtypes(Message("generate.kind.formula"))
    length = whole_number(Message("generate.quantity.length"), length, most=MAX_VECTOR_LENGTH)
    plain, lines = PlainFormula(attr or {}), []
    with _nesting_limit():
        for name, source in split_equations(formula):
            plain.add(name, tree := tree_of(source))
            lines.append(f"{name} = {ast.unparse(tree)}")
        inputs = {name: Tensor(name, (size(LEADING),), target.dtypes) for name in plain.inputs}
        read = read_equations(plain.equations, inputs, attr or {})
        for tensor in read.graph.outputs:
            if not tensor.shape:
                raise InputError("generate.formula.no_shape", name=tensor.name)
        blueprint = _blueprint(target, read, {}, attr or {})
    (stage,) = cast(Schedule, blueprint.context["schedule"]).stages
    plans = [flat_plan(stage, index, length, target.chip) for index in range(len(target.dtypes))]
    tensors = len(inputs) + len(blueprint.outputs)
    cases = {
        "tail": {"dims": {"N": min(1_000_003, 8_000_003 // tensors)}},
        "one element": blueprint.cases["smallest"],
        "any length": {"dims": {"N": f"1..{2**24 // tensors}"}},
    }
    return replace(
        blueprint,
        summary=lines,
        cases=cases,
        context={**blueprint.context, "plans": plans},
        plan=plans[0],
        planned_for=Message("generate.shape.elementwise", length=length, dtype=target.dtypes[0]),
    )


def shaped_blueprint(
    target: Target, formula: str, inputs: Mapping[str, str], attr: Mapping[str, float] | None = None
) -> Blueprint:
    """An input with no dtype takes each of the target's in turn."""
    return limited_blueprint(target, formula, inputs, attr or {}, ())


def limited_blueprint(
    target: Target, formula: str, inputs: Mapping[str, str], attr: Mapping[str, float], limits: Sequence[Size]
) -> Blueprint:
    """The operator refuses sizes that make one of `limits` negative."""
    target.require_dtypes(Message("generate.kind.undeclared"))
    is_generic = any(spec.strip().startswith("[") for spec in inputs.values())
    dtypes = target.dtypes[: None if is_generic else 1]
    with _nesting_limit():
        declared = {name: parse_input(name, spec, dtypes) for name, spec in inputs.items()}
        tensors = {name: tensor for name, (tensor, _) in declared.items()}
        read = read_formula(formula, tensors, attr)
        for limit in limits:
            read.graph.require(limit)
        return _blueprint(target, read, {name: text for name, (_, text) in declared.items() if text}, attr)


@contextmanager
def _nesting_limit() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError("generate.formula.too_deep") from None


def _blueprint(
    target: Target, formula: Formula, given_bounds: Mapping[str, str], attributes: Mapping[str, float]
) -> Blueprint:
    graph, inputs = formula.graph, formula.graph.inputs
    symbols = symbols_of(inputs.values())
    plan = schedule(graph, list(attributes), target.chip)
    tensors = [*inputs.values(), *graph.outputs]
    reference_lines, helpers = numpy_source(formula)
    work = [count for each in plan.products for count in each.test_costs]
    work += plan.element_counts
    samples = sample_sizes(graph, work)
    smallest = samples.get("smallest", samples["odd sizes"])
    sizes: dict[str, Mapping[str, int | str]] = dict(samples)
    if symbols:
        sizes["any sizes"] = size_ranges(graph, work, smallest)
    cases: dict[str, dict[str, object]] = {
        name: {"dims": {case_name(symbol, symbols): length for symbol, length in dims.items()}}
        for name, dims in sizes.items()
    }
    blueprint = Blueprint(
        replace(target, dtypes=tuple(dict.fromkeys(dtype for each in tensors for dtype in each.dtypes))),
        "shaped",
        summary=[
            *formula.lines,
            *(f"{each.name}: {each.dtype or ''}{shape_text(each.shape)}" for each in tensors),
        ],
        inputs=dict.fromkeys(inputs, ""),
        outputs=[each.name for each in graph.outputs],
        cases=cases,
        attributes=attributes,
        headers=_headers(plan),
        tensor_dtypes={each.name: each.dtypes for each in tensors},
        filters={
            "size": lambda size: size.text(addresses.size_name, "/"),
            "size_name": addresses.size_name,
            "stem": addresses.stem,
            "literal": literal,
        },
        context={
            "graph": graph,
            "tensors": tensors,
            "schedule": plan,
            "symbols": symbols,
            "solutions": solve(inputs),
            # A size may be 0 if that leaves nothing to compute.
            "may_be_empty": [
                name
                for name in symbols
                if all(product(each.shape).substitute({name: ZERO}) == ZERO for each in graph.outputs)
            ],
            "cpp": addresses,
            "product": product,
            "reads_scalars": True,
            "leading_symbols": {LEADING},
            "is_uniform": all(each.shape == (size(LEADING),) for each in tensors),
            "plans": [],
            "planner": _planner(plan),
            "rule": vector_rule,
            "cube_rule": cube_rule,
            "cube_cycles": cube_cycles,
            "helpers": helpers,
            "reference_lines": reference_lines,
        },
    )
    bounds = _index_bounds(graph) | dict(given_bounds)
    # The reference is written from the checked syntax tree: of the user's text it has only names and numbers.
    module: dict[str, Any] = {}
    exec(render_project(blueprint)["reference.py"], module)
    trial = Trial(graph, module["reference"], bounds)
    usual = trial.finite_bounds(samples["odd sizes"])
    if "smallest" in samples and (seed := trial.finite_seed(samples["smallest"], usual)):
        cases["smallest"]["seed"] = seed
    drawn = {
        name: spec_of(each, symbols) + bounds.get(name, usual * (each.dtypes[0].kind == "float"))
        for name, each in inputs.items()
    }
    return replace(blueprint, inputs=drawn)


def _headers(plan: Schedule) -> list[str]:
    is_needed = {
        "tiles.h": plan.stages or plan.lookups,
        "walk.h": not plan.is_flat,
        "copies.h": plan.stages or plan.lookups,
        "vectors.h": plan.stages,
        "cube.h": plan.products,
        "blocks.h": plan.products,
    }
    return [name for name, need in is_needed.items() if need]


def _planner(plan: Schedule) -> Translation:
    """The rules that the tiling function calls, in C++."""
    is_flat = [stage.layout.is_flat for stage in plan.stages]
    flat = (vector_rule.choose_shares, vector_rule.choose_buffers, vector_rule.choose_tile)
    return translate(
        *[vector_rule.choose_block_dim] * bool(plan.stages),
        *flat * any(is_flat),
        *[rows_rule.choose_row_tile] * (not all(is_flat)),
        *[cube_rule.choose_cube_tiling] * bool(plan.products),
    )


def _index_bounds(graph: Graph) -> dict[str, str]:
    """An input that is an index must fit the shortest of its tables."""
    lengths: dict[str, list[str]] = {}
    for index, length in graph.indices:
        while index.operation in ("view", "reshape", "same", "to_int"):
            index = index.operands[0]
        if index.operation == "input" and index.kind != "float":
            lengths.setdefault(index.detail, []).append(str(length).replace(" ", ""))
    return {
        name: f":0..min({','.join(each)})" if len(set(each)) > 1 else f":0..{each[0]}"
        for name, each in lengths.items()
    }
