"""Accelerators that the planner's tests share."""

from tilewright.chips import Accelerator

ARTICLE_TOML = """name = "article"
clock_mhz = 1000

[array]
rows = 64
cols = 64

[sram]
size = "8 MiB"
banks = 32
bank_width = 4

[dram]
bandwidth = "2 TB/s"
burst = 64
"""

ARTICLE = Accelerator("article", 1000, 64, 64, 2**23, 2e12, banks=32, bank_width_bytes=4, burst_bytes=64)
TIGHT = Accelerator("tight", 1000, 64, 64, 2**18, 64e9)
ROOMY = Accelerator("roomy", 1000, 64, 64, 2**23, 2e12)
