"""The kind `conv2d`: a convolution of NCHW images with a bias and an activation, as a formula."""

from collections.abc import Sequence

from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.generate.matmul import activated
from tilewright.generate.project import Blueprint, Target
from tilewright.generate.shaped import shaped_blueprint
from tilewright.plan.limits import listed, whole_number

Pair = int | Sequence[int]


def conv2d_blueprint(
    target: Target,
    window: Pair = 3,
    stride: Pair = 1,
    pad: Pair = 0,
    dilation: Pair = 1,
    groups: int = 1,
    bias: bool = False,
    activation: str = "none",
) -> Blueprint:
    """The images, their sizes, the channels and the filters may be any at run time."""
    target.require_dtypes(Message("generate.kind.conv2d"))
    rows, columns = _pair(Message("generate.quantity.window"), window)
    options = {
        "stride": _pair(Message("api.quantity.stride"), stride),
        "padding": _pair(Message("api.quantity.pad"), pad, least=0),
        "dilation": _pair(Message("api.quantity.dilation"), dilation),
        "groups": whole_number(Message("plan.quantity.groups"), groups),
    }
    times = f"{groups}*" * (groups > 1)
    inputs = {"x": f"[N,{times}C,H,W]", "weight": f"[{times}F,C,{rows},{columns}]"}
    value = f"conv(x, weight, {', '.join(f'{name}={each}' for name, each in options.items())})"
    if bias:
        inputs["bias"] = f"[{times}F]"
        value += " + bias[:, None, None]"
    return shaped_blueprint(target, activated("y", value, activation), inputs)


def _pair(name: Message, given: Pair, least: int = 1) -> tuple[int, int]:
    """For the height and the width."""
    values = [whole_number(name, each, least=least) for each in listed(given)]
    if len(values) not in (1, 2):
        raise InputError("api.wrong_count", name=name, counts=[1, 2], given=len(values))
    return values[0], values[-1]
