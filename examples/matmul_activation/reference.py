import numpy as np


def golden(a, b, bias, slope=0.01):
    sums = a.astype(np.float32) @ b.astype(np.float32) + bias
    return np.where(sums > 0, sums, slope * sums).astype(np.float16)
