"""What a kind of core has and lacks, from its table in `architectures/`. `a2.toml` explains the keys."""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from tilewright.core.dtypes import DTYPES
from tilewright.core.toml import parse_toml

ARCHITECTURE_FOLDER = Path(__file__).with_name("architectures")

Table = dict[str, Any]
CoreKind = Literal["vector", "cube"]
Trait = Literal["moves", "selects", "flushes", "unbanked"]


class Architecture:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.title: str = table["title"]
        self.borrows_rules: bool = table["borrows_rules"]
        self.can_generate: bool = table["can_generate"]
        self.extension: str = table["extension"]
        self.macros: dict[str, int] = table["macros"]["all"]
        self.vector_cores: int = table["cores"]["vector"]["count"]
        self.is_coupled: bool = table["cores"]["cube"]["count"] == 0

    def macros_of(self, kind: CoreKind) -> list[str]:
        return _words(self.table["macros"], kind)

    def source_marks(self, key: Literal["folder", "suffix", "older"]) -> list[str]:
        return _words(self.table["sources"], key)

    def has_call(self, name: str) -> bool:
        return bool(self.table["calls"].get(name) != "absent")

    def has_trait(self, opcode: str, trait: Trait) -> bool:
        return trait in _words(self._row(opcode), "traits")

    def cycles_per_repeat(self, opcode: str, element_bytes: float) -> int:
        wide, narrow = self._row(opcode).get("cycles", (1, 1))
        return int(wide if element_bytes >= 4 else narrow)

    @cached_property
    def cube_dtypes(self) -> tuple[str, ...]:
        """Those that a plan may multiply: the cube's types, less the unsigned and the packed ones."""
        names = {dtype.cpp: dtype.name for dtype in DTYPES if dtype.kind != "uint"}
        names |= {cpp: "fp8" for cpp in names if cpp.startswith("fp8")}  # A plan does not tell them apart.
        return tuple(dict.fromkeys(names[cpp] for cpp in _words(self._row("mmad"), "types") if cpp in names))

    @cached_property
    def settings(self) -> dict[str, object]:
        """For the runtime. native/src/link/architecture.cpp reads the rows."""
        return {
            "architecture": ";".join(" ".join(row) for row in self._rows()),
            "architecture_title": self.title,
            "soc_version": self.table["soc_version"],
            **{name: int(value) for name, value in self.table["limits"].items()},
        }

    def _row(self, opcode: str) -> Table:
        row: Table = self.table["opcodes"].get(opcode, {})
        return row

    def _rows(self) -> Iterator[tuple[str, ...]]:
        for kind, core in self.table["cores"].items():
            yield from ((key, kind, core[key]) for key in ("pipes", "memories"))
        for opcode, row in self.table["opcodes"].items():
            yield from ((key, opcode, row[key]) for key in ("types", "traits") if key in row)
            if "unsupported" in row:
                yield "types", f"{opcode}.unsupported", row["unsupported"]
            yield from (("pairs", opcode, *pair) for pair in row.get("pairs", {}).items())
        for section in ("routes", "casts"):
            for source, targets in self.table[section].items():
                yield from ((section, source, *target) for target in targets.items() if target[1])
        for name, standing in self.table["calls"].items():
            if standing != "present":
                yield standing, name, self.table["instead"].get(name, "")


@cache
def load_architecture(name: str) -> Architecture:
    table = parse_toml((ARCHITECTURE_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    lists = table.get("calls", {})
    table["calls"] = {call: standing for standing in lists for call in _words(lists, standing)}
    base = load_architecture(table.pop("like")).table if "like" in table else {}
    return Architecture(laid_over(base, table))


def laid_over(base: Table, own: Table) -> Table:
    return base | {
        key: laid_over(base.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in own.items()
    }


def _words(table: Table, key: str) -> list[str]:
    return str(table.get(key, "")).split()
