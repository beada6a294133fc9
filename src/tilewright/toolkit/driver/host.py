"""The part of a command line that is left to the host's compiler: host code, and linking."""

import re
from collections.abc import Sequence
from pathlib import Path

from tilewright.build.command_line import Argument, words_of
from tilewright.build.runtime import NATIVE_ALIAS

# Projects ask for the standard library's old ABI, as CANN has it. The runtime and torch have the present one.
ABI_MACRO = "_GLIBCXX_USE_CXX11_ABI"
_VENDORS_OPTION = re.compile(r"--(?:cce|npu|asc)-.*|--(?:launch-headers|run-mode|sanitizer)|-lineinfo")


def is_for_host(argument: Argument) -> bool:
    """Stripping would take the lines from findings."""
    is_abi = argument.option == "-D" and argument.value.partition("=")[0] == ABI_MACRO
    return not (is_abi or argument.option == "-s" or _VENDORS_OPTION.fullmatch(argument.option))


def with_our_headers(arguments: Sequence[Argument], folders: Sequence[Path]) -> list[str]:
    """They need C++20, under which the user's own code may draw new warnings. `folders` start with ours."""
    line_tables = [] if any(each.option.startswith("-g") for each in arguments) else ["-g1"]
    return [
        *words_of([each for each in arguments if not each.option.startswith("-Werror")]),
        *(f"-isystem{folder}" for folder in folders),
        *("-std=gnu++20", *line_tables, f"-ffile-prefix-map={folders[0]}={NATIVE_ALIAS}/include"),
    ]


def link_flags(home: Path) -> list[str]:
    """Symbols are exported so that a kernel can be found again, by name, in the build for cube cores."""
    runtime = ("-Wl,--push-state,--as-needed,-Bdynamic", "-ltilewright", "-Wl,--pop-state")
    return [f"-L{home / 'lib64'}", *runtime, "-rdynamic", "-pthread"]
