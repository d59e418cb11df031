"""`meshcorr retarget-texture`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import showing_progress


@click.command("retarget-texture")
@click.argument("mesh", type=options.PATH)
@click.option("--from", "textured", metavar="TEXTURED", type=options.PATH, required=True, help="The textured mesh.")
@click.option("-o", "--output", metavar="OUT", type=options.PATH, required=True, help="An .obj or a .glb.")
@click.option("--model", metavar="MODEL", type=options.PATH, help="Match the two meshes with this model.")
@click.option("--map", "point_map", metavar="MAP", type=options.PATH, help="Or use this map from MESH to TEXTURED.")
@options.refine
@options.index_base
@options.device
@options.overwrite
def retarget_texture(mesh: Path, textured: Path, output: Path, **choices: Any) -> None:
    """Put the texture of TEXTURED on MESH.

    MESH keeps its vertices and their order. Meshes with the same triangles need neither --model nor --map.

    \b
    Example:
      meshcorr retarget-texture scan.ply --from hero.obj --model monet.model -o scan.glb
    """
    if choices["model"] and choices["point_map"]:
        raise click.UsageError("give --model or --map, not both")
    from meshcorr.workflows import retarget_texture as run

    with showing_progress() as progress:
        run(mesh, textured, output, progress=progress, **choices)
    click.echo(output)
