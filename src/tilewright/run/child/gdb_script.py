"""What gdb learns of Ascend C: tensors, 16-bit floats, and the command `next-finding`.

It runs in gdb's own Python, so it imports nothing of ours. It only reads the program's memory: a call into
the program would count as the kernel's own access, and gdb cannot make one on every processor.
"""

import json
import re
import struct
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import gdb
import gdb.xmethod

_TENSOR = re.compile(r"AscendC::(Local|Global)Tensor<")
_NARROW_FLOAT = re.compile(r"tilewright::NarrowFloat<tilewright::NarrowFormat<(\d)>")
# As in native/src/machine/shadow.h and pages.h.
_BLOCK_BYTES, _MIXED, _POISON = 32, 0x8000, b"\xa5\x7f"
_MAX_SEARCHED_ELEMENTS, _MAX_RANGES = 2**18, 8

settings: dict[str, Any] = {}  # From `_script_settings` in debugger.py.


def _exported(name: str) -> Any:
    return json.loads(gdb.parse_and_eval(f"*(char**)&{name}").string("utf-8", "replace"))


def _read(address: int, count: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, count)) if count else b""


class Tensor:
    """A pretty-printer."""

    def __init__(self, value: gdb.Value) -> None:
        kind, ref = value.type.strip_typedefs(), value["ref_"]
        self.element = _element_of(kind)
        is_local = (kind.tag or "").startswith("AscendC::Local")
        self._name = f"{'Local' if is_local else 'Global'}Tensor<{_spelt(self.element)}>"
        self._address = int(ref["address"])
        self._view = _exported("tilewright_debugger_view")
        regions = (x for x in self._view.get("regions", ()) if x["begin"] <= self._address < x["end"])
        self._region = next(regions, None)
        end = self._address + int(value["bytes_"]) if is_local else int(ref["end"])
        # A tensor that is not set up yet holds anything.
        size = min(end or self._region["end"], self._region["end"]) - self._address if self._region else 0
        self.count = max(size, 0) // self.element.sizeof

    def at(self, index: int) -> gdb.Value:
        if not 0 <= index < self.count:
            raise gdb.GdbError(settings["words"]["outside"].format(index=index, count=self.count))
        return (gdb.Value(self._address).cast(self.element.pointer()) + index).dereference()

    def display_hint(self) -> str:
        return "array"

    def to_string(self) -> str:
        words = settings["words"]
        if not self._region:
            return str(words["no_memory"].format(type=self._name))
        name = self._region["name"] if self._region["is_local"] else f"GM {self._region['name']}".strip()
        place = f"{name}+{self._address - self._region['begin']}"
        text = words["tensor"].format(type=self._name, place=place, count=self.count)
        ranges, first = [], 0
        for is_undefined, run in groupby(self._undefined()):
            last = first + len(list(run)) - 1
            ranges += [f"{first}-{last}" if last > first else str(first)] * is_undefined
            first = last + 1
        shown = ranges[:_MAX_RANGES] + ["..."] * (len(ranges) > _MAX_RANGES)
        return str(text + (words["undefined_lanes"].format(ranges=", ".join(shown)) if ranges else ""))

    def children(self) -> Iterator[tuple[str, object]]:
        undefined = self._undefined()
        for index in range(self.count):
            yield str(index), "?" if index < len(undefined) and undefined[index] else self.at(index)

    def _undefined(self) -> list[bool]:
        if not self._region:
            return []
        size = self.element.sizeof
        starts = range(0, min(self.count, _MAX_SEARCHED_ELEMENTS) * size, size)
        if self._region["is_local"]:
            bits = self._undefined_bits(starts.stop)
            return [any(bits[at : at + size]) for at in starts]
        # Words of 4 B, since data may well hold a byte or two of the pattern.
        skew, width = self._address % 4, max(size, 4)
        data = _read(self._address - skew, (skew + starts.stop + 3) // 4 * 4)
        return [data.startswith(_POISON * (width // 2), (skew + at) // 4 * 4) for at in starts]

    def _undefined_bits(self, count: int) -> bytes:
        first, skew = divmod(self._address - self._view["memory"], _BLOCK_BYTES)
        blocks = -(-(skew + count) // _BLOCK_BYTES)
        tags = struct.unpack(f"{blocks}H", _read(self._view["tags"] + 2 * first, 2 * blocks))
        mixed = _read(self._view["bits"] + first * _BLOCK_BYTES, blocks * _BLOCK_BYTES)
        return b"".join(
            mixed[number * _BLOCK_BYTES : (number + 1) * _BLOCK_BYTES]
            if tag & _MIXED
            else bytes([bool(tag)]) * _BLOCK_BYTES
            for number, tag in enumerate(tags)
        )[skew:]


def _element_of(tensor: gdb.Type) -> gdb.Type:
    element = tensor.template_argument(0)
    return element.template_argument(0) if str(element).startswith("AscendC::TensorTrait<") else element


def _spelt(element: gdb.Type) -> str:
    if found := _NARROW_FLOAT.match(str(element)):
        return "half" if found[1] == "5" else "bfloat16_t"
    return str(element).replace("_Float16", "half")


class NarrowFloat:
    """A pretty-printer for half and bfloat16_t, where they are classes."""

    def __init__(self, value: gdb.Value, exponent_bits: str) -> None:
        bits = struct.pack("<H", int(value["bits"]))
        form, padding = ("<e", b"") if exponent_bits == "5" else ("<f", b"\0\0")
        (self._number,) = struct.unpack(form, padding + bits)

    def to_string(self) -> str:
        return f"{self._number:.5g}"


def _printer_for(value: gdb.Value) -> Any:
    name = value.type.strip_typedefs().tag or ""
    if found := _NARROW_FLOAT.match(name):
        return NarrowFloat(value, found[1])
    return Tensor(value) if _TENSOR.match(name) else None


class Method(gdb.xmethod.XMethodWorker):
    def __init__(self, parameters: list[gdb.Type], call: Callable[..., object]) -> None:
        self._parameters, self._call = parameters, call

    def get_arg_types(self) -> Any:
        return self._parameters

    def __call__(self, *values: Any) -> Any:
        this, *arguments = values
        return self._call(Tensor(this.dereference()), *map(int, arguments))


class TensorMethods(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: gdb.Type, method_name: str) -> Any:
        if not _TENSOR.match(class_type.tag or ""):
            return None
        if method_name == "GetSize":
            return Method([], lambda tensor: tensor.count)
        return Method([gdb.lookup_type("int")], Tensor.at) if method_name == "GetValue" else None


class AtFinding(gdb.Breakpoint):
    def __init__(self, code: str) -> None:
        super().__init__("tilewright_on_fault", internal=True)
        self.silent, self._code, self.heading = True, code, ""

    def stop(self) -> bool:
        fault = _exported("tilewright_debugger_fault")
        severity, code = settings["findings"].get(fault["kind"], ("", ""))
        if not code or self._code not in ("", code):
            return False
        site = fault["site"]
        self.heading = f"{severity}[{code}]" + (f" {site['file']}:{site['line']}" if site.get("file") else "")
        return True


class NextFinding(gdb.Command):
    def __init__(self) -> None:
        self.__doc__ = settings["words"]["next_finding"]
        super().__init__("next-finding", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        code = argument.strip().lower().replace("_", "-")
        if code and code not in settings["codes"]:  # Or the program would run past the finding.
            raise gdb.GdbError(settings["words"]["unknown_code"].format(code=code))
        stop = AtFinding(code)
        try:
            gdb.execute("continue")
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        finally:
            stop.delete()
        if stop.heading:
            print(stop.heading)
            _select_users_frame()


def _select_users_frame() -> None:
    """There is none for a finding that is made after the launch."""
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame:
        source = frame.find_sal().symtab
        if source and not source.filename.startswith(settings["own_files"]):
            frame.select()
            gdb.execute("frame")
            return
        frame = frame.older()


def set_up(given: str) -> None:
    settings.update(json.loads(given))
    gdb.pretty_printers.append(_printer_for)
    gdb.xmethod.register_xmethod_matcher(None, TensorMethods("tilewright"))
    NextFinding()
    print(settings["words"]["welcome"])
