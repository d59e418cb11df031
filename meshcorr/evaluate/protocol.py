"""How maps are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import in_batches
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import GroundTruth
from meshcorr.core.points import UNMATCHED
from meshcorr.core.surface import Surface
from meshcorr.evaluate.results import Measured, Result
from meshcorr.evaluate.scores import CURVE_THRESHOLDS
from meshcorr.geometry.geodesics import Geodesics

_WHOLE = 0.999  # the area of a surface that is no part


class Case(NamedTuple):
    """One map onto a target, numbered as on the two surfaces."""

    source: Surface
    labels: Ints
    """(V,)"""
    confidence: Floats | None
    """(V,)"""
    truth: GroundTruth
    mirrored_truth: GroundTruth | None


@dataclass(frozen=True)
class Protocol:
    """The choices that make two sets of scores comparable, and the measuring of maps by them."""

    normalize: str
    """`diameter` or `area`."""
    distance: str
    """`geodesic` or `dijkstra`."""
    symmetric: bool
    """Whether a map that is better against the mirrored truth is scored against that."""
    is_pictured: bool = False
    """Whether errors will be drawn, which takes each target's diameter whatever the unit."""

    def describe(self, what: str, results: Sequence[Result]) -> str:
        distance = {"geodesic": "true geodesic distance", "dijkstra": "Dijkstra distance along edges"}[self.distance]
        if any(one.is_approximate for result in results for one in result.maps.values()):
            distance += " (a long one by a coarser copy)"
        unit = {"diameter": "its diameter", "area": "the square root of its area"}[self.normalize]
        flips = "mirrored maps allowed" if self.symmetric else "mirrored maps count as wrong"
        return f"{what}; {distance} on the target, over {unit}; {flips}; AUC up to {CURVE_THRESHOLDS[-1]:g}"

    def measure(self, target: Surface, cases: Sequence[Case], stored: Floats | None = None) -> list[Measured]:
        """Score maps onto one target together, so that each distance is marched once. `stored` is as in `Geodesics`."""
        edges_only = self.distance == "dijkstra"
        geodesics = Geodesics(target, None if edges_only else stored, edges_only=edges_only)
        unit = geodesics.diameter if self.normalize == "diameter" else 1
        direct = _errors(geodesics, {place: (case.labels, case.truth) for place, case in enumerate(cases)})
        # Errors against the mirrored truth are long and so dear, and straight lines mostly show that they are worse.
        rivals = {
            place: (case.labels, truth)
            for place, case in enumerate(cases)
            if (truth := case.mirrored_truth)
            and geodesics.least_errors(case.labels[truth.source], truth.target).mean() < direct[place].mean()
        }
        mirrored = _errors(geodesics, rivals)

        measured = []
        for place, case in enumerate(cases):
            truth, errors, flipped = case.truth, direct[place], None
            if case.mirrored_truth:
                flipped = place in mirrored and bool(mirrored[place].mean() < errors.mean())
                if flipped and self.symmetric:
                    truth, errors = case.mirrored_truth, mirrored[place]
            elif self.symmetric:
                raise MeshcorrError("--symmetric needs .sym.vts files, or meshes with a symmetric triangulation")
            confidence = None if case.confidence is None else case.confidence[truth.source]
            shown = truth.target if case.source.area < _WHOLE else None
            quality = coverage(case.labels, target, shown), dirichlet_energy(case.labels, case.source, target)
            unmatched = int((case.labels[truth.source] == UNMATCHED).sum())
            diameter = geodesics.diameter / unit if self.is_pictured else 1.0
            measured.append(
                Measured(
                    errors / unit, confidence, *quality, flipped, truth.source, diameter, unmatched, geodesics.is_fine
                )
            )
        return measured


def _errors(geodesics: Geodesics, queries: dict[int, tuple[Ints, GroundTruth]]) -> dict[int, Floats]:
    """Of each map's labels against its truth, under the same keys."""
    if not queries:
        return {}
    given = [labels[truth.source] for labels, truth in queries.values()]
    errors = geodesics.errors(np.concatenate(given), np.concatenate([truth.target for _, truth in queries.values()]))
    return dict(zip(queries, np.split(errors, np.cumsum(list(map(len, given)))[:-1]), strict=True))


def coverage(labels: Ints, target: Surface, shown: Ints | None = None) -> float:
    """The share of the target's area whose vertices some vertex maps to.

    A part cannot cover it all, so then only the vertices `shown` count: those that its truth names.
    """
    wanted = np.arange(len(target.vertices)) if shown is None else np.unique(shown)
    return float(np.average(np.isin(wanted, labels), weights=target.vertex_areas[wanted]))


def dirichlet_energy(labels: Ints, source: Surface, target: Surface) -> float:
    """The mean squared stretch of the source's matched triangles: 1 for an isometry, and more for a rough map."""
    corners = labels[source.faces]
    is_matched = (corners != UNMATCHED).all(axis=1)

    def squared_jacobians(hats: Floats, images: Ints) -> Floats:
        return np.square(hats.transpose(0, 2, 1) @ target.vertices[images]).sum(axis=(1, 2))

    areas, squares = source.face_areas[is_matched], in_batches(squared_jacobians, source.hat_gradients, corners)
    return float((squares[is_matched] / areas).sum() / (2 * areas.sum())) if len(areas) else 0.0
