"""Tiling a matrix product, on an accelerator (`array_*`) or on Ascend (`cube_*`)."""
