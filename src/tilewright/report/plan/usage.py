"""Accesses and energy, in words and as JSON."""

from tilewright.chips import Accelerator, Chip
from tilewright.core.messages import say
from tilewright.core.units import format_bytes
from tilewright.plan.energy import Usage
from tilewright.report.plan.words import worded


def format_pj(picojoules: float) -> str:
    """`640 pJ`, `21.79 µJ`."""
    for name, unit in (("J", 1e12), ("mJ", 1e9), ("µJ", 1e6), ("nJ", 1e3)):
        if picojoules >= unit:
            return (
                f"{picojoules / unit:,.0f} {name}"
                if picojoules >= 1000 * unit
                else f"{picojoules / unit:.4g} {name}"
            )
    return f"{picojoules:.4g} pJ"


def usage_rows(usage: Usage | None, chip: Chip) -> list[tuple[str, str]]:
    if not (usage and isinstance(chip, Accelerator)):
        return []
    sizes = [f"{name} {format_bytes(size)}" for name, size in usage.whole_accesses.items()]
    parts = [f"{worded(name)} {format_pj(energy)}" for name, energy in usage.energy.items()]
    total = say("energy.row.energy", total=format_pj(usage.energy_pj), parts=parts, estimated=chip.estimated)
    return [
        (say("energy.label.accesses"), say("energy.row.accesses", sizes=sizes)),
        (say("energy.label.energy"), total),
    ]


def usage_json(usage: Usage | None, chip: Chip) -> dict[str, object]:
    if not (usage and isinstance(chip, Accelerator)):
        return {"energy_pj": None}
    return {
        "accesses": usage.whole_accesses,
        "energy_pj": usage.energy_pj,
        "energy_parts_pj": usage.energy,
        "energy_estimated": chip.estimated,
    }
