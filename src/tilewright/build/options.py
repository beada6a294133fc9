"""What a build is made from, besides the user's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from tilewright.chips import AscendChip
from tilewright.project import Project
from tilewright.source.model import Probe


@dataclass(frozen=True)
class BuildOptions:
    """A define's value is the text that the macro stands for. `debug` turns optimisation off.

    A build adds to `notes` whatever it had to do differently. Copies of these options share the list.
    """

    chip: AscendChip
    defines: Mapping[str, str] = field(default_factory=dict)
    include_dirs: tuple[Path, ...] = ()
    debug: bool = False
    notes: list[str] = field(default_factory=list, compare=False)
    # On these, an #if does not see the chip's macros.
    host_lines: Mapping[Path, Sequence[range]] = field(default_factory=dict)
    probes: tuple[Probe, ...] = ()
    profiled: bool = False  # With the probes that count scalar arithmetic and sample loops.
    watches_32_bits: bool = False  # With probes on conversions to 32 bits too, which most code is full of.
    # Of installed libraries, such as torch. Their headers are read where they lie, and are not rewritten.
    system_dirs: tuple[Path, ...] = ()

    def for_project(self, project: Project) -> "BuildOptions":
        """With the project's own settings added; these options win over them."""
        folders = filterfalse(hides_our_headers, (*self.include_dirs, *project.include_dirs))
        return replace(self, defines={**project.defines, **self.defines}, include_dirs=tuple(folders))

    def defining(self, defines: Mapping[str, object]) -> "BuildOptions":
        return replace(self, defines={**self.defines, **{name: str(text) for name, text in defines.items()}})


@dataclass(frozen=True)
class Generated:
    """A source or header that exists only in the build. It may include user files by absolute path."""

    name: str
    text: str


def hides_our_headers(folder: Path) -> bool:
    """Whether it is an include folder of the vendor's toolkit, or a copy of one."""
    return (folder / "kernel_operator.h").exists() or (folder / "acl/acl.h").exists()
