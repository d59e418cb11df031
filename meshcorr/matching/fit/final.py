"""From a coarse map to the template's own vertices on the source: warp, settle, and read off."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.maps import TemplateMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.core.threads import side_by_side
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.contact import ContactSearch
from meshcorr.geometry.deformation import distortion, robust
from meshcorr.geometry.extent import boundary_length
from meshcorr.geometry.proxy import is_disconnected
from meshcorr.geometry.similarity import Affine, best_affine, best_similarity
from meshcorr.geometry.topology import sparse_rows
from meshcorr.matching.fit.layers import layer_tags
from meshcorr.matching.fit.pairing import Samples
from meshcorr.matching.fit.registration import Registration
from meshcorr.matching.fit.same_shape import CLOSE, smoothly_warped
from meshcorr.matching.fit.settling import SETTLED_TURN_COST, settle
from meshcorr.matching.fit.warp import DETAILED, JOINTED, RIGID, SAME_SHAPE, Guides, Material, Warp, guided, warp
from meshcorr.refine.composition import InverseMap
from meshcorr.refine.soft_points import confidence_at

_NEARLY_AFFINE = 0.09  # what the best affine map may leave of the coarse map, but for its worst tenth
_PERHAPS_SAME_SHAPE = 3 * SAME_SHAPE
_LEFT_BEHIND = 0.01  # of the area
_LABEL_WEIGHT = 0.15  # of a place on the reference among the tags, as labels are far less exact than positions
_APART = 0.005
PIN_GAP = 0.005
"""How far off its surface a pin may be and still count as on it."""
_PINHOLES = 0.1  # the length of all boundaries: less than that round a wrist
_ALIKE = 0.06  # the distortion between two poses of one individual
_FIRST_LEVEL = RIGID._replace(levels=RIGID.levels[:1], samples=2000)


class Side(NamedTuple):
    """One of the two meshes, as the coarse map has it."""

    laid_out: TemplateMap
    reference_on_it: Floats
    """(L, 3)"""
    pins: FacePoints
    pinned: Floats
    """(P, 3) in the frame of its surface: as given if that is close to it, as where a scan has worn a rim down."""

    @classmethod
    def of(cls, laid_out: TemplateMap, reference_on_it: Floats, pins: Floats) -> "Side":
        """With (P, 3) `pins` in the frame of the mesh's file."""
        surface, points = laid_out.surface, FacePoints(np.empty(0, np.int64), pins)
        if len(pins):
            points, gaps = ClosestPoints(surface.vertices, surface.faces).find(pins := surface.from_file_frame(pins))
            pins = np.where(gaps[:, None] < PIN_GAP, pins, points.interpolate(surface.faces, surface.vertices))
        return cls(laid_out, reference_on_it, points, pins)


class Patch(NamedTuple):
    """R of a mesh's vertices, of which a finer match knows better."""

    rows: Ints
    weights: Floats
    """(R,) 1 but for a band at its edge, across which they fall to 0."""
    partners: Ints
    """(R,) a vertex of the template whose coarse label would be right for each."""
    confidence: Floats


class Detail(NamedTuple):
    """A finer fit of one region, which takes the place of the whole's there."""

    template: Patch
    source: Patch
    vertices: Floats
    """(R, 3) the template's patch on the source."""
    is_present: Bools


Detailer = Callable[[Floats], Sequence[Detail]]
"""Finds what it can do better than the template's (V, 3) warped vertices."""


def final_fit(
    template: Side, source: Side, reference: Surface, is_jointed: bool | None, refine: Detailer = lambda _: ()
) -> Registration:
    """`is_jointed` is as in `Priors`."""
    return _Fit(template, source, reference, is_jointed, refine).registration


