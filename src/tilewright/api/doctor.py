"""`doctor` and `clear_cache`."""

from dataclasses import dataclass
from pathlib import Path

from tilewright.build import health
from tilewright.core.cache import cache_bytes, cache_directory, trim_cache
from tilewright.core.errors import Status
from tilewright.core.messages import say


@dataclass(frozen=True)
class Cache:
    directory: Path
    bytes: int


@dataclass(frozen=True)
class DoctorResult:
    needs: tuple[health.Need, ...]
    cache: Cache

    @property
    def status(self) -> Status:
        return "error" if self.message else "ok"

    @property
    def message(self) -> str:
        """What is required and missing."""
        lacking = [need.detail for need in self.needs if need.required and not need.found]
        return say("api.lacking", details=lacking)


def doctor() -> DoctorResult:
    """What this computer has of the tools that Tilewright uses, and how to get the rest."""
    return DoctorResult(tuple(health.examine_needs()), Cache(cache_directory(), cache_bytes()))


def clear_cache() -> int:
    """Remove all cached builds, and give the bytes freed."""
    return trim_cache(0)
