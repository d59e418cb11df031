"""`meshcorr match`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching


@click.command()
@click.argument("paths", metavar="MESH... OTHER", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", metavar="MAP", type=options.PATH, help="For one MESH: a .txt, .npy, .mat or .h5.")
@click.option("--out-dir", metavar="DIR", type=options.PATH, help="Gets <mesh>_to_<other>.<format> for each MESH.")
@options.matching
@options.map_format
@options.as_json
@options.device
@options.workers
@options.overwrite
def match(paths: tuple[Path, ...], output: Path | None, as_json: bool, **choices: Any) -> None:
    """Map each vertex of MESH to OTHER.

    People go through the shipped model, and other shapes are matched directly. MESH may be a folder.
    An .h5 map also holds the exact point on OTHER's triangles and a confidence for each vertex.
    Run again after an interruption, a batch keeps the maps that it has finished.

    \b
    Example:
      meshcorr match scan.ply hero.obj -o scan_to_hero.txt
      meshcorr match bones template.stl --mirror auto --out-dir maps
    """
    *meshes, other = paths
    if not meshes:
        raise click.UsageError("give MESH and OTHER; to map one mesh to the reference, use `meshcorr predict`")
    options.check_destination(output, choices["out_dir"], len(meshes))
    from meshcorr.workflows import match as run

    run_matching(run, output or choices["out_dir"], as_json, meshes, other, output, **choices)
