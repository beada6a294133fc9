"""The geometry of a roofline chart, for the `roofline` macro of `charts.html.j2`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

WIDTH, HEIGHT = 440, 220


@dataclass(frozen=True)
class Mark:
    label: str
    flops_per_byte: float
    flops_per_s: float


@dataclass(frozen=True)
class Roofline:
    """In pixels from the top left of the plot. `roof` runs left edge, balance point, right edge."""

    roof: list[tuple[float, float]]
    marks: list[tuple[float, float, str]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    balance: float
    width: int = WIDTH
    height: int = HEIGHT


def roofline(peak_flops_per_s: float, bytes_per_s: float, marks: Sequence[Mark]) -> Roofline:
    balance = peak_flops_per_s / bytes_per_s
    marks = [mark for mark in marks if mark.flops_per_s > 0]
    intensities = [balance, *(mark.flops_per_byte for mark in marks)]
    left, right = floor(log10(min(intensities) / 2)), ceil(log10(max(intensities) * 2))
    rates = [peak_flops_per_s, 10.0**left * bytes_per_s, *(mark.flops_per_s for mark in marks)]
    bottom, top = floor(log10(min(rates))), ceil(log10(max(rates) * 1.5))

    def place(flops_per_byte: float, flops_per_s: float) -> tuple[float, float]:
        x = WIDTH * (log10(flops_per_byte) - left) / (right - left)
        return round(x, 1), round(HEIGHT * (top - log10(flops_per_s)) / (top - bottom), 1)

    corners = (10.0**left, balance, 10.0**right)
    return Roofline(
        roof=[place(x, min(peak_flops_per_s, x * bytes_per_s)) for x in corners],
        marks=[(*place(mark.flops_per_byte, mark.flops_per_s), mark.label) for mark in marks],
        x_ticks=[(place(10.0**power, 1)[0], f"{10.0**power:g}") for power in range(left, right + 1)],
        y_ticks=[(place(1, 10.0**power)[1], f"{10.0 ** (power - 12):g}") for power in range(bottom, top + 1)],
        balance=balance,
    )
