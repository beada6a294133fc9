"""Each figure beside its target, and an exit code that says whether all were met."""

import sys

_missed: list[str] = []


def report(what: str, figure: float, *, most: float, unit: str, least: float = 0, detail: str = "") -> None:
    """`unit` is a format for both the figure and its target, such as `{:.1f} ms`."""
    target = f"{unit.format(least)} to {unit.format(most)}" if least else f"at most {unit.format(most)}"
    require(what, least <= figure <= most, f"{unit.format(figure)}{detail and f', {detail}'}", target)


def require(what: str, is_met: bool, found: str, target: str) -> None:
    print(f"{'ok    ' if is_met else 'MISSED'} {what}: {found} (target: {target})", flush=True)
    if not is_met:
        _missed.append(what)


def finish() -> None:
    sys.exit(f"missed: {'; '.join(_missed)}" if _missed else 0)
