"""Refinement by fitting: deform the reference onto the mesh from the confident labels, and read the map off the fit.

Lengths are in units of the square root of area.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array, vstack

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import Pins
from meshcorr.core.points import FacePoints
from meshcorr.core.priors import ROUNDS, FitRound
from meshcorr.core.surface import Surface, side_lengths
from meshcorr.core.verdict import FitQuality
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints
from meshcorr.geometry.coherence import stays_near
from meshcorr.geometry.contact import Contacts, ContactSearch
from meshcorr.geometry.deformation import Deformer, distortion, robust
from meshcorr.geometry.topology import neighbor_means, sparse_rows

_NEAR = 0.015
_DEFORMATION_STEPS = 2
_AGREEING_MISS = 0.03
_LEFT_BEHIND, _SURE = 0.02, 0.4
_MOST_STRETCH = 1.6
_SEEN, _HELD = 0.05, 0.4  # densities of labels
_DENSITY_RINGS = 3
_PIN_WEIGHT = 1.0  # a pin outweighs all the labels together


class Fit(NamedTuple):
    """A reference deformed onto a surface, and the map that is read off it."""

    points: FacePoints
    """(V,) the place of each of the mesh's vertices on the reference."""
    vertices: Floats
    """(L, 3) the deformed reference, on the mesh wherever the mesh is near."""
    quality: FitQuality


class Fitter:
    """Deforms one reference onto any number of labelled surfaces."""

    def __init__(self, reference: Surface, rounds: Sequence[FitRound] = ROUNDS, *, parts: bool = False) -> None:
        """With `parts`, what a surface lacks is completed from the reference instead of being drawn onto it."""
        self._rounds, self._parts = rounds, parts
        self._reference, self._deformer = reference, Deformer(reference)
        self._average = neighbor_means(reference.faces)

    def fit(self, surface: Surface, labels: FacePoints, trust: Floats, pins: Pins | None = None) -> Fit:
        """`labels` are (V,) points on the reference, and `trust` their (V,) weights from 0 to 1."""
        reference, count = self._reference, len(self._reference.vertices)
        at_labels = sparse_rows(reference.faces[labels.faces], labels.barycentric, count)
        label_weights = surface.vertex_areas * trust / np.average(trust, weights=surface.vertex_areas)
        unit = max(reference.coarseness, surface.coarseness)
        pinned = []
        if pins:
            at_pins = sparse_rows(reference.faces[pins.points.faces], pins.points.barycentric, count)
            pinned.append((at_pins, surface.vertices[pins.vertices], np.full(len(pins.vertices), _PIN_WEIGHT)))
        search = ContactSearch(surface, may_be_part=self._parts)
        is_seen = is_held = np.ones(count, bool)

        def contacts(positions: Floats) -> Contacts:
            return search.find(positions, replace(reference, vertices=positions).normals, TURN_COST)

        fitted = self._deformer.membrane(at_labels, surface.vertices, label_weights, self._rounds[0].stiffness)
        for stiffness, tolerance, attraction in self._rounds:
            misses = np.linalg.norm(at_labels @ fitted - surface.vertices, axis=1)
            terms = [(at_labels, surface.vertices, label_weights * robust(misses / (unit * tolerance))), *pinned]
            if search.is_part:
                density = self._density(at_labels.T @ terms[0][2])
                is_seen, is_held = density > _SEEN, density > _HELD
            if attraction:
                nearest, gaps, is_over, _ = contacts(fitted)
                closeness = reference.vertex_areas * robust(gaps / (unit * tolerance)) * (is_over & is_seen)
                terms.append((eye_array(count), nearest, attraction * closeness))
            pulls, targets, weights = zip(*terms, strict=True)
            joined = vstack(pulls, "csr"), np.vstack(targets), np.concatenate(weights)
            fitted = self._deformer.deform(fitted, *joined, stiffness, _DEFORMATION_STEPS, is_held)

        points, residuals = ClosestPoints(fitted, reference.faces).find(surface.vertices, surface.normals, TURN_COST)
        # Where two parts touch, the closest point may be on the other one; a label that fits knows better.
        misses = np.linalg.norm(at_labels @ fitted - surface.vertices, axis=1)
        moves = points.interpolate(reference.faces, reference.vertices) - at_labels @ reference.vertices
        agrees = stays_near(misses / unit, np.linalg.norm(moves, axis=1) / unit)
        if search.is_part:  # a component that the fit left behind has nothing better than sure labels
            agrees &= (residuals < unit * _LEFT_BEHIND) | (trust < _SURE)
        points = FacePoints(
            np.where(agrees, points.faces, labels.faces),
            np.where(agrees[:, None], points.barycentric, labels.barycentric),
        )
        nearest, gaps, is_over, _ = contacts(fitted)
        is_near = (gaps < unit * _NEAR) & is_seen
        stretches = side_lengths(fitted, reference.faces) / side_lengths(reference.vertices, reference.faces)
        is_like = (is_near[reference.faces] & (stretches < _MOST_STRETCH) & (stretches > 1 / _MOST_STRETCH)).all(axis=1)
        held_areas = reference.face_areas * is_held[reference.faces].all(axis=1)
        quality = FitQuality(
            float(np.average(misses < unit * _AGREEING_MISS, weights=surface.vertex_areas)),
            float(np.dot(held_areas, is_like) / max(held_areas.sum(), 1e-9)),
            float(np.average(residuals, weights=surface.vertex_areas)),
            distortion(reference.vertices, fitted, reference.faces),
        )
        return Fit(points, np.where((is_near & is_over)[:, None], nearest, fitted), quality)

    def _density(self, weights: Floats) -> Floats:
        """(L,) weights for each area, over a few rings: about 1 where the surface is, and 0 where it is missing."""
        both = np.column_stack([weights, self._reference.vertex_areas])
        for _ in range(_DENSITY_RINGS):
            both = self._average @ both
        return both[:, 0] / both[:, 1]
