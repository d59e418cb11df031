"""`meshcorr predict`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress
from meshcorr.core.settings import MAP_FORMATS


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@click.option("--model", metavar="MODEL", type=options.PATH, required=True, help="From `meshcorr train`.")
@click.option("--out-dir", metavar="DIR", type=options.PATH, required=True, help="Gets <stem>.<format> for each mesh.")
@options.refine
@click.option("--format", type=click.Choice(MAP_FORMATS), default="txt", help="mat counts from 1, the others from 0.")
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
