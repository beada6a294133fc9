"""The cycles that one repeat of a vector instruction takes when no bank is in conflict.

The figures are those of the API reference's appendix on theoretical throughput, except where marked [msKPP]:
there the measured tables of mskpp 065b75cc9d40 differ from it, and are taken instead.
"""

# For operands of 4 bytes or more, and for narrower ones. Every other instruction takes one cycle.
_CYCLES = {
    **dict.fromkeys(("exp", "ln", "sqrt"), (2, 4)),
    "div": (4, 4),  # [msKPP]
    "mla": (2, 2),
    **dict.fromkeys(("cgadd", "cgmax", "cgmin"), (1, 7)),
    **dict.fromkeys(("cadd", "cmax", "cmin"), (7, 7)),
    "convvdeq": (7, 7),  # [msKPP]
    **dict.fromkeys(("transpose", "trans5hd"), (2, 2)),
    **dict.fromkeys(("bitsort", "mrgsort"), (16, 16)),
    "gather": (12, 24),  # [msKPP]
    "gatherb": (2, 2),  # [msKPP]
    "gathermask": (2, 2),
}


def cycles_per_repeat(opcode: str, element_bytes: float) -> int:
    wide, narrow = _CYCLES.get(opcode, (1, 1))
    return wide if element_bytes >= 4 else narrow
