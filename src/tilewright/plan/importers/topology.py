"""SCALE-Sim's topology CSV, in its convolution and GEMM forms."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.messages import Message, say
from tilewright.core.text import read_text
from tilewright.plan.importers.layers import Layer, Network
from tilewright.plan.limits import whole_number
from tilewright.plan.validate import check_conv, parse_pattern, window
from tilewright.plan.workloads import Conv, Matmul

MAX_FILE_BYTES = 16 * 2**20
DTYPE = parse_dtype("float16")  # The format names none.

# Each form's columns in their usual order, with what their headings look like without spaces and case.
GEMM_COLUMNS = {"M": "m", "N": "n", "K": "k"}
CONV_COLUMNS = {
    "IFMAP Height": "(ifmap|input)?h(eight)?",
    "IFMAP Width": "(ifmap|input)?w(idth)?",
    "Filter Height": "filterh(eight)?",
    "Filter Width": "filterw(idth)?",
    "Channels": "channels?",
    "Num Filter": "(num)?filters?",
    "Strides": "strides?",
}
OPTIONAL_COLUMNS = {"name": "layer(name)?|name", "batch": "batch(size)?", "sparsity": "sparsity.*|nm"}

DEPTHWISE_MARK = r"DP|(?i:(?<![a-z])dp(?![a-z]))"

Columns = Mapping[str, int]


def read_topology(path: Path, *, batch: int | None) -> Network:
    """`batch` replaces the file's, and multiplies M in the GEMM form."""
    text = read_text(path, Message("plan.topology.file"), max_bytes=MAX_FILE_BYTES)
    rows = csv.reader(io.StringIO(text), delimiter=_delimiter(text), skipinitialspace=True)
    columns: Columns | None = None
    headings: list[str] = []
    layers: list[Layer] = []
    doubts: dict[str, list[int]] = {}
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if heading := _columns_of_heading(cells):
                columns, headings = heading, cells
                continue
            if columns and (doubt := _doubt(cells, headings, columns)):
                doubts.setdefault(doubt, []).append(rows.line_num)
            if _is_layer(cells, columns):
                layer = _layer(cells, columns or _columns_of_row(cells), batch)
                layers.append(
                    replace(layer, name=layer.name or say("plan.topology.layer_name", line=rows.line_num))
                )
    except (InputError, csv.Error) as error:
        raise InputError("plan.topology.at_line", path=path, line_num=rows.line_num, error=error) from None
    if not layers:
        raise InputError(
            "plan.topology.no_layers", path=path, gemm_columns=GEMM_COLUMNS, conv_columns=CONV_COLUMNS
        )
    notes = (
        say("plan.topology.doubt", rows=len(at), line=at[0], doubt=doubt) for doubt, at in doubts.items()
    )
    return Network(tuple(layers), notes=tuple(notes))


def _delimiter(text: str) -> str:
    if re.search(r"\d,[ \t]+\d|\d[ \t]+,", text):
        return ","  # Any tabs only line up the commas.
    lines = text.split("\n")
    return max("\t;|,", key=lambda each: sum(line.count(each) >= len(GEMM_COLUMNS) - 1 for line in lines))


def _columns_of_heading(cells: Sequence[str]) -> Columns | None:
    if sum(map(_looks_numeric, cells)) >= len(GEMM_COLUMNS):
        return None
    words = [re.sub(r"[^a-z]", "", cell.lower()) for cell in cells]

    def find(patterns: Mapping[str, str]) -> dict[str, int]:
        return {
            name: place
            for name, pattern in patterns.items()
            for place, word in reversed(list(enumerate(words)))
            if re.fullmatch(pattern, word)
        }

    for form in (CONV_COLUMNS, GEMM_COLUMNS):
        found = find(form)
        if len(found) == len(form):
            return ({} if 0 in found.values() else {"name": 0}) | found | find(OPTIONAL_COLUMNS)
        if len(found) > len(GEMM_COLUMNS):
            # Published files misname a column or two, but keep the order.
            return _in_usual_order(form) | find(OPTIONAL_COLUMNS)
    return None


