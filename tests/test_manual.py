"""The README, the tutorial and the Python page are run as written, and every link leads somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks_of(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_in(block):
    return [shlex.split(line)[1:] for line in block.splitlines() if line.startswith("tilewright ")]


def test_the_readme_works(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = blocks_of("README.md")
    commands = [command for language, block in blocks if language == "sh" for command in commands_in(block)]
    assert commands
    assert [cli(*command).exit_code for command in commands] == [0] * len(commands)
    exec(dict(blocks)["python"], {})


def test_the_python_page_works(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, block in blocks_of("docs/python.md"):
        exec(block, names)
    assert (tmp_path / "swish/op_kernel").is_dir()


def test_both_readmes_show_the_same_commands():
    def uncommented(page):
        return [(language, re.sub(r" +#.*", "", block)) for language, block in blocks_of(page)]

    assert uncommented("README.zh-CN.md") == uncommented("README.md")


def test_both_tutorials_show_the_same_steps():
    def steps(page):
        return [block if language != "text" else "" for language, block in blocks_of(page)]

    assert steps("docs/tutorial.zh-CN.md") == steps("docs/tutorial.md")


@pytest.mark.parametrize(("page", "lang"), [("docs/tutorial.md", "en"), ("docs/tutorial.zh-CN.md", "zh")])
def test_the_tutorial_works(cli, tmp_path, monkeypatch, page, lang):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/tutorial", tmp_path / "tutorial"))
    kernel, printed = Path("add.cpp"), []
    for language, block in blocks_of(page):
        if language == "sh":
            is_skipped = lang != "en" and re.search(r"tilewright (check|tune)", block)  # They take long.
            commands = [] if is_skipped else commands_in(block)
            printed = [cli(*command, "--lang", lang).out for command in commands]
        elif language == "text":
            assert not printed or re.search(
                ".*?".join(re.escape(part.strip()) for part in block.split("…")), printed[-1], re.S
            ), printed
        else:
            old, new = ("".join(re.findall(rf"(?m)^\{sign}(.*\n)", block)) for sign in "-+")
            assert old in kernel.read_text()
            kernel.write_text(kernel.read_text().replace(old, new))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"
