"""`meshcorr retarget-texture`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching
from meshcorr.core.baking import DEFAULT_PADDING, DEFAULT_SIZE, MODES, PADDINGS, PATTERNS, SIZES, TEXTURED_FORMATS


@click.command("retarget-texture")
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@click.option("--from", "textured", metavar="TEXTURED", type=options.PATH, required=True, help="The textured mesh.")
@click.option("-o", "--output", metavar="OUT", type=options.PATH, help="For one MESH: a .glb, .obj or .ply.")
@click.option("--out-dir", metavar="DIR", type=options.PATH, help="Gets <stem>.<format> for each MESH.")
@click.option("--format", type=click.Choice(TEXTURED_FORMATS), default="glb", help="Of the meshes in DIR.")
@click.option(
    "--mode",
    type=click.Choice(MODES),
    default="auto",
    help="copy takes TEXTURED's UVs and images, and bake makes new images; "
    "auto bakes if MESH has UVs or seams would cross its faces.",
)
@click.option(
    "--size", metavar="N", type=click.IntRange(*SIZES), help=f"The side of baked images.  [default: {DEFAULT_SIZE}]"
)
@click.option(
    "--padding",
    metavar="N",
    type=click.IntRange(*PADDINGS),
    help=f"Texels baked around each chart.  [default: {DEFAULT_PADDING}]",
)
@click.option("--unwrap", is_flag=True, help="Bake into new UVs even if MESH has its own.")
@click.option("--vertex-colors", is_flag=True, help="Colour MESH's vertices and write no image, as a .ply always does.")
@click.option("--texture", metavar="IMAGE", type=options.PATH, help="The colour image for TEXTURED's UVs.")
@options.texture_dirs
@click.option("--pattern", type=click.Choice(PATTERNS), help="Paint TEXTURED with this first; it needs no UVs.")
@click.option(
    "--map",
    "point_map",
    metavar="MAP",
    type=options.PATH,
    help="Use this map from MESH to TEXTURED, or a folder of maps.",
)
@options.matching
@options.index_base
@options.as_json
@options.device
@options.workers
@options.overwrite
def retarget_texture(
    meshes: tuple[Path, ...], textured: Path, output: Path | None, as_json: bool, **choices: Any
) -> None:
    """Put the texture of TEXTURED on MESH.

    MESH keeps its vertices, their order and, in OBJ, its polygons. It may be a folder.
    Without --map, the two are matched as by `meshcorr match`.

    \b
    Example:
      meshcorr retarget-texture scan.ply --from hero.obj -o scan.glb
      meshcorr retarget-texture low.obj --from hero.glb --mode bake --size 4096 -o out.obj
      meshcorr retarget-texture scans --from hero.glb --out-dir textured --jobs 4
    """
    options.check_destination(output, choices["out_dir"], len(meshes))
    if choices["model"] and choices["point_map"]:
        raise click.UsageError("give --model or --map, not both")
    if choices["texture"] and choices["pattern"]:
        raise click.UsageError("give --texture or --pattern, not both")
    from meshcorr import workflows

    if output is None:
        run_matching(workflows.retarget_textures, choices["out_dir"], as_json, meshes, textured, **choices)
        return
    if choices.pop("jobs") or choices.pop("scheduler"):
        raise click.UsageError("--jobs and --scheduler share several meshes among workers, so they go with --out-dir")
    del choices["out_dir"], choices["format"]
    run_matching(workflows.retarget_texture, output, as_json, meshes[0], textured, output, **choices)
