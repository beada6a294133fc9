"""The toolkit's `npu-smi`, which builds ask for the chip's name. It lists one idle card."""

import os

from tilewright.chips import AscendChip
from tilewright.core.messages import say

_SCRIPT = """\
#!/bin/sh
case "$*" in
info) cat <<'END' ;;
+---------------------------+---------------+----------------------------------------------------+
| NPU   Name                | Health        | Power(W)    Temp(C)           Hugepages-Usage(page)|
| Chip                      | Bus-Id        | AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)        |
+===========================+===============+====================================================+
| 0     {name:<20}| OK            | 0           0                 0    / 0             |
| 0                         | 0000:00:00.0  | 0           0    / 0          0    / {megabytes:<14}|
+===========================+===============+====================================================+
| No running processes found in NPU 0                                                            |
+===========================+===============+====================================================+
END
"info -l") printf '\\t%-30s : %s\\n' 'Total Count' 1 'NPU ID' 0 'Chip Count' 1 ;;
"info -m") printf '\\t%-15s %-15s %-15s %s\\n' 'NPU ID' 'Chip ID' 'Chip Logic ID' 'Chip Name' \\
    0 0 0 '{mapped}' ;;
info*"-t board"*) printf '\\t%-30s : %s\\n' 'NPU ID' 0 'Chip ID' 0 {board} ;;
*) cat >&2 <<'END'; exit 1 ;;
{refusal}
END
esac
"""


def npu_smi_script(chip: AscendChip) -> bytes:
    """The real one shows Ascend910B1 as 910B1, and Ascend910_9391 as Ascend910 on a card called 9391."""
    plain = "".join(each for each in chip.name if each.isalnum() or each in "_-")
    name, _, card = plain.partition("_")
    name = name if card else name.removeprefix("Ascend")
    board = f"'Chip Name' '{name}' " + (f"'NPU Name' '{card}'" if card else "'Chip Type' Ascend")
    facts = {"name": name, "mapped": name if card else f"Ascend {name}", "board": board}
    return os.fsencode(
        _SCRIPT.format(**facts, megabytes=(chip.hbm_bytes or 0) >> 20, refusal=say("driver.npu_smi"))
    )
