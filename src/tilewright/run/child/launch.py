"""One launch, and its words for the worker (native/src/host/kernel_commands.cpp)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tilewright.build.kernels import BuiltKernel
from tilewright.core.dtypes import DType
from tilewright.core.faults import CallSite, call_site_of
from tilewright.core.prototype import Shape
from tilewright.run.child.process import Child
from tilewright.run.child.tensors import Tensor

MAX_BLOCKS = 65_535

Role = Literal["input", "output", "workspace", "tiling"]


@dataclass(frozen=True, eq=False)
class Memory:
    """A region of GM: a tensor's, or else new. It starts as `pattern`, repeated, if there is one."""

    name: str
    role: Role
    nbytes: int
    tensor: Tensor | None = None
    dtype: DType | None = None
    pattern: bytes = b""

    def words(self) -> tuple[object, ...]:
        tensor = self.tensor
        return (
            *(self.name, self.role, self.dtype.cpp if self.dtype else "", self.nbytes),
            int(bool(tensor and tensor.initialised)),
            tensor.path if tensor and not tensor.unfilled else "",
            *((tensor.hole.start, tensor.hole.stop) if tensor else (0, 0)),
            self.pattern.hex(),
        )


def memory_of(name: str, role: Role, tensor: Tensor, pattern: bytes = b"") -> Memory:
    return Memory(name, role, tensor.type.nbytes, tensor, tensor.type.dtype, pattern)


@dataclass(frozen=True)
class TensorList:
    name: str
    members: tuple[tuple[Memory, Shape], ...]


# Bytes are passed by value, and None is a null pointer.
Argument = Memory | TensorList | bytes | None


@dataclass(frozen=True)
class LaunchRequest:
    """`memories` are all that the other fields refer to."""

    kernel: BuiltKernel
    block_dim: int
    memories: Sequence[Memory]
    arguments: Sequence[Argument]
    tiling_key: int = 0
    system_workspace_bytes: int = 0
    workspace: Memory | None = None
    tiling: Memory | None = None

    def words(self) -> Iterator[object]:
        kernel = self.kernel
        yield from ("launch", kernel.library, kernel.cube_library or "", kernel.index, kernel.kind)
        yield from (self.block_dim, self.tiling_key, len(self.memories))
        for memory in self.memories:
            yield from memory.words()
        yield from (self.system_workspace_bytes, self._index(self.workspace), self._index(self.tiling))
        for argument in self.arguments:
            if isinstance(argument, bytes):
                yield from ("value", argument.hex())
            elif isinstance(argument, TensorList):
                yield from ("list", argument.name, len(argument.members))
                for memory, shape in argument.members:
                    yield from (self._index(memory), len(shape), *shape)
            else:
                yield from ("memory", self._index(argument))

    def _index(self, memory: Memory | None) -> int:
        return -1 if memory is None else self.memories.index(memory)


@dataclass(frozen=True)
class KernelParameter:
    """As compiled. `type` is a C++ name such as `half`, or `struct`; a pointer's is that of its elements."""

    is_pointer: bool
    type: str
    bytes: int


def signature_of(child: Child, kernel: BuiltKernel) -> tuple[KernelParameter, ...]:
    signatures = child.ask(["kernels", kernel.library])["signatures"]
    return tuple(KernelParameter(**parameter) for parameter in signatures[kernel.index])


@dataclass(frozen=True)
class Writer:
    """`maker` made the infinity or NaN that was stored. Only a launch with `follow_non_finite` tells it."""

    core: int
    site: CallSite
    maker: CallSite | None = None


def find_last_writer(child: Child | None, memories: Sequence[Memory], name: str, index: int) -> Writer | None:
    """Who last stored element `index` of the flattened memory of that name, in the latest launch."""
    for position, memory in enumerate(memories):
        if child and memory.name == name and memory.tensor:
            offset = index * memory.tensor.type.dtype.size
            answer = child.ask(["last-writer", position, offset])
            writer = answer.get("writer", {})
            if site := call_site_of(writer):
                return Writer(writer["core"], site, call_site_of(answer.get("maker")))
    return None
