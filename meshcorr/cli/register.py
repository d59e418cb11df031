"""`meshcorr register`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching
from meshcorr.core.settings import MESH_FORMATS


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@options.out_dir
@click.option(
    "--template", metavar="MESH", type=options.PATH, help="The triangulation to lay.  [default: the model's reference]"
)
@options.texture_dirs
@options.matching
@click.option("--format", type=click.Choice(MESH_FORMATS), default="ply", help="Of the meshes written.")
@options.as_json
@options.device
@options.workers
@options.overwrite
def register(meshes: tuple[Path, ...], out_dir: Path, as_json: bool, **choices: Any) -> None:
    """Lay one triangulation on each MESH, or on each mesh of a folder.

    The results share their vertex numbers and faces, and each keeps the position and units of its MESH.

    \b
    Example:
      meshcorr register scans --out-dir registered
      meshcorr register bones --template femur.stl --out-dir registered
    """
    from meshcorr.workflows import register as run

    run_matching(run, out_dir, as_json, meshes, out_dir, **choices)
