import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "supported.py"))


def test_the_page_lists_what_the_headers_hold():
    assert SCRIPT["PAGE"].read_text(encoding="utf-8") == SCRIPT["page"](), "run `python docs/supported.py`"


def test_names_that_macros_make_are_found_and_missing_ones_are_not():
    sections = SCRIPT["names_by_section"]()
    assert "GetTanhMaxMinTmpSize" in sections["High-level API on the host"]
    assert not any("Hccl" in names or "Clamp" in names for names in sections.values())
