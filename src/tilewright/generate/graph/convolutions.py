"""Convolutions, with PyTorch's layout and arguments, as products.

The padded image is read as one long row for each channel. A tap of the filter then meets a piece of that
row, so the result is a sum of products, one for each tap, and no window is copied. The few results that
straddle two rows of the image are left out afterwards. Windows are copied out only where there is a stride.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tilewright.core.errors import InputError
from tilewright.generate.graph import views
from tilewright.generate.graph.arithmetic import astype
from tilewright.generate.graph.factors import exact_dtypes
from tilewright.generate.graph.nodes import Graph, Node, position
from tilewright.generate.graph.products import contract
from tilewright.generate.graph.sizes import (
    ONE,
    ZERO,
    address_of,
    product,
    shape_text,
    size,
    strides_of,
    total,
)

MAX_SPATIAL_AXES = 3
MAX_STEP = 2**16
# With fewer channels the cube would idle, so windows are copied out until there are as many.
MIN_DEPTH = 16

Numbers = Sequence[int]


class Steps(NamedTuple):
    """Each has a number for every axis of the image, or one for all."""

    stride: Numbers
    padding: Numbers
    dilation: Numbers
    output_padding: Numbers = (0,)


def convolution(graph: Graph, x: Node, w: Node, steps: Steps, groups: int) -> Node:
    stride, padding, dilation, _ = _for_each_axis(x, w, steps, groups)
    filters = w.shape[0] // groups
    if x.shape[1] != w.shape[1] * groups or filters * groups != w.shape[0]:
        raise _mismatch(x, w, groups)
    w = views.reshape(graph, w, (size(groups), filters, *w.shape[1:]))
    return _correlate(graph, _padded(graph, x, [(each, each) for each in padding]), w, stride, dilation)


def transposed_convolution(graph: Graph, x: Node, w: Node, steps: Steps, groups: int) -> Node:
    """A convolution of the input with zeros between its elements, by the filter turned round."""
    stride, padding, dilation, extra = _for_each_axis(x, w, steps, groups)
    channels, taps = w.shape[0] // groups, [each.constant or 0 for each in w.shape[2:]]
    if x.shape[1] != w.shape[0] or channels * groups != w.shape[0] or not all(taps):
        raise _mismatch(x, w, groups)
    if max(stride) > 1:
        apart = [*x.shape[:2], *(each for length in x.shape[2:] for each in (length, ONE))]
        spaced = _padded(
            graph,
            views.reshape(graph, x, tuple(apart)),
            [(0, each) for step in stride for each in (0, step - 1)],
        )
        lengths = (length * step for length, step in zip(x.shape[2:], stride, strict=True))
        x = views.reshape(graph, spaced, (*x.shape[:2], *lengths))
    before = [(count - 1) * step - cut for count, step, cut in zip(taps, dilation, padding, strict=True)]
    widths = [
        (width, width + more - (step - 1)) for width, more, step in zip(before, extra, stride, strict=True)
    ]
    turned = [size(count - 1) - position(3 + axis) for axis, count in enumerate(taps)]
    w = views.view(
        graph,
        w,
        (size(groups), w.shape[1], channels, *w.shape[2:]),
        [position(0) * channels + position(2), position(1), *turned],
    )
    return _correlate(graph, _padded(graph, x, widths), w, [1] * len(taps), dilation)


def _for_each_axis(x: Node, w: Node, steps: Steps, groups: int) -> Steps:
    rank = len(x.shape) - 2
    if len(w.shape) != len(x.shape) or not 1 <= rank <= MAX_SPATIAL_AXES or views.has_leading(x.shape):
        raise _mismatch(x, w, groups)
    is_valid = all(len(each) in (1, rank) and 0 <= min(each) <= max(each) <= MAX_STEP for each in steps)
    if not is_valid or min(groups, *steps.stride, *steps.dilation) < 1:
        raise InputError("generate.product.steps", rank=rank, limit=MAX_STEP)
    return Steps(*(list(each) * (rank // len(each)) for each in steps))


def _mismatch(x: Node, w: Node, groups: int) -> InputError:
    return InputError(
        "generate.product.convolution", x=shape_text(x.shape), w=shape_text(w.shape), groups=groups
    )


def _padded(graph: Graph, node: Node, widths: Sequence[tuple[int, int]]) -> Node:
    """With zeros around its last axes. A negative width cuts."""
    dtypes, sides = exact_dtypes(graph, node), [(0, 0)] * (len(node.shape) - len(widths)) + list(widths)
    node = views.pad(graph, node, [[size(max(each, 0)) for each in pair] for pair in sides], ZERO)
    for axis, (before, after) in enumerate(sides):
        if cut := min(before, 0) + min(after, 0):
            graph.require(node.shape[axis] + cut - 1)
            node = views.narrow(graph, node, axis, size(-min(before, 0)), node.shape[axis] + cut)
    lost_type = node.kind == "int" and node.dtype is None
    return astype(graph, node, dtypes[0]) if dtypes and lost_type else node


def _correlate(graph: Graph, x: Node, w: Node, stride: Numbers, dilation: Numbers) -> Node:
    """`x` is padded already, and `w` is [groups, filters, channels, taps...]."""
    images, (groups, filters, channels, *taps) = x.shape[0], w.shape
    axes = range(len(taps))
    reach = [(taps[axis] - 1) * dilation[axis] for axis in axes]
    for axis in axes:
        graph.require(x.shape[2 + axis] - reach[axis] - 1)
    outputs = tuple((x.shape[2 + axis] - reach[axis] - 1) // stride[axis] + 1 for axis in axes)
    copied = [axis for axis in axes if stride[axis] > 1 or filters == ONE]
    for axis in axes:
        depth = (channels * product(taps[each] for each in copied)).constant
        copied += [axis] * (axis not in copied and depth is not None and depth < MIN_DEPTH)
    slid = [axis for axis in axes if axis not in copied]

    # [images, groups, channels, the taps that are copied..., the image...]
    image = tuple(outputs[axis] if axis in copied else x.shape[2 + axis] for axis in axes)
    index = [position(3 + len(copied) + axis) * stride[axis] for axis in axes]
    for number, axis in enumerate(copied):
        index[axis] += position(3 + number) * dilation[axis]
    inner = (channels, *(taps[axis] for axis in copied))
    x = views.view(
        graph,
        x,
        (images, groups, *inner, *image),
        [position(0), position(1) * channels + position(2), *index],
    )
    if filters == ONE:  # Too little for the cube, as in a depthwise convolution.
        pixels = [str(axis) for axis in axes]
        y = contract(graph, (x, [*"ngc", *copied, *pixels]), (w, [*"gfc", *axes]), [*"ng", *pixels])
        return views.reshape(graph, y, (images, groups, *outputs))

    depth_size, pitches = product(inner), strides_of(image)
    w = views.transpose(graph, w, [0, 1, *(3 + axis for axis in slid), 2, *(3 + axis for axis in copied)])
    slid_taps = tuple(taps[axis] for axis in slid)
    w = views.reshape(graph, w, (groups, filters, *slid_taps, depth_size))
    length = address_of(tuple(each - 1 for each in outputs), pitches) + 1
    shifts = total(position(3 + number) * dilation[axis] * pitches[axis] for number, axis in enumerate(slid))
    x = views.view(
        graph,
        views.reshape(graph, x, (images, groups, depth_size, product(image))),
        (images, groups, length, *slid_taps, depth_size),
        [position(0), position(1), position(3 + len(slid)), position(2) + shifts],
    )
    y = contract(graph, (w, [*"gf", *slid, "k"]), (x, [*"ngp", *slid, "k"]), [*"ngfp"])
    y = views.reshape(graph, y, (images, groups * filters, length))
    pixel = address_of(tuple(position(2 + axis) for axis in axes), pitches)
    return views.view(graph, y, (images, groups * filters, *outputs), [position(0), position(1), pixel])
