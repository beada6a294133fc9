import signal
import subprocess
import sys

from support.trees import write_tree

from tilewright.cli.watching import _folders_of

KERNEL = """#include "kernel_operator.h"
#include "parts/word.h"
extern "C" __global__ __aicore__ void speak(GM_ADDR x) { AscendC::printf(WORD); }
"""


def test_saving_a_header_runs_the_kernel_again(tmp_path):
    root = write_tree(tmp_path, {"speak.cpp": KERNEL, "parts/word.h": '#define WORD "first"\n'})
    words = ["run", root / "speak.cpp", "--input", "x=float32[8]", "--block-dim", "1", "--watch"]
    argv = ["timeout", "600", sys.executable, "-m", "tilewright", *words]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert "first\n" in watcher.stdout
            (root / "parts/word.h").write_text('#define WORD "second"\n')
            assert "second\n" in watcher.stdout
        finally:
            watcher.send_signal(signal.SIGTERM)


def test_watching_gives_no_single_json_object(cli, tmp_path):
    assert cli("run", tmp_path, "--watch", "--json").json["status"] == "error"


def test_a_reference_outside_the_project_is_watched_through_its_folder(tmp_path):
    write_tree(tmp_path, {"op/scripts/own.py": "", "ref.py": ""})
    root = tmp_path / "op"
    assert _folders_of(root, {"reference": f"{root}/scripts/own.py:f"}) == ({root}, True)
    outside = _folders_of(root, {"reference": f"{tmp_path}/ref.py:f"})
    assert outside == ({tmp_path, root, root / "scripts"}, False)
