"""The folder of `--out`. A file in it is replaced only if it is as an earlier profile left it."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from tilewright.api.profile_result import ProfileResult
from tilewright.core.errors import InputError
from tilewright.core.files import save_text
from tilewright.core.path_text import as_utf8

FILE_NAMES = ("report.html", "trace.json", "op_summary.csv", "PipeUtilization.csv")
CHECKSUMS_NAME = ".tilewright-profile.sha256"


class ProfileFolder:
    """Making one checks the folder, so that a long run does not end with nowhere to go."""

    def __init__(self, path: Path, *, overwrite: bool) -> None:
        self._path, self._overwrite = path, overwrite
        self._check()

    def save(self, profile: ProfileResult) -> list[Path]:
        """Nothing is written if no launch reached its end."""
        from tilewright.report.profile.chrome_trace import chrome_trace
        from tilewright.report.profile.msprof import op_summary_csv, pipe_utilization_csv
        from tilewright.report.profile.page import profile_page

        if profile.featured is None:
            return []
        setup, launches, (featured, timeline) = profile.setup, profile.profiles, profile.featured
        texts = (
            profile_page(setup, profile.results, launches, featured, timeline),
            chrome_trace(timeline, setup.root),
            op_summary_csv(launches, setup.chip),
            pipe_utilization_csv(timeline),
        )
        self._check()
        self._path.mkdir(parents=True, exist_ok=True)
        files = {name: as_utf8(text) for name, text in zip(FILE_NAMES, texts, strict=True)}
        checksums = [_checksum_line(name, data) for name, data in files.items()]
        # Until all are written, both the old and the new files are ours.
        self._save_checksums([*self._checksums(), *checksums])
        for name, data in files.items():
            save_text(self._path / name, data.decode())
        self._save_checksums(checksums)
        return [self._path / name for name in files]

    def _check(self) -> None:
        nearest = next(each for each in (self._path, *self._path.absolute().parents) if each.exists())
        if not nearest.is_dir():
            raise InputError("profile.folder.is_file", nearest=nearest)
        for path in filter(Path.exists, (self._path / name for name in FILE_NAMES)):
            if not path.is_file():
                raise InputError("profile.folder.in_the_way", path=path)
            if not (self._overwrite or _checksum_line(path.name, path.read_bytes()) in self._checksums()):
                raise InputError("profile.folder.changed", path=path)

    def _checksums(self) -> list[str]:
        path = self._path / CHECKSUMS_NAME
        return path.read_text("utf-8", errors="replace").splitlines() if path.is_file() else []

    def _save_checksums(self, lines: Sequence[str]) -> None:
        save_text(self._path / CHECKSUMS_NAME, "".join(f"{line}\n" for line in lines))


def _checksum_line(name: str, data: bytes) -> str:
    return f"{sha256(data).hexdigest()}  {name}"
