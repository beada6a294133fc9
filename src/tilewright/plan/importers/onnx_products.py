"""The ONNX operators that multiply, as matmuls, convolutions and attention. Only shapes count here."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.core.prototype import Shape
from tilewright.core.units import ceil_div
from tilewright.plan.importers.layers import attention_of
from tilewright.plan.limits import whole_number
from tilewright.plan.validate import check_conv, check_matmul, window
from tilewright.plan.workloads import Attention, Conv, Matmul, Window

Attributes = Mapping[str, Any]
Axes = dict[Hashable, int]  # The size of each labelled axis, in the order in which they are stored.


def matmul_axes(a: Shape, b: Shape, attributes: Attributes) -> tuple[Axes, Axes]:
    """The axis that is summed has the label k."""

    def labelled(shape: Shape, last_two: str, is_transposed: bool) -> Axes:
        last = "k" if len(shape) == 1 else last_two[:: -1 if is_transposed else 1]
        return dict(zip([*range(2 - len(shape), 0), *last], shape, strict=True))

    first, second = (
        labelled(a, "mk", attributes.get("transA", 0)),
        labelled(b, "kn", attributes.get("transB", 0)),
    )
    if first["k"] != second["k"]:
        raise InputError("plan.onnx.inner_sizes", a=list(a), b=list(b))
    return first, second


def einsum_axes(equation: str, shapes: Sequence[Shape]) -> tuple[list[Axes], set[Hashable]]:
    """The axes of each operand, and the labels of the result."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    operands = []
    for term, shape in zip(left.split(","), shapes, strict=True):
        before, _, after = term.partition("...")
        labels: list[Hashable] = [*before, *range(len(before + after) - len(shape), 0), *after]
        operands.append(dict(zip(labels, shape, strict=True)))
    kept = right if arrow else [letter for letter in left if left.count(letter) == 1]
    return operands, {
        label for axes in operands for label in axes if isinstance(label, int) or label in list(kept)
    }


def contraction(a: Axes, b: Axes, kept: Collection[Hashable], dtype: DType) -> tuple[Matmul, Axes]:
    """An axis that only one operand has makes that one longer, so a broadcast operand is read once."""
    sizes = dict.fromkeys(("batch", *"mnk"), 1)
    result: Axes = {}
    for label in a | b:
        in_a, in_b = a.get(label, 1), b.get(label, 1)
        if 1 not in (in_a, in_b) and in_a != in_b:
            raise InputError("plan.onnx.broadcast", a=list(a.values()), b=list(b.values()))
        if label in kept:
            result[label] = in_b if in_a == 1 else in_a
            sizes["batch" if in_a == in_b else "n" if in_a == 1 else "m"] *= result[label]
        elif in_a == in_b:
            sizes["k"] *= in_a
    batch, m, n, k = sizes.values()
    a_last, b_last = (next((label for label in reversed(axes) if axes[label] > 1), None) for axes in (a, b))
    work = Matmul(
        m, n, k, dtype, dtype, batch, m > 1 and k > 1 and a_last in kept, n > 1 and b_last not in kept
    )
    return check_matmul(work), result


def convolution(image: Shape, weights: Shape, attributes: Attributes, dtype: DType) -> Conv:
    strides, dilations, pads = _geometry(image, weights, attributes)
    groups, rank = attributes.get("group", 1), len(strides)
    if image[1] != weights[1] * groups:
        raise InputError("plan.onnx.channels", channels=image[1], expected=weights[1] * groups)
    auto_pad = attributes.get("auto_pad", b"NOTSET").decode()
    windows = []
    for axis, (size, taps) in enumerate(zip(image[2:], weights[2:], strict=True)):
        stride, dilation = strides[axis], dilations[axis]
        padding = [0, 0] if auto_pad == "VALID" else pads[axis::rank]
        if auto_pad.startswith("SAME"):
            total = max(0, (ceil_div(size, stride) - 1) * stride + (taps - 1) * dilation + 1 - size)
            padding = sorted([total // 2, total - total // 2], reverse=auto_pad == "SAME_LOWER")
        windows.append(
            window("width" if axis == rank - 1 else "height", size, taps, stride, dilation, padding)
        )
    return _in_two_dimensions(image, weights[0], windows, groups, dtype)


def transposed_convolution(image: Shape, weights: Shape, attributes: Attributes, dtype: DType) -> list[Conv]:
    """No zeros are multiplied: the outputs at each offset within a stride are a plain convolution.

    Offsets with equally many taps make one convolution, with that many times the filters.
    """
    strides, dilations, _ = _geometry(image, weights, attributes)
    if image[1] != weights[0]:
        raise InputError("plan.onnx.channels", channels=image[1], expected=weights[0])
    offsets_by_taps = [
        Counter(Counter(tap * dilation % stride for tap in range(taps)).values())
        for taps, stride, dilation in zip(weights[2:], strides, dilations, strict=True)
    ]
    groups, parts = attributes.get("group", 1), []
    for choice in product(*(each.items() for each in offsets_by_taps)):
        sizes = zip(image[2:], choice, strict=True)
        windows = [window("width", size, taps, pads=(taps - 1, 0)) for size, (taps, _) in sizes]
        filters = weights[1] * groups * prod(offsets for _, offsets in choice)
        parts.append(_in_two_dimensions(image, filters, windows, groups, dtype))
    return parts


def attention(q: Shape, v: Shape, past: int, attributes: Attributes, dtype: DType) -> Attention:
    """Each is [batch, heads, positions, size], or [batch, positions, heads × size]."""

    def by_head(shape: Shape, *names: str) -> Shape:
        if len(shape) == 4:
            return shape
        heads = whole_number(names[0], next((attributes[name] for name in names if name in attributes), None))
        batch, positions, width = shape
        return batch, heads, positions, width // heads

    batch, heads, seq, key_size = by_head(q, "q_num_heads", "num_heads")
    _, kv_heads, keys, value_size = by_head(v, "kv_num_heads", "num_heads")
    is_causal = bool(attributes.get("is_causal") or attributes.get("unidirectional")) and past + keys >= seq
    return attention_of(batch, heads, kv_heads, seq, past + keys, key_size + value_size, dtype, is_causal)


def _geometry(image: Shape, weights: Shape, attributes: Attributes) -> tuple[list[int], list[int], list[int]]:
    rank = len(image) - 2
    if rank < 1 or len(weights) != len(image):
        raise InputError("plan.onnx.conv_rank", rank=rank)
    strides, dilations = (attributes.get(name, [1] * rank) for name in ("strides", "dilations"))
    pads = attributes.get("pads", [0] * 2 * rank)
    if (len(strides), len(dilations), len(pads)) != (rank, rank, 2 * rank):
        raise InputError("plan.onnx.conv_attributes")
    for stride, taps in zip(strides, weights[2:], strict=True):
        window("width", taps, taps, stride)
    return strides, dilations, pads


def _in_two_dimensions(image: Shape, filters: int, windows: list[Window], groups: int, dtype: DType) -> Conv:
    """Each output slice of a volume is an image, whose channels are those of all the slices that it reads."""
    *depths, rows, cols = [Window(1, 1), *windows]
    images = image[0] * prod(depth.outputs for depth in depths)
    channels = image[1] * prod(depth.taps for depth in depths)
    return check_conv(Conv(images, channels, filters, rows, cols, dtype, dtype, groups))
