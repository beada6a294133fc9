"""Rewrite the lists in supported.md from the headers: `python docs/supported.py`."""

import re
import textwrap
from pathlib import Path

from tilewright.build.forwarding import forwarded_names
from tilewright.build.runtime import native_headers
from tilewright.build.vendor import api_names, is_vendor_name, preprocessed_lines

PAGE = Path(__file__).with_suffix(".md")
MARK = "<!-- supported.py writes all that follows. -->"
WIDTH = 116
# A name is listed where it first occurs, so the basic API is read before the libraries that overload it.
READ_FIRST = ["ascendc/keywords.h", "ascendc/vector.h", "kernel_operator.h"]
# Our own types and parameters, which share a name with something of the vendor's.
NAMESAKES = {"Scalar", "ShapeType", "Size", "Slice", "StrideType"}

# A header belongs to the first section whose pattern matches its path.
SECTIONS = {
    "Vector instructions": r"ascendc/vector|c_api/",
    "Cube instructions": r"ascendc/cube",
    "Matmul and its tiling": r".*matmul",
    "High-level API": r"ascendc/library",
    "High-level API on the host": r"tiling/library",
    "Tensors, queues, copies and synchronisation": r"ascendc/(?!host_api)|kernel_|impl/",
    "AscendCL, aclnn and launching": r"acl|tikicpulib",
    "Operator definitions and tiling on the host": r"",
}


def names_by_section() -> dict[str, list[str]]:
    sections: dict[str, str] = {}
    for header, line in preprocessed_lines(READ_FIRST):
        macro = re.match(r"#define (\w+)", line)
        if header.startswith("tilewright/") and not macro:
            continue
        for name in [macro[1]] if macro else re.findall(r"\w+", re.sub(r'".*?"', "", line)):
            if name not in sections and name not in NAMESAKES and is_vendor_name(name):
                sections[name] = next(title for title, paths in SECTIONS.items() if re.match(paths, header))
    return {title: [name for name in sections if sections[name] == title] for title in SECTIONS}


def listing(title: str, names: list[str]) -> str:
    words = " ".join(sorted(names, key=lambda name: (name.casefold(), name)))
    return f"\n## {title}\n\n```text\n{textwrap.fill(words, WIDTH, break_long_words=False)}\n```\n"


def page() -> str:
    own_folders = ("tilewright/", "ascendc/", "tiling/library/")
    vendor_headers = [
        name for name in native_headers() if "host_api" in name or not name.startswith(own_folders)
    ]
    newer = [*api_names("ascend950") - api_names()]
    lists = {
        **names_by_section(),
        "Only on Ascend 950": newer,
        "Headers": [*vendor_headers, *forwarded_names()],
    }
    written_by_hand = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return f"{written_by_hand}{MARK}\n" + "".join(listing(*item) for item in lists.items() if item[1])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
