"""`meshcorr info`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from meshcorr.cli import options
from meshcorr.core.errors import MeshcorrError

_LABELS = {
    "has_uv": "UVs",
    "has_colors": "vertex colours",
    "non_manifold_edges": "non-manifold edges",
    "non_finite_vertices": "non-finite vertices",
    "is_cloud": "point cloud",
}


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=click.Path(readable=False))
@options.texture_dirs
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, in place of tables.")
def info(meshes: tuple[str, ...], texture_dirs: tuple[Path, ...], as_json: bool) -> None:
    """Report the size and the defects of meshes.

    Reads OFF, PLY, OBJ, STL, glTF, GLB, VRM, FBX, VTK, VTP, TOSCA's .vert with its .tri, and MAT. Point clouds (PLY,
    XYZ) and 16-bit depth PNGs with their intrinsics are reported with the triangles that they are given. A file that
    cannot be read is reported, the others still print, and the exit status is 1.

    \b
    Example:
      meshcorr info scan.ply textured.glb
      meshcorr info shapes/*.off --json
    """
    from meshcorr.workflows import info as describe

    printed = 0
    for mesh in meshes:
        try:
            report = {"file": mesh} | asdict(describe(mesh, texture_dirs=texture_dirs))
        except MeshcorrError as error:
            click.ClickException(str(error)).show()
            continue
        click.echo(json.dumps(report) if as_json else ("\n" if printed else "") + _table(report))
        printed += 1
    if printed < len(meshes):
        raise click.exceptions.Exit(1)


def _table(report: dict[str, Any]) -> str:
    rows = [f"  {_LABELS.get(key, key.replace('_', ' ')):<22}{_cell(value)}" for key, value in report.items()]
    return "\n".join([_cell(report["file"]), *rows[1:]])


def _cell(value: Any) -> str:
    match value:
        case None:
            return "not stated"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.6g}"
        case (float(), *_):
            return " x ".join(map(_cell, value))
        case tuple():
            return ", ".join(map(_cell, value)) or "none"
    # Names come from files, and must not steer the terminal.
    return str(value) if str(value).isprintable() else repr(value)
