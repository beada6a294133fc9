"""Block sizes for attention with an online softmax (FlashAttention)."""