def _columns_of_row(cells: Sequence[str]) -> Columns:
    """For a file with no heading that could be read."""
    is_conv = sum(map(_looks_numeric, cells[1 : 1 + len(CONV_COLUMNS)])) > len(GEMM_COLUMNS) + 1
    columns = _in_usual_order(CONV_COLUMNS if is_conv else GEMM_COLUMNS)
    if is_conv and len(cells) > len(columns) and cells[len(columns)].isdecimal():
        columns["batch"] = len(columns)
    return columns


def _in_usual_order(form: Mapping[str, str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(["name", *form])}


def _is_layer(cells: Sequence[str], columns: Columns | None) -> bool:
    """Not a title, a note, a total or a scratch sum beside the table."""
    if not cells or cells[0].startswith("#") or cells[0].lower() in ("total", "sum"):
        return False
    if columns is None:
        return sum(map(_looks_numeric, cells[1:])) >= len(GEMM_COLUMNS)
    places = {place for name, place in columns.items() if name not in OPTIONAL_COLUMNS}
    return any(_looks_numeric(cell) for place, cell in enumerate(cells) if place in places)


def _doubt(cells: Sequence[str], headings: Sequence[str], columns: Columns) -> str | None:
    """What is passed over in this row, though its author may have meant it."""
    sizes = [place for name, place in columns.items() if name not in OPTIONAL_COLUMNS]
    filled = {place for place, cell in enumerate(cells) if cell}
    if not _is_layer(cells, columns):
        is_full = filled.issuperset(sizes) and not cells[0].startswith("#")
        return say("plan.topology.not_a_layer") if is_full else None
    after = max(sizes) + 1
    if after in filled and cells[after].isdecimal() and not any(headings[after : after + 1]):
        return say("plan.topology.unheaded")
    return None


def _looks_numeric(cell: str) -> bool:
    return re.fullmatch(r"[-+]?\d[\d.,_'\s]*([eE][-+]?\d+)?", cell) is not None


def _layer(cells: Sequence[str], columns: Columns, batch: int | None) -> Layer:
    named = {name: cells[place] if place < len(cells) else "" for name, place in columns.items()}
    layer_name = named.get("name", "")
    form = GEMM_COLUMNS if "M" in columns else CONV_COLUMNS
    sizes = [_size(name, named[name]) for name in form]
    unheaded = cells[max(columns[name] for name in form) + 1 :][:1]
    written = named.get("sparsity") or next(
        (cell for cell in unheaded if re.fullmatch(r"\d+:\d+", cell)), None
    )
    pattern = parse_pattern(written)
    batch = batch or (_size(Message("plan.quantity.batch"), named["batch"]) if named.get("batch") else 1)
    if form is GEMM_COLUMNS:
        m, n, k = sizes
        return Layer(layer_name, Matmul(batch * m, n, k, DTYPE, DTYPE, pattern=pattern))
    height, width, filter_height, filter_width, channels, filters, stride = sizes
    groups = channels if re.search(DEPTHWISE_MARK, layer_name) else 1
    if groups > 1 and filters != channels:
        filters *= channels  # A depthwise row counts the filters of each channel.
    rows, cols = window("height", height, filter_height, stride), window("width", width, filter_width, stride)
    return Layer(
        layer_name, check_conv(Conv(batch, channels, filters, rows, cols, DTYPE, DTYPE, groups, pattern))
    )


def _size(name: Message | str, cell: str) -> int:
    """Also as a spreadsheet writes it: `1,024` or `224.0`. `1.024` could mean either, so it is refused."""
    scientific = re.fullmatch(r"(\d)\.(\d+)[eE]\+?(\d{1,2})", cell)
    if scientific and len(scientific[2]) == int(scientific[3]):  # With fewer digits, some were rounded away.
        cell = scientific[1] + scientific[2]
    match = re.fullmatch(
        r"([-+]?(?:\d{1,18}|\d{1,3}(?:[,_'\s]\d{3}){1,5}))(?:[.,]00?)?", cell.partition("#")[0].strip()
    )
    if not match:
        raise InputError("plan.topology.not_whole", name=name, cell=cell)
    return whole_number(name, int(re.sub(r"[,_'\s]", "", match[1])))
