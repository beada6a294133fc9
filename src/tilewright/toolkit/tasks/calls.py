"""Guessing what to pass to a binding that comes with no `ModelNew`.

Names suggest the first calls. What the binding says as it refuses one tells which argument to change.
"""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, cycle, pairwise
from typing import Any

from tilewright.cases.contents import is_torch_tensor
from tilewright.cases.offers import UNRELATED, Offer, given, words_of
from tilewright.cases.torch_calls import import_torch
from tilewright.core.errors import InconclusiveError
from tilewright.toolkit.tasks.signatures import Parameter, Signature

_MAX_CHOICES = 16  # For one parameter.
_BEAM = 256
_FIRST_CALLS = 4
# All costs are on the scale of Offer.distance.
_MAX_EXTRA_DISTANCE = 0.6
_OUT_OF_ORDER_COST = 0.1
_OTHER_CAUSE_COST = 0.5  # For a change of dtype where the refusal is not about one, and the other way round.
_NEW_REFUSAL_GAIN = 0.5

_NONE, _FALSE, _TRUE = (Offer(str(each), "number", given(each)) for each in (None, False, True))


@dataclass(frozen=True)
class _Form:
    """What a `ModelNew` may do to a tensor before it passes it."""

    cost: float
    applies: Callable[[Any], bool]
    convert: Callable[[Any], Any]


_LAYOUTS = {
    ".mT": _Form(0.2, lambda x: x.dim() >= 2 and min(x.shape[-2:]) > 1, lambda x: x.mT),
    ".squeeze()": _Form(0.2, lambda x: 1 in x.shape, lambda x: x.squeeze()),
    ".flatten()": _Form(0.25, lambda x: x.squeeze().dim() != 1, lambda x: x.flatten()),
    ".flatten(1)": _Form(0.3, lambda x: x.dim() > 2, lambda x: x.flatten(1)),
}
_CASTS = {
    ".int()": _Form(0.2, lambda x: not x.is_floating_point() and x.itemsize != 4, lambda x: x.int()),
    ".long()": _Form(0.3, lambda x: not x.is_floating_point() and x.itemsize != 8, lambda x: x.long()),
    ".half()": _Form(0.3, lambda x: x.is_floating_point() and x.itemsize > 2, lambda x: x.half()),
    ".bfloat16()": _Form(0.35, lambda x: x.is_floating_point() and x.itemsize > 2, lambda x: x.bfloat16()),
    ".float()": _Form(0.3, lambda x: not (x.is_floating_point() and x.itemsize == 4), lambda x: x.float()),
}
_FORMS = _LAYOUTS | _CASTS
_OF_DTYPES = re.compile(r"(?i)dtype|type\b|half|float|\b(?:bf|fp|u?int)\d+|\bbool\b|\blong\b")


@dataclass(frozen=True)
class Argument:
    parameter: Parameter
    offer: Offer
    form: str = ""

    def __str__(self) -> str:
        is_value = self.offer.kind == "value"
        return (self.offer.name_like(self.parameter.name) if is_value else self.offer.name) + self.form

    def make(self) -> Any:
        value, kind = self.offer.make(), self.parameter.kind
        if kind == "tensor" and value is not None and not is_torch_tensor(value):
            value = import_torch().tensor(value).reshape(-1)
            value = value if value.is_floating_point() else value.int()
        elif kind != "tensor" and is_torch_tensor(value):
            value = value.item()
        elif kind not in ("tensor", "list") and isinstance(value, tuple | list):
            value = value[0]
        return _FORMS[self.form].convert(value) if self.form and value is not None else value


@dataclass(frozen=True)
class Call:
    """It `is_whole` if it takes every input and weight, and nothing that the model computes."""

    function: str
    arguments: tuple[Argument, ...]
    is_whole: bool
    cost: float

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.arguments))})"


_Arguments = tuple[Argument, ...]
_Entry = tuple[
    float, int, float, int, _Arguments
]  # Its priority and number, and its parent's gain and place.


