"""`make pictures`: the pictures of the README and of docs/viewing.md, from sample_data/ and the shipped model."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.remeshing import remesh
from meshcorr.view import rendering
from meshcorr.view.materials import own_face_groups
from meshcorr.view.scene import Posed, Scene

HERE = Path(__file__).parent
SAMPLES = HERE.parents[1] / "sample_data"
SHOWN_BODIES = {20: 9000, 21: 12_000, 22: 7500, 23: 10_000}
"""The number of each, and of the vertices that it is remeshed to."""
CHEST_VERTEX = 3000


def body(number: int) -> Path:
    return SAMPLES / "bodies" / f"body_{number:02}.ply"


def remeshed(number: int) -> Mesh:
    """On triangles of its own, so that it has to be matched."""
    surface = clean(read_mesh(body(number)))
    vertices, faces, _ = remesh(surface, SHOWN_BODIES[number], np.random.default_rng(number))
    return Mesh(surface.center + surface.scale * vertices, faces, f"scan_{number}")


def on_one_floor(meshes: list[Mesh]) -> Scene:
    """At their true sizes, where `view` would give them equal areas."""
    height = max(mesh.vertices[:, 1].max() for mesh in meshes)
    panels = []
    for mesh in meshes:
        posed = Posed(mesh, clean(mesh), np.eye(3))
        middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
        panels.append(
            replace(posed.panel("", own_face_groups(posed)), vertices=mesh.vertices - [middle[0], height / 2, 0])
        )
    return Scene(tuple(panels))


def save_small(png: bytes, name: str) -> None:
    """In 256 colours, which suits a painted texture and would band a smooth scale."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(HERE / name, optimize=True)


def main() -> None:
    reference, scans = read_mesh(SAMPLES / "textured" / "reference.obj"), list(map(remeshed, SHOWN_BODIES))
    dressed = [workflows.retarget_texture(scan, reference) for scan in scans]
    save_small(rendering.screenshot(on_one_floor([reference, *dressed]), (1400, 500)), "retargeted.png")

    views = {
        "view_colors.png": {"meshes": [*scans[:2], body(0)], "size": (720, 380)},
        "view_error.png": {
            "meshes": [body(20), body(21), body(0)],
            "show": "error",
            "method": "spectral",
            "size": (720, 450),
        },
        "view_patch.png": {"meshes": body(0), "vertex": CHEST_VERTEX, "size": (620, 380)},
        "view_kernels.png": {"show": "kernels", "size": (960, 380)},
    }
    for name, options in views.items():
        workflows.view(screenshot=HERE / name, overwrite=True, **options)


if __name__ == "__main__":
    main()
