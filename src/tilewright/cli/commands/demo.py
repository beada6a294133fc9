"""`tilewright demo`: real commands, run one after another in a scratch folder."""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tilewright.cli.common import JsonOption, new_app, print_json
from tilewright.core.errors import EXIT_CODES, Status, TilewrightError
from tilewright.core.scratch import scratch_folder

app = new_app()

_PACKAGE = Path(__file__).parents[2]
_EXACT_STORE = "DataCopyPad(zGm[start], zLocal, Exactly(count));"
_ROUNDING_STORE = "DataCopy(zGm[start], zLocal, count);"
_INPUTS = "--input x=float16:1000003 --input y=float16:1000003"


@dataclass(frozen=True)
class _Stop:
    story: str
    command: str
    status: Status = "ok"


_TOUR = (
    _Stop(
        "Plan an Add of 1,000,003 halves, which divides neither by the cores nor by 32 B.",
        "plan vector --length 1000003 --dtype float16 --inputs 2 --outputs 1",
    ),
    _Stop(
        "Run an ordinary msopgen Add on the CPU. The very first run also builds the runtime.",
        f"run add {_INPUTS} --ref 'x + y'",
    ),
    _Stop(
        "Now a copy of it that stores with DataCopy instead of DataCopyPad. Its tail is broken.",
        f"run broken_add {_INPUTS} --ref 'x + y'",
        "failed",
    ),
    _Stop(
        "No need to guess the length: search for the smallest one that breaks it.",
        "check broken_add",
        "failed",
    ),
    _Stop(
        "Write a fused operator from a formula, with the planner's tiling.",
        "new swish --expr 'y = x * sigmoid(x)' --dtype float16,float32 --out swish",
    ),
    _Stop("Run that one too, and predict its time on the chip.", "profile swish --input x=float16:4096x1024"),
)


@app.command()
def demo(as_json: JsonOption = False) -> None:
    """Take a first tour: plan an Add, run it, see a broken tail caught, then generate and profile."""
    with scratch_folder() as folder:
        _lay_out_projects(folder)
        steps = [_visit(stop, number, folder, as_json=as_json) for number, stop in enumerate(_TOUR, 1)]
    if as_json:
        print_json("ok", {"steps": steps})
    else:
        print("\nThat was the tour. Try one of your own: tilewright check PATH")


def _lay_out_projects(folder: Path) -> None:
    # A wheel has the example inside the package, and a checkout beside it.
    example = next(
        path for root in (_PACKAGE, _PACKAGE.parents[1]) if (path := root / "examples/add").is_dir()
    )
    for name in ("add", "broken_add"):
        shutil.copytree(example, folder / name, copy_function=shutil.copyfile)
    kernel = folder / "broken_add/op_kernel/add_custom.cpp"
    kernel.write_text(kernel.read_text("utf-8").replace(_EXACT_STORE, _ROUNDING_STORE), "utf-8")


def _visit(stop: _Stop, number: int, folder: Path, *, as_json: bool) -> dict[str, object]:
    gap = "\n" if number > 1 else ""
    heading = f"{gap}[{number}/{len(_TOUR)}] {stop.story}\n$ tilewright {stop.command}\n"
    print(heading, file=sys.stderr if as_json else sys.stdout, flush=True)
    argv = [sys.executable, "-m", "tilewright", *shlex.split(stop.command), *(["--json"] if as_json else [])]
    ended = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE if as_json else None, check=False)
    if ended.returncode != EXIT_CODES[stop.status]:
        raise TilewrightError(
            f"the tour stopped at `tilewright {stop.command}`; `tilewright doctor` may say why"
        )
    return {"command": f"tilewright {stop.command}", "result": json.loads(ended.stdout) if as_json else None}
