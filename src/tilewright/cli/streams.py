"""Printing where the locale's encoding lacks a character."""

import codecs
import io
import sys

_HANDLER = "tilewright.keep"
_LOOK_ALIKES = str.maketrans(
    {"µ": "u", "×": "x", "−": "-", "–": "-", "…": "...", "█": "#", "▒": ":", "·": "."}
)


def keep_every_character() -> None:
    """Our signs become look-alikes. Other text goes out as UTF-8, and a path's bytes as they came."""
    codecs.register_error(_HANDLER, _kept)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def _kept(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start].translate(_LOOK_ALIKES)
    is_raw_byte = "\udc80" <= character <= "\udcff"
    return character.encode(errors="surrogateescape" if is_raw_byte else "replace"), error.start + 1
