"""Copy shapes of a data set with .vts truth, remeshed so that their triangles' areas vary 25-fold across the body.

usage: python tests/benchmarks/uneven.py DATA RANGE OUT

Rounding truth and maps to such coarse vertices is an error of its own. So OUT/carried_back also gets the shipped
model's maps between the copies, read off at the original vertices, to be scored on DATA.
"""

import sys
from pathlib import Path

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.formats.export import write_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints
from meshcorr.geometry.remeshing import remesh
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.refine.composition import InverseMap
from meshcorr.refine.lifting import lift

AREA_RATIO, VERTICES = 25, 5000


def main(data, selection, out):
    shapes, random, matcher = ShapeCollection(Path(data)), np.random.default_rng(0), Matcher(MatchOptions("human"))
    placements = {}
    for name in shapes.select(selection):
        surface, marks = clean(shapes.mesh(name)), shapes.marks(name)
        heights = surface.vertices @ random.normal(size=3)
        # Unlike the waves that training uses: one end of the body is fine, and the other coarse.
        density = AREA_RATIO ** (heights.argsort().argsort() / len(heights))
        vertices, faces, _ = remesh(surface, VERTICES, random, density)
        copy = Mesh(surface.center + surface.scale * vertices, faces)
        write_mesh(copy, Path(out, f"{name}.ply"))
        points, _ = ClosestPoints(vertices, faces).find(surface.vertices, surface.normals, TURN_COST)
        nearest = points.nearest_vertices(faces, vertices)[surface.from_file]
        for suffix, marked in ((".vts", marks.vertices), (".sym.vts", marks.mirrored)):
            np.savetxt(Path(out, name + suffix), nearest[marked] + 1, "%d")
        onto = matcher.prepare(prepared := PreparedMesh(copy)).as_target(prepared)
        placements[name] = lift(onto.forward, surface, reference := onto.reference)

    Path(out, "carried_back").mkdir(exist_ok=True)
    for target, onto in placements.items():
        inverse = InverseMap(onto, reference)
        for source, placed in placements.items():
            found = inverse.locate(placed.points)[0].nearest_vertices(onto.surface.faces, onto.surface.vertices)
            path = Path(out, "carried_back", f"{source}_to_{target}.npy")
            np.save(path, onto.surface.to_file[found][placed.surface.from_file])


if __name__ == "__main__":
    main(*sys.argv[1:])
