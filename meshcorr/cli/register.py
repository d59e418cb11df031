"""`meshcorr register`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import MESH_FORMATS


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@options.model
@options.out_dir
@options.refine
@click.option("--format", type=click.Choice(MESH_FORMATS), default="ply", help="Of the meshes written.")
@options.device
@options.overwrite
def register(meshes: tuple[Path, ...], model: Path, out_dir: Path, **choices: Any) -> None:
    """Lay the reference's triangulation on each MESH.

    The results share their vertex numbers and faces, and each keeps the position and units of its MESH.

    \b
    Example:
      meshcorr register scans/*.ply --model body.model --out-dir registered
    """
    from meshcorr.workflows import register as run

    with showing_progress() as progress:
        results = run(meshes, model, out_dir, progress=progress, **choices)
    click.echo(f"{out_dir}: {len(results)} written")
