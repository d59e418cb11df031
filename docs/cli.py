"""Write cli.md from the commands' own help: `make reference`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from meshcorr.cli.main import main

PAGE = Path(__file__).with_suffix(".md")
_INTRODUCTION = """\
# CLI reference

<!-- Written by `make reference`. To change it, edit the help in meshcorr/cli/. -->

The text of each command's `--help`. [Commands](commands.md) has the rules that they share, and links to their pages.
"""


def reference() -> str:
    contexts = list(_contexts(main, "meshcorr", None))
    contents = ["| Command | Does |", "|---|---|"]
    for context in contexts[1:]:
        path, summary = context.command_path, _cell(context.command.get_short_help_str(limit=200))
        if not isinstance(context.command, click.Group):
            contents.append(f"| [`{path.partition(' ')[2]}`](#{path.replace(' ', '-')}) | {summary} |")
    return "\n".join([_INTRODUCTION, "\n".join(contents) + "\n", *map(_section, contexts)])


def _contexts(command: click.Command, name: str, parent: click.Context | None) -> Iterator[click.Context]:
    yield (context := click.Context(command, parent, name, **command.context_settings))
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from _contexts(command.commands[child], child, context)


def _section(context: click.Context) -> str:
    command = context.command
    description, _, examples = inspect.cleandoc(command.help or "").partition("\b\nExample:\n")
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    blocks = [f"## `{context.command_path}`", f"    {usage}", _escaped(description.strip())]
    if examples:
        blocks.append("\n".join(f"    {line.strip()}" for line in examples.splitlines()))
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    if records := [record for option in options if (record := option.get_help_record(context))]:
        rows = [f"| {_cell(f'`{option}`')} | {_cell(meaning)} |" for option, meaning in records]
        blocks.append("\n".join(["| Option | Meaning |", "|---|---|", *rows]))
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    """Outside code, `<stem>` would pass for an HTML tag."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or r"\<", text)


def _cell(text: str) -> str:
    return _escaped(" ".join(text.split())).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
