"""How much of a launch to run. Work is counted and not timed, so load never changes the choice."""

from dataclasses import dataclass
from enum import IntEnum
from math import inf

from tilewright.run.child.outcome import Launch


class _Step(IntEnum):
    PROBE = 0
    STARTS = 1
    FIRST_BLOCK = 2
    MORE_OF_FIRST_BLOCK = 3
    WHOLE_BLOCKS = 4
    NEIGHBOURS = 5
    WHOLE = 6


# The work that each step may take, as a share of the time limit.
_SHARES = {
    _Step.PROBE: 1 / 120,
    _Step.STARTS: 1 / 40,
    _Step.FIRST_BLOCK: 1 / 10,
    _Step.MORE_OF_FIRST_BLOCK: 1 / 2,
    _Step.WHOLE_BLOCKS: 1 / 8,
    _Step.NEIGHBOURS: 3 / 4,
    _Step.WHOLE: 1 / 2,
}
_MARGIN = 3  # An estimate must fit this many times into a step's work.


@dataclass(frozen=True)
class Sample:
    """With no `blocks` all run, and with no `work_seconds` each runs to its end."""

    blocks: tuple[int, ...] = ()
    work_seconds: float = 0.0
    constant_inputs: bool = False

    def settings(self) -> list[str]:
        """As native/src/link/settings.h has them."""
        return [
            f"blocks={','.join(map(str, self.blocks))}",
            f"max_work={min(round(self.work_seconds * 1e9), 2**62)}",
            f"constant_inputs={self.constant_inputs:d}",
        ]


class Samples:
    """Starts with a probe of all blocks, in which a small launch ends. No step is taken twice."""

    def __init__(self, timeout_seconds: float) -> None:
        self._seconds = {step: share * timeout_seconds for step, share in _SHARES.items()}
        self._taken = [_Step.PROBE]
        self.latest = Sample((), self._seconds[_Step.PROBE])
        self.whole_seconds = inf  # An estimate.

    def better(self, launch: Launch, written_share: float) -> Sample | None:
        """As much as fits the time, judging by what the latest sample's `launch` got done."""
        count = launch.block_dim
        done = written_share if launch.cut_cores else (len(self.latest.blocks) or count) / count
        self.whole_seconds = launch.activity.work_seconds / done if done else inf
        # Two neighbours, since cores collide where their shares meet.
        blocks = tuple(sorted({0, min(1, count - 1), count // 2, count - 1}))
        if self._fits(_Step.WHOLE, 1):
            # Blocks that ended in the probe need no share.
            busy = min(launch.cut_cores, count) if self._taken == [_Step.PROBE] else count
            return self._take(_Step.WHOLE, (), count / busy)
        step = _Step.WHOLE_BLOCKS if self._fits(_Step.WHOLE_BLOCKS, len(blocks) / count) else _Step.STARTS
        is_done = not launch.cut_cores and self.latest.blocks == blocks
        return None if is_done or step < max(self._taken) else self._take(step, blocks)

    def longer(self, launch: Launch, *, needs_all: bool) -> Sample | None:
        """For when the latest sample could not be judged."""
        if needs_all or not launch.cut_cores:
            return self._take(_Step.WHOLE, ())
        block_seconds = self.whole_seconds / launch.block_dim
        for step in (_Step.FIRST_BLOCK, _Step.MORE_OF_FIRST_BLOCK):
            has_chance = block_seconds == inf or block_seconds < self._seconds[step]
            if has_chance and (sample := self._take(step, (0,))):
                return sample
        return None

    def further(self, launch: Launch) -> Sample | None:
        """For when the latest sample showed nothing: all of the launch, or else neighbours to their ends."""
        if self.whole_seconds <= self._seconds[_Step.WHOLE] or _Step.WHOLE in self._taken:
            return self._take(_Step.WHOLE, ())
        if not launch.cut_cores and len(self.latest.blocks) > 1:
            return None
        count = launch.block_dim
        neighbours = {0, min(1, count - 1)}
        if self._fits(_Step.NEIGHBOURS, 3 / count):
            neighbours.add(count - 1)  # It has the tail of the tensor.
        has_chance = self.whole_seconds * len(neighbours) / count <= self._seconds[_Step.NEIGHBOURS]
        return self._take(_Step.NEIGHBOURS, tuple(sorted(neighbours))) if has_chance else None

    def _fits(self, step: _Step, share_of_launch: float) -> bool:
        return _MARGIN * self.whole_seconds * share_of_launch <= self._seconds[step]

    def _take(self, step: _Step, blocks: tuple[int, ...], factor: float = 1) -> Sample | None:
        if step in self._taken:
            return None
        self._taken.append(step)
        self.latest = Sample(blocks, factor * self._seconds[step], constant_inputs=True)
        return self.latest
