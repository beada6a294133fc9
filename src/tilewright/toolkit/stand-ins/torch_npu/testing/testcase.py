"""`TestCase` and `run_tests`."""

import os
import random
import unittest
from typing import Any

import numpy as np
import torch

_ARRAYS = (torch.Tensor, np.ndarray)
_SEED = 666  # As in torch_npu, so that a test draws the data that it does on a card.


class TestCase(unittest.TestCase):
    precision = 1e-5

    def setUp(self) -> None:
        seed = int(os.environ.get("SEED", _SEED))
        torch.manual_seed(seed)
        random.seed(seed)

    def assertTensorsSlowEqual(self, x: Any, y: Any, prec: float | None = None, message: str = "") -> None:
        self.assertEqual(x.dtype, y.dtype, message)
        self.assertEqual(x, y, message, prec=prec)

    def assertRtolEqual(
        self,
        x: Any,
        y: Any,
        prec: float = 1e-4,
        prec16: float = 1e-3,
        auto_trans_dtype: bool = False,
        message: str = "",
    ) -> None:
        """It fails if more than the share `prec` of the elements are further off than `prec`.

        That must hold of both the absolute and the relative error. Integers must be equal.
        """
        if isinstance(x, list | tuple) and isinstance(y, list | tuple):
            self.assertEqual(len(x), len(y), message)
            for pair in zip(x, y, strict=True):
                self.assertRtolEqual(pair[0], pair[1], prec, prec16, auto_trans_dtype, message)
            return
        x, y = _tensor(x), _tensor(y)
        y = y.to(x.dtype) if auto_trans_dtype else y
        self.assertEqual((x.shape, x.dtype), (y.shape, y.dtype), message)
        if not (x.is_floating_point() or x.is_complex()):
            self.assertTrue(torch.equal(x, y), message or "result error")
            return
        allowed = prec16 if x.element_size() == 2 else prec
        x, y = (each.to(torch.promote_types(x.dtype, torch.float64)) for each in (x, y))
        error = (x - y).abs().masked_fill((x == y) | (x.isnan() & y.isnan()), 0)
        relative = (error / torch.maximum(x.abs(), y.abs())).masked_fill(error == 0, 0)
        wrong = min(int((~(each <= allowed)).sum()) for each in (error, relative))
        self.assertLessEqual(wrong, x.numel() * allowed, message or "result error")

    def assertEqual(self, first: Any, second: Any, msg: Any = None, *, prec: float | None = None) -> None:
        """The third argument may be the tolerance."""
        if isinstance(msg, float | int):
            prec, msg = msg, None
        if isinstance(first, list | tuple) and isinstance(second, list | tuple) and len(first) == len(second):
            for pair in zip(first, second, strict=True):
                self.assertEqual(pair[0], pair[1], msg, prec=prec)
        elif isinstance(first, (*_ARRAYS, float)) or isinstance(second, _ARRAYS):
            atol = self.precision if prec is None else prec
            x, y = _tensor(first), _tensor(second)
            torch.testing.assert_close(
                x, y, rtol=0, atol=atol, equal_nan=True, check_dtype=False, msg=msg or None
            )
        else:
            super().assertEqual(first, second, msg)


def run_tests() -> None:
    unittest.main()


def _tensor(value: Any) -> torch.Tensor:
    return value.detach().cpu() if isinstance(value, torch.Tensor) else torch.from_numpy(np.array(value))
