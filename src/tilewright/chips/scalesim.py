"""A SCALE-Sim .cfg file as an accelerator."""

import re

from tilewright.chips.accelerator import DATAFLOWS, Accelerator
from tilewright.core.errors import InputError, unknown_name

# The format has no clock and no data type, and the bandwidth is optional.
CLOCK_MHZ = 1000
WORD_BYTES = 1
SRAM_NAMES = ("Ifmap", "Filter", "Ofmap")

_LARGEST = 2**31
_SETTING = re.compile(r"^[ \t]*(\w+)[ \t]*[:=]([^#;\n]*)", re.MULTILINE)


def parse_scalesim_config(text: str, *, name: str) -> Accelerator:
    """Sections are ignored: their names differ between versions, and no key occurs in two."""
    settings = {key.lower(): value.strip().strip("\"'") for key, value in _SETTING.findall(text)}
    rows, cols = _number(settings, "ArrayHeight"), _number(settings, "ArrayWidth")
    sram_kib = sum(_number(settings, f"{sram}SramSzkB", f"{sram}SramSz") for sram in SRAM_NAMES)
    assumptions = [f"a {CLOCK_MHZ} MHz clock", "the three SRAMs pooled into one"]

    if "bandwidth" in settings and settings.get("interfacebandwidth", "user").lower() == "user":
        words_per_cycle = _number(settings, "Bandwidth")
        assumptions.append(f"{WORD_BYTES} B words of bandwidth")
    else:
        words_per_cycle = rows + cols
        assumptions.append(f"{words_per_cycle} B a cycle from DRAM, one for each edge port of the array")

    written = settings.get("dataflow", "").lower()
    if written and written not in DATAFLOWS:
        raise unknown_name("Dataflow", written, DATAFLOWS)
    return Accelerator(
        name=name,
        clock_mhz=CLOCK_MHZ,
        rows=rows,
        cols=cols,
        systolic=True,
        dataflow=next((dataflow for dataflow in DATAFLOWS if dataflow == written), None),
        sparsity=("any",) if settings.get("sparsitysupport", "").lower() == "true" else (),
        sram_bytes=sram_kib * 1024,
        dram_bytes_per_s=words_per_cycle * WORD_BYTES * CLOCK_MHZ * 1e6,
        assumptions=tuple(assumptions),
    )


def _number(settings: dict[str, str], *spellings: str) -> int:
    key = next((key for key in spellings if key.lower() in settings), None)
    if key is None:
        raise InputError(f"{spellings[0]} is missing")
    # Some files give a list to sweep over; its first value is the configuration.
    first = settings[key.lower()].split(",")[0].strip()
    if not (re.fullmatch(r"\d{1,10}", first) and 1 <= int(first) <= _LARGEST):
        raise InputError(f"{key} is {first!r:.60}: it should be a whole number from 1 to {_LARGEST:,}")
    return int(first)
