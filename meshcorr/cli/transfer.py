"""`meshcorr transfer`."""

from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.cli.display import run_matching
from meshcorr.core.data_kinds import DATA_KINDS, LANDMARK_TOLERANCE, SPACES


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=options.PATH)
@click.option("--from", "other", metavar="OTHER", type=options.PATH, required=True, help="The mesh that has the data.")
@click.option(
    "--data",
    metavar="FILE",
    type=options.PATH,
    required=True,
    help="A .csv, .tsv, .txt or .npy; a mesh with vertex colours or attributes; or landmarks as .mrk.json, .fcsv, "
    ".tps, .nts, .dta, .pts, .pp or Morphologika.",
)
@click.option("-o", "--output", metavar="OUT", type=options.PATH, help="For one MESH; the extension picks the format.")
@click.option("--out-dir", metavar="DIR", type=options.PATH, help="Gets a file for each MESH, in the format of FILE.")
@click.option(
    "--kind",
    type=click.Choice(DATA_KINDS),
    default="auto",
    help="auto goes by headings and values, and asks where they leave doubt. Labels are never averaged.",
)
@click.option("--field", "fields", metavar="NAME", multiple=True, help="Only this column or attribute, or `color`.")
@click.option(
    "--space",
    type=click.Choice(SPACES, case_sensitive=False),
    help="What the meshes' files are in, for 3D Slicer's landmarks.  [default: as marked, or as the landmarks fit]",
)
@click.option(
    "--tolerance",
    metavar="SHARE",
    type=click.FloatRange(0, min_open=True),
    default=LANDMARK_TOLERANCE,
    help="How far off OTHER a landmark may be, in square roots of its area.",
)
@click.option(
    "--map", "point_map", metavar="MAP", type=options.PATH, help="Use this map from MESH to OTHER, or a folder of maps."
)
@options.index_base
@options.matching
@options.as_json
@options.device
@options.workers
@options.overwrite
def transfer(
    meshes: tuple[Path, ...], other: Path, data: Path, output: Path | None, as_json: bool, **choices: Any
) -> None:
    """Carry per-vertex data or landmarks from OTHER to MESH.

    The data may be scalars, labels, skin weights or colours. Landmarks come out in each mesh's own frame and units,
    with a confidence; --out-dir also gets all_landmarks.csv, with a row for each mesh. MESH may be a folder.
    Without --map, meshes that are not numbered alike are matched as by `meshcorr match`.

    \b
    Example:
      meshcorr transfer scan.ply --from hero.obj --data weights.csv -o scan_weights.csv
      meshcorr transfer scan.ply --from parts.ply --data parts.ply -o scan_parts.ply
      meshcorr transfer skulls --from atlas.ply --data atlas.mrk.json --out-dir landmarks
    """
    options.check_destination(output, choices["out_dir"], len(meshes))
    if choices["model"] and choices["point_map"]:
        raise click.UsageError("give --model or --map, not both")
    from meshcorr.workflows import transfer as run

    run_matching(run, output or choices["out_dir"], as_json, meshes, other, data, output, **choices)
