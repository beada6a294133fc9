"""The functions that a binding exports. They are read from its source, since pybind11 keeps no names."""

import re
from dataclasses import dataclass
from typing import Literal

from tilewright.core.errors import InconclusiveError

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LITERAL = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
_EXPORTED = re.compile(r'\.def\(\s*"(\w+)"\s*,\s*&?\s*(?:(?:\w+::)*(\w+)\s*[,)]|\[[^\]]*\]\s*\(([^)]*)\))')

Kind = Literal["tensor", "list", "bool", "real", "whole"]
_KINDS: dict[Kind, set[str]] = {
    "tensor": {"Tensor"},
    "list": {"IntArrayRef", "ArrayRef", "vector", "array"},
    "bool": {"bool"},
    "real": {"double", "float", "Scalar"},
}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    is_optional: bool


@dataclass(frozen=True)
class Signature:
    """`texts` are the binding's string literals, in order."""

    function: str
    parameters: tuple[Parameter, ...]
    texts: tuple[str, ...]

    def place_of(self, refusal: str) -> int:
        """Which of `texts` it quotes. One that quotes none comes from the operator, after all of them."""
        quoted = max((each for each in self.texts if each in refusal), key=len, default=None)
        return len(self.texts) if quoted is None else self.texts.index(quoted)


def signature_in(binding: str) -> Signature:
    """A function whose name only adds to another's, as `add_out` does, is a variant of that one."""
    code = _COMMENT.sub(" ", binding)
    exported = {name: (function, declared) for name, function, declared in _EXPORTED.findall(code)}
    names = [name for name in exported if not any(name.startswith(f"{each}_") for each in exported)]
    if len(names) != 1:
        raise InconclusiveError("task.unknown_function")
    function, declared = exported[names[0]]
    if function and (found := re.search(rf"\b{function}\s*\(([^)]*)\)", code)):
        declared = found[1]
    declarations = (re.findall(r"\w+", each.partition("=")[0]) for each in re.split(r",(?![^<]*>)", declared))
    texts = (each for each in _LITERAL.findall(code) if " " in each.strip())
    return Signature(names[0], tuple(_parameter(words) for words in declarations if words), tuple(texts))


def _parameter(words: list[str]) -> Parameter:
    kind: Kind = next((kind for kind, types in _KINDS.items() if types & set(words[:-1])), "whole")
    return Parameter(words[-1], kind, "optional" in words[:-1])
