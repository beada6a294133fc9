"""The kinds of scalar work that are read from a kernel's source, and counted as it runs."""

# `stack` is an access to a local array, and `ub_wait` a wait for loads from UB.
OPERATIONS = ("integer", "float", "division", "branch", "stack", "ub_wait")
# Probes count in these parts of one, because the turns of an unrolled loop may share an operation.
OPERATION_PARTS = 8
