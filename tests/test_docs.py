"""The manual keeps up with the commands, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

from meshcorr.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "sample_data" / "README.md"])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    targets = (target.partition("#") for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)))
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in targets]


def test_cli_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "cli.py"))
    is_current = script["PAGE"].read_text(encoding="utf-8") == script["reference"]()
    assert is_current, "docs/cli.md is out of date; run `make reference`"


@each_page
def test_links_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_readme_links_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= linked


def test_commands_in_examples_parse():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", " ")
    examples = re.findall(r"^ *meshcorr ([a-z][^\n\[]*)$", "".join(code_blocks(text)), re.MULTILINE)
    assert examples
    for example in examples:
        command, arguments = main, shlex.split(example, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_context(example, arguments)


def code_blocks(text):
    return re.findall(r"^```sh\n.*?^```\n|^    [^\n]*\n", text, re.MULTILINE | re.DOTALL)
