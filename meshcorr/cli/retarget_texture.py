"""`meshcorr retarget-texture`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching


@click.command("retarget-texture")
@click.argument("mesh", type=options.PATH)
@click.option("--from", "textured", metavar="TEXTURED", type=options.PATH, required=True, help="The textured mesh.")
@click.option("-o", "--output", metavar="OUT", type=options.PATH, required=True, help="An .obj or a .glb.")
@click.option("--map", "point_map", metavar="MAP", type=options.PATH, help="Use this map from MESH to TEXTURED.")
@options.model
@options.method
@options.landmarks
@options.mirror
@options.refine
@options.index_base
@options.as_json
@options.device
@options.overwrite
def retarget_texture(mesh: Path, textured: Path, output: Path, as_json: bool, **choices: Any) -> None:
    """Put the texture of TEXTURED on MESH.

    MESH keeps its vertices and their order. Without --map, the two are matched as by `meshcorr match`.

    \b
    Example:
      meshcorr retarget-texture scan.ply --from hero.obj -o scan.glb
    """
    if choices["model"] and choices["point_map"]:
        raise click.UsageError("give --model or --map, not both")
    from meshcorr.workflows import retarget_texture as run

    run_matching(run, output, as_json, mesh, textured, output, **choices)
