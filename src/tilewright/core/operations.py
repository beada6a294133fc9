"""The kinds of scalar work that are read from a kernel's source, and counted as it runs."""

# `stack` is an access to a local array, `ub_wait` a wait for loads from UB, and `turn` the jump back in a
# loop that is not unrolled.
OPERATIONS = ("integer", "float", "division", "branch", "stack", "ub_wait", "turn")
# Probes count in these parts of one, because the turns of an unrolled loop may share an operation.
OPERATION_PARTS = 8
