"""The shipped model on parts of FAUST's shapes, each matched to another whole shape and scored on FAUST's truth.

    python tests/benchmarks/partial.py FAUST VIEWS 80-99

VIEWS is from `meshcorr range-maps FAUST`. No scale is stated, and vertices are shuffled. The cuts and holes are made
here, by other code than that which makes them for training.
"""

import argparse
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
from measuring import print_header, print_row
from scipy.spatial import KDTree

from meshcorr.core.errors import MatchRejected
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.surface import area_vectors
from meshcorr.datasets.collection import select_names
from meshcorr.formats.datasets import Dataset
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.components import face_components
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.reconstruction import outer_shell
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh

CUT_AWAY, HOLED_AWAY = (0.3, 0.6), (0.1, 0.3)
HOLES = (5, 25)
FUSED_GAP = 0.03  # metres
CELL = 0.0075  # square roots of the area: 1 cm
PARTNER = 13  # places further on: the other person of two, in another pose
MISSING = 0.04  # metres from the part, beyond which a vertex surely has no counterpart


def whole(mesh, random):
    return mesh.vertices, mesh.faces, np.arange(len(mesh.vertices))


def without_lowest(mesh, heights, share, *, in_one_component):
    areas = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1)
    is_kept = heights > np.quantile(heights, share, weights=areas, method="inverted_cdf")
    faces, components = mesh.faces[is_kept], face_components(mesh.faces[is_kept])
    if in_one_component:
        faces = faces[components == np.bincount(components, areas[is_kept]).argmax()]
    used, faces = np.unique(faces, return_inverse=True)
    return mesh.vertices[used], faces.reshape(-1, 3), used


def cut(mesh, random, in_one_component=True):
    centers, whole_area = mesh.vertices[mesh.faces].mean(axis=1), clean(mesh).scale ** 2
    while True:
        heights, share = centers @ random.normal(size=3), random.uniform(*CUT_AWAY)
        part = without_lowest(mesh, heights, share, in_one_component=in_one_component)
        if clean(Mesh(*part[:2])).scale ** 2 >= (1 - CUT_AWAY[1]) * whole_area:
            return part


def holed(mesh, random, in_one_component=True):
    centers, areas = mesh.vertices[mesh.faces].mean(axis=1), clean(mesh).face_areas
    seeds = random.choice(centers, random.integers(*HOLES), p=areas / areas.sum())
    return without_lowest(
        mesh, KDTree(seeds).query(centers)[0], random.uniform(*HOLED_AWAY), in_one_component=in_one_component
    )


def fused(mesh, random, gap=FUSED_GAP):
    """Its truth is the nearest vertex, where that is near: the webs between fused parts have none."""
    surface = clean(mesh)
    vertices, faces = outer_shell(surface, CELL, round(gap / (CELL * surface.scale)) + 1, random)
    used, faces = np.unique(faces, return_inverse=True)
    vertices = surface.center + surface.scale * vertices[used]
    gaps, nearest = KDTree(mesh.vertices).query(vertices)
    return vertices, faces.reshape(-1, 3), np.where(gaps < FUSED_GAP / 2, nearest, UNMATCHED)


KINDS = {
    "whole": whole,
    "cut": cut,
    "holed": holed,
    "fused": fused,
    "reconstructed alike, with no gap closed": partial(fused, gap=0),
    "cut, with the severed components": partial(cut, in_one_component=False),
    "holed, with the severed components": partial(holed, in_one_component=False),
}


def captures(name, mesh, views, only):
    for kind in [kind for kind in KINDS if only in kind]:
        yield kind, KINDS[kind](mesh, np.random.default_rng(int(name[-3:])))
    for view in [view for view in views.names if view.startswith(name) and only in "view"]:
        seen, marks = views.mesh(view), views.marks(view)
        truth = np.full(len(seen.vertices), UNMATCHED)
        truth[marks.vertices] = marks.marks
        yield "view", (seen.vertices, seen.faces, truth)


def measure(matcher, capture, own, target, geodesics):
    """Figures for one capture, made from the PreparedMesh `own`, against the PreparedMesh `target`."""
    vertices, faces, truth = capture
    order = np.random.default_rng(0).permutation(len(vertices))
    source, truth = PreparedMesh(Mesh(vertices, faces).renumbered(order)), truth[order]
    try:
        found = matcher.match(source, target)
    except MatchRejected:
        return {"error": 1.0, "within": 0.0, "matched": 0.0, "refused": 1.0}
    labels, known = found.point_map(source.mesh).vertices, truth != UNMATCHED
    errors = geodesics.errors(labels[known], truth[known]) / geodesics.diameter
    back = matcher.match(target, source).point_map(target.mesh).vertices
    gaps = KDTree(own.mesh.vertices[truth[known]]).query(own.mesh.vertices)[0]
    figures = {
        "error": errors.mean(),
        "within": (errors <= 0.05).mean(),
        "matched": (labels != UNMATCHED).mean(),
        "refused": 0.0,
        "doubtful": found.verdict.grade != "good",
        "scale": abs(found.verdict.scale / own.surface.scale - 1),
        "kept": (back[truth[known]] != UNMATCHED).mean(),
    }
    return figures | ({"marked": (back[gaps > MISSING] == UNMATCHED).mean()} if (gaps > MISSING).any() else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("faust", "views", "shapes"):
        parser.add_argument(name)
    parser.add_argument("--model", default="human")
    parser.add_argument("--only", default="", help="take only the kinds of capture with this in their name")
    options = parser.parse_args()
    faust, views = Dataset(Path(options.faust)), Dataset(Path(options.views))
    names, matcher = select_names(options.shapes, faust.names, faust.folder), Matcher(MatchOptions(options.model))
    specimen = cache(lambda name: PreparedMesh(faust.mesh(name)))
    figures = defaultdict(lambda: defaultdict(list))
    for place, name in enumerate(names):
        target = specimen(names[(place + PARTNER) % len(names)])
        geodesics = Geodesics(target.surface)
        for kind, capture in captures(name, specimen(name).mesh, views, options.only):
            for key, value in measure(matcher, capture, specimen(name), target, geodesics).items():
                figures[kind][key].append(value)

    columns = {
        "error": "Mean error",
        "within": "Within 5",
        "matched": "Matched",
        "refused": "Refused",
        "doubtful": "Doubtful",
        "scale": "Scale off by",
        "kept": "Back: present, matched",
        "marked": "Back: missing, marked",
    }
    print_header("All times 100", "Maps", "Median error", *columns.values())
    for kind, values in figures.items():
        means = (f"{100 * np.mean(values[key]):.2f}" if values[key] else "" for key in columns)
        print_row(kind, str(len(values["error"])), f"{100 * np.median(values['error']):.2f}", *means)


if __name__ == "__main__":
    main()
