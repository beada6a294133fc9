import pytest

from tilewright.build.symbols import _bare_name


@pytest.mark.parametrize(
    "symbol", ["add", "add.localalias", "add.part.0", "void Kernel<half>::add(int, ...) [clone .cold]"]
)
def test_a_function_is_named_as_in_the_source(symbol):
    assert _bare_name(symbol) == "add"
