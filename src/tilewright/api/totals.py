"""What a result that is made of several others says of them all."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Protocol

from tilewright.core.errors import Status, worst_status
from tilewright.run.result import Compared, compared_in


class Part(Protocol):
    @property
    def status(self) -> Status: ...

    @property
    def compared(self) -> Compared: ...


class Totals(ABC):
    @abstractmethod
    def _parts(self) -> Iterable[Part]: ...

    @property
    def status(self) -> Status:
        return worst_status(each.status for each in self._parts())

    @property
    def compared(self) -> Compared:
        return compared_in(each.compared for each in self._parts())
