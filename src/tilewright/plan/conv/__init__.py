"""Tiling a convolution: directly on patches of its input, or as a matmul."""
