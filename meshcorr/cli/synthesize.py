"""`meshcorr synthesize`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress


@click.group()
def synthesize() -> None:
    """Make labelled shapes to train on.

    \b
    Example:
      meshcorr synthesize bodies -o people
    """


@synthesize.command()
@click.option("-o", "--output", metavar="DIR", type=options.PATH, required=True, help="The data set's folder.")
@click.option("--count", metavar="N", type=click.IntRange(1), default=100, help="Bodies, the reference included.")
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="Fixes every random choice.")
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
