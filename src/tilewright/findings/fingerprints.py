"""What tells a finding from others, across edits of its file."""

import os
from pathlib import Path
from urllib.parse import quote

from tilewright.core.cache import key_of
from tilewright.core.findings import Finding, Location
from tilewright.source.includes import source_line

FINGERPRINT_NAME = "tilewright/v1"


def fingerprint(finding: Finding, place: Location, root: Path) -> str:
    """It holds the line's text and not its number, so it outlasts edits above the line."""
    text = "".join(source_line(root / place.file, place.line).split())
    return key_of(finding.code, os.path.relpath(root / place.file, root), text)


def uri_of(place: Location, root: Path) -> str:
    """Relative to the current folder where it lies below it, as it does in a CI checkout."""
    path = root / place.file
    return quote(bytes(path.relative_to(Path.cwd()))) if path.is_relative_to(Path.cwd()) else path.as_uri()
