"""Write bodies/ and textured/ beside this file, replacing what is there.

Run as `python sample_data/generate.py`, with the `bodies` extra installed.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from trimesh import Trimesh
from trimesh.exchange.ply import export_ply

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.output import write_files
from meshcorr.synthesize.bodies import BodySampler

FOLDER = Path(__file__).parent
BODY_COUNT = 24
SEED = 0


def write_body(body: Mesh, number: int) -> None:
    path = FOLDER / "bodies" / f"body_{number:02}.ply"
    # trimesh writes float32, in which the vertices take half the space that write_mesh gives them.
    write_files({path: export_ply(Trimesh(body.vertices, body.faces, process=False))})
    print(path)


def main() -> None:
    sampler = BodySampler()
    reference = sampler.textured_reference()
    write_body(reference, 0)
    for number in range(1, BODY_COUNT):
        write_body(sampler.sample(SEED, number), number)

    # Rounded as in the PLY file, so that both files read back as the very same mesh.
    vertices = reference.vertices.astype(np.float32).astype(np.float64)
    path = FOLDER / "textured" / "reference.obj"
    write_mesh(replace(reference, vertices=vertices), path)
    print(path)


if __name__ == "__main__":
    main()
