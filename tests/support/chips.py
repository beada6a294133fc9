"""Accelerators that the planner's tests share."""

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
