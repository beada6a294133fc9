"""Sizes at which counters and 32-bit products wrap, tried on memory that is never filled.

The first and the last block run at each size. If they reach less of a tensor than at the size before,
all blocks run, and only what that shows counts.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tilewright.cases.formula import Dims
from tilewright.core.faults import Fault
from tilewright.core.findings import Related, Severity
from tilewright.core.messages import Message
from tilewright.run.child.outcome import Outcome, Reach
from tilewright.run.loading import watching_32_bits
from tilewright.search.log import Log
from tilewright.search.sizes.bounds import nearest_sizes, sizes_of
from tilewright.search.sizes.sweep import Sweep
from tilewright.search.trial import Trial, Variation, explained, largest_tensor_elements
from tilewright.search.trials import Trials

# A size that is also run with data. An operator that fails here without data needs it, and is not judged.
_CONTROL_ELEMENTS = 2**22
_CONTROL = Variation(max_instructions=2**24)
_ALL_BLOCKS = Variation(max_instructions=2**26)
_SAMPLE = Variation(max_instructions=2**22, is_sample=True)
_STARTS = Variation(max_instructions=2**16, is_sample=True)
_NOTICED_DROP = 0.1  # Of a tensor.
_WRAP = 2**31
_NO_TENSORS = ("workspace", "system workspace", "tiling")


class HugeSearch:
    """Grows each dimension of a family that has passed, and then all of them together."""

    def __init__(self, sweep: Sweep, trials: Trials, log: Log) -> None:
        self._sweep, self._family = sweep, sweep.family
        self._trials, self._log = trials, log
        self._element_sizes = sweep.element_sizes or {1}

    def run(self) -> None:
        """It ends at the first failure that is more than a limit of counting in 32 bits."""
        symbols = self._family.free_symbols
        for growing in [*((symbol,) for symbol in symbols), *([symbols] * (len(symbols) > 1))]:
            passed, failed = self._grow(growing)
            if failed or len(passed) > 1:
                self._log.no_data_elements = max(self._log.no_data_elements, passed[-1].elements)
            if not failed:
                continue
            is_meant = self._is_meant_for(failed, passed)
            graded = self._graded(failed, passed[-1], is_meant=is_meant)
            if is_meant or failed.elements < _WRAP:
                self._log.add([self._with_conversions(graded)])
                return
            self._log.limits.append(graded)

    def _grow(self, symbols: Sequence[str]) -> tuple[list[Trial], Trial | None]:
        """The trials that passed, from the control up, and the one that then failed."""
        control, ladder = self._sizes_for(symbols, _CONTROL_ELEMENTS), self._ladder(symbols)
        if not (ladder and _has_passed(self._run(control, _CONTROL))):
            return [], None
        first = self._run(control, replace(_CONTROL, is_sample=True))
        if not (first and _has_passed(first)):
            return [], None
        passed = [first]
        for sizes in ladder:
            # Where whole blocks would take too long, their first instructions still show where they begin.
            trial = self._run(sizes, _SAMPLE if self._is_affordable(first, sizes) else _STARTS)
            if trial and not trial.errors and _reaches_less(trial, passed[-1]):
                trial = self._with_all_blocks(trial, passed)
            if not trial or trial.timed_out or not (trial.errors or trial.launch):
                break
            if trial.errors:
                return passed, trial
            passed.append(trial)
        return passed, None

    def _ladder(self, symbols: Sequence[str]) -> list[Dims]:
        """A quarter past each limit, so that the last block begins beyond it."""
        limits = {2**24, 2**26, 2**28, 2**31, 2**32, 2**30 // max(self._element_sizes)}
        limits |= {nbytes // size for nbytes in (2**31, 2**32) for size in self._element_sizes}
        ladder, elements = [], 2 * _CONTROL_ELEMENTS
        for limit in sorted(limits):
            sizes = self._sizes_for(symbols, limit + limit // 4)
            if (more := self._elements_at(sizes)) > elements:
                ladder.append(sizes)
                elements = more
        return ladder

    def _sizes_for(self, symbols: Sequence[str], elements: int) -> Dims:
        """The least that give a tensor so many elements, or else the greatest that are allowed."""

        def sizes(size: int) -> Dims:
            wanted = self._sweep.snapped(dict.fromkeys(symbols, size))
            return {**self._sweep.base, **nearest_sizes(self._family, wanted)}

        round_sizes = range(16, 2**36, 16)
        position = bisect_left(round_sizes, elements, key=lambda size: self._elements_at(sizes(size)))
        return sizes(round_sizes[min(position, len(round_sizes) - 1)])

    def _elements_at(self, sizes: Dims) -> int:
        return largest_tensor_elements(self._family.at(sizes)) or 0

    def _is_affordable(self, control: Trial, sizes: Dims) -> bool:
        """A count that has wrapped leaves a fifth of the work."""
        assert control.launch
        activity, growth = control.launch.activity, self._elements_at(sizes) / max(control.elements, 1)
        return (activity.instructions + activity.scalar_accesses) * growth <= 5 * _SAMPLE.max_instructions

    def _run(self, sizes: Dims, variation: Variation) -> Trial | None:
        """None if the operator declines, the chip cannot hold it, or the kernel needs computed values."""
        trial = self._trials.attempt(self._family, sizes, variation)
        return trial if trial and trial.result else None

    def _with_all_blocks(self, sample: Trial, passed: Sequence[Trial]) -> Trial | None:
        """The sample itself, if the other blocks do what it left undone."""
        whole = self._run(sample.sizes, _ALL_BLOCKS)
        if not whole or whole.errors:
            return whole
        if not _has_passed(whole):
            return None
        assert whole.result
        outcome = Outcome(tuple(_short_reads(whole, passed)))
        findings = self._trials.runner.graded(outcome, verified=False).findings if outcome.faults else ()
        short = replace(whole, result=replace(whole.result, findings=findings), needs_search=True)
        return short if short.errors else sample

    def _graded(self, failed: Trial, last_passed: Trial, *, is_meant: bool) -> Trial:
        assert failed.result
        why = Message(
            "search.why.no_data",
            size=self._bytes_of(failed),
            elements=last_passed.elements,
            is_meant=is_meant,
        )
        severity: Severity = "error" if is_meant or self._trials.runner.options.strict else "warning"
        findings = tuple(replace(explained(each, why), severity=severity) for each in failed.errors)
        return replace(failed, result=replace(failed.result, findings=findings, gaps=()))

    def _with_conversions(self, failed: Trial) -> Trial:
        """Names the lines that cut a size to 32 bits. That takes more builds, so only a failure gets it."""
        assert failed.result
        if self._bytes_of(failed) < _WRAP:
            return failed
        with watching_32_bits(self._trials.runner) as runner:
            again = Trials(runner, math.inf).attempt(self._family, failed.sizes, failed.variation)
        known = {(each.location, each.message) for each in failed.findings}
        conversions = (
            Related(each.location, each.message)
            for each in (again.findings if again else ())
            if each.code == "bad-parameter" and each.location and (each.location, each.message) not in known
        )
        first, *rest = failed.findings
        first = replace(first, related=(*first.related, *conversions))
        return replace(failed, result=replace(failed.result, findings=(first, *rest)))

    def _bytes_of(self, trial: Trial) -> int:
        """Of its largest tensor."""
        reached = (each.nbytes for each in _reaches(trial).values())
        return max([trial.elements * min(self._element_sizes), *reached])

    def _is_meant_for(self, failed: Trial, passed: Sequence[Trial]) -> bool:
        """Below 2 GiB every operator should be right.

        From there on it is if the user asked for the size, its tiling counts in 64 bits, or it checks sizes.
        """
        if self._bytes_of(failed) < _WRAP:
            return True
        if all(symbol in self._family.dims for symbol in self._family.free_symbols):
            return True
        counts = {trial.launch.wide_tiling for trial in (*passed, failed) if trial.launch}
        return len(counts) > 1 or any(map(self._refuses_beyond_32_bits, self._family.free_symbols))

    def _refuses_beyond_32_bits(self, symbol: str) -> bool:
        least = {each: sizes_of(self._family, each)[0] for each in self._family.free_symbols}
        least = nearest_sizes(self._family, self._sweep.snapped(least))
        inside, beyond = (
            self._trials.attempt(self._family, {**least, symbol: size}, _STARTS)
            for size in (2**30, 5 * 2**30)
        )
        return bool(inside and inside.result and beyond and not (beyond.result or beyond.too_large))


def _has_passed(trial: Trial | None) -> bool:
    return bool(
        trial and trial.result and trial.result.status == "ok" and trial.launch and trial.launch.completed
    )


def _reaches(trial: Trial) -> Mapping[str, Reach]:
    reaches = trial.launch.activity.reaches if trial.launch else {}
    return {name: reach for name, reach in reaches.items() if name not in _NO_TENSORS and reach.nbytes}


def _reaches_less(trial: Trial, smaller: Trial) -> bool:
    """Of blocks that were stopped, only the places at which they began say anything."""
    for name, before in _reaches(smaller).items():
        now = _reaches(trial).get(name)
        if not now:
            if _has_passed(trial):
                return True
            continue
        drops = [(before.start / before.nbytes - now.start / now.nbytes) > _NOTICED_DROP]
        if _has_passed(trial):
            drops.append(before.end / before.nbytes - now.end / now.nbytes > _NOTICED_DROP)
            share = before.stored_bytes / before.nbytes
            drops.append(now.stored_bytes / now.nbytes < share * (1 - _NOTICED_DROP))
        if any(drops):
            return True
    return False


def _short_reads(whole: Trial, passed: Sequence[Trial]) -> Iterator[Fault]:
    """An input that was read to the same share of its length at all smaller sizes, and now to much less."""
    completed = [_reaches(trial) for trial in passed if _has_passed(trial)]
    for name, reach in _reaches(whole).items():
        shares = [each[name].end / each[name].nbytes for each in completed if name in each]
        if name not in whole.case.inputs or len(shares) < 3 or max(shares) - min(shares) > _NOTICED_DROP / 5:
            continue
        if min(shares) > 0.5 and min(shares) - reach.end / reach.nbytes > _NOTICED_DROP:
            facts = {"name": name, "end": reach.end, "bytes": reach.nbytes, "share": min(shares)}
            yield Fault("result.short_read", reach.end_site, facts=facts)
