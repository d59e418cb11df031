"""`meshcorr synthesize`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.synthesize.kinds import KINDS, Kind


@click.group()
def synthesize() -> None:
    """Make labelled shapes to train on.

    \b
    Example:
      meshcorr synthesize bodies -o people
    """


_output = click.option("-o", "--output", metavar="DIR", type=options.PATH, required=True, help="The data set's folder.")
_count = click.option("--count", metavar="N", type=click.IntRange(1), default=100, help="The reference included.")
_seed = click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="Fixes every random choice.")
_jobs = click.option("--jobs", metavar="N", type=click.IntRange(1), default=1, help="Processes that make shapes.")


@synthesize.command()
@_output
@_count
@_seed
@click.option("--same-triangles", is_flag=True, help="Give every body the reference's triangles and vertex numbers.")
@options.overwrite
def bodies(output: Path, **choices: Any) -> None:
    """Adults of many builds, poses and triangulations. Needs meshcorr[bodies].

    \b
    Example:
      meshcorr synthesize bodies -o people --count 500
      meshcorr train people -o people.model
    """
    from meshcorr.workflows import synthesize_bodies

    with showing_progress() as progress:
        paths = synthesize_bodies(output, progress=progress, **choices)
    click.echo(f"{output}: {len(paths)} bodies written")


def _add_command(name: str, kind: Kind) -> None:
    @_output
    @_count
    @_seed
    @_jobs
    @options.overwrite
    def command(output: Path, **choices: Any) -> None:
        from meshcorr.workflows import synthesize_shapes

        with showing_progress() as progress:
            paths = synthesize_shapes(name, output, progress=progress, **choices)
        click.echo(f"{output}: {len(paths)} {name} written")

    if kind.source:
        command = click.option("--source", metavar="DIR", type=options.PATH, required=True, help=kind.source)(command)
    example = [
        f"meshcorr synthesize {name} -o {name}{' --source DIR' if kind.source else ''} --count 500",
        f"meshcorr train {name} -o my_{kind.singular}.model --parts",
    ]
    synthesize.command(name, help=f"{kind.about}\n\n\b\nExample:\n  " + "\n  ".join(example))(command)


for _name, _kind in KINDS.items():
    _add_command(_name, _kind)
