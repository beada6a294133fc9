"""Compiling the source that a program gives to aclrtcCompileProg (native/src/acl/run_time_compiling.cpp)."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.build import BuildOptions, Generated, build_runtime
from tilewright.build.command_line import read_command_line
from tilewright.build.cpp_text import cpp_string
from tilewright.build.diagnostics import CompileError
from tilewright.build.options import hides_our_headers
from tilewright.build.target import require_chip
from tilewright.build.user import build_library
from tilewright.core.cache import cached, key_of
from tilewright.core.errors import InputError, KernelError
from tilewright.core.faults import Fault
from tilewright.core.scratch import scratch_folder
from tilewright.run.child.process import Event
from tilewright.run.program.device_code import compile_device_code

COMPILE = "compile"
_MAIN = "main.asc"
_SOURCES = "rtc"
_REGISTRATION = """\
#include "tilewright/launcher.h"
static const bool tilewright_named_{index} =
    ::tilewright::register_kernel({name}, ::tilewright::erased(&{kernel}));
"""


def compile_at_run_time(
    options: BuildOptions, judge: Callable[[Sequence[Fault]], None], event: Event
) -> Sequence[object]:
    """The library, or else the compiler's log. `judge` is that of `compile_device_code`."""
    line = read_command_line([*event["options"], "--launch-headers"], Path(event["cwd"]))
    require_chip(line, options.chip)
    main = _saved(event)
    folders = (each for each in map(line.path, line.values("-I")) if not hides_our_headers(each))
    options = replace(
        options,
        defines={**options.defines, **line.defines()},
        include_dirs=(main.with_name(_SOURCES), *folders, *options.include_dirs),
    )
    try:
        return compile_device_code(main, line, options, judge, _build_linked).file, ""
    except (CompileError, KernelError) as error:
        return "", error


def _build_linked(source: Generated, options: BuildOptions) -> Path:
    return build_library([source], options, runtime=build_runtime(options.chip.architecture.extension))


def _saved(event: Event) -> Path:
    """The texts become files in the cache, so that findings can show their lines."""
    name = re.sub(r"[^\w.-]", "_", event["name"]).lstrip(".")[:60] or "default_program"
    texts = {**dict(zip(event["header_names"], event["headers"], strict=True)), name: event["source"]}
    for each in texts:
        if Path(each).is_absolute() or ".." in Path(each).parts or not Path(each).name:
            raise InputError("run.program.rtc_header", name=each)
    text = f'#include "{_SOURCES}/{name}"\n' + "".join(
        _REGISTRATION.format(index=index, name=cpp_string(each), kernel=each)
        for index, each in enumerate(event["expressions"])
    )
    main = cached(key_of(_SOURCES, repr((text, texts))), _MAIN, lambda to: _write(to, {_MAIN: text}))
    _write(main.with_name(_SOURCES), texts)
    return main


def _write(folder: Path, texts: Mapping[str, str]) -> None:
    """Another process may be reading them, so each appears in one step."""
    for name, text in texts.items():
        if not (file := folder / name).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with scratch_folder(folder) as scratch:
                (scratch / "fresh").write_bytes(text.encode(errors="replace"))
                (scratch / "fresh").replace(file)
