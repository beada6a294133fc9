"""On any device but the CPU, torch's LSTM and GRU call these fused steps, which have no CPU kernel."""

import torch
from torch import Tensor

_LIBRARY = torch.library.Library("aten", "IMPL")


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    cell: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, ...]:
    gates = _biased(from_input, input_bias) + _biased(from_hidden, hidden_bias)
    admit, forget, candidate, emit = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell, gates


def _gru_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    hidden: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, ...]:
    from_input, from_hidden = _biased(from_input, input_bias), _biased(from_hidden, hidden_bias)
    reset, update, _ = (from_input + from_hidden).sigmoid().chunk(3, 1)
    candidate = (from_input.chunk(3, 1)[2] + reset * from_hidden.chunk(3, 1)[2]).tanh()
    return candidate + update * (hidden - candidate), candidate


def register() -> None:
    for key in ("AutogradPrivateUse1", "PrivateUse1"):
        _LIBRARY.impl("_thnn_fused_lstm_cell", _lstm_cell, key)
        _LIBRARY.impl("_thnn_fused_gru_cell", _gru_cell, key)
