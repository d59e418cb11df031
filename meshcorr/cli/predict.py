"""`meshcorr predict`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@options.model
@options.out_dir
@options.scale
@options.refine
@options.map_format
@options.as_json
@options.device
@options.workers
@options.overwrite
def predict(meshes: tuple[Path, ...], out_dir: Path, as_json: bool, **choices: Any) -> None:
    """Map each vertex of each MESH to a vertex of the model's reference.

    \b
    Example:
      meshcorr predict a.ply b.obj --model monet.model --out-dir maps
    """
    from meshcorr.workflows import predict as run

    run_matching(run, out_dir, as_json, meshes, out_dir, **choices)
