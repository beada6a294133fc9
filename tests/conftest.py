import gc
import json
import os
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from tilewright.cli.main import DEBUG_VARIABLE, run_command_line
from tilewright.core.language import LANGUAGE_VARIABLE
from tilewright.core.messages import Reader, worded_for

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# As the command does. The collected tests and the cached syntax trees are many objects, and no garbage.
gc.set_threshold(50_000)

# Their files compile next to nothing. They run last, so that no worker waits long for another at the end.
QUICK_FOLDERS = ("plan", "chips", "core")


def pytest_configure(config):
    """Tests read English, in this process and its children, whatever the developer's locale is."""
    for name in (LANGUAGE_VARIABLE, "LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        os.environ.pop(name, None)
    os.environ["LANG"] = "C.UTF-8"
    stack = ExitStack()
    stack.enter_context(worded_for(Reader("en")))
    config.add_cleanup(stack.close)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name in QUICK_FOLDERS)
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def no_options_for_inner_pytest():
    """Some tests start a pytest of their own, and read what it prints."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        yield


@dataclass
class Ended:
    exit_code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run a command line in this process."""
    monkeypatch.delenv(DEBUG_VARIABLE, raising=False)

    def run(*arguments):
        exit_code = run_command_line([str(argument) for argument in arguments])
        ended = Ended(exit_code, *capfd.readouterr())
        assert "a fault in Tilewright itself" not in ended.err
        return ended

    return run
