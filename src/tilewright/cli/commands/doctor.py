"""`tilewright doctor`."""

from dataclasses import asdict
from typing import Annotated

import typer

from tilewright.build.cache import cache_bytes, cache_directory, trim_cache
from tilewright.build.health import editor_flags, examine_needs
from tilewright.chips import DEFAULT_CHIP, load_ascend_chip
from tilewright.cli.common import ChipOption, JsonOption, new_app, print_json
from tilewright.core.errors import EXIT_CODES, Status
from tilewright.core.units import format_bytes
from tilewright.report.doctor import print_needs

app = new_app()


@app.command()
def doctor(
    flags: Annotated[
        bool, typer.Option("--flags", help="Print an editor's flags for Ascend C, as in compile_flags.txt.")
    ] = False,
    clear_cache: Annotated[bool, typer.Option("--clear-cache", help="Remove all cached builds.")] = False,
    chip: ChipOption = DEFAULT_CHIP,
    as_json: JsonOption = False,
) -> int:
    """Say what is missing on this computer and how to get it; show or clear the build cache."""
    if flags and clear_cache:
        raise typer.BadParameter("give --flags or --clear-cache, not both")
    if flags:
        words = editor_flags(load_ascend_chip(chip))
        return _done({"flags": words}, "\n".join(words), as_json)
    if clear_cache:
        freed = trim_cache(0)
        return _done(
            {"freed_bytes": freed}, f"Removed {format_bytes(freed)} from {cache_directory()}.", as_json
        )
    needs = examine_needs()
    lacking = [need.detail for need in needs if need.required and not need.found]
    status: Status = "error" if lacking else "ok"
    if as_json:
        cache = {"directory": str(cache_directory()), "bytes": cache_bytes()}
        message = {"message": "; ".join(lacking)} if lacking else {}
        print_json(status, {**message, "needs": [asdict(need) for need in needs], "cache": cache})
    else:
        print_needs(needs, cache_bytes())
    return EXIT_CODES[status]


def _done(body: dict[str, object], text: str, as_json: bool) -> int:
    if as_json:
        print_json("ok", body)
    else:
        print(text)
    return EXIT_CODES["ok"]
