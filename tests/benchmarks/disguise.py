"""Copy shapes of a data set, each turned at random, scaled by 1000 and shuffled, with their truth to match.

usage: python tests/benchmarks/disguise.py DATA RANGE OUT
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.datasets.collection import ShapeCollection
from meshcorr.formats.export import write_mesh


def main(data, selection, out):
    shapes, random = ShapeCollection(Path(data)), np.random.default_rng(0)
    for name in shapes.select(selection):
        mesh, marks = shapes.mesh(name), shapes.marks(name)
        order = random.permutation(len(mesh.vertices))
        moved = 1000 * (Rotation.random(rng=random).apply(mesh.vertices) + random.normal(size=3))
        write_mesh(replace(mesh, vertices=moved).renumbered(order), Path(out, f"{name}.ply"))
        if marks is None:
            np.savetxt(Path(out, f"{name}.txt"), order, "%d")
        elif marks.kind == "vts":
            np.savetxt(Path(out, f"{name}.vts"), np.argsort(order)[marks.vertices] + 1, "%d")
        else:
            sys.exit("only shared numbering and .vts files can be disguised")


if __name__ == "__main__":
    main(*sys.argv[1:])
