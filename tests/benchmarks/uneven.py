"""Copy shapes of a data set with .vts truth, remeshed so that their triangles' areas vary 25-fold across the body.

usage: python tests/benchmarks/uneven.py DATA RANGE OUT [VERTICES]
"""

import sys
from pathlib import Path

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.remeshing import remesh
from meshcorr.workflows.collection import ShapeCollection

AREA_RATIO = 25


def main(data, selection, out, count=5000):
    shapes, random = ShapeCollection(Path(data)), np.random.default_rng(0)
    for name in shapes.select(selection):
        surface, marks = clean(shapes.mesh(name)), shapes.marks(name)
        heights = surface.vertices @ random.normal(size=3)
        # Unlike the waves that training uses: one end of the body is fine, and the other coarse.
        density = AREA_RATIO ** (heights.argsort().argsort() / len(heights))
        vertices, faces, _ = remesh(surface, int(count), random, density)
        write_mesh(Mesh(vertices, faces), Path(out, f"{name}.ply"))
        points, _ = ClosestPoints(vertices, faces).find(surface.vertices, surface.normals, 0.03)
        nearest = points.nearest_vertices(faces, vertices)[surface.from_file]
        for suffix, marked in ((".vts", marks.vertices), (".sym.vts", marks.mirrored)):
            np.savetxt(Path(out, name + suffix), nearest[marked] + 1, "%d")


if __name__ == "__main__":
    main(*sys.argv[1:])
