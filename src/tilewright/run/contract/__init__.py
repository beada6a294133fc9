"""Whether an operator's host code and its kernel agree. check/wording/contract.toml words the faults."""
