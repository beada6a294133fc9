"""CPU time and peak memory of whole `plan` commands on huge shapes, beside starting Python with NumPy.

python benchmarks/planner_scale.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from targets import finish, report

CHIP = """clock_mhz = 1000
array = { rows = 64, cols = 64 }
sram = { size = "8 MiB", banks = 32, bank_width = 4 }
dram = { bandwidth = "2 TB/s", burst = 64 }
"""
WORKLOADS = [
    "matmul -m 1000000 -n 4096 -k 4096",
    "matmul -m 1000003 -n 999983 -k 1000000",
    "conv --input 1,64,1,1000000 --filter 64,1,9",
    "attention --heads 32 --kv-heads 8 --seq 1000000 --head-dim 128 --causal",
]


def measure(*arguments):
    """CPU seconds and peak MB."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main():
    baseline, _ = measure("-c", "import numpy")
    with tempfile.TemporaryDirectory() as folder:
        accelerator = Path(folder, "accelerator.toml")
        accelerator.write_text(CHIP)
        for chip in (accelerator, Path("Ascend910B1")):
            for workload in WORKLOADS:
                seconds, megabytes = measure(
                    "-m", "tilewright", "plan", *workload.split(), "--chip", str(chip)
                )
                what, detail = f"{chip.stem}, {workload}", f"{seconds / baseline:.1f}× `import numpy`"
                report(what, seconds, most=1, unit="{:.2f} s", detail=detail)
                report(what, megabytes, most=200, unit="{:.0f} MB")
    finish()


if __name__ == "__main__":
    main()
