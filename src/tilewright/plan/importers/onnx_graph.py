"""From the nodes of an ONNX graph to layers, passes and the tensors that they move."""

import re
from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import replace
from math import prod

import onnx

from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.core.messages import Message, say
from tilewright.plan.importers import onnx_products as products
from tilewright.plan.importers.layers import Layer, Network, Pass, Skipped, Step, Tensor
from tilewright.plan.importers.onnx_inputs import Inputs
from tilewright.plan.importers.onnx_products import Axes
from tilewright.plan.importers.onnx_shapes import Shapes, attributes_of, has_stand_in, is_standard
from tilewright.plan.limits import whole_number
from tilewright.plan.precision import quantized, without_scales
from tilewright.plan.validate import OPERAND_DTYPES, check_matmul
from tilewright.plan.workloads import Attention, Conv, Matmul, Workload


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Their result is their input, read in another way by the node that uses it.
VIEWS = _names(
    "Identity Reshape Flatten Squeeze Unsqueeze Transpose Expand Dropout DequantizeLinear SplitToSequence"
)
SELECTIONS = _names("Gather GatherElements GatherND Slice SequenceAt")
ELEMENTWISE = _names(
    "Abs Acos Acosh Add And Asin Asinh Atan Atanh BatchNormalization BiasGelu BitShift BitwiseAnd BitwiseNot "
    "BitwiseOr BitwiseXor Cast CastLike Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp FastGelu Floor Gelu "
    "Greater GreaterOrEqual HardSigmoid HardSwish IsInf IsNaN LeakyRelu Less LessOrEqual Log Max Mean Min "
    "Mish Mod Mul Neg Not Or PRelu Pow QLinearAdd QLinearLeakyRelu QLinearMul QLinearSigmoid QuantizeLinear "
    "QuickGelu Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Swish "
    "Tan Tanh ThresholdedRelu Where Xor"
)
# Their traffic says little about their cost.
HEAVY = re.compile("Conv|MatMul|Attention|DFT|STFT|Det$|Loop|Scan$|SequenceMap")
# The place of the second operand among the inputs.
MATMULS = {
    "MatMul": 1,
    "MatMulInteger": 1,
    "MatMulNBits": 1,
    "QLinearMatMul": 3,
    "Gemm": 1,
    "FusedGemm": 1,
    "QGemm": 3,
}
CONVS = {"Conv": 1, "ConvInteger": 1, "ConvTranspose": 1, "FusedConv": 1, "QLinearConv": 3}
PAST_KEYS = {"Attention": 4, "GroupQueryAttention": 3, "MultiHeadAttention": 6}
RECURRENT = ("LSTM", "GRU", "RNN")


def network_of(graph: onnx.GraphProto, opset: int, inputs: Inputs) -> Network:
    reader = _Reader(graph, opset, inputs)
    reader.read(graph)
    tensors = reader.tensors
    for name in (reader.stored(each.name) for each in graph.output):
        if name in tensors and tensors[name].role == "activation":
            tensors[name] = replace(tensors[name], role="external")
    return Network(tuple(reader.steps), tuple(reader.skipped), inputs.notes, tensors)


