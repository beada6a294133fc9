"""Users' names for operators, tensors and attributes, and the identifiers made from them."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tilewright.core.errors import InputError
from tilewright.core.messages import Message

MAX_NAME_CHARACTERS = 128
_ANY_NAME = Message("generate.name.any")
_OPERATOR_NAME = Message("generate.name.operator")

_CPP_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast requires restrict return short signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid
    typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
# Macros and types of the toolchain, and the names that a generated project uses beside the user's.
_TAKEN = """
    aicore errno half linux main std stderr stdin stdout unix ge gert ops optiling oncube rowwise
    attrs executor math mldtypes np op pipe reference tiling tilingdata workspace workspacesize
    buffercount bypassl2 corelength longcores minusinfinity notanumber plusinfinity tilecolumns tilelength
    tilerows unitlength
"""


@dataclass(frozen=True)
class OperatorName:
    """CANN finds the kernel and the files of the operator `AddCustom` by the name `add_custom`."""

    type: str
    kernel: str


def operator_name(text: str) -> OperatorName:
    _check_spelling(text, _OPERATOR_NAME)
    words = re.findall("[A-Z]+(?![a-z])[0-9]*|[A-Za-z][a-z0-9]*", re.sub("_(?=[0-9])", "", text))
    kernel = "_".join(words).lower()
    _check_free(kernel, _OPERATOR_NAME)
    if kernel == "tiles":  # The namespace of the kernel's headers.
        raise InputError("generate.name.taken", name=kernel, what=_OPERATOR_NAME)
    return OperatorName(_capitals(kernel), kernel)


def check_names(names: Iterable[str]) -> None:
    """Refuse tensors and attributes that C++ or Python could not name, or could not tell apart."""
    seen: dict[str, str] = {}
    for name in names:
        _check_spelling(name, _ANY_NAME)
        check_not_keyword(name)
        _check_free(name.lower(), _ANY_NAME)
        _check_free(identifier(name).lower(), _ANY_NAME)
        other = seen.setdefault(identifier(name).lower(), name)
        if other != name:
            raise InputError("generate.name.too_similar", other=other, name=name)


def check_not_keyword(name: str, what: Message = _ANY_NAME) -> None:
    if name in _CPP_KEYWORDS.split():
        raise InputError("generate.name.cpp_keyword", name=name, what=what)
    if keyword.iskeyword(name):
        raise InputError("generate.name.python_keyword", name=name, what=what)


def identifier(name: str) -> str:
    """`gradOut` for `grad_out`. It starts in lower case, so it meets no macro and no Ascend C function."""
    camel = _capitals(name.lower() if name.isupper() else name)
    return camel[0].lower() + camel[1:]


def _capitals(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _check_spelling(name: str, what: Message) -> None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
        raise InputError("generate.name.spelling", name=name[:MAX_NAME_CHARACTERS], what=what)
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError("generate.name.too_long", name=name[:20], limit=MAX_NAME_CHARACTERS, what=what)


def _check_free(name: str, what: Message) -> None:
    check_not_keyword(name, what)
    if name in _TAKEN.split() or re.fullmatch(r"scalar\d+|\w+\d_t|size_t", name):
        raise InputError("generate.name.taken", name=name, what=what)
