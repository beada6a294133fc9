"""A PyTorch module in KernelBench's form, read with torch.export. Its file is run; no tensor is allocated."""

import logging
import operator
import re
import runpy
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from string import ascii_uppercase
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from tilewright.core.errors import InputError
from tilewright.generate.graph.sizes import Size, product, size
from tilewright.generate.importers.aten import OPERATORS, UnsupportedFormError, Value
from tilewright.generate.names import check_names

_SIZE_OPERATORS = {
    **{operator.add: "+", operator.sub: "-", operator.mul: "*"},
    **{operator.floordiv: "//", operator.truediv: "/", operator.pow: "**"},
}
_DUNDERS = {"__and__": "bitwise_and", "__or__": "bitwise_or", "__xor__": "bitwise_xor"}
_MAY_WIDEN = ("softmax", "log_softmax", "sum", "mean", "cumsum")
_CONVERSIONS = ("to", "_to_copy", "type_as")
# Their results are no views, so changing one in place changes nothing else.
_FRESH = (
    "add",
    "sub",
    "mul",
    "div",
    "exp",
    "relu",
    "sigmoid",
    "tanh",
    "batch_norm",
    "layer_norm",
    "linear",
    "matmul",
    *(f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in (1, 2, 3)),
    "add_",
    "mul_",
)
_WIDER_THAN_INT32 = (
    "sum",
    "prod",
    "cumsum",
    "cumprod",
    "mul",
    "pow",
    "matmul",
    "mm",
    "bmm",
    "mv",
    "dot",
    "einsum",
)
# The reference has these beside the inputs.
_TAKEN = ("output", "model", "torch", "state", "results", "runpy")


@dataclass
class ExportedModule:
    """`arguments` is Python for those of `forward`. `state` has the input for each parameter or buffer."""

    inputs: dict[str, str] = field(default_factory=dict)
    equations: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    state: dict[str, str] = field(default_factory=dict)
    limits: list[Size] = field(
        default_factory=list
    )  # none is negative for the sizes that the export holds for


def export_module(path: Path, free_axes: slice) -> ExportedModule:
    """The other axes of its arguments keep the sizes that `get_inputs` gives them."""
    try:
        import torch
    except ImportError:
        raise InputError("generate.module.no_torch") from None
    logging.getLogger("torch").setLevel(logging.ERROR)
    logging.getLogger("torch.fx.experimental.symbolic_shapes").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(), redirect_stdout(StringIO()):
            warnings.simplefilter("ignore")
            with torch.device("meta"):
                names = runpy.run_path(str(path))
                module = names["Model"](*names.get("get_init_inputs", list)())
                given = tuple(names["get_inputs"]())
            free = [
                dict.fromkeys(range(each.dim())[free_axes], torch.export.Dim.AUTO)
                if isinstance(each, torch.Tensor)
                else None
                for each in given
            ]
            with _watching_branches(torch) as compared:
                program = torch.export.export(module, given, dynamic_shapes=free)
    except (Exception, SystemExit) as error:  # The user's code may raise anything.
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError("generate.module.unreadable", path=path, cause=cause) from None
    return _Translator(program, compared).translate()


@contextmanager
def _watching_branches(torch: Any) -> Iterator[set[str]]:
    """The graph has only the branches that were taken, and does not say for which sizes they are.

    A size that the module compares with a bound is collected, for the export keeps its range.
    One that it tests in any other way is fixed.
    """
    compared: set[str] = set()
    decide = torch.SymBool.__bool__

    def watched(condition: Any) -> bool:
        test, outcome = condition.node.expr, decide(condition)
        caller = sys._getframe(2 if sys._getframe(1).f_code.co_name == "__bool__" else 1)  # SymInt's own
        if caller.f_globals.get("__name__", "").partition(".")[0] != "torch":
            is_simple = all(each.is_Atom for each in test.args)
            relation = getattr(test if outcome else ~test, "rel_op", "!=")
            if is_simple and relation != "!=" and (relation == "==" or len(test.free_symbols) == 1):
                compared.update(map(str, test.free_symbols))
            else:
                for symbol in test.free_symbols:
                    condition.node.shape_env.evaluate_expr(symbol)
        return bool(outcome)

    with patch.object(torch.SymBool, "__bool__", watched):
        yield compared


