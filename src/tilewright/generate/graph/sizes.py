"""Sizes and addresses that are known only at run time: polynomials in named whole numbers."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

# Stands for any number of leading axes, and counts their elements.
LEADING = "..."
MAX_CONSTANT_SIZE = 2**40
# Of a size that a user writes. Each product can square its number of terms, or double its digits.
MAX_SIZE_TERMS = 64
MAX_SIZE_CHARACTERS = 4000


@dataclass(frozen=True)
class Quotient:
    """Rounded down. Neither side is negative."""

    dividend: "Size"
    divisor: "Size"

    def __str__(self) -> str:
        return self.text(str, "//")

    def text(self, name: Callable[[str], str], divide: str) -> str:
        return f"({self.dividend.factor(name, divide)} {divide} {self.divisor.factor(name, divide)})"


Factor = str | Quotient
_Term = tuple[tuple[Factor, ...], int]


@dataclass(frozen=True)
class Size:
    """A sum of products, in one normal form, so that equal polynomials compare equal."""

    terms: tuple[_Term, ...] = ()

    def __add__(self, other: "Size | int") -> "Size":
        return _collected([*self.terms, *size(other).terms])

    def __sub__(self, other: "Size | int") -> "Size":
        return self + size(other) * -1

    def __mul__(self, other: "Size | int") -> "Size":
        return _collected((a + b, x * y) for a, x in self.terms for b, y in size(other).terms)

    def __floordiv__(self, other: "Size | int") -> "Size":
        divisor = size(other)
        if self == divisor:
            return ONE
        if len(divisor.terms) == 1:
            factors, number = divisor.terms[0]
            if all(
                Counter(factors) <= Counter(each) and (count % number == 0 or not each)
                for each, count in self.terms
            ):
                return _collected(
                    (tuple((Counter(each) - Counter(factors)).elements()), count // number)
                    for each, count in self.terms
                )
        return Size((((Quotient(self, divisor),), 1),))

    def __str__(self) -> str:
        return self.text()

    @property
    def constant(self) -> int | None:
        return None if any(factors for factors, _ in self.terms) else sum(count for _, count in self.terms)

    @property
    def symbols(self) -> set[str]:
        found: set[str] = set()
        for factors, _ in self.terms:
            for each in factors:
                found |= {each} if isinstance(each, str) else each.dividend.symbols | each.divisor.symbols
        return found

    @property
    def is_never_negative(self) -> bool:
        """Whether that is sure, given that every symbol is at least 1."""
        least = sum(count for factors, count in self.terms if all(isinstance(each, str) for each in factors))
        return least >= 0 and all(count > 0 for factors, count in self.terms if factors)

    @property
    def is_short(self) -> bool:
        is_small = len(self.terms) <= MAX_SIZE_TERMS and all(abs(count) < 2**128 for _, count in self.terms)
        return is_small and len(str(self)) <= MAX_SIZE_CHARACTERS

    def coefficient(self, symbol: str) -> "Size":
        return self.substitute({symbol: ONE}) - self.substitute({symbol: ZERO})

    def substitute(self, values: Mapping[str, "Size"]) -> "Size":
        def of(factor: Factor) -> Size:
            if isinstance(factor, str):
                return values.get(factor, size(factor))
            return factor.dividend.substitute(values) // factor.divisor.substitute(values)

        return total(product(map(of, factors)) * count for factors, count in self.terms)

    def value(self, dims: Mapping[str, int]) -> int:
        def of(factor: Factor) -> int:
            if isinstance(factor, str):
                return dims[factor]
            return factor.dividend.value(dims) // max(factor.divisor.value(dims), 1)

        return sum(math.prod(map(of, factors)) * count for factors, count in self.terms)

    def text(self, name: Callable[[str], str] = str, divide: str = "//") -> str:
        text = ""
        for factors, count in sorted(self.terms, key=lambda term: term[1] < 0):
            words = [name(each) if isinstance(each, str) else each.text(name, divide) for each in factors]
            words = [str(abs(count))] * (abs(count) != 1 or not words) + words
            sign = (" - " if count < 0 else " + ") if text else "-" * (count < 0)
            text += sign + " * ".join(words)
        return text or "0"

    def factor(self, name: Callable[[str], str] = str, divide: str = "//") -> str:
        """As text that may stand beside any operator."""
        text = self.text(name, divide)
        return f"({text})" if " " in text else text


Shape = tuple[Size, ...]


def size(value: Size | int | str) -> Size:
    if isinstance(value, Size):
        return value
    return _collected([((value,), 1) if isinstance(value, str) else ((), value)])


def total(sizes: Iterable[Size]) -> Size:
    return _collected(term for each in sizes for term in each.terms)


def product(sizes: Iterable[Size]) -> Size:
    result = ONE
    for each in sizes:
        result *= each
    return result


def strides_of(shape: Shape) -> Shape:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


def address_of(index: Shape, strides: Shape) -> Size:
    return total(each * stride for each, stride in zip(index, strides, strict=True))


def shape_text(shape: Shape) -> str:
    return f"[{', '.join(map(str, shape))}]"


def _collected(terms: Iterable[_Term]) -> Size:
    counts: Counter[tuple[Factor, ...]] = Counter()
    for factors, count in terms:
        counts[tuple(sorted(factors, key=str))] += count
    kept = [term for term in counts.items() if term[1]]
    return Size(tuple(sorted(kept, key=lambda term: (-len(term[0]), list(map(str, term[0]))))))


ZERO, ONE = size(0), size(1)
