"""The command that repeats a trial, with its chip, its earlier cases or its lack of data."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.cases.attributes import attribute_text
from tilewright.cases.case import Case
from tilewright.cases.changes import changes_to
from tilewright.cases.choice import CaseChoice
from tilewright.cases.contents import Source
from tilewright.cases.reference import ModelClass, MsopstFunction
from tilewright.cases.specs import TensorSpec
from tilewright.cases.task import names_at_top
from tilewright.core.dtypes import DType
from tilewright.run.options import Options
from tilewright.search.trial import Trial

Pairs = Sequence[tuple[str, object]]  # Flags with their values, of which None is left out.


def trial_command(
    path: Path, options: Options, choice: CaseChoice, dtypes: Sequence[DType], trial: Trial
) -> str:
    if trial.needs_search and trial.after:  # The earlier cases are of other families.
        chosen = _words([("--case", choice.file), *(("--dtype", dtype) for dtype in dtypes)])
        return shlex.join([*_check_words(path, choice.stated, options, choice), *chosen])
    variation = trial.variation
    options = replace(
        options, chip=variation.chip or options.chip, blocks=(0, -1) * variation.is_sample or options.blocks
    )
    if trial.needs_search:
        used = {name: sizes for name, sizes in trial.family.dims.items() if name in trial.family.symbols}
        return shlex.join(_check_words(path, replace(trial.family, dims=used), options, choice))
    words = [word for each in trial.after for word in ("--after", changes_to(each, trial.case) or "")]
    words += ["--no-data"] * variation.no_data
    return " ".join([run_command(path, trial.case, options, choice), *map(shlex.quote, words)])


def run_command(path: Path, case: Case, options: Options, choice: CaseChoice) -> str:
    """`case` has one size for each dimension. `choice` is where it came from."""
    if isinstance(case.reference, MsopstFunction) or case.expects_failure:
        # Only its own file makes the function be called msopst's way, or a failure be expected.
        words = ["--case", f"{choice.file}:{case.name}", *_words(_tensor_pairs("--input", case.inputs, case))]
    else:
        pairs = _tensor_pairs("--input", case.inputs, case) + _tensor_pairs("--output", case.outputs, case)
        of_task = names_at_top(case.reference.path) if isinstance(case.reference, ModelClass) else ()
        used = (name for name in case.sizes if name in (*case.formula_dims, *of_task))
        dims = [("--dim", f"{name}={case.sizes[name]}") for name in used]
        words = _words(pairs) + _case_words(case, dims, choice)
    return shlex.join(
        ["tilewright", "run", str(path), *words, *_tolerance_words(case), *_option_words(options)]
    )


def _check_words(path: Path, family: Case, options: Options, choice: CaseChoice) -> list[str]:
    pairs = [
        (flag, f"{name}={spec}")
        for flag, tensors in (("--input", family.inputs), ("--output", family.outputs))
        for name, spec in tensors.items()
    ]
    dims = [("--dim", f"{name}={_sizes_text(sizes)}") for name, sizes in family.dims.items()]
    words = [*_words(pairs), *_case_words(family, dims, choice), *_tolerance_words(family)]
    return ["tilewright", "check", str(path), *words, *_option_words(options)]


def _sizes_text(sizes: Sequence[int]) -> str:
    return f"{sizes[0]}..{sizes[-1]}:{sizes.step}" if isinstance(sizes, range) else ",".join(map(str, sizes))


def _case_words(case: Case, dims: Pairs, choice: CaseChoice) -> list[str]:
    """All but its tensors and tolerances."""
    return _words(
        [
            *(("--attr", f"{name}={attribute_text(value)}") for name, value in case.attrs.items()),
            *dims,
            *(("--inout", name) for name in case.inout),
            ("--block-dim", case.block_dim),
            ("--seed", case.seed),
            ("--ref", case.reference if choice.compare else "none"),
        ]
    )


def _tensor_pairs(flag: str, tensors: Mapping[str, Source], case: Case) -> list[tuple[str, object]]:
    specs = {name: each for name, each in tensors.items() if isinstance(each, TensorSpec)}
    return [(flag, f"{name}={spec.sized(case.sizes)}") for name, spec in specs.items()]


def _tolerance_words(case: Case) -> list[str]:
    tolerances = {"": case.tolerance} | {f"{name}=": each for name, each in case.output_tolerances.items()}
    return _words(
        [
            (f"--{key.replace('_', '-')}", f"{prefix}{value}")
            for prefix, tolerance in tolerances.items()
            for key, value in vars(tolerance).items()
            if value is not None
        ]
    )


def _option_words(options: Options) -> list[str]:
    def unless_usual(field: str) -> object:
        value: object = getattr(options, field)
        return None if value == getattr(Options(), field) else value

    pairs: list[tuple[str, object]] = [
        ("--chip", unless_usual("chip")),
        ("--op", options.op),
        ("--kernel", options.kernel),
        ("--harness", options.harness),
        *(("-D", f"{name}={value}") for name, value in options.defines.items()),
        *(("-I", folder) for folder in options.include_dirs),
        ("--auto-sync", {True: "on", False: "off", None: None}[options.auto_sync]),
        ("--python", options.python),
        ("--timeout", unless_usual("timeout_seconds")),
        ("--max-memory", unless_usual("max_memory_bytes")),
        ("--blocks", ",".join("last" if block < 0 else str(block) for block in options.blocks) or None),
        *(("--ignore", code) for code in options.ignore),
    ]
    return _words(pairs) + (["--strict"] if options.strict else [])


def _words(pairs: Pairs) -> list[str]:
    return [word for flag, value in pairs if value is not None for word in (flag, str(value))]
