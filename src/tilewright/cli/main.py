"""The entry point: finds the command, and turns every failure into a message and an exit code."""

import gc
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import NoReturn

import click

from tilewright import __version__
from tilewright.cli import commands
from tilewright.cli.common import print_json
from tilewright.cli.language import Group, Option
from tilewright.cli.streams import keep_every_character
from tilewright.core.errors import EXIT_CODES, Status, TilewrightError, unknown_name
from tilewright.core.messages import Message, on_command_line, say

DEBUG_VARIABLE = "TILEWRIGHT_TRACEBACK"


class _Commands(Group):
    """Each file of `commands/` holds the command of its name. Only the one in use is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            raise unknown_name(Message("cli.command"), cmd_name, self.list_commands(ctx))
        command: click.Command = getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(
    cls=_Commands,
    words=Message("help.about"),
    subcommand_metavar="COMMAND [ARGS]...",
    invoke_without_command=True,
    context_settings={"max_content_width": 120},
)
@click.version_option(
    __version__, message="tilewright %(version)s", cls=Option, words=Message("help.version")
)
@click.pass_context
def tilewright(context: click.Context) -> int:
    if context.invoked_subcommand is None:
        print(context.get_help())
    return 0


def main() -> NoReturn:
    # Unwinding on these signals, as on Ctrl-C, stops children and removes scratch files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    keep_every_character()
    # Imports make many objects and no garbage. Searching them for some, again at exit, only delays.
    gc.set_threshold(50_000)
    exit_code = run_command_line(sys.argv[1:])
    gc.freeze()
    sys.exit(exit_code)


def run_command_line(arguments: Sequence[str]) -> int:
    with on_command_line(), ExitStack() as stack:
        return _run(list(arguments), stack)


def _run(arguments: list[str], stack: ExitStack) -> int:
    try:
        exit_code: int = tilewright.main(arguments, "tilewright", standalone_mode=False, obj=stack)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except (KeyboardInterrupt, click.Abort):
        return 128 + signal.SIGINT
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE):
            raise
        status, message = _describe(error)
        try:
            if "--json" in arguments:
                print_json(status, {"message": message} | _findings_json(error))
            sys.stdout.flush()
        except OSError:  # As when it goes to a full disk.
            _drop_output()
        print(f"{status}: {message}", file=sys.stderr)
        return EXIT_CODES[status]
    return exit_code


def _findings_json(error: Exception) -> dict[str, object]:
    if not (isinstance(error, TilewrightError) and error.findings):
        return {}
    from tilewright.report.findings import finding_json

    return {"findings": [finding_json(each) for each in error.findings]}


def _drop_output() -> None:
    """Or Python would try to write it again at exit, and fail aloud."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _describe(error: Exception) -> tuple[Status, str]:
    if isinstance(error, TilewrightError):
        return error.status, str(error)
    if isinstance(error, click.ClickException):
        return "error", error.format_message()
    if isinstance(error, OSError):
        return "error", f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "error", say("cli.out_of_memory", cause=error)
    return "error", str(
        Message("cli.own_fault", kind=type(error).__name__, cause=error, variable=DEBUG_VARIABLE)
    )
