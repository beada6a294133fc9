"""The folder that stands in for a CANN installation, and the environment that leads to it."""

import fcntl
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tilewright.build.forwarding import forwarded_names, forwarding_headers
from tilewright.build.options import BuildOptions
from tilewright.build.runtime import NATIVE, RUNTIME_NAME, build_runtime, native_files
from tilewright.build.toolchain import STAND_INS_FOLDER, find_compiler
from tilewright.core.cache import cached, key_of
from tilewright.core.scratch import opened_folder, scratch_folder
from tilewright.project.cmake.toolkit import MODULES, install_modules
from tilewright.toolkit.aclnn_library import ACLNN_LIBRARY, build_aclnn_library
from tilewright.toolkit.driver.driver import stamp_file
from tilewright.toolkit.driver.programs import program_files
from tilewright.toolkit.npu_smi import npu_smi_script
from tilewright.toolkit.operators import Operators
from tilewright.toolkit.torch_support import PYTHON_FOLDER, built_in_functions, torch_files

# A file's bytes, or the target of a link. Whatever starts with `#!` can be executed.
Files = dict[str, bytes | Path]

_VENDOR = "opp/vendors/customize"
_ENVIRONMENT_SCRIPTS = ("set_env.sh", "bin/setenv.bash", f"{_VENDOR}/bin/set_env.bash")
# What projects link against. All that they use of these is in the runtime.
_LINKED = (
    *("ascendcl", "acl_rt", "acl_op_compiler", "nnopbase", "runtime", "tiling_api", "platform", "register"),
    *("ascendalog", "c_sec", "graph", "graph_base", "exe_graph", "error_manager", "profapi", "mmpa"),
    *("ge_common_base", "ascend_dump", "ascendc_runtime", "unified_dlog", "torch_npu", "acl_rtc"),
    *(
        "runtime_camodel",
        "pem_davinci",
        "rt2_registry",
        "opp_registry",
        "ascend_hal",
        "msprofiler",
        "metadef",
    ),
)
# Other places where projects look for include/ and lib64/.
_ALIASES = (f"{os.uname().machine}-linux", "acllib", "runtime")


@contextmanager
def installed_home(identity: str, operators: Operators, options: BuildOptions) -> Iterator[dict[str, str]]:
    """Gives the variables to add to the environment.

    Builds remember its path and its files' times, so the path depends only on `identity`, and a file is
    written only when it changes.
    """
    key = key_of("home", identity, str(NATIVE), find_compiler().command[0])
    home = cached(key, "made", lambda scratch: (scratch / "made").touch()).parent
    runtime = build_runtime(options.chip.architecture.extension)
    aclnn = build_aclnn_library(operators.function_names() | built_in_functions(), runtime)
    with ExitStack() as in_use:
        for folder in (home, runtime.parent, aclnn.parent):
            with suppress(OSError):  # The cache is not trimmed of a folder that is locked.
                fcntl.flock(in_use.enter_context(opened_folder(folder)), fcntl.LOCK_SH | fcntl.LOCK_NB)
        variables = install_modules(home) | {"ASCEND_OPP_PATH": str(home / "opp")}
        variables["CCACHE_DISABLE"] = "1"  # It cannot see all that an object of ours depends on.
        if "CMAKE_TOOLCHAIN_FILE" not in os.environ:
            variables["CMAKE_TOOLCHAIN_FILE"] = str(MODULES / "toolchain.cmake")
        if "CXX" in os.environ:
            variables["CXX"] = str(home / STAND_INS_FOLDER / "c++")
        searched = _search_paths(home)
        script = _environment_script(variables, searched)
        generated = {f"{_VENDOR}/op_api/include/{x.name}": x.text.encode() for x in operators.headers()}
        _write(
            home,
            _headers()
            | _libraries(runtime, aclnn)
            | dict(torch_files(runtime, home))
            | generated
            | program_files()
            | {"bin/npu-smi": npu_smi_script(options.chip)}
            | stamp_file(options)
            | {f"{alias}/{name}": home / name for alias in _ALIASES for name in ("include", "lib64")}
            | dict.fromkeys(_ENVIRONMENT_SCRIPTS, script)
            | {"opp/vendors/config.ini": b"load_priority=customize\n"},
        )
        yield variables | {
            name: os.pathsep.join(filter(None, (ours, os.environ.get(name))))
            for name, ours in searched.items()
        }


def _search_paths(home: Path) -> dict[str, str]:
    folders = {
        "PATH": ("bin", STAND_INS_FOLDER),
        "LD_LIBRARY_PATH": ("lib64",),
        "LIBRARY_PATH": ("lib64",),
        "PYTHONPATH": (PYTHON_FOLDER,),
        "ASCEND_CUSTOM_OPP_PATH": (_VENDOR,),
    }
    return {name: os.pathsep.join(str(home / each) for each in ours) for name, ours in folders.items()}


def _environment_script(variables: Mapping[str, str], searched: Mapping[str, str]) -> bytes:
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
    lines += [
        f'export {name}={shlex.quote(ours)}"${{{name}:+:${name}}}"\n' for name, ours in searched.items()
    ]
    return os.fsencode("".join(lines))


def _headers() -> Files:
    forwarding = forwarding_headers(f"#include <{name}>".encode() for name in forwarded_names())
    files: Files = {f"include/{each.name}": each.text.encode() for each in forwarding}
    return files | {name: NATIVE / name for name in native_files("include")}


def _libraries(runtime: Path, aclnn: Path) -> Files:
    files: Files = {f"lib64/{RUNTIME_NAME}": runtime}
    files |= {f"lib64/lib{name}.so": runtime for name in _LINKED}
    places = (f"lib64/{ACLNN_LIBRARY}", "lib64/libopapi.so", f"{_VENDOR}/op_api/lib/{ACLNN_LIBRARY}")
    return files | dict.fromkeys(places, aclnn)


def _write(home: Path, files: Files) -> None:
    """Another command may be using them, so each is replaced in one step."""
    stale = {name: content for name, content in files.items() if not _holds(home / name, content)}
    with scratch_folder(home) as scratch:
        for name, content in stale.items():
            fresh = scratch / "fresh"
            if isinstance(content, Path):
                fresh.symlink_to(content)
            else:
                fresh.write_bytes(content)
                fresh.chmod(0o755 if content.startswith(b"#!") else 0o644)
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            fresh.replace(home / name)


def _holds(path: Path, content: bytes | Path) -> bool:
    with suppress(OSError):
        return content == (path.readlink() if isinstance(content, Path) else path.read_bytes())
    return False