class Guesses:
    """The calls to try, the likeliest first. Say with `refused` or `differed` what came of each."""

    def __init__(self, signature: Signature, offers: Sequence[Offer], *, only_whole: bool) -> None:
        self._signature, self._only_whole = signature, only_whole
        self._needed = frozenset(name for each in offers for name in each.covers)
        self._choices = {each: _choices_for(each, offers) for each in signature.parameters}
        if not only_whole and (unknown := [x.name for x, choices in self._choices.items() if not choices]):
            raise InconclusiveError("task.unknown_arguments", function=signature.function, names=unknown)
        self._queues: tuple[list[_Entry], list[_Entry]] = [], []
        self._seen: set[_Arguments] = set()
        self._refusals: set[str] = set()
        self._numbers, self._gain, self._place = count(), 0.0, 0  # The last two are of the latest call.
        for arguments in self._by_names()[:_FIRST_CALLS]:
            self._add(arguments)

    def __iter__(self) -> Iterator[Call]:
        """In turn the plainest call and the one that has got furthest, which may be on a wrong path."""
        tried: set[_Arguments] = set()
        for queue in cycle(self._queues):
            while queue and queue[0][-1] in tried:
                heapq.heappop(queue)
            if not queue:
                return
            *_, self._gain, self._place, arguments = heapq.heappop(queue)
            tried.add(arguments)
            yield Call(self._signature.function, arguments, self._is_whole(arguments), self._cost(arguments))

    def refused(self, call: Call, text: str) -> None:
        """A new refusal from further down the binding suggests that the latest change was right."""
        words, place = re.findall(r"[A-Za-z_]\w*", text), self._signature.place_of(text)
        if place >= self._place and " ".join(words) not in self._refusals:
            self._gain += _NEW_REFUSAL_GAIN
        elif self._refusals:
            self._gain -= _NEW_REFUSAL_GAIN / 2
        self._refusals.add(" ".join(words))
        self._place = place
        said = set(map(words_of, words))
        named = [each for each in call.arguments if words_of(each.parameter.name) in said]
        is_of_dtypes = bool(_OF_DTYPES.search(text))
        for argument in named or call.arguments:
            self._convert(call.arguments, argument, _CASTS, _OTHER_CAUSE_COST * (not is_of_dtypes))
            self._convert(call.arguments, argument, _LAYOUTS, _OTHER_CAUSE_COST * is_of_dtypes)
            self._replace(call.arguments, argument, _OTHER_CAUSE_COST * is_of_dtypes)

    def differed(self, call: Call) -> None:
        for argument in call.arguments:
            self._convert(call.arguments, argument, [".mT"], 0)
            self._replace(call.arguments, argument, 0)

    def _replace(self, arguments: _Arguments, changed: Argument, extra_cost: float) -> None:
        """An offer that another parameter has is swapped. A cast is kept."""
        parameter, own = changed.parameter, changed.offer
        for offer in self._choices[parameter]:
            swapped = {x: Argument(x.parameter, own) for x in arguments if x.offer is offer and offer.covers}
            if all(own in self._choices[each.parameter] for each in swapped):
                swapped[changed] = Argument(parameter, offer, changed.form * (changed.form in _CASTS))
                self._add(tuple(swapped.get(each, each) for each in arguments), extra_cost)

    def _convert(
        self, arguments: _Arguments, changed: Argument, forms: Iterable[str], extra_cost: float
    ) -> None:
        parameter, own = changed.parameter, changed.offer
        plain = Argument(parameter, own).make() if own.kind != "packed" else None
        for form in forms if is_torch_tensor(plain) else ():
            if _FORMS[form].applies(plain):
                converted = Argument(parameter, own, form)
                self._add(tuple(converted if each is changed else each for each in arguments), extra_cost)

    def _add(self, arguments: _Arguments, extra_cost: float = 0) -> None:
        if arguments not in self._seen and self._is_allowed(arguments):
            self._seen.add(arguments)
            cost, rest = self._cost(arguments) + extra_cost, (next(self._numbers), self._gain, self._place)
            for queue, priority in zip(self._queues, (cost, cost - self._gain), strict=True):
                heapq.heappush(queue, (priority, *rest, arguments))

    def _by_names(self) -> list[_Arguments]:
        beam: list[_Arguments] = [()]
        for parameter, choices in self._choices.items():
            longer = ((*start, Argument(parameter, offer)) for start in beam for offer in choices)
            beam = heapq.nsmallest(_BEAM, filter(_has_no_repeat, longer), key=self._cost)
        return [each for each in beam if self._is_allowed(each)]

    def _cost(self, arguments: _Arguments) -> float:
        places = [each.offer.place for each in arguments if each.offer.covers]
        cost = _OUT_OF_ORDER_COST * sum(first > second for first, second in pairwise(places))
        cost += sum(self._choices[each.parameter][each.offer] for each in arguments)
        return cost + sum(_FORMS[each.form].cost for each in arguments if each.form)

    def _is_allowed(self, arguments: _Arguments) -> bool:
        return _has_no_repeat(arguments) and (self._is_whole(arguments) or not self._only_whole)

    def _is_whole(self, arguments: _Arguments) -> bool:
        covered = {name for each in arguments for name in each.offer.covers}
        return covered == self._needed and all(each.offer.kind != "value" for each in arguments)


