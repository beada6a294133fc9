"""An operator's kernel, built once for each set of dtypes, formats and key that its source tells apart."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from tilewright.build.editor import EditorView
from tilewright.build.kernels import BuiltKernel, Instance, build_kernel, registered_tiling
from tilewright.build.operators import (
    kernel_defines,
    kernel_prelude,
    operator_view,
    own_structs,
    varies_by_case,
)
from tilewright.build.options import BuildOptions
from tilewright.core.dtypes import KERNEL_DTYPES
from tilewright.core.errors import InputError, TilewrightError
from tilewright.project import OperatorProject
from tilewright.run.operator.definition import Definition
from tilewright.run.operator.host_call import HostCall
from tilewright.run.operator.template_keys import Choice
from tilewright.source.model import Cores, Kernel
from tilewright.source.sources import Sources, read_sources
from tilewright.source.struct_text import definitions_of, only_macro_struct
from tilewright.source.structs import Struct

_CACHE_HIT_SECONDS = 0.1  # A build that takes longer is compiling.
_OWN_MACRO = re.compile(rb"#\s*define\s+GET_TILING_DATA\b")


class KernelVariants:
    def __init__(self, project: OperatorProject, options: BuildOptions, definition: Definition) -> None:
        self.sources = read_sources([project.kernel_source], options.include_dirs)
        self._entry = project.entry
        self._options = options
        self._definition = definition
        self._built: dict[object, dict[Cores | None, BuiltKernel]] = {}

    def build(self, call: HostCall, key: int, choice: Choice | None, saved: Struct | None) -> BuiltKernel:
        """`saved` is the struct that the tiling function wrote."""
        defines = kernel_defines(self.sources, self._operands(call), key)
        default = self.default_struct(saved)
        defines |= _default_tiling(default)
        if not default and self._lacks_default_struct:
            raise InputError("run.operator.no_tiling_struct", op=self._definition.name)
        prelude = kernel_prelude(self.generated_structs(saved).values())
        instance = Instance(self._entry, self._template_arguments(choice))
        chosen = Cores(choice.kind, "template_key") if choice and choice.kind else None

        def cores_of(kernel: Kernel) -> Cores:
            return chosen or kernel.cores_by_tiling_key.get(key, kernel.cores)

        # One build serves all keys that run on the same cores.
        builds = self._built.setdefault((*defines.items(), prelude, instance.template_arguments), {})
        cores = cores_of(next(iter(builds.values())).kernel) if builds else None
        if cores in builds:
            return builds[cores]
        options = self._options.defining(defines)
        built = build_kernel(self.sources, instance, options, choose_cores=cores_of, prelude=prelude)
        return builds.setdefault(cores_of(built.kernel), built)

    def editor_view(self, call: HostCall, key: int, host: Sources) -> EditorView:
        defines = kernel_defines(self.sources, self._operands(call), key, unused=True)
        options = self._options.defining(defines | _default_tiling(self.default_struct()))
        return operator_view(
            self.sources, kernel_prelude(self.generated_structs(None).values()), host, options
        )

    def default_struct(self, saved: Struct | None = None) -> Struct | None:
        """The macro-defined struct that GET_TILING_DATA gives, unless the kernel registers its own."""
        if self._registers_its_own:
            return None
        stand_in = saved if saved and saved.origin == "macro" else None
        return self._definition.structs.get(self._definition.name, stand_in)

    def generated_structs(self, saved: Struct | None) -> dict[str, Struct]:
        default = self.default_struct(saved)
        return own_structs([*self._named_structs, *([default] if default else [])])

    @cached_property
    def _named_structs(self) -> list[Struct]:
        named = (each for each in self._definition.structs.values() if each.name in self.sources.words)
        return [each for each in named if not definitions_of(each.name, self.sources)]

    @cached_property
    def _registers_its_own(self) -> bool:
        return registered_tiling(self.sources) is not None

    @cached_property
    def _lacks_default_struct(self) -> bool:
        is_provided = self._registers_its_own or self.sources.search(_OWN_MACRO)
        return "GET_TILING_DATA" in self.sources.words and not is_provided

    def _operands(self, call: HostCall) -> dict[str, tuple[str, int, int]]:
        codes = call.dtype_codes(self._definition.operands)
        return {
            operand.name: (_cpp_type(code), code, operand.formats[call.combination])
            for operand, code in zip(self._definition.operands, codes, strict=True)
        }

    def _template_arguments(self, choice: Choice | None) -> str:
        if choice:
            values = choice.values.items()
            return ", ".join(
                _cpp_type(value) if each.kind == "dtype" else str(value) for each, value in values
            )
        if self._entry.is_template:
            raise InputError("run.operator.no_template_arguments", kernel=self._entry.name)
        return ""


@contextmanager
def building_ahead(project: OperatorProject, options: BuildOptions, host: Sources) -> Iterator[None]:
    """While the host code compiles, put the kernel into the cache, if the text alone tells how it is built.

    A wrong guess only wastes a compile, and an error shows again when the kernel is really needed.
    """

    def build() -> None:
        with suppress(TilewrightError):
            sources = read_sources([project.kernel_source], options.include_dirs)
            entry, is_plain = project.entry, registered_tiling(sources) is not None
            struct = None if is_plain else only_macro_struct(host)
            if varies_by_case(sources) or entry.is_template or not (struct or is_plain):
                return
            defines = kernel_defines(sources, {}, 0) | _default_tiling(struct)
            prelude = kernel_prelude([struct] if struct else [])
            build_kernel(sources, Instance(entry), options.defining(defines), prelude=prelude)

    timer = threading.Timer(_CACHE_HIT_SECONDS, build)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _default_tiling(struct: Struct | None) -> dict[str, object]:
    return {"TILEWRIGHT_DEFAULT_TILING": f"::{struct.name}"} if struct else {}


def _cpp_type(code: int) -> str:
    """A type that kernels lack is named so that the compiler's error says which it is."""
    return next((dtype.cpp for dtype in KERNEL_DTYPES if dtype.ge_code == code), f"ge_data_type_{code}")
