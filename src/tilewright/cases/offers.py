"""What a task has that an operator's parameter may stand for, and how well their names agree."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

from tilewright.cases.contents import is_torch_tensor
from tilewright.cases.torch_calls import import_torch

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SYNONYMS = {"w": ("weight",), "b": ("bias",), "gamma": ("norm", "weight"), "beta": ("norm", "bias")}
_LAYER_NUMBER = re.compile(r"_l\d+(_reverse)?$")
_MAX_NEAR_DISTANCE = 0.4
UNRELATED = 1.0


@dataclass(frozen=True, eq=False)
class Offer:
    """`covers` names the inputs and weights that it holds. `hints` are the words of its layer's class.

    `place` orders the inputs and weights as the model makes them, and the values as it computes them.
    """

    name: str
    kind: Literal["input", "weight", "packed", "buffer", "number", "value"]
    make: Callable[[], Any]
    covers: frozenset[str] = frozenset()
    hints: tuple[str, ...] = ()
    place: int = 0
    other_names: tuple[str, ...] = ()

    def distance(self, parameter: str) -> float:
        """From 0 for the same name to UNRELATED."""
        return distance(parameter, self.name_like(parameter), self.hints)

    def name_like(self, parameter: str) -> str:
        return min((self.name, *self.other_names), key=lambda name: distance(parameter, name, self.hints))


def given(value: object) -> Callable[[], Any]:
    return lambda: value


def nearest(parameter: str, offers: Sequence[Offer]) -> Offer | None:
    """The first of those whose name has most of the parameter's words."""
    found = min(offers, key=lambda each: each.distance(parameter), default=None)
    return found if found and found.distance(parameter) <= _MAX_NEAR_DISTANCE else None


def offers_of(
    model: Any, inputs: Mapping[str, Any], weights: Mapping[str, Any], top: Mapping[str, Any]
) -> list[Offer]:
    """`top` holds the names at the top of the task's file."""
    layers = dict(model.named_modules())

    def hints(name: str) -> tuple[str, ...]:
        words = words_of(type(layers[name.rpartition(".")[0]]).__name__) if "." in name else ()
        return (*words, "".join(each[0] for each in words if len(each) > 1)) if words else ()

    tensors = {name: each for name, each in inputs.items() if is_torch_tensor(each)}
    offers = [
        Offer(name, "input", given(each), frozenset([name]), (), place)
        for place, (name, each) in enumerate(tensors.items())
    ]
    offers += [
        Offer(name, "weight", each.detach, frozenset([name]), hints(name), place)
        for place, (name, each) in enumerate(weights.items(), len(tensors))
    ]
    offers += _packed(weights, len(tensors))
    offers += [Offer(name, "buffer", given(each), hints=hints(name)) for name, each in model.named_buffers()]
    own = {f"{path}.{name}".lstrip("."): each for path, x in layers.items() for name, each in vars(x).items()}
    for name, each in {**top, **own, **inputs}.items():
        is_listed = isinstance(each, tuple | list) and each and all(isinstance(x, int | float) for x in each)
        if (is_listed or isinstance(each, int | float)) and not name.rpartition(".")[2].startswith("_"):
            offers.append(Offer(name, "number", given(each), hints=hints(name) if name in own else ()))
        elif name in own and is_torch_tensor(each):
            offers.append(Offer(name, "buffer", given(each)))
    return offers


def _packed(weights: Mapping[str, Any], first_place: int) -> Iterator[Offer]:
    """The like weights of several layers as one tensor, for an operator that runs them all."""
    groups: dict[str, list[str]] = {}
    for name in weights:
        groups.setdefault(_LAYER_NUMBER.sub("", name.rpartition(".")[2]), []).append(name)
    for kind, names in groups.items():
        if len(names) == 1:
            continue
        members, place = [weights[name].detach() for name in names], list(weights).index(names[0])
        layouts = {"packed": _end_to_end}
        if all(each.dim() == 2 for each in members):
            layouts["packed_rows"] = _row_by_row
        for layout, join in layouts.items():
            make = partial(join, members)
            yield Offer(f"{layout}({kind})", "packed", make, frozenset(names), (), first_place + place)


def _end_to_end(tensors: Sequence[Any]) -> Any:
    return import_torch().cat([each.reshape(-1) for each in tensors])


def _row_by_row(tensors: Sequence[Any]) -> Any:
    """Short rows end in zeros."""
    torch, width = import_torch(), max(each.shape[1] for each in tensors)
    return torch.cat([torch.nn.functional.pad(each, (0, width - each.shape[1])) for each in tensors])


def words_of(name: str) -> tuple[str, ...]:
    return tuple(each.lower() for each in _WORD.findall(name) if each != "opt")


@cache
def distance(parameter: str, name: str, hints: tuple[str, ...] = ()) -> float:
    wanted, own = words_of(parameter), words_of(name)
    if wanted == own or not wanted:
        return 0.0 if wanted else UNRELATED

    def found(word: str) -> float:
        return max((_likeness(word, each) for each in (*own, *hints)), default=0.0)

    meanings = [_SYNONYMS.get(word, (word,)) for word in wanted]
    shares = [
        max(found(x), sum(map(found, each)) / len(each)) for x, each in zip(wanted, meanings, strict=True)
    ]
    if not any(shares):
        return UNRELATED
    meant = {*wanted, *(word for each in meanings for word in each)}
    unmatched = sum(not any(_likeness(word, each) for word in meant) for each in own) / len(own)
    return 0.05 + 0.8 * (1 - sum(shares) / len(shares)) + 0.1 * unmatched


def _likeness(wanted: str, own: str) -> float:
    if wanted == own:
        return 0.5 if wanted.isdigit() else 1.0
    shorter, longer = sorted((wanted, own), key=len)
    if len(shorter) >= 3 and longer.startswith(shorter[:4]):
        return 0.8
    return 0.5 if wanted.isalpha() and own.startswith(wanted) else 0.0
