"""Time small launches from torch under `exec`, and see that memory stays flat. It needs the `torch` extra.

python benchmarks/torch_launches.py
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from targets import finish, report

import tilewright as tw

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
LAUNCHES = 10_000
# Its parent is this process, which runs the operator's host checks, so the cost of both is counted.
SCRIPT = f"""
import json, os, torch, torch_npu, add_ops

def used():
    texts = [open(f"/proc/{{pid}}/stat").read() for pid in (os.getpid(), os.getppid())]
    fields = [each.rpartition(")")[2].split() for each in texts]
    seconds = sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")
    return seconds, sum(int(each[21]) for each in fields) * os.sysconf("SC_PAGE_SIZE")

x = torch.ones(256, dtype=torch.float16, device="npu")
for count in (500, {LAUNCHES}):
    before = used()
    for _ in range(count):
        add_ops.add(x, x)
json.dump([after - earlier for earlier, after in zip(before, used())], open("used.json", "w"))
"""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(EXAMPLES / "torch_add", Path(scratch, "torch_add"))
        for arguments in (["setup.py", "-q", "build_ext", "-i"], ["-c", SCRIPT]):
            ran = tw.run_command([sys.executable, *arguments], cwd=folder, op_paths=EXAMPLES / "add")
            assert ran.status == "ok", ran.message
        seconds, grown_bytes = json.loads((folder / "used.json").read_text())
    report("CPU time of a small launch from torch", 1000 * seconds / LAUNCHES, most=2, unit="{:.2f} ms")
    report(
        f"Growth of memory over {LAUNCHES:,} launches", max(grown_bytes, 0) / 2**20, most=4, unit="{:.1f} MiB"
    )
    finish()


if __name__ == "__main__":
    main()
