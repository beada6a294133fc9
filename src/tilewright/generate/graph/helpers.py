"""The functions of formulas that NumPy lacks, as the source that a reference defines them with."""

_SHIFTED = "(x - np.max(x, axis, keepdims=True))"
_STEPS = "x, w, stride=1, padding=0, dilation=1, groups=1"

# For each name its parameters and its body, which is one expression or several lines.
HELPERS = {
    "softmax": ("x, axis", f"np.exp{_SHIFTED} / np.sum(np.exp{_SHIFTED}, axis, keepdims=True)"),
    "log_softmax": ("x, axis", f"{_SHIFTED} - np.log(np.sum(np.exp{_SHIFTED}, axis, keepdims=True))"),
    "conv": (
        _STEPS,
        """\
stride, padding, dilation = (np.broadcast_to(each, x.ndim - 2) for each in (stride, padding, dilation))
x = np.pad(x, [(0, 0), (0, 0), *zip(padding, padding)])
reach = (np.array(w.shape[2:]) - 1) * dilation
total = 0
for tap in np.ndindex(w.shape[2:]):
    met = x[(..., *map(slice, tap * dilation, x.shape[2:] - reach + tap * dilation, stride))]
    weights = w[(..., *tap)].reshape(groups, -1, w.shape[1])
    total = total + weights @ met.reshape(len(x), groups, w.shape[1], -1)
return total.reshape(len(x), len(w), *met.shape[2:])""",
    ),
    "conv_transpose": (
        f"{_STEPS}, output_padding=0",
        """\
stride, padding, dilation = (np.broadcast_to(each, x.ndim - 2) for each in (stride, padding, dilation))
span = (np.array(x.shape[2:]) - 1) * stride + 1
lengths = span + (np.array(w.shape[2:]) - 1) * dilation + output_padding
total = np.zeros((len(x), groups * w.shape[1], *lengths), np.result_type(x, w))
for tap in np.ndindex(w.shape[2:]):
    weights = w[(..., *tap)].reshape(groups, -1, w.shape[1]).swapaxes(1, 2)
    part = weights @ x.reshape(len(x), groups, len(w) // groups, -1)
    places = map(slice, tap * dilation, tap * dilation + span, stride)
    total[(..., *places)] += part.reshape(len(x), -1, *x.shape[2:])
return total[(..., *map(slice, padding, lengths - padding))]""",
    ),
}
