"""Test programs that call operators through aclnn, and the operators that they call."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.names import same_name
from tilewright.project.choices import address_of, typed_path
from tilewright.project.model import OperatorProject, ProgramProject
from tilewright.project.operators import find_operators
from tilewright.project.programs import calls_aclnn, find_programs
from tilewright.project.steps import repository_of
from tilewright.project.survey import is_worth_a_look, survey
from tilewright.source.includes import included_names, read_with_includes

_ACLNN_HEADER = re.compile(r"aclnn_(\w+)\.h")
_USUAL_MAINS = ("*/main.cpp", "*/src/main.cpp")
_USUAL_KERNELS = ("op_kernel", "*/op_kernel", "*/*/op_kernel")
_TEST_FOLDER = re.compile(r".*(?:tests?|cases?|examples?|validation)|(?:test_?)?case_?\w{1,6}", re.IGNORECASE)
_MAX_LEVELS_UP = 3


class SeveralHarnesses(InputError):
    """Each of `harnesses` is a value for the option that names one."""

    harnesses: Sequence[Path] = ()


def several_harnesses(harnesses: Sequence[Path]) -> SeveralHarnesses:
    choices = [Message("project.choice_harness", path=typed_path(each)) for each in harnesses]
    error = SeveralHarnesses("project.several_harnesses", choices=choices)
    error.harnesses = harnesses
    return error


def harness_for(top: Path, operator: OperatorProject | None = None) -> Path | None:
    """The only one of `harnesses_for`, if there is any."""
    harnesses = harnesses_for(top, operator)
    if len(harnesses) > 1:
        raise several_harnesses(harnesses)
    return harnesses[0] if harnesses else None


def harnesses_for(top: Path, operator: OperatorProject | None = None) -> list[Path]:
    """Those at or below `top`. With `operator`, those that test it, also in the usual places around it."""
    places = [top, *(_places_around(operator.root) if operator else ())]
    found = {each.sources[0]: each for place in dict.fromkeys(places) for each in _harnesses_in(place)}
    programs = list(found.values())
    chosen = [each for each in programs if not operator or _tests(each, operator, top)]
    return sorted((address_of(each, programs).path for each in chosen), key=_in_natural_order)


def operators_near(harness: ProgramProject, names: Sequence[str]) -> list[OperatorProject]:
    """For each name, those in the nearest folder above that has any. With no names, all those beside it."""
    found: list[OperatorProject] = []
    for above in _folders_above(harness.root)[: None if names else 1]:
        missing = [name for name in names if not any(_is_among(each, [name]) for each in found)]
        if names and not missing:
            break
        roots = (kernels.parent for usual in _USUAL_KERNELS for kernels in sorted(above.glob(usual)))
        for root in (each for each in roots if all(map(is_worth_a_look, each.relative_to(above).parts))):
            # A neighbour's faults are no reason to refuse this program.
            with suppress(InputError):
                own = (each for each in find_operators(survey(root)) if each.root == root)
                found += [each for each in own if not names or _is_among(each, missing)]
    return found


def further_operators(harness: ProgramProject, known: Sequence[OperatorProject]) -> list[OperatorProject]:
    """Those near the harness that it calls, other than the `known` ones."""
    names = _names_called_by(harness)
    missing = [name for name in names if not any(_is_among(op, [name]) for op in known)]
    is_unnamed = not names and not known and calls_aclnn(harness)
    return operators_near(harness, missing) if missing or is_unnamed else []


def called_operators(program: ProgramProject, include_dirs: Sequence[Path]) -> dict[str, str]:
    """Each aclnn header that it includes, with the operator's name in it."""
    files = read_with_includes(program.sources, include_dirs)
    names = (name for text in files.values() for name in included_names(text))
    return {name: match[1] for name in names if (match := _ACLNN_HEADER.fullmatch(name))}


def _folders_above(folder: Path) -> list[Path]:
    repository = repository_of(folder)
    return [each for each in folder.parents[:_MAX_LEVELS_UP] if each.is_relative_to(repository)]


def _places_around(root: Path) -> Iterator[Path]:
    yield root
    for above in _folders_above(root):
        with suppress(OSError):
            yield from (each for each in sorted(above.iterdir()) if _TEST_FOLDER.fullmatch(each.name))
    mains = (main for usual in _USUAL_MAINS for main in sorted(root.parent.glob(usual)))
    yield from (root.parent / main.relative_to(root.parent).parts[0] for main in mains)


def _tests(harness: ProgramProject, operator: OperatorProject, top: Path) -> bool:
    """Not if another operator of the same name lies nearer to it, as a copy with its own test does."""
    if not (names := _names_called_by(harness)):
        return harness.root.is_relative_to(top)
    if not _is_among(operator, names):
        return False
    rivals = operators_near(harness, [operator.op_type or ""])
    nearness = [len(os.path.commonpath([harness.root, each.root])) for each in (operator, *rivals)]
    return nearness[0] == max(nearness)


def _names_called_by(program: ProgramProject) -> list[str]:
    return list(called_operators(program, program.include_dirs).values())


def _is_among(operator: OperatorProject, names: Iterable[str]) -> bool:
    return any(same_name(name, operator.op_type or "") for name in names)


def _harnesses_in(top: Path) -> list[ProgramProject]:
    with suppress(InputError):  # What is wrong with one test hides no other.
        programs = find_programs(survey(top), top) if top.is_dir() else []
        return [each for each in programs if not each.entries and calls_aclnn(each)]
    folders = sorted(filter(Path.is_dir, top.iterdir()))
    return [each for folder in folders if is_worth_a_look(folder.name) for each in _harnesses_in(folder)]


def _in_natural_order(path: Path) -> str:
    """Case2 comes before Case10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(9), str(path))
