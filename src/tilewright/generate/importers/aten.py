"""PyTorch's operators as pieces of a formula. Each takes the arguments of its ATen schema, by name."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any


class UnsupportedFormError(Exception):
    """The operator is known, but not with these arguments."""


@dataclass(frozen=True)
class Value:
    """A tensor's name in the formula, and its sizes as text."""

    name: str
    shape: tuple[str, ...]

    def __str__(self) -> str:
        return self.name


# Names a part of the result, and gives that name.
Let = Callable[[str], str]


def _require(condition: object, text: str = "") -> str:
    if not condition:
        raise UnsupportedFormError
    return text


def _tuple(items: Sequence[object]) -> str:
    return f"({', '.join(map(str, items))}{',' * (len(items) == 1)})"


def _reduced(name: str, value: object, dim: Any = None, keepdim: bool = False, more: str = "") -> str:
    axis = "" if dim in (None, []) else f", axis={dim if isinstance(dim, int) else _tuple(dim)}"
    return f"{name}({value}{axis}{', keepdims=True' * keepdim}{more})"


def _loss(each: str, reduction: int) -> str:
    return (each, f"mean({each})", f"sum({each})")[reduction]


def _along(value: Value, dim: int, item: object) -> str:
    return f"{value}[{':, ' * (dim % len(value.shape))}{item}]"


def _normalised(let: Let, value: object, axes: Sequence[int], eps: float) -> str:
    centred = let(f"{value} - {_reduced('mean', value, list(axes), keepdim=True)}")
    return (
        f"{centred} * rsqrt({_reduced('mean', f'{centred} * {centred}', list(axes), keepdim=True)} + {eps})"
    )


def _affine(text: str, weight: object, bias: object, index: str = "") -> str:
    return text + f" * {weight}{index}" * (weight is not None) + f" + {bias}{index}" * (bias is not None)


def _channels(value: Value) -> str:
    return f"[:{', None' * (len(value.shape) - 2)}]"


def _batch_norm(let: Let, a: Any) -> str:
    index, rank = _channels(a.input), len(a.input.shape)
    if a.training:
        return _affine(_normalised(let, a.input, [0, *range(2, rank)], a.eps), a.weight, a.bias, index)
    text = f"({a.input} - {a.running_mean}{index}) * rsqrt({a.running_var}{index} + {a.eps})"
    return _affine(text, a.weight, a.bias, index)


def _instance_norm(let: Let, a: Any) -> str:
    _require(a.use_input_stats)
    text = _normalised(let, a.input, range(2, len(a.input.shape)), a.eps)
    return _affine(text, a.weight, a.bias, _channels(a.input))


