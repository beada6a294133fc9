"""Names of operators and kernels, as different tools spell them."""


def same_name(left: str, right: str) -> bool:
    """`AddCustom` and `add_custom` name one thing."""
    return left.replace("_", "").lower() == right.replace("_", "").lower()


def bare_name(name: str) -> str:
    """`add` for `ops::add<half>`."""
    return name.partition("<")[0].rpartition("::")[2]
