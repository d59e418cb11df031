"""`meshcorr range-maps`."""

import re
from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.views import UP_AXES


def _size(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*([0-9]+)\s*[xX,]\s*([0-9]+)\s*", text)):
        raise click.BadParameter("expected a width and a height, as in 100x180")
    return int(sides[1]), int(sides[2])


@click.command("range-maps")
@click.argument("data", type=options.PATH)
@click.option("-o", "--output", metavar="DIR", type=options.PATH, required=True, help="The new data set's folder.")
@click.option("--views", metavar="N", type=click.IntRange(1), default=10, help="Of each mesh.")
@click.option("--step", metavar="DEGREES", type=float, help="From one view to the next.  [default: 360 / --views]")
@click.option("--size", metavar="WIDTHxHEIGHT", default="100x180", callback=_size, help="In pixels.")
@click.option(
    "--noise",
    metavar="X",
    type=click.FloatRange(0),
    default=0.001,
    help="The deviation of each depth, as a share of the diameter.",
)
@click.option(
    "--up",
    type=click.Choice(UP_AXES),
    default="y",
    help="The meshes' vertical axis, which the camera goes round.",
)
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="Fixes the noise.")
@click.option("--reference", metavar="NAME", help="The shape to keep whole, as the reference.  [default: the first]")
@options.workers
@options.overwrite
def range_maps(data: Path, output: Path, **choices: Any) -> None:
    """Take depth views of each mesh, as a data set with their truth.

    DATA is a folder of meshes, or a cache. In DIR, --train, --validation and --test count the meshes that the views
    came from.

    \b
    Example:
      meshcorr range-maps MPI-FAUST -o views
    """
    from meshcorr.workflows.range_mapping import range_maps as run

    with showing_progress() as progress:
        paths = run(data, output, progress=progress, **choices)
    click.echo(f"{output}: {len(paths)} views written")