def _has_no_repeat(arguments: _Arguments) -> bool:
    offers = [each.offer for each in arguments if each.offer.kind != "number"]
    names = [name for each in offers for name in each.covers]
    return len(set(offers)) == len(offers) and len(set(names)) == len(names)


def _choices_for(parameter: Parameter, offers: Sequence[Offer]) -> Mapping[Offer, float]:
    """With their costs. Of values with one name, the model's last is the likeliest."""
    costs = {_NONE: 0.55} if parameter.is_optional else {}
    costs |= {_FALSE: 0.7, _TRUE: 0.75} if parameter.kind == "bool" else {}
    last = max(each.place for each in offers) + 1 if offers else 1
    for offer in offers:
        distance = offer.distance(parameter.name)
        is_any = offer.kind in ("input", "weight", "value") and parameter.kind == "tensor"
        if (distance < UNRELATED or is_any) and _suits(parameter, offer):
            costs[offer] = distance + (0.04 - 0.03 * offer.place / last if offer.kind == "value" else 0)
    limit = min(costs.values(), default=0) + _MAX_EXTRA_DISTANCE
    ranked = sorted((each for each in costs if costs[each] <= limit), key=costs.__getitem__)
    return {each: costs[each] for each in _without_copies(ranked)}


def _without_copies(ranked: Sequence[Offer]) -> list[Offer]:
    """Copies of a value, and numbers that are equal, would only repeat a call."""
    kept: list[Offer] = []
    for offer in ranked:
        if len(kept) < _MAX_CHOICES and not any(_are_same(offer, each) for each in kept):
            kept.append(offer)
    return kept


def _are_same(first: Offer, second: Offer) -> bool:
    if first.kind != second.kind or first.kind not in ("number", "value"):
        return False
    one, other = first.make(), second.make()
    return bool(one.dtype == other.dtype and one.equal(other) if first.kind == "value" else one == other)


def _suits(parameter: Parameter, offer: Offer) -> bool:
    if parameter.kind == "tensor" or offer.kind in ("packed", "value"):
        return parameter.kind == "tensor"
    value = offer.make()
    if is_torch_tensor(value):
        return bool(parameter.kind == "real" and value.numel() == 1)
    if isinstance(value, tuple | list) and parameter.kind != "list" and len(set(value)) == 1:
        value = value[0]
    types = {"list": (tuple, list), "bool": (bool,), "real": (float, int), "whole": (int, bool)}
    return type(value) in types[parameter.kind]
