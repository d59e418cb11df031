"""`meshcorr refine`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import FILTERS


@click.command()
@click.argument("mesh", type=options.PATH)
@click.argument("reference", type=options.PATH)
@click.option("--map", "point_map", metavar="MAP", type=options.PATH, required=True, help="From MESH to REFERENCE.")
@click.option("-o", "--output", metavar="MAP2", type=options.PATH, required=True, help="A .txt, .npy, .mat or .h5.")
@click.option(
    "--method",
    type=click.Choice(FILTERS),
    default="pmf",
    help="The product manifold filter, or the intrinsic Bayesian filter.",
)
@options.index_base
@options.device
@options.overwrite
def refine(mesh: Path, reference: Path, point_map: Path, output: Path, **choices: Any) -> None:
    """Improve any map from MESH to REFERENCE.

    The result is a bijection where the two meshes are sampled alike.

    \b
    Example:
      meshcorr refine a.ply reference.ply --map noisy.txt -o clean.txt
    """
    from meshcorr.workflows import refine as run

    with showing_progress() as progress:
        run(mesh, reference, point_map, output, progress=progress, **choices)
    click.echo(output)
