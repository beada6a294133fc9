"""Measure generated projects: their predicted speed, and how they fare under `run` and `check`.

python benchmarks/generated.py speed       against the fastest published kernels, and against the plans
python benchmarks/generated.py formulas 50 random formulas, dtypes and lengths against NumPy and the planner
python benchmarks/generated.py kinds       `check` of each kind, on two chips, with auto-sync on and off
python benchmarks/generated.py shaped      operators with shapes against the time of moving their bytes
python benchmarks/generated.py checks      `check --strict` of the same, on two chips, in both sync modes
python benchmarks/generated.py graphs 20   random graphs at random sizes against NumPy
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "tests"), str(ROOT / "benchmarks" / "silicon")]

from random_runs import require_all_clean, runs_are_clean  # noqa: E402
from rows import read_rows  # noqa: E402
from support.formulas import random_formula  # noqa: E402
from support.graphs import OPERATORS, inputs_of, random_graph, random_sizes  # noqa: E402
from targets import finish, report, require  # noqa: E402

import tilewright as tw  # noqa: E402
from tilewright.chips import costs  # noqa: E402
from tilewright.generate.graph.sizes import product  # noqa: E402
from tilewright.plan.vector import tile_elementwise  # noqa: E402

CHIPS = ("Ascend910B1", "Ascend910B4")
ALL_CHIPS = (*CHIPS, "Ascend950PR")
DTYPES = ("float16", "float32", "bfloat16")
SIDE = 8192
LARGE_LENGTH = 2**24
FORMULAS = (
    ("z = x + y", "float16"),
    ("z = x + y", "bfloat16"),
    ("z = x * sigmoid(x) + 0.5 * y", "float16"),
    ("z = where(x > y, x * w, y)", "float32"),
    ("z = tanh(x)", "float16"),
    ("z = gelu(x)", "bfloat16"),
    ("c = x * cos(t) - y * sin(t); s = x * sin(t) + y * cos(t)", "float32"),
    ("c = x * cos(t) - y * sin(t); s = x * sin(t) + y * cos(t)", "float16"),
    ("z = x ** y", "float32"),
    ("z = x ** 1.7 * exp(-y)", "float16"),
    ("z = tan(x) + atan(y)", "bfloat16"),
    ("z = asin(x) * acos(y)", "float32"),
    ("z = gelu(a) * b + gelu(c) * d + e * f", "float32"),
)
KINDS = (
    ("softmax", DTYPES, {}),
    ("rmsnorm", DTYPES, {}),
    ("reduce-sum", DTYPES, {}),
    ("matmul", DTYPES, {"transpose_b": True}),
    ("matmul", DTYPES, {"bias": True, "activation": "gelu"}),
    ("attention", DTYPES[::2], {"causal": True}),
)


def tilewright(*words):
    command = [sys.executable, "-m", "tilewright", *map(str, words), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def predicted_us(*words):
    return tilewright(*words)["launches"][0]["predicted_us"]


def profile(project, dtype, shape):
    inputs = [f"--input={name}={dtype}[{shape}]" for name in project.inputs]
    return predicted_us("profile", project.path, *inputs, "--timing-only")


def speed(folders):
    rows = {row.id: row for row in read_rows()}
    matmul = {"m": SIDE, "n": SIDE, "k": SIDE, "transpose_b": True}
    rivals = (("add6", {"expr": "z = x + y"}, 1.02), ("mmad1", {"kind": "matmul", **matmul}, 1.05))
    for row, request, most in rivals:
        ours = profile(tw.new("Generated", out=next(folders), **request), "float16", f"{SIDE},{SIDE}")
        theirs = predicted_us(*rows[row].profile_words())
        detail = f"{ours:.1f} µs against {theirs:.1f} µs"
        report(f"generated against {row}", ours / theirs, most=most, unit="{:.3f}×", detail=detail)
    length = LARGE_LENGTH
    for formula, dtype in FORMULAS:
        project = tw.new("Generated", expr=formula, dtype=dtype, out=next(folders), length=length)
        ours, planned = profile(project, dtype, length), project.plan.predicted_us
        detail = f"{ours:.1f} µs against its plan's {planned:.1f} µs"
        report(f"{formula}, {dtype}", ours / planned, least=0.9, most=1.1, unit="{:.3f}×", detail=detail)


def formulas(folders, count="20"):
    clean = agreed = runs = 0
    for seed in range(int(count)):
        random = Random(seed)
        (text, attributes), dtype, chip = (
            random_formula(random),
            random.choice(DTYPES),
            random.choice(ALL_CHIPS),
        )
        dtypes = [dtype, *DTYPES[: seed % 4]]
        project = tw.new("Generated", expr=text, attrs=attributes, dtype=dtypes, chip=chip, out=next(folders))
        plan = project.plan
        with tw.load(project.path, chip=chip, auto_sync=bool(seed % 2)) as operator:
            for length in (int(2 ** random.uniform(0, 20)) for _ in range(5)):
                result = operator.run(**dict.fromkeys(project.inputs, f"{dtype}[{length}]"))
                rule = tile_elementwise(replace(plan.workload, length=length), plan.chip)
                (launch,) = result.launches
                agreed += (launch.block_dim, launch.tiling["tileLength"]) == (
                    rule.block_dim,
                    rule.tile_length,
                )
                clean += not result.findings
                runs += 1
                for finding in result.findings:
                    print(f"seed {seed}, {dtype}[{length}]: {text}\n  {finding}", flush=True)
    require("runs with no finding", clean == runs, f"{clean} of {runs}", "all")
    require("runs with the planner's cores and tile", agreed == runs, f"{agreed} of {runs}", "all")


def kinds(folders, seconds="120"):
    for kind, dtypes, options in KINDS:
        project = tw.new("Generated", kind=kind, dtype=dtypes, out=next(folders), **options)
        for chip, auto_sync in itertools.product(CHIPS, ("on", "off")):
            result = tilewright(
                "check", project.path, "--chip", chip, "--auto-sync", auto_sync, "--time-limit", seconds
            )
            counts = f"{len(result['findings'])} findings in {result['cases']['ran']} cases"
            what = f"{kind} {options}, {chip}, auto-sync {auto_sync}"
            require(what, result["status"] == "ok", f"{result['status']}, {counts}", "ok")


def operators(folders, names):
    for name in names or OPERATORS:
        inputs, text, dims = OPERATORS[name]
        yield tw.new(name, expr=text, inputs=inputs_of(inputs), out=next(folders)), dims


def shaped(folders, *names):
    """The bytes are those of the inputs and outputs, once each; of a table, as many as are looked up."""
    ratios = []
    for project, dims in operators(folders, names):
        blueprint, chip = project.blueprint, project.blueprint.target.chip
        sizes = {
            each.name: product(each.shape).value(dims) * each.dtype.size
            for each in blueprint.context["tensors"]
        }
        written = sum(sizes[name] for name in project.outputs)
        read = sum(written if name == "table" else sizes[name] for name in project.inputs)
        moving_ns = costs.hbm_ns(chip, read, costs.evicted_bytes(chip, written, 0))
        least = (moving_ns + costs.empty_task_ns(chip, chip.vector_cores)) / 1000
        words = [f"--input={name}={spec}" for name, spec in blueprint.inputs.items()]
        words += [f"--dim={name}={size}" for name, size in dims.items()]
        result = tilewright("profile", project.path, *words, "--timing-only")
        if result["status"] == "unsupported":
            result = tilewright("profile", project.path, *words, "--ref=none")
        ours = result["launches"][0]["predicted_us"]
        ratios.append(ours / least)
        print(f"{project.name}: {ours:.1f} µs, {ours / least:.2f}× its bytes' {least:.1f} µs", flush=True)
    report("the median against moving the bytes", statistics.median(ratios), most=1.25, unit="{:.2f}×")


def checks(folders, *names):
    for project, _ in operators(folders, names):
        for chip, auto_sync in itertools.product(CHIPS, ("on", "off")):
            status = tw.check(project.path, strict=True, chip=chip, auto_sync=auto_sync == "on").status
            require(f"{project.name}, {chip}, auto-sync {auto_sync}", status == "ok", status, "ok")


def graphs(folders, count="20", first="0"):
    runs = []
    for seed in range(int(first), int(first) + int(count)):
        random = Random(seed)
        (inputs, text), chip = random_graph(random, 4), random.choice(ALL_CHIPS)
        # Some inputs take their dtype from the call.
        generic = {name: spec.removeprefix("float16") for name, spec in inputs.items()}
        dtype = random.choice(DTYPES)
        inputs = {name: dtype * spec.startswith("[") + spec for name, spec in generic.items()}
        project = tw.new("Generated", expr=text, inputs=generic, dtype=DTYPES, chip=chip, out=next(folders))
        sizes = [random_sizes(random) for _ in range(6)]
        runs += runs_are_clean(project, chip, inputs, sizes, f"seed {seed}: {text}")
    require_all_clean(runs)


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or ["speed"]
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in itertools.count())
        parts = {each.__name__: each for each in (speed, formulas, kinds, shaped, checks, graphs)}
        parts[part](folders, *arguments)
    finish()
