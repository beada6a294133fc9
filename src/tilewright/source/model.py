"""What is known of a source: first from its text, then from clang's syntax tree."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tilewright.core.dtypes import DType
from tilewright.core.faults import CallSite, Fault
from tilewright.source.structs import Struct

# The names of tilewright::KernelKind in native/include/tilewright/launch.h.
KernelKind = Literal["vector", "vector_only", "cube", "mixed_1_1", "mixed_1_2"]
ProbeKind = Literal[
    "expanded",
    "declared",
    "read",
    "unset",
    "object_name",
    "object",
    "built",
    "new",
    "new_nothrow",
    "malloc",
    "part",
    "narrowed",
    "converted",
    "updated",
    "pointer",
    "address",
    "range",
    "walking",
    "walking_address",
    "walker",
    "given",
    "wait",
    "flag",
    "not_inline",
    "host",
    "block",
    "arm",
    "loop",
    "steering",
]


@dataclass(frozen=True)
class Entry:
    """The name and place of a `__global__` function, which is all that finding a project needs."""

    name: str
    file: Path
    line: int
    namespace: str = ""
    is_template: bool = False

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}::{self.name}" if self.namespace else self.name

    @property
    def site(self) -> CallSite:
        return CallSite(str(self.file), self.line, self.name)


@dataclass(frozen=True)
class Parameter:
    """`type` is as written, without address spaces. `scalar` is the C++ name of the number that it is."""

    name: str
    type: str
    is_pointer: bool
    scalar: str | None = None
    is_system_workspace: bool = False


@dataclass(frozen=True)
class Cores:
    """Which cores a kernel runs on. `reason` names an entry of the catalogue, and `site` is the evidence."""

    kind: KernelKind
    reason: Literal["declared", "template_key", "matmul", "cube", "both", "no_cube", "coupled"]
    site: CallSite | None = None


@dataclass(frozen=True)
class RawRead:
    """The variable `name` takes a `dtype` from `offset` bytes into the tiling data.

    That is certain to happen under the tiling `keys`, or under all if they are None.
    """

    name: str
    dtype: DType
    offset: int
    site: CallSite
    keys: frozenset[int] | None


@dataclass(frozen=True)
class StructView:
    """The tiling pointer is cast to a pointer to the struct `type`. `keys` are as for a `RawRead`."""

    type: str
    site: CallSite
    keys: frozenset[int] | None


@dataclass(frozen=True)
class Kernel:
    """A kernel as the compiler sees it. `faults` break the device language in the code that it reaches.

    `tiling_keys` are those that it tests as it runs; None stands for a key that is no constant.
    `matmul_client` is where its vector cores register a Matmul object. `batch_mode` is __schedmode__(1).
    `members` has the first use of each, by the struct's name and its own. `tiling_reads` has each parameter
    that is used and may be the tiling data, with what is read through casts of it.
    """

    entry: Entry
    parameters: tuple[Parameter, ...]
    template_parameters: tuple[str, ...] = ()
    cores: Cores = Cores("vector", "no_cube")
    cores_by_tiling_key: Mapping[int, Cores] = field(default_factory=dict)
    tiling_keys: Mapping[int | None, CallSite] = field(default_factory=dict)
    matmul_client: CallSite | None = None
    batch_mode: bool = False
    faults: tuple[Fault, ...] = ()
    members: Mapping[tuple[str, str], CallSite] = field(default_factory=dict)
    tiling_reads: Mapping[str, Sequence[RawRead | StructView]] = field(default_factory=dict)


@dataclass(frozen=True, order=True)
class Probe:
    """A piece of the user's `text` to watch as it runs. build/probes.py says what each kind is."""

    kind: ProbeKind
    file: Path
    line: int
    column: int
    text: bytes
    detail: str = ""


@dataclass(frozen=True)
class Reading:
    """One source, preprocessed and resolved for a chip and a set of macros.

    `skipped_lines` has each of the user's files that is included, with the lines that a false #if hides.
    `host_lines` are those of the host's functions, and `host_faults` what is wrong in them.
    `externals` are the symbols of the variables that it declares and does not define, for some kind of core.
    """

    kernels: tuple[Kernel, ...]
    structs: Mapping[str, Struct]
    skipped_lines: Mapping[Path, frozenset[int]]
    host_lines: Mapping[Path, Sequence[range]]
    host_faults: tuple[Fault, ...]
    probes: tuple[Probe, ...]
    externals: tuple[str, ...]
    counting_probes: tuple[Probe, ...] = ()  # Only if the request is `profiled`.

    def kernel(self, entry: Entry) -> Kernel | None:
        return next(
            (each for each in self.kernels if each.entry.qualified_name == entry.qualified_name), None
        )

    def struct(self, name: str) -> Struct | None:
        """By its full name, or by its own if no other struct has that."""
        name = name.replace(" ", "").removeprefix("::")
        return self.structs.get(name) or self.structs.get(f"*{name.rpartition('::')[2]}")


@dataclass(frozen=True)
class Language:
    """An architecture's rules for device code: the names of those that hold in each execution space."""

    rules: Mapping[str, Collection[str]]
    max_stack_bytes: int


@dataclass(frozen=True)
class Request:
    """For source/tree/process.py. Each list of `arguments` is one parse.

    With no `language`, `output` is to be a precompiled header; else it is a pickled `Reading`.
    `copies` are the user's files, each with the path at which clang finds it.
    """

    arguments: Sequence[Sequence[str]]
    output: str
    language: Language | None = None
    copies: Mapping[Path, str] = field(default_factory=dict)
    bodies: bool = True
    profiled: bool = False
    watches_32_bits: bool = False
