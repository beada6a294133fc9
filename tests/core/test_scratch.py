import subprocess
import sys
from pathlib import Path

from tilewright.core.scratch import scratch_folder

OWNER = """
import sys
from pathlib import Path
from tilewright.core.scratch import scratch_folder
with scratch_folder(Path(sys.argv[1])) as folder:
    (folder / "inner").mkdir()
    (folder / "inner/trace").write_text("large")
    (folder / "inner").chmod(0o500)
    print(folder, flush=True)
    input()
"""


def test_a_folder_is_swept_once_its_owner_is_killed_and_not_before(tmp_path):
    argv = [sys.executable, "-c", OWNER, tmp_path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        theirs = Path(owner.stdout.readline().strip())
        with scratch_folder(tmp_path):
            assert (theirs / "inner/trace").exists()
        owner.kill()
    with scratch_folder(tmp_path) as ours:
        assert list(tmp_path.iterdir()) == [ours]
    assert not list(tmp_path.iterdir())


def test_sweeping_spares_our_own_folders_other_names_and_what_a_link_points_to(tmp_path):
    kept = tmp_path / "tilewright-notes/kept"
    kept.mkdir(parents=True)
    with scratch_folder(tmp_path) as first:
        Path(f"{first}link").symlink_to(kept.parent)
        with scratch_folder(tmp_path):
            assert first.exists()
    assert kept.exists()