class _Fit:
    def __init__(
        self, template: Side, source: Side, reference: Surface, is_jointed: bool | None, refine: Detailer
    ) -> None:
        self.template, self.source, self._reference = template.laid_out.surface, source.laid_out.surface, reference
        self._sides, self._layers = (template, source), side_by_side(layer_tags, [self.template, self.source])
        self._layers[1] = np.minimum(self._layers[1], self._layers[0].max(axis=0))  # a layer with no like is any layer
        at_reference = np.hstack([template.reference_on_it, source.reference_on_it, reference.vertices])
        self._coarse = spread(template.laid_out, reference, at_reference)
        self._labels = self._coarse[:, 6:], spread(source.laid_out, reference, reference.vertices)
        self._pins, self._confidences = source.pinned, [side.laid_out.confidence.copy() for side in self._sides]

        self._start, unexplained = _alignment(template.reference_on_it, source.reference_on_it, reference.vertex_areas)
        self.is_jointed, found = self._best_warp(unexplained, is_jointed)
        self.warped = found(self._embedded(self.is_jointed))
        at_pins = sparse_rows(self.template.faces[template.pins.faces], template.pins.barycentric, len(self.warped))
        if unexplained < _NEARLY_AFFINE and found.pairs.miss < _PERHAPS_SAME_SHAPE:
            smooth = smoothly_warped(self.template, self.warped, self.source)
            if smooth is not None and (np.linalg.norm(at_pins @ smooth - self._pins, axis=1) < CLOSE).all():
                self.warped = smooth
        freedom = self._take(details := refine(self.warped))
        self._tags = self._tags_for(self.is_jointed)
        self._onto = ContactSearch(self.source, self._tags[1])
        settled = settle(
            self.template, self.warped, freedom, self._tags, self._onto, at_pins, self._pins, self.is_jointed
        )
        for (rows, weights, *_), _, _, is_present in details:
            settled.is_present[rows[weights == 1]] &= is_present[weights == 1]
        self._laid = replace(self.template, vertices=settled.vertices)
        self.registration = Registration(
            self.template, self.source, *settled, cache(self._on_template), self._on_source
        )

    def _take(self, details: Sequence[Detail]) -> Floats:
        """Blend them in, and return the (V,) freedom that each of the template's vertices has left to settle."""
        freedom = np.ones(len(self.warped))
        for detail in details:
            for patch, labels, confidence in zip(detail[:2], self._labels, self._confidences, strict=True):
                labels[patch.rows] += patch.weights[:, None] * (self._labels[0][patch.partners] - labels[patch.rows])
                confidence[patch.rows] += patch.weights * (patch.confidence - confidence[patch.rows])
            rows, weights, *_ = detail.template
            self.warped[rows] += weights[:, None] * (detail.vertices - self.warped[rows])
            freedom[rows] *= 1 - weights**4  # a blend of two fits cuts corners, so the band must still settle
        return freedom

    def _on_template(self) -> tuple[FacePoints, Floats]:
        template, source = self._sides
        search = ClosestPoints(self._laid.vertices, self._laid.faces, self._tags[0])
        points, gaps = search.find(self.source.vertices, self.source.normals, SETTLED_TURN_COST, self._tags[1])
        is_lost = (source.laid_out.points.faces == UNMATCHED) | (self._is_missing() & (gaps > _APART))
        faces, barycentric = np.where(is_lost, UNMATCHED, points.faces), points.barycentric
        pinned = source.pins.barycentric.max(axis=1) > 0.999
        rows = source.pins.nearest_vertices(self.source.faces, self.source.vertices)[pinned]
        faces[rows], barycentric[rows] = template.pins.at(pinned)
        confidence = self._confidence(points, 0) * self._confidences[1] * confidence_at(gaps, self.source)
        return FacePoints(faces, barycentric), confidence * (faces != UNMATCHED)

    def _is_missing(self) -> Bools | bool:
        """(V,) which of the source's vertices the template has lost, by the coarse map.

        The fit cannot tell a lost forearm from a hat of the source's own, for which a whole template has a place.
        """
        template, source = self._sides
        if self.template.is_whole and (boundary_length(self.template) < _PINHOLES or is_disconnected(self.template)):
            return False
        return InverseMap(template.laid_out, self._reference).locate(source.laid_out.points)[0].faces == UNMATCHED

    def _on_source(self, points: FacePoints) -> tuple[FacePoints, Floats]:
        laid = self._laid
        places, normals, tags = (
            points.interpolate(laid.faces, at) for at in (laid.vertices, laid.normals, self._tags[0])
        )
        _, gaps, _, found = self._onto.find(places, normals, SETTLED_TURN_COST / 2, tags)
        is_present = points.interpolate(laid.faces, 1.0 * self.registration.is_present[:, None])[:, 0] > 0.4
        confidence = self._confidence(points, 0) * self._confidence(found, 1) * confidence_at(gaps, self.source)
        return found._replace(faces=np.where(is_present, found.faces, UNMATCHED)), confidence

    def _confidence(self, points: FacePoints, side: int) -> Floats:
        return points.interpolate(self._sides[side].laid_out.surface.faces, self._confidences[side][:, None])[:, 0]

    def _tags_for(self, is_jointed: bool) -> list[Floats]:
        """Labels keep a hand off the hip that it rests on. A nearly rigid shape's inner walls have no sound ones."""
        return [
            np.hstack([layers, _LABEL_WEIGHT * labels]) if is_jointed else layers
            for layers, labels in zip(self._layers, self._labels, strict=True)
        ]

    def _best_warp(self, unexplained: float, is_jointed: bool | None) -> tuple[bool, Warp]:
        """Whether it takes joints, and the warp."""
        is_detailed = min(len(self.template.vertices), len(self.source.vertices)) > DETAILED.samples / 2
        supple = DETAILED if is_detailed else RIGID
        if is_jointed is False:  # a head has no limbs, but its shoulders and hair can be anything
            is_posed = unexplained > _NEARLY_AFFINE / 3
            return is_posed, self._warp(guided(supple) if is_posed else supple, is_posed)
        # Limbs that have not moved, on one and the same shape, need none: a scan and its retopology, say.
        if unexplained > _NEARLY_AFFINE or (is_jointed and self._warp(_FIRST_LEVEL, False).pairs.miss > SAME_SHAPE):
            return True, self._warp(self._jointed(), True)
        rigid = self._warp(supple, False)
        if min(rigid.strayed, rigid.pairs.uncovered) > _LEFT_BEHIND:  # a tail, perhaps
            jointed = self._warp(self._jointed(), True)
            if jointed.pairs.uncovered < rigid.pairs.uncovered - _LEFT_BEHIND:
                return True, jointed
        return False, rigid

    def _jointed(self) -> Material:
        """Skin hardly stretches from pose to pose. The more two builds differ, the less that says beside the labels."""
        template, source = self._sides
        unlike = distortion(template.reference_on_it, source.reference_on_it, self._reference.faces) / _ALIKE
        factor = float(np.clip(unlike**4, 1, 300))
        return JOINTED._replace(levels=tuple(one._replace(guidance=factor * one.guidance) for one in JOINTED.levels))

    def _embedded(self, is_jointed: bool) -> Floats:
        """(V, E). With joints, points move together only if they are together on both meshes and on the reference."""
        at_rest = self._start(self.template.vertices)
        return np.hstack([at_rest, self._coarse[:, 3:]]) if is_jointed else at_rest

    def _warp(self, material: Material, is_jointed: bool) -> Warp:
        template, tags = self.template, self._tags_for(is_jointed)
        columns = np.any(tags[0], axis=0)
        moving, fixed = (
            Samples.of(
                side.laid_out.surface, own[:, columns], side.laid_out.points.faces != UNMATCHED, material.samples
            )
            for side, own in zip(self._sides, tags, strict=True)
        )
        embedded = self._embedded(is_jointed)
        coarse = moving.points.interpolate(template.faces, self._coarse)
        return warp(
            moving._replace(normals=moving.normals @ self._start.linear),
            moving.points.interpolate(template.faces, embedded),
            fixed,
            Guides(self._start(coarse[:, :3]), coarse[:, 3:6]),
            Guides(self._sides[0].pins.interpolate(template.faces, embedded), self._pins),
            material,
            is_jointed,
        )


def spread(laid_out: TemplateMap, reference: Surface, values: Floats) -> Floats:
    """(V, C) from (L, C) values on the reference. A vertex with no place takes its nearest's."""
    surface, is_lost = laid_out.surface, laid_out.points.faces == UNMATCHED
    values = laid_out.points.interpolate(reference.faces, values)
    if is_lost.any() and not is_lost.all():
        values[is_lost] = values[~is_lost][KDTree(surface.vertices[~is_lost]).query(surface.vertices[is_lost])[1]]
    return values


def _alignment(points: Floats, partners: Floats, areas: Floats) -> tuple[Affine, float]:
    """The similarity that most of the (L, 3) pairs agree with, and what an affine map leaves of nine tenths of them."""
    weights = areas
    for _ in range(4):
        start = best_similarity(points, partners, weights)
        weights = areas * robust(np.linalg.norm(start(points) - partners, axis=1) / _NEARLY_AFFINE)
    misses = np.linalg.norm(best_affine(points, partners, weights, 0.02)(points) - partners, axis=1)
    return start, float(np.quantile(misses, 0.9, weights=areas, method="inverted_cdf"))