@dataclass
class _Translator:
    program: Any
    compared: set[str]
    module: ExportedModule = field(default_factory=ExportedModule)
    values: dict[Any, Any] = field(default_factory=dict)
    symbols: dict[str, str] = field(default_factory=dict)
    bounds: dict[str, str] = field(default_factory=dict)

    def translate(self) -> ExportedModule:
        *nodes, last = self.program.graph.nodes
        results = last.args[0]
        needed = set(_ancestors(results))
        specs = {spec.arg.name: spec for spec in self.program.graph_signature.input_specs}
        for node in nodes:
            if node.op == "placeholder":
                self._declare(node, specs[node.name], is_needed=node in needed)
            elif node in needed:
                self.values[node] = self._call(node)
            elif _name_of(node) == "_assert_scalar":  # The graph holds only for some sizes.
                raise InputError("generate.module.sizes")
            elif _is_in_place(node) and set(_ancestors(node.args[:1])) & needed:
                # It changes a tensor that a result reads, perhaps through a view.
                raise InputError("generate.module.operator", name=str(node.target))
        for number, result in enumerate(results):
            if not isinstance(self.values.get(result), Value):
                raise InputError("generate.module.result")
            dtype = _dtype_of(result)
            name = f"output{number if results[1:] else ''}"
            self.module.equations.append(f"{name} = {self.values[result]}.astype({dtype})")
        self._prune(len(results))
        for symbol, allowed in self.program.range_constraints.items():
            if name := self.symbols.get(str(symbol), ""):
                # The export assumes a size of 2 or more, which matters only if the module asks.
                if allowed.lower > 2 or str(symbol) in self.compared:
                    self.module.limits.append(size(name) - int(allowed.lower))
                if allowed.upper < 2**40:
                    self.module.limits.append(size(int(allowed.upper)) - size(name))
        for name, bounds in self.bounds.items():
            if name in self.module.inputs:
                self.module.inputs[name] += bounds
        return self.module

    def _prune(self, outputs: int) -> None:
        """An operator may ignore an argument, as batch_norm does its running mean."""
        module, read, kept = self.module, set(), []
        for index, equation in enumerate(reversed(module.equations)):
            name, _, value = equation.partition(" = ")
            if index < outputs or name in read:
                read.update(re.findall(r"\w+", value))
                kept.append(equation)
        module.equations = kept[::-1]
        for key, name in list(module.state.items()):
            if name not in read:
                del module.state[key], module.inputs[name]

    def _declare(self, node: Any, spec: Any, *, is_needed: bool) -> None:
        given, is_argument = node.meta.get("val"), spec.kind.name == "USER_INPUT"
        if not hasattr(given, "shape"):
            self.module.arguments.append(repr(given))
            return
        if spec.kind.name == "CONSTANT_TENSOR" or (is_argument and not is_needed):
            raise InputError("generate.module.tensor", name=spec.target or node.name)
        if not is_needed:
            return
        name = self._free_name(node.name if is_argument else spec.target)
        for length in given.shape:
            for symbol in re.findall(r"s\d+", str(length)):
                self.symbols.setdefault(
                    symbol, ascii_uppercase[len(self.symbols) % 26] * (1 + len(self.symbols) // 26)
                )
        self.values[node] = value = Value(name, self._shape_of(node))
        self.module.inputs[name] = f"{_dtype_of(node)}[{','.join(value.shape)}]"
        if is_argument:
            self.module.arguments.append(f"torch.as_tensor({name})")
        else:
            self.module.state[spec.target] = name

    def _free_name(self, wanted: str) -> str:
        name = "_".join(re.findall("[a-z0-9]+", wanted.lower()))
        try:
            check_names([*self.module.inputs, name, *_TAKEN])
        except InputError:
            name = ""
        is_taken = name in (*self.module.inputs, *OPERATORS, *_TAKEN)
        return f"input{len(self.module.inputs)}" if is_taken or not name else name

    def _shape_of(self, node: Any) -> tuple[str, ...]:
        return tuple(self._size(length) for length in node.meta["val"].shape)

    def _size(self, length: object) -> str:
        return re.sub(r"s\d+", lambda match: self.symbols.get(match[0], match[0]), str(length))

    def _let(self, text: str) -> str:
        name = f"_t{len(self.module.equations) + 1}"
        self.module.equations.append(f"{name} = {text}")
        return name

    def _argument(self, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return list(map(self._argument, given))
        return self.values[given] if hasattr(given, "meta") else given

    def _call(self, node: Any) -> Any:
        target, name = node.target, _name_of(node)
        if target is operator.getitem:
            return Value(self._let(self.values[node.args[0]][node.args[1]]), self._shape_of(node))
        if target in _SIZE_OPERATORS:
            return (
                f"({self._argument(node.args[0])} {_SIZE_OPERATORS[target]} {self._argument(node.args[1])})"
            )
        if getattr(target, "__name__", "") == "sym_float":
            return f"({self._argument(node.args[0])} * 1.0)"
        if name == "sym_size":
            return f"({self._size(node.meta['val'])})"
        if name in _CONVERSIONS:
            return Value(
                self._let(f"{self.values[node.args[0]]}.astype({_dtype_of(node)})"), self._shape_of(node)
            )
        name = _DUNDERS.get(name, name)
        if name.endswith("_") and len(node.args[0].users) == 1 and _name_of(node.args[0]) in _FRESH:
            name = name[:-1]
        if name not in OPERATORS or not str(target).startswith("aten."):
            raise InputError("generate.module.operator", name=str(target))
        schema = target._schema.arguments
        given = {each.name: each.default_value for each in schema}
        given |= dict(zip(given, node.args, strict=False)) | node.kwargs
        if name == "rms_norm" and given["eps"] is None and _dtype_of(node) == "float32":
            given["eps"] = 2**-23
        # A formula computes floats in float32 anyway.
        is_widened = (
            name in _MAY_WIDEN and "float" in _dtype_of(node.args[0]) and _dtype_of(node) == "float32"
        )
        if is_widened or name.endswith(("_like", "arange")):
            given["dtype"] = None
        arguments = SimpleNamespace(**{key: self._argument(value) for key, value in given.items()})
        try:
            if given.get("dtype") is not None:
                raise UnsupportedFormError
            text = OPERATORS[name](self._let, arguments)
        except (
            UnsupportedFormError,
            AttributeError,
            KeyError,
        ):  # The last two: another overload's arguments.
            raise InputError("generate.module.form", name=str(target)) from None
        if name == "instance_norm" or (name == "batch_norm" and arguments.training):
            self._require_several(arguments.input.shape[2:] + arguments.input.shape[: name == "batch_norm"])
        if name == "cross_entropy_loss":
            self.bounds[arguments.target.name] = f":0..{arguments.self.shape[1]}"
        if isinstance(text, tuple):
            return text
        dtype = _dtype_of(node)
        # A formula computes small integers in int32, and gives 0 and 1 no type of their own.
        if dtype in ("int8", "uint8", "int16", "bool") or name.endswith(("_like", "arange")):
            text = f"({text}).astype({dtype})"
        elif dtype == "int64" and name in _WIDER_THAN_INT32:
            raise InputError("generate.module.form", name=str(target))
        return Value(self._let(text), self._shape_of(node))

    def _require_several(self, lengths: tuple[str, ...]) -> None:
        """PyTorch refuses the statistics of one element, so the reference has no answer there."""
        if all(each.isalpha() or each.isdigit() for each in lengths):
            self.module.limits.append(
                product(size(int(each) if each.isdigit() else each) for each in lengths) - 2
            )


def _name_of(node: Any) -> str:
    parts = str(node.target).split(".")
    return parts[1] if parts[0] == "aten" and node.op == "call_function" else ""


def _is_in_place(node: Any) -> bool:
    return _name_of(node).endswith("_") and _name_of(node) not in _DUNDERS


def _dtype_of(node: Any) -> str:
    return str(node.meta["val"].dtype).removeprefix("torch.")


def _ancestors(results: Any) -> Iterator[Any]:
    waiting, seen = [each for each in results if hasattr(each, "meta")], set()
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            yield node
            waiting += node.all_input_nodes
