"""A SCALE-Sim .cfg file as an accelerator."""

import re
from collections.abc import Mapping

from tilewright.chips.accelerator import DATAFLOWS, Accelerator
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message

# The format has no clock, and the bandwidth is optional. Every element is a word of one byte.
CLOCK_MHZ = 1000
DTYPES = ("int8", "int8", "int8")
SRAM_KEYS = ("IfmapSramSzkB", "FilterSramSzkB", "OfmapSramSzkB")
SCALESIM_KEYS = (
    *("ArrayHeight", "ArrayWidth", *SRAM_KEYS),
    *("Dataflow", "Bandwidth", "InterfaceBandwidth", "SparsitySupport"),
)

_MAX_COUNT = 2**31
_SETTING = re.compile(r"^[ \t]*(\w+)[ \t]*[:=]([^#;\n]*)", re.MULTILINE)


def parse_scalesim_config(text: str) -> dict[str, str]:
    """Sections are ignored: their names differ between versions, and no key occurs in two."""
    return {key.lower(): value.strip().strip("\"'") for key, value in _SETTING.findall(text)}


def scalesim_accelerator(document: Mapping[str, object], name: str) -> Accelerator:
    settings = {key: str(value) for key, value in document.items()}
    rows, cols = _number(settings, "ArrayHeight"), _number(settings, "ArrayWidth")
    a, b, c = (1024 * _number(settings, key, key.removesuffix("kB")) for key in SRAM_KEYS)
    assumptions = [Message("chips.assumed.clock", mhz=CLOCK_MHZ), Message("chips.assumed.word")]

    if "bandwidth" in settings and settings.get("interfacebandwidth", "user").lower() == "user":
        words_per_cycle = _number(settings, "Bandwidth")
    else:
        words_per_cycle = rows + cols
        assumptions.append(Message("chips.assumed.bandwidth", bytes=words_per_cycle))

    written = settings.get("dataflow", "").lower()
    if written and written not in DATAFLOWS:
        raise unknown_name(Message("chips.dataflow"), written, DATAFLOWS)
    return Accelerator(
        name=name,
        clock_mhz=CLOCK_MHZ,
        rows=rows,
        cols=cols,
        systolic=True,
        dataflow=next((dataflow for dataflow in DATAFLOWS if dataflow == written), None),
        sparsity=("any",) if settings.get("sparsitysupport", "").lower() == "true" else (),
        sram_bytes=a + b + c,
        operand_bytes=(a, b, c),
        default_dtypes=DTYPES,
        dram_bytes_per_s=words_per_cycle * CLOCK_MHZ * 1e6,
        assumptions=tuple(map(str, assumptions)),
    )


def _number(settings: dict[str, str], *spellings: str) -> int:
    key = next((key for key in spellings if key.lower() in settings), None)
    if key is None:
        raise InputError("chips.missing", key=spellings[0])
    # Some files give a list to sweep over; its first value is the configuration.
    first = settings[key.lower()].split(",")[0].strip()
    if not (re.fullmatch(r"\d{1,10}", first) and 1 <= int(first) <= _MAX_COUNT):
        raise InputError("chips.bad_count", key=key, value=first, largest=_MAX_COUNT)
    return int(first)
