"""A formula becomes vector instructions: it is parsed, lowered, placed in buffers and printed."""
