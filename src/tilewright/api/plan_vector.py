"""`plan_vector`."""

from collections.abc import Sequence

from tilewright.chips import DEFAULT_CHIP, ChipLike, load_ascend_chip
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.messages import Message
from tilewright.plan.limits import MAX_VECTOR_LENGTH, whole_number
from tilewright.plan.vector import Elementwise, VectorPlan, tile_elementwise

MAX_TENSORS = 4096


def plan_vector(
    length: int,
    *,
    dtype: object = "float16",
    inputs: int | Sequence[object] = 2,
    outputs: int | Sequence[object] = 1,
    scratch: int | Sequence[object] = 0,
    instructions: int | None = None,
    reserve: int = 0,
    chip: ChipLike = DEFAULT_CHIP,
    block_dim: int | None = None,
    tile_length: int | None = None,
    buffers: int | None = None,
) -> VectorPlan:
    """Split an elementwise operator across cores and into UB tiles.

    `inputs`, `outputs` and `scratch` are each a count of buffers of `dtype`, or a list of dtypes.
    `instructions` is the vector instructions per tile; by default, enough to combine the inputs.
    `reserve` is the bytes of UB to leave free: Select needs 8,192.
    Give `block_dim`, `tile_length` or `buffers` to cost a choice of your own.
    """
    ascend, default = load_ascend_chip(chip), parse_dtype(dtype)
    sources = _dtypes(Message("api.quantity.inputs"), inputs, default, least=0)
    results = _dtypes(Message("api.quantity.outputs"), outputs, default, least=1)
    if instructions is None:
        instructions = max(len(sources) - 1, len(results))
    work = Elementwise(
        whole_number(Message("api.quantity.length"), length, most=MAX_VECTOR_LENGTH),
        sources,
        results,
        _dtypes(Message("api.quantity.scratch"), scratch, default, least=0),
        whole_number(Message("api.quantity.instructions"), instructions, least=0),
        reserved_bytes=whole_number(Message("api.quantity.reserve"), reserve, least=0),
    )
    if block_dim is not None:
        block_dim = whole_number(Message("api.quantity.cores"), block_dim, most=ascend.vector_cores)
    if tile_length is not None:
        tile_length = whole_number(Message("api.quantity.tile_length"), tile_length)
    if buffers is not None:
        buffers = whole_number(Message("api.quantity.buffers"), buffers, most=2)
    return tile_elementwise(work, ascend, block_dim=block_dim, tile_length=tile_length, buffers=buffers)


def _dtypes(name: Message, given: int | Sequence[object], default: DType, *, least: int) -> tuple[DType, ...]:
    if isinstance(given, str):
        return (parse_dtype(given),)
    if isinstance(given, Sequence):
        whole_number(Message("api.quantity.number_of", name=name), len(given), least=least, most=MAX_TENSORS)
        return tuple(parse_dtype(dtype) for dtype in given)
    return (default,) * whole_number(name, given, least=least, most=MAX_TENSORS)