def _group_norm(let: Let, a: Any) -> str:
    batch, channels, *rest = a.input.shape
    _require(channels.isdigit())
    split = [a.num_groups, int(channels) // a.num_groups]
    text = _normalised(
        let, let(f"{a.input}.reshape{_tuple([batch, *split, *rest])}"), range(2, 3 + len(rest)), a.eps
    )
    text = _affine(text, a.weight, a.bias, f".reshape{_tuple([*split, *[1] * len(rest)])}")
    return f"({text}).reshape{_tuple(a.input.shape)}"


def _rms_norm(_: Let, a: Any) -> str:
    _require(a.eps is not None)  # The default depends on the dtype.
    squares = _reduced(
        "mean", f"{a.input} * {a.input}", list(range(-len(a.normalized_shape), 0)), keepdim=True
    )
    return _affine(f"{a.input} * rsqrt({squares} + {a.eps})", a.weight, None)


def _norm(value: object, order: float, dim: Any, keepdim: bool) -> str:
    _require(order > 0)
    if order in (1, math.inf):
        return _reduced("sum" if order == 1 else "max", f"abs({value})", dim, keepdim)
    if order == 2:
        return f"sqrt({_reduced('sum', f'square({value})', dim, keepdim)})"
    return f"{_reduced('sum', f'abs({value}) ** {order}', dim, keepdim)} ** {1 / order}"


def _each(values: Sequence[int], rank: int) -> list[int]:
    """One number may stand for all axes."""
    return list(values) * (rank // len(values))


def _windows(
    let: Let,
    value: Value,
    sizes: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    fill: str,
) -> str:
    name, axes = value.name, list(range(-len(sizes), 0))
    if any(padding):
        widths = _tuple([(0, 0)] * (len(value.shape) - len(sizes)) + [(width, width) for width in padding])
        name = let(f"pad({value}, {widths}, constant_values={fill})")
    spans = [(size - 1) * step + 1 for size, step in zip(sizes, dilation, strict=True)]
    steps = ", ".join(f"::{step}" if step > 1 else ":" for step in [*stride, *dilation])
    return f"sliding_window_view({name}, {_tuple(spans)}, axis={_tuple(axes)})[..., {steps}]"


def _pool(name: str, rank: int) -> Callable[[Let, Any], str]:
    def pool(let: Let, a: Any) -> str:
        _require(not a.ceil_mode and getattr(a, "divisor_override", None) is None)
        _require(getattr(a, "count_include_pad", True) or not any(a.padding))
        given = (a.kernel_size, a.stride or a.kernel_size, a.padding, getattr(a, "dilation", [1]))
        sizes, stride, padding, dilation = (_each(each, rank) for each in given)
        windows = _windows(let, a.self, sizes, stride, padding, dilation, "-inf" if name == "max" else "0")
        return _reduced(name, windows, list(range(-rank, 0)))

    return pool


def _convolution(let: Let, a: Any) -> str:
    rank = len(a.weight.shape) - 2
    _require(len(a.input.shape) == rank + 2)
    source, padding = a.input.name, a.padding
    if padding == "same":  # An odd amount has its extra at the end.
        _require(all(map(str.isdigit, a.weight.shape[2:])))
        spans = [
            (int(taps) - 1) * step
            for taps, step in zip(a.weight.shape[2:], _each(a.dilation, rank), strict=True)
        ]
        source = let(
            f"pad({source}, {_tuple([(0, 0), (0, 0), *((span // 2, span - span // 2) for span in spans)])})"
        )
    given = {
        "stride": a.stride,
        "padding": [0] if isinstance(padding, str) else padding,
        "dilation": a.dilation,
    }
    is_transposed = hasattr(a, "output_padding")
    given |= {"output_padding": a.output_padding} if is_transposed else {}
    options = "".join(
        f", {name}={_tuple(values)}"
        for name, values in given.items()
        if set(values) != {"padding" not in name}
    )
    options += f", groups={a.groups}" * (a.groups > 1)
    text = f"conv{'_transpose' * is_transposed}({source}, {a.weight}{options})"
    return _affine(text, None, a.bias, _channels(a.input))


def _product(_: Let, a: Any) -> str:
    other = next((getattr(a, name) for name in ("other", "mat2", "vec") if hasattr(a, name)), None)
    return f"{a.self} @ {other or a.tensor}"


def _product_and_sum(left: str, right: str) -> Callable[[Let, Any], str]:
    """With a beta of 0, PyTorch ignores even a NaN in what is added."""

    def product_and_sum(_: Let, a: Any) -> str:
        text = f"{getattr(a, left)} @ {getattr(a, right)}" + f" * {a.alpha}" * (a.alpha != 1)
        return text if a.beta == 0 else f"{text} + {a.self}{f' * {a.beta}' * (a.beta != 1)}"

    return product_and_sum


def _attention(let: Let, a: Any) -> str:
    """A row of a mask may hide every key, for which PyTorch gives zeros and softmax does not."""
    _require(a.attn_mask is None and not a.dropout_p and not a.enable_gqa)
    scale = f"/ sqrt({a.query.shape[-1]})" if a.scale is None else f"* {a.scale}"
    scores = f"{a.query} @ swapaxes({a.key}, -1, -2) {scale}"
    if a.is_causal:
        scores = f"where(arange({a.key.shape[-2]}) <= arange({a.query.shape[-2]})[:, None], {scores}, -inf)"
    return f"{let(f'softmax({scores}, axis=-1)')} @ {a.value}"


def _diagonal(_: Let, a: Any) -> str:
    _require(a.diagonal == 0 and len(a.self.shape) == 1)
    return f"where(arange({a.self.shape[0]}) == arange({a.self.shape[0]})[:, None], {a.self}, 0)"


def _extreme(name: str) -> Callable[[Let, Any], str | tuple[str, ...]]:
    def extreme(_: Let, a: Any) -> str | tuple[str, ...]:
        if hasattr(a, "other"):
            return f"{name}({a.self}, {a.other})"
        if hasattr(a, "dim"):
            return tuple(_reduced(each, a.self, a.dim, a.keepdim) for each in (name, f"arg{name}"))
        return _reduced(name, a.self)

    return extreme


def _reduction(name: str) -> Callable[[Let, Any], str]:
    def reduction(_: Let, a: Any) -> str:
        more = ""
        if name in ("var", "std"):
            correction = getattr(a, "correction", getattr(a, "unbiased", 1))
            _require(correction is None or correction == int(correction))
            more = f", ddof={1 if correction is None else int(correction)}"
        return _reduced(name, a.self, getattr(a, "dim", None), getattr(a, "keepdim", False), more)

    return reduction


def _clamp(value: object, low: object, high: object) -> str:
    text = f"{value}" if low is None else f"max({value}, {low})"
    return text if high is None else f"min({text}, {high})"


def _scaled(a: Any, name: str) -> str:
    return f"{getattr(a, name)}" if a.alpha == 1 else f"{getattr(a, name)} * {a.alpha}"


def _divide(_: Let, a: Any) -> str:
    mode = getattr(a, "rounding_mode", None)
    return _require(mode != "trunc", f"{a.self} {'//' if mode else '/'} {a.other}")


def _slice(_: Let, a: Any) -> str:
    end = "" if a.end is None or (isinstance(a.end, int) and a.end >= 2**62) else a.end
    return _along(a.self, a.dim, f"{a.start or ''}:{end}:{a.step}")


def _fixed(length: object) -> int:
    _require(str(length).isdigit())
    return int(str(length))


def _parts(value: Value, dim: int, lengths: Sequence[object]) -> tuple[str, ...]:
    joints = pairwise(accumulate(map(_fixed, lengths), initial=0))
    return tuple(_along(value, dim, f"{start}:{end}") for start, end in joints)


def _split(value: Value, dim: int, part: int) -> tuple[str, ...]:
    """The last part may be shorter."""
    length = _fixed(value.shape[dim])
    return _parts(value, dim, [min(part, length - start) for start in range(0, length, part)])


def _glu(_: Let, a: Any) -> str:
    value, gate = _split(a.self, a.dim, _fixed(a.self.shape[a.dim]) // 2)
    return f"{value} * sigmoid({gate})"


def _squeeze(_: Let, a: Any) -> str:
    """An axis of another size than 1 stays, so the sizes must be known."""
    dims = getattr(a, "dim", range(len(a.self.shape)))
    axes = {each % len(a.self.shape) for each in ([dims] if isinstance(dims, int) else dims)}
    items = ("0" if axis in axes and _fixed(each) == 1 else ":" for axis, each in enumerate(a.self.shape))
    return f"{a.self}[{', '.join(items)}]"


def _logsumexp(let: Let, a: Any) -> str:
    best = _reduced("max", a.self, a.dim, keepdim=True)
    shift = let(f"where(isfinite({best}), {best}, 0)")
    total = let(f"log({_reduced('sum', f'exp({a.self} - {shift})', a.dim, keepdim=True)}) + {shift}")
    return total if a.keepdim else _reduced("max", total, a.dim)


def _pad(_: Let, a: Any) -> str:
    """PyTorch lists the last axis first."""
    _require(getattr(a, "mode", "constant") == "constant")
    widths = [_tuple(pair) for pair in zip(a.pad[::2], a.pad[1::2], strict=True)]
    widths += ["(0, 0)"] * (len(a.self.shape) - len(widths))
    return f"pad({a.self}, {_tuple(widths[::-1])}, constant_values={a.value or 0})"


def _global_mean(_: Let, a: Any) -> str:
    _require(set(a.output_size) == {1})
    return _reduced("mean", a.self, list(range(-len(a.output_size), 0)), keepdim=True)


def _gather(_: Let, a: Any) -> str:
    """Where the index is shorter along another axis, PyTorch cuts and NumPy broadcasts."""
    pairs = enumerate(zip(a.self.shape, a.index.shape, strict=False))
    _require(all(own == other or axis == a.dim % len(a.self.shape) for axis, (own, other) in pairs))
    return f"take_along_axis({a.self}, {a.index}, {a.dim})"


def _prelu(_: Let, a: Any) -> str:
    slopes = f"{a.weight}{_channels(a.self)}"
    return _require(a.self.shape and a.weight.shape, f"where({a.self} > 0, {a.self}, {a.self} * {slopes})")


def _smooth_l1(let: Let, a: Any) -> str:
    distance = let(f"abs({a.self} - {a.target})")
    near = f"0.5 * {distance} * {distance} / {a.beta}"
    return _loss(
        f"where({distance} < {a.beta}, {near}, {distance} - 0.5 * {a.beta})" if a.beta else distance,
        a.reduction,
    )


def _cross_entropy(let: Let, a: Any) -> str:
    _require(
        a.weight is None and not a.label_smoothing and (len(a.self.shape), len(a.target.shape)) == (2, 1)
    )
    labels = let(f"{a.target}.astype(int32)")
    counts = let(f"{labels} != {a.ignore_index}")
    is_label = f"arange({a.self.shape[1]}) == {labels}[:, None]"
    each = f"where({counts}, -sum(where({is_label}, log_softmax({a.self}, axis=1), 0.0), axis=1), 0.0)"
    return f"sum({each}) / sum({counts})" if a.reduction == 1 else _loss(each, a.reduction)


def _kl_divergence(_: Let, a: Any) -> str:
    if a.log_target:
        return _loss(f"exp({a.target}) * ({a.target} - {a.self})", a.reduction)
    return _loss(
        f"where({a.target} == 0, 0.0, {a.target} * log({a.target})) - {a.target} * {a.self}", a.reduction
    )


def _triplet(_: Let, a: Any) -> str:
    _require(not a.swap)
    near, far = (_norm(f"{a.anchor} - {each} + {a.eps}", a.p, -1, False) for each in (a.positive, a.negative))
    return _loss(f"max({near} - {far} + {a.margin}, 0)", a.reduction)


def _triangle(relation: str) -> Callable[[Let, Any], str]:
    def triangle(_: Let, a: Any) -> str:
        offset = f"arange({a.self.shape[-1]}) - arange({a.self.shape[-2]})[:, None]"
        return f"where({offset} {relation} {a.diagonal}, {a.self}, 0)"

    return triangle


def _dropout(_: Let, a: Any) -> str:
    _require(not a.train or not a.p)
    return f"{a.input}"


def _expand(_: Let, a: Any) -> str:
    sizes = [a.self.shape[axis - len(a.size)] if each == -1 else each for axis, each in enumerate(a.size)]
    return f"broadcast_to({a.self}, {_tuple(sizes)})"


def _flatten(_: Let, a: Any) -> str:
    shape, rank = a.self.shape, len(a.self.shape)
    return f"reshape({a.self}, {_tuple([*shape[: a.start_dim % rank], -1, *shape[a.end_dim % rank + 1 :]])})"


def _template(text: str) -> Callable[[Let, Any], str]:
    """A number is put in brackets, for it may be negative."""
    return lambda _, a: text.format(
        **{name: f"({each})" if isinstance(each, int | float) else each for name, each in vars(a).items()}
    )


_SAME_NAME = """abs exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal square sin cos tan
    asin acos atan sinh cosh tanh erf floor ceil trunc sign isnan isinf isfinite relu sigmoid silu"""
_TEMPLATES = {
    **{name: f"{name}({{self}})" for name in _SAME_NAME.split()},
    **{
        name: f"{{self}} {sign} {{other}}"
        for name, sign in {
            "mul": "*",
            "eq": "==",
            "ne": "!=",
            "lt": "<",
            "le": "<=",
            "gt": ">",
            "ge": ">=",
            "floor_divide": "//",
            "remainder": "%",
            "bitwise_and": "&",
            "bitwise_or": "|",
            "bitwise_xor": "^",
            "logical_and": "and",
            "logical_or": "or",
        }.items()
    },
    **dict.fromkeys(("clone", "contiguous", "detach", "alias"), "{self}"),
    **{name: f"{name}({{self}}, axis={{dim}})" for name in ("softmax", "log_softmax", "cumsum", "cumprod")},
    "neg": "-{self}",
    "pow": "{self} ** {exponent}",
    "maximum": "max({self}, {other})",
    "minimum": "min({self}, {other})",
    "where": "where({condition}, {self}, {other})",
    "masked_fill": "where({mask}, {value}, {self})",
    "logical_not": "not {self}",
    "bitwise_not": "~{self}",
    "addcmul": "{self} + {value} * {tensor1} * {tensor2}",
    "addcdiv": "{self} + {value} * {tensor1} / {tensor2}",
    "log_sigmoid": "-softplus(-{self})",
    "leaky_relu": "leaky_relu({self}, {negative_slope})",
    "elu": "{scale} * where({self} > 0, {self}, {alpha} * expm1({self} * {input_scale}))",
    "selu": "1.0507009873554805 * where({self} > 0, {self}, 1.6732632423543772 * expm1({self}))",
    "softplus": "where({self} * {beta} > {threshold}, {self}, softplus({self} * {beta}) / {beta})",
    "mish": "{self} * tanh(softplus({self}))",
    "hardtanh": "clip({self}, {min_val}, {max_val})",
    "relu6": "clip({self}, 0, 6)",
    "hardsigmoid": "clip({self} + 3, 0, 6) / 6",
    "hardswish": "{self} * clip({self} + 3, 0, 6) / 6",
    "transpose": "swapaxes({self}, {dim0}, {dim1})",
    "t": "{self}.T",
    "numpy_T": "{self}.T",
    "mT": "swapaxes({self}, -1, -2)",
    "outer": "{self}[:, None] * {vec2}",
    "unsqueeze": "expand_dims({self}, {dim})",
    "embedding": "{weight}[{indices}]",
}

OPERATORS: dict[str, Callable[[Let, Any], str | tuple[str, ...]]] = {
    **{name: _template(text) for name, text in _TEMPLATES.items()},
    **{
        name: _reduction(name)
        for name in ("sum", "mean", "prod", "amax", "amin", "argmax", "argmin", "var", "std")
    },
    **{name: _extreme(name) for name in ("max", "min")},
    **{
        f"{kind}_pool{rank}d": _pool(name, rank)
        for kind, name in (("max", "max"), ("avg", "mean"))
        for rank in (1, 2, 3)
    },
    "add": lambda _, a: f"{a.self} + {_scaled(a, 'other')}",
    "sub": lambda _, a: f"{a.self} - {_scaled(a, 'other')}",
    "rsub": lambda _, a: f"{a.other} - {_scaled(a, 'self')}",
    "div": _divide,
    "round": lambda _, a: _require(not hasattr(a, "decimals"), f"round({a.self})"),
    "gelu": lambda _, a: f"{'gelu_tanh' if a.approximate == 'tanh' else 'gelu'}({a.self})",
    **dict.fromkeys(
        ("clamp", "clamp_min", "clamp_max"),
        lambda _, a: _clamp(a.self, getattr(a, "min", None), getattr(a, "max", None)),
    ),
    "dropout": _dropout,
    **{f"conv{kind}{rank}d": _convolution for kind in ("", "_transpose") for rank in (1, 2, 3)},
    **dict.fromkeys(("matmul", "mm", "bmm", "mv", "dot"), _product),
    "addmm": _product_and_sum("mat1", "mat2"),
    "baddbmm": _product_and_sum("batch1", "batch2"),
    "linear": lambda _, a: _affine(f"{a.input} @ {a.weight}.T", None, a.bias),
    "einsum": lambda _, a: f"einsum({a.equation!r}, {', '.join(map(str, a.tensors))})",
    "scaled_dot_product_attention": _attention,
    "diag": _diagonal,
    "broadcast_tensors": lambda _, a: tuple(
        _require(each.shape == a.tensors[0].shape, each.name) for each in a.tensors
    ),
    "linalg_vector_norm": lambda _, a: _norm(a.self, a.ord, a.dim, a.keepdim),
    "layer_norm": lambda let, a: _affine(
        _normalised(let, a.input, range(-len(a.normalized_shape), 0), a.eps), a.weight, a.bias
    ),
    "rms_norm": _rms_norm,
    "batch_norm": _batch_norm,
    "instance_norm": _instance_norm,
    "group_norm": _group_norm,
    "mse_loss": lambda _, a: _loss(f"square({a.self} - {a.target})", a.reduction),
    "l1_loss": lambda _, a: _loss(f"abs({a.self} - {a.target})", a.reduction),
    "smooth_l1_loss": _smooth_l1,
    "cross_entropy_loss": _cross_entropy,
    "kl_div": _kl_divergence,
    "triplet_margin_loss": _triplet,
    "triu": _triangle(">="),
    "tril": _triangle("<="),
    "slice": _slice,
    "chunk": lambda _, a: _split(a.self, a.dim, -(-_fixed(a.self.shape[a.dim]) // a.chunks)),
    "split": lambda _, a: _split(a.self, a.dim, _fixed(a.split_size)),
    "split_with_sizes": lambda _, a: _parts(a.self, a.dim, a.split_sizes),
    "unbind": lambda _, a: tuple(_along(a.self, a.dim, each) for each in range(_fixed(a.self.shape[a.dim]))),
    "glu": _glu,
    "prelu": _prelu,
    "squeeze": _squeeze,
    "logsumexp": _logsumexp,
    **dict.fromkeys(("pad", "constant_pad_nd"), _pad),
    **{f"adaptive_avg_pool{rank}d": _global_mean for rank in (1, 2, 3)},
    "gather": _gather,
    "repeat": lambda _, a: f"tile({a.self}, {_tuple(a.repeats)})",
    "repeat_interleave": lambda _, a: f"repeat({a.self}, {_fixed(a.repeats)}, {a.dim})",
    "roll": lambda _, a: _require(len(a.dims) == 1) or f"roll({a.self}, {a.shifts[0]}, {a.dims[0]})",
    "arange": lambda _, a: f"arange({getattr(a, 'start', 0)}, {a.end}, {getattr(a, 'step', 1)})",
    "expand_as": lambda _, a: f"broadcast_to({a.self}, {_tuple(a.other.shape)})",
    "full_like": lambda _, a: f"broadcast_to({a.fill_value}, {_tuple(a.self.shape)})",
    "narrow": lambda _, a: _require(
        "-" not in str(a.start), _along(a.self, a.dim, f"{a.start}:{a.start} + {a.length}")
    ),
    "select": lambda _, a: _along(a.self, a.dim, a.index),
    "flip": lambda _, a: f"flip({a.self}, {_tuple(a.dims)})",
    "permute": lambda _, a: f"transpose({a.self}, {_tuple(a.dims)})",
    "view": lambda _, a: f"reshape({a.self}, {_tuple(a.size)})",
    "reshape": lambda _, a: f"reshape({a.self}, {_tuple(a.shape)})",
    "flatten": _flatten,
    "expand": _expand,
    "cat": lambda _, a: f"concatenate({_tuple(a.tensors)}, axis={a.dim})",
    "stack": lambda _, a: f"stack({_tuple(a.tensors)}, axis={a.dim})",
    "zeros_like": lambda _, a: f"broadcast_to(0, {_tuple(a.self.shape)})",
    "ones_like": lambda _, a: f"broadcast_to(1, {_tuple(a.self.shape)})",
}
