"""`meshcorr predict`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@options.model
@options.out_dir
@options.refine
@options.map_format
@options.device
@options.overwrite
def predict(meshes: tuple[Path, ...], model: Path, out_dir: Path, **choices: Any) -> None:
    """Map each vertex of each MESH to a vertex of the model's reference.

    \b
    Example:
      meshcorr predict a.ply b.obj --model monet.model --out-dir maps
    """
    from meshcorr.workflows import predict as run

    with showing_progress() as progress:
        maps = run(meshes, model, out_dir, progress=progress, **choices)
    click.echo(f"{out_dir}: {len(maps)} written")