class _Reader:
    def __init__(self, graph: onnx.GraphProto, opset: int, inputs: Inputs) -> None:
        self.shapes, self.inputs = Shapes(opset), inputs
        self.steps: list[Step] = []
        self.skipped: list[Skipped] = []
        self.tensors: dict[str, Tensor] = {}
        self.views: dict[str, str] = {}
        self.external = {each.name for each in graph.input} - {each.name for each in graph.initializer}
        # The tensors that depend on the values of any input, and of one that has the batch.
        self.variable, self.batched = set(self.external), set(inputs.batched)

    def stored(self, name: str) -> str:
        return self.views.get(name, name)

    def read(self, graph: onnx.GraphProto) -> None:
        self.shapes.declare(graph)
        for number, node in enumerate(graph.node):
            name = str(node.name or f"{node.op_type}_{number}")
            try:
                refusal = self._refusal_of(name, node)
            except (LookupError, ValueError, TypeError, AttributeError, ZeroDivisionError, StopIteration):
                refusal = say("plan.onnx.malformed")
            if refusal:
                self.skipped.append(Skipped(name, str(node.op_type), refusal))

    def _refusal_of(self, name: str, node: onnx.NodeProto) -> str | None:
        """Adds the node's steps, or says why not. Even the words may fail on an attribute of a wrong type."""
        try:
            self._node(name, node)
        except InputError as reason:
            return str(reason)
        return None

    def _node(self, name: str, node: onnx.NodeProto) -> None:
        op = node.op_type
        if op == "If" and is_standard(node):
            self._branch(node)
            return
        self.shapes.visit(node)
        if op in ("Shape", "Size"):
            return
        has_body = any(each.HasField("g") for each in node.attribute)
        for dependent in (self.variable, self.batched):
            if has_body or not dependent.isdisjoint(node.input):
                dependent.update(filter(None, node.output))
        if not (is_standard(node) or has_stand_in(node)):
            raise InputError("plan.onnx.operator")
        if any(self.shapes.knows(each) and 0 in self.shapes.shape(each) for each in node.output[:1]):
            return
        if op in MATMULS:
            self._matmul(name, node)
        elif op in CONVS:
            self._conv(name, node)
        elif op in PAST_KEYS:
            self._attention(name, node)
        elif op in RECURRENT:
            self._recurrent(name, node)
        elif op == "Einsum" and len(node.input) > 1:
            self._einsum(name, node)
        elif HEAVY.search(op):
            raise InputError("plan.onnx.operator")
        elif self._is_view(node):
            self._view(node)
        elif not self.variable.isdisjoint(node.input):
            self._pass(name, node)

    def _branch(self, node: onnx.NodeProto) -> None:
        """The one that runs if that is known, or else the dearer."""
        bodies, condition = attributes_of(node), node.input[0]
        names = ["then_branch", "else_branch"]
        if condition in self.shapes.values:
            names = [names[not self.shapes.value(condition).all()]]
        branches = []
        for body in (bodies[name] for name in names):
            branch = copy(self)
            vars(branch).update({key: copy(value) for key, value in vars(self).items()})
            branch.shapes = Shapes(self.shapes.opset, dict(self.shapes.types), dict(self.shapes.values))
            branch.skipped = self.skipped  # What could not be costed may be the dearer.
            branch.read(body)
            for inner, outer in zip(body.output, node.output, strict=True):
                branch.shapes.visit(onnx.helper.make_node("Identity", [inner.name], [outer]))
                branch.views[outer] = branch.stored(inner.name)
                for dependent in (branch.variable, branch.batched):
                    if not dependent.isdisjoint((inner.name, condition)):
                        dependent.add(outer)
                if len(names) > 1:
                    branch.shapes.values.pop(outer, None)
            branches.append(branch)
        vars(self).update(vars(max(branches, key=_Reader._cost)))

    def _cost(self) -> tuple[int, int]:
        macs = sum(step.workload.macs for step in self.steps if isinstance(step, Layer))
        return macs, sum(self.tensors[name].size_bytes for step in self.steps for name in step.writes)

    def _is_view(self, node: onnx.NodeProto) -> bool:
        if node.op_type in ("Cast", "CastLike"):
            return node.input[0] not in self.variable
        if (
            node.op_type in ("Mul", "Div")
            and node.input[0] in self.views
            and node.input[1] not in self.variable
        ):
            # Keys that are repeated for each head of a group, and then scaled, still lie in memory once.
            seen, stored, factor = (
                prod(self.shapes.shape(name))
                for name in (node.input[0], self.views[node.input[0]], node.input[1])
            )
            return factor == 1 and stored < seen
        return node.op_type in VIEWS

    def _view(self, node: onnx.NodeProto) -> None:
        self.views[node.output[0]] = self.stored(node.input[0])
        if group := attributes_of(node).get("block_size"):
            self._quantize(node.input[0], self.shapes.dtype(node.input[0]).bits, group, node.input[1:3])

    def _quantize(self, weights: str, bits: int, group: int, scale_and_zero: list[str]) -> None:
        if min(bits, group) < 1:
            raise InputError("plan.onnx.malformed")
        (name,) = self._tensors([weights])
        scale, *zero = filter(None, scale_and_zero)
        kind = "fp" if self.tensors[name].dtype.kind == "float" else "int"
        dtype = quantized(f"{kind}{bits}", bits, group, self.shapes.dtype(scale).bits + bits * len(zero))
        self.tensors[name] = replace(self.tensors[name], dtype=dtype)

    def _tensors(self, names: Iterable[str]) -> tuple[str, ...]:
        """What lies in memory behind each name."""
        found = tuple(self.stored(name) for name in names if name)
        for name in found:
            if name not in self.tensors:
                self._add(name, prod(self.shapes.shape(name)), self.shapes.dtype(name))
        return found

    def _add(self, name: str, elements: int, dtype: DType) -> None:
        scaled = -(-elements * self.inputs.scale // 1) if name in self.batched else elements
        self.tensors[name] = Tensor(
            scaled,
            dtype,
            "external" if name in self.external else "activation" if name in self.variable else "weight",
        )

    def _between(self, name: str, elements: int, like: str) -> str:
        """A tensor that an operator has inside it."""
        self.variable.add(name)
        if like in self.batched:
            self.batched.add(name)
        self._add(name, elements, self.shapes.dtype(like))
        return name

    def _pass(self, name: str, node: onnx.NodeProto) -> None:
        op, attributes = node.op_type, attributes_of(node)
        others = (each for each in node.output[1:] if self.shapes.knows(each))
        writes, reads = (
            self._tensors([node.output[0], *others]),
            self._tensors(node.input[: 1 if op == "CastLike" else None]),
        )
        shape = self.shapes.shape(node.output[0])
        axis = attributes.get("axis", -1 if self.shapes.opset >= 13 else 1)
        length = shape[-1] if op == "Softmax" and axis in (-1, len(shape) - 1) else 0
        self.steps.append(
            Pass(name, op, tuple(dict.fromkeys(reads)), writes, op in ELEMENTWISE, op in SELECTIONS, length)
        )

    def _dtype(self, first: str, second: str) -> DType:
        """Operands that are both stored in 8 bits or fewer are multiplied as they are."""
        a, b = (self.tensors[name].dtype for name in self._tensors([first, second]))
        dtype = without_scales(a) if b.bits <= a.bits == 8 else self.shapes.dtype(first)
        if dtype.name not in OPERAND_DTYPES:
            raise InputError("plan.onnx.dtype", dtype=dtype)
        return dtype

    def _layer(
        self, name: str, work: Workload, operands: list[str], result: str, extras: Iterable[str] = ()
    ) -> None:
        stored = self._tensors(operands)
        if not isinstance(work, Attention) and (b := self.tensors[stored[1]].dtype).bits <= work.dtype.bits:
            work = replace(work, weights=None if b == work.dtype else b)
        is_batched = [each in self.batched for each in operands]
        if self.inputs.scale != 1 and any(is_batched):
            work = self._scaled(work, *is_batched[:2])
        self.steps.append(
            Layer(name, work, not is_batched[1], stored, self._tensors([result]), self._tensors(extras))
        )

    def _scaled(self, work: Workload, a_is_batched: bool, b_is_batched: bool) -> Workload:
        def times_scale(size: int) -> int:
            scaled = size * self.inputs.scale
            if scaled.denominator > 1:
                raise InputError("plan.onnx.batch_scale", size=size, scale=self.inputs.scale)
            return whole_number(Message("plan.quantity.scaled_size"), int(scaled))

        if isinstance(work, Conv):
            return replace(work, images=times_scale(work.images))
        if isinstance(work, Attention) or (
            a_is_batched and b_is_batched and work.batch % self.inputs.own_batch == 0
        ):
            return replace(work, batch=times_scale(work.batch))
        if a_is_batched and b_is_batched and work.m % self.inputs.own_batch:
            return replace(work, k=times_scale(work.k))
        m, n = (
            times_scale(size) if is_so else size
            for size, is_so in ((work.m, a_is_batched), (work.n, b_is_batched))
        )
        return replace(work, m=m, n=n)

    def _contraction(
        self, operands: list[tuple[str, Axes]], kept: set[Hashable]
    ) -> tuple[Matmul, list[str], Axes]:
        """The weights, if there are any, become B."""
        if operands[0][0] not in self.batched and operands[1][0] in self.batched:
            operands = operands[::-1]
        (first, a), (second, b) = operands
        work, result = products.contraction(a, b, kept, self._dtype(first, second))
        return work, [first, second], result

    def _matmul(self, name: str, node: onnx.NodeProto) -> None:
        op, attributes = node.op_type, attributes_of(node)
        first, second = node.input[0], node.input[MATMULS[op]]
        a, b = products.matmul_axes(self.shapes.shape(first), self.shapes.shape(second), attributes)
        extras = node.input[MATMULS[op] + 1 :]
        if op == "MatMulNBits":
            self._quantize(second, attributes.get("bits", 4), attributes["block_size"], node.input[2:4])
            extras = node.input[4:]
        work, operands, _ = self._contraction([(first, a), (second, b)], {*a, *b} - {"k"})
        self._layer(name, work, operands, node.output[0], extras)

    def _einsum(self, name: str, node: onnx.NodeProto) -> None:
        """Two operands at a time, from the left."""
        equation = attributes_of(node)["equation"].decode()
        axes, kept = products.einsum_axes(equation, [self.shapes.shape(each) for each in node.input])
        left = node.input[0], axes[0]
        for place, right in enumerate(zip(node.input[1:], axes[1:], strict=True), 2):
            work, operands, result_axes = self._contraction([left, right], kept.union(*axes[place:]))
            result = node.output[0]
            if place < len(axes):
                result = self._between(f"{result}/{place}", prod(result_axes.values()), operands[0])
                self.shapes.types[result] = self.shapes.types[operands[0]]
            self._layer(name, work, operands, result)
            left = result, result_axes

    def _conv(self, name: str, node: onnx.NodeProto) -> None:
        place = CONVS[node.op_type]
        image, weights = node.input[0], node.input[place]
        given = (
            self.shapes.shape(image),
            self.shapes.shape(weights),
            attributes_of(node),
            self._dtype(image, weights),
        )
        parts = (
            products.transposed_convolution(*given)
            if node.op_type == "ConvTranspose"
            else [products.convolution(*given)]
        )
        for number, work in enumerate(parts):
            suffix, extras = (f"/{number}", []) if number else ("", node.input[place + 1 :])
            self._layer(name + suffix, work, [image, weights], node.output[0], extras)

    def _attention(self, name: str, node: onnx.NodeProto) -> None:
        op, attributes, place = node.op_type, attributes_of(node), PAST_KEYS[node.op_type]
        (q, k, v), cache = node.input[:3], [each for each in node.input[place : place + 2] if each]
        past = self.shapes.shape(cache[0])[2] if cache else 0
        attributes.setdefault("is_causal", op == "GroupQueryAttention")
        work = products.attention(
            self.shapes.shape(q), self.shapes.shape(v), past, attributes, self._dtype(q, k)
        )
        masks = node.input[3:place] if op == "Attention" else []
        # The new keys and values join the cache, and are read with it.
        self._layer(name, work, [q, *(cache or [k, v])], node.output[0], masks)

    def _recurrent(self, name: str, node: onnx.NodeProto) -> None:
        """The inputs of all time steps make one product. The state makes one for each step."""
        x, w, r = node.input[:3]
        steps, batch, width = self.shapes.shape(x)
        if attributes_of(node).get("layout"):
            steps, batch = batch, steps
        (directions, gates, hidden), dtype = self.shapes.shape(r), self._dtype(x, w)
        rows, output = steps * batch, next(filter(None, node.output))
        both = check_matmul(Matmul(rows, directions * gates, width, dtype, dtype, transpose_b=True))
        each_step = check_matmul(
            Matmul(batch, gates, hidden, dtype, dtype, steps * directions, transpose_b=True)
        )
        from_input, from_state = (
            self._between(f"{output}/{each}", rows * directions * gates, x) for each in "wr"
        )
        state = self._between(f"{output}/state", rows * directions * hidden, x)
        self._layer(f"{name}/input", both, [x, w], from_input, node.input[3:4])
        self._layer(f"{name}/state", each_step, [state, r], from_state)
        self.steps.append(
            Pass(name, node.op_type, (from_input, from_state), (state, *self._tensors(node.output)))
        )
