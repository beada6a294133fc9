"""Every pytest loads this module, so it imports nothing more until `--tilewright` is given."""

import os
import sys
from collections.abc import Iterator

import pytest

from tilewright.pytest_plugin import FOLDER_VARIABLE


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilewright")
    group.addoption("--tilewright", action="store_true", help=_help("help.pytest.flag"))
    group.addoption("--tilewright-options", metavar="OPTIONS", default="", help=_help("help.pytest.options"))


def _help(id: str) -> str | None:
    """Only a pytest that shows its help pays for reading the catalogue."""
    if {"-h", "--help"}.isdisjoint(sys.argv):
        return None
    from tilewright.core.messages import say

    return say(id)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    """A conftest.py may already need the toolkit, whose libraries only a new process can find."""
    given = early_config.known_args_namespace
    if getattr(given, "tilewright", False) and FOLDER_VARIABLE not in os.environ:
        from tilewright.pytest_plugin.starting import run_under_exec

        raise SystemExit(run_under_exec(early_config.invocation_params.args, given.tilewright_options))
    yield


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("tilewright"):
        from tilewright.pytest_plugin.judging import register

        register(config)
