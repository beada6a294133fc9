"""Saying that no measurement backs a chip's times."""

from tilewright.chips import Chip


def calibration_label(chip: Chip) -> str:
    """What follows a time."""
    return "" if chip.calibrated else " (uncalibrated)"


def chip_notes(chip: Chip) -> list[str]:
    if chip.calibrated:
        return []
    return [f"times for {chip.name} are uncalibrated: no measurement of it is known"]
