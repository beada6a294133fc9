"""Answering a call of one of the toolkit's programs."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tilewright.build import BuildOptions
from tilewright.build.command_line import Argument, CommandLine, read_command_line, words_of
from tilewright.build.diagnostics import CompileError
from tilewright.build.options import hides_our_headers
from tilewright.build.runtime import native_key
from tilewright.build.target import require_chip
from tilewright.build.toolchain import find_compiler, without_stand_ins
from tilewright.build.torch_headers import torch_folders
from tilewright.build.units import chip_macros, rewriting_key
from tilewright.core.cache import key_of
from tilewright.core.errors import InputError, KernelError, TilewrightError, UnsupportedError
from tilewright.core.faults import Fault
from tilewright.core.text import is_file
from tilewright.run.child.process import Event
from tilewright.run.program.device_code import compile_device_code
from tilewright.source.includes import included_names, read_with_includes
from tilewright.source.lexing import code_of
from tilewright.toolkit.driver.failures import obstacle_in
from tilewright.toolkit.driver.host import ABI_MACRO, is_for_host, link_flags, with_our_headers
from tilewright.toolkit.driver.outputs import COMPILE_ONLY, write_archive, write_outputs
from tilewright.toolkit.driver.programs import DEVICE_COMPILERS, OPERATOR_BUILDER, REFUSED
from tilewright.toolkit.driver.torch_header import quickened
from tilewright.toolkit.operators import Operators
from tilewright.toolkit.torch_support import TORCH_NPU_INCLUDE

_STAMP = "driver.stamp"
_DEVICE_CODE = re.compile(rb"__aicore__|ICPU_RUN_KF")
_DEVICE_FUNCTION = re.compile(rb"__aicore__|__sim[dt]_callee__")
_GENERATED_HEADER = re.compile(r"torch_npu/|aclrtlaunch_|aclnn_")
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/|.*/include/python3|/usr/include/")
_PROBE = re.compile(r"/CMakeFiles/CMake(?:Tmp|Scratch)\b")  # Where CMake tries what may well fail.
_VENDORS_OWN = ("-mllvm", "-Wl,--no-mmap-output-file")  # They change no result.
_ARCHIVE = ("-lib", "--cce-build-static-lib")
_NO_OBJECT = ("-E", "-M", "-MM", "-S", "-fsyntax-only")
_NO_RUNTIME = (*COMPILE_ONLY, *_NO_OBJECT, "-r", "-static", "-static-pie", "-nostdlib", "-m32")


def stamp_file(options: BuildOptions) -> dict[str, bytes]:
    """For the toolkit's folder. It changes when the user's build must compile its device code again."""
    chosen = repr((chip_macros(options.chip), options.defines, options.include_dirs))
    return {_STAMP: key_of(native_key("include"), rewriting_key(), find_compiler().identity, chosen).encode()}


class Driver:
    """`judge` is that of `compile_device_code`, and `obstructed` hears what the driver could not do."""

    def __init__(
        self,
        home: Path,
        options: BuildOptions,
        operators: Operators,
        judge: Callable[[Sequence[Fault]], None],
        obstructed: Callable[[TilewrightError], None],
    ) -> None:
        self._home, self._options, self._judge, self._obstructed = home, options, judge, obstructed
        self._operators = operators
        self._generated_folders = list(home.glob("opp/vendors/*/op_api/include"))

    def answer(self, event: Event) -> Sequence[object]:
        """The reply that toolkit/client.py expects."""
        name, *words = event["argv"]
        environment = event["environment"]
        path = without_stand_ins(environment.get("PATH", os.defpath))
        try:
            if name == OPERATOR_BUILDER and len(words) == 1:
                self._build_operators(Path(event["cwd"], words[0]))
                return [""]
            if name in (OPERATOR_BUILDER, *REFUSED):
                raise UnsupportedError("driver.no_packages", name=name)
            line = read_command_line(words, Path(event["cwd"]))
            rest = self._carry_out(line, environment, name in DEVICE_COMPILERS)
            if rest is None or (added := quickened(rest, line.folder, environment, path)) is None:
                return [""]
            real = None if name in DEVICE_COMPILERS else shutil.which(name, path=path)
            return ["", path, *([real] if real else find_compiler().command), *rest, *added]
        except (OSError, KernelError) as error:
            return [error]
        except TilewrightError as error:
            self._obstructed(error)
            return [error]

    def hear_failure(self, event: Event) -> Sequence[object]:
        """The command that `answer` gave has failed."""
        line = read_command_line(event["argv"][1:], Path(event["cwd"]))
        sources = [line.path(each.value) for each in line.arguments if each.language]
        if not _PROBE.search(event["cwd"]):
            with suppress(InputError):  # A source cannot be read, as the compiler has said.
                files = read_with_includes(sources, self._options_of(line, event["environment"]).include_dirs)
                if error := obstacle_in(event["printed"], files, self._operators):
                    self._obstructed(error)
        return ()

    def _build_operators(self, folder: Path) -> None:
        try:
            self._operators.build_below(folder)
        except KernelError as error:  # No launch will follow to report its findings.
            self._obstructed(error)
            raise

    def _carry_out(
        self, line: CommandLine, environment: Mapping[str, str], is_vendors: bool
    ) -> list[str] | None:
        """Compiles the device code, and gives the arguments for the host's compiler, if it is needed."""
        options = self._options_of(line, environment)
        left, uses_ours = [], False
        for each in filter(is_for_host, line.arguments):
            is_device, is_ours = self._contents(each, line, options)
            if is_device and not line.has(*_NO_OBJECT):
                built = str(self._compile(line.path(each.value), line, options))
                left += [] if line.has(*COMPILE_ONLY) else [Argument("", built, (built,))]
            elif is_device or is_ours:
                left.append(_as_cpp(each, line))
                uses_ours = True
            elif not (is_vendors and each.option in _VENDORS_OWN):
                left.append(each)
        inputs = [each for each in left if not each.option]
        if is_vendors and line.has(*_ARCHIVE):
            write_archive([each.value for each in inputs], line)
            return None
        if line.has("") and not inputs:
            return None
        words = words_of(left)
        if uses_ours:
            kept = [x for x in left if not (x.option == "-I" and hides_our_headers(line.path(x.value)))]
            words = with_our_headers(kept, [self._home / "include", *self._generated_folders])
        links = not line.has(*_NO_RUNTIME) and any("header" not in each.language for each in inputs)
        return [*words, *(link_flags(self._home) if links else ())]

    def _options_of(self, line: CommandLine, environment: Mapping[str, str]) -> BuildOptions:
        named = line.values("-I", "-iquote", "-isystem", "-idirafter")
        for variable in ("CPATH", "CPLUS_INCLUDE_PATH"):
            named += filter(None, environment.get(variable, "").split(os.pathsep))
        folders = [x for x in map(line.path, named) if x.is_dir() and not hides_our_headers(x)]
        installed = [x for x in folders if _INSTALLED.match(f"{x}/") or x.is_relative_to(self._home)]
        installed = [x for x in installed if x.is_relative_to(self._home) or not _has_device_library(x, line)]
        if torch_folders(installed)[0]:  # As host code finds these headers, whatever the build names.
            installed.append(self._home / TORCH_NPU_INCLUDE)
        own = (x for x in folders if x not in installed or x in self._generated_folders)
        defines = {name: text for name, text in line.defines().items() if name != ABI_MACRO}
        return replace(
            self._options,
            defines={**defines, **self._options.defines},
            include_dirs=(*self._options.include_dirs, *own),
            system_dirs=tuple(installed),
        )

    def _contents(self, argument: Argument, line: CommandLine, options: BuildOptions) -> tuple[bool, bool]:
        """Whether it is a source with device code, and whether it includes headers of the toolkit."""
        if argument.language == "aicpu":
            raise UnsupportedError("driver.not_provided", what=argument.value)
        if argument.language in ("asc", "cce"):
            return True, True
        if argument.language not in ("c++", "c++-header") or not is_file(line.path(argument.value)):
            return False, False
        texts = read_with_includes([line.path(argument.value)], options.include_dirs).values()
        names = {name for text in texts for name in included_names(text)}
        is_ours = any(_GENERATED_HEADER.match(x) or is_file(f"{self._home}/include/{x}") for x in names)
        is_device = any(_DEVICE_CODE.search(text) and _DEVICE_CODE.search(code_of(text)) for text in texts)
        return is_device and argument.language == "c++", is_ours

    def _compile(self, source: Path, line: CommandLine, options: BuildOptions) -> Path:
        require_chip(line, options.chip)
        if line.has("--cce-aicore-only"):
            raise UnsupportedError("driver.not_provided", what="--cce-aicore-only")
        if not is_file(source):
            raise CompileError("driver.no_source", path=source)
        built = compile_device_code(source, line, options, self._judge)
        write_outputs(source, built, line, self._home / _STAMP)
        return built.file


def _has_device_library(folder: Path, line: CommandLine) -> bool:
    """Whether a source includes device functions from it, as TileLang's do. Those are built like its own."""
    sources = filter(is_file, (line.path(each.value) for each in line.arguments if each.language))
    headers = (folder / name for source in sources for name in included_names(source.read_bytes()))
    return any(_DEVICE_FUNCTION.search(header.read_bytes()) for header in headers if is_file(header))


def _as_cpp(source: Argument, line: CommandLine) -> Argument:
    """With its full path, since findings name a file as the compiler was given it."""
    language = "c++-header" if source.language == "c++-header" else "c++"
    return replace(source, words=("-x", language, str(line.path(source.value))))
