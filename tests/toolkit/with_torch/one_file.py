"""Builds and calls one_file.asc, under `exec`. Its last call is out of bounds."""

import subprocess
from pathlib import Path

import torch
from torch.utils.cpp_extension import include_paths

folders = [f"-I{each}" for each in include_paths()]
subprocess.run(
    ["bisheng", "-shared", Path(__file__).with_suffix(".asc"), *folders, "-o", "ops.so"], check=True
)
torch.ops.load_library("ops.so")

total, graph = torch.zeros(8).npu(), torch.npu.NPUGraph()
with torch.npu.graph(graph):
    torch.ops.one_file.count(total, 1)
assert total[1] == 0
graph.replay()
graph.replay()
assert total[1] == 4
torch.ops.one_file.count(total, 100)
