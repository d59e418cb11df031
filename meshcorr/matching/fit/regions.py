"""Heads and hands, which are too small for the whole's labels and graph: each is labelled and fitted by itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.maps import TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.priors import Region
from meshcorr.core.threads import side_by_side
from meshcorr.formats.inputs import is_shipped
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.coherence import orientation
from meshcorr.geometry.components import face_components
from meshcorr.geometry.proxy import is_disconnected, make_proxy
from meshcorr.matching.fit.cut_outs import CutOut, cut_out, reach_of
from meshcorr.matching.fit.final import PIN_GAP, Detail, Patch, Side, final_fit, spread
from meshcorr.matching.fit.warp import SAME_SHAPE
from meshcorr.matching.methods import TargetMap
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.refine.soft_points import likeliest_positions

_COARSER = 4  # times fewer vertices than a region asks for, that one mesh may have if the other makes up for it
_IF_ASSEMBLED = 2  # what a vertex counts for on a figure of pieces: artists spend few on a finger, and shells fuse it
_LEAST_ORIENTATION = 0.5  # below, it is of another kind or side than the model's reference
_CLEARLY_WORSE = 1.25  # times the gap, much of which may be hair that neither fit can close
_OFF_THE_SKIN, _FACING_AWAY = 0.015, -0.2  # a gap on the cut-out, and a cosine
_PROXY_VERTICES = 3200  # as exact as 5000, and a third sooner


class Whole(NamedTuple):
    """One of the two meshes, on the reference of the model that has the regions."""

    mesh: PreparedMesh
    labelled: TargetMap
    pins: Floats
    """(P, 3) in the frame of its surface."""


def details(template: Whole, source: Whole, warped: Floats) -> list[Detail]:
    """Of each region that both meshes have in detail, and that its own model fits better than the (V, 3) `warped`."""
    wholes, priors, reference = (template, source), template.labelled.priors, template.labelled.reference
    if not priors or not priors.regions:
        return []
    labels = [spread(whole.labelled.forward, reference, reference.vertices) for whole in wholes]

    def detail(region: Region) -> Detail | None:
        cuts = [_cut(whole, own, region) for whole, own in zip(wholes, labels, strict=True)]
        return _detail(wholes, cuts, region, warped)

    # A model file may be from a release that ships more models, and must never name a path to open.
    regions = [one for one in priors.regions if _has_detail(wholes, labels, one) and is_shipped(one.model)]
    return list(filter(None, side_by_side(detail, regions))) if regions else []


def _has_detail(wholes: Sequence[Whole], labels: Sequence[Floats], region: Region) -> bool:
    counts, least = [np.count_nonzero(reach_of(own, region) < 1) for own in labels], region.least_vertices
    if _COARSER * min(counts) < least or np.prod(counts) * _IF_ASSEMBLED**2 < least**2:
        return False
    surfaces = (whole.labelled.forward.surface for whole in wholes)
    assembled = sum(2 * np.bincount(face_components(one.faces), one.face_areas).max() < one.area for one in surfaces)
    return bool(np.prod(counts) * _IF_ASSEMBLED**assembled >= least**2)


def _cut(whole: Whole, labels: Floats, region: Region) -> CutOut:
    """Kept with the mesh, as its labels are with it, so that a batch does its target's regions once."""
    forward, work = whole.labelled.forward, whole.mesh.work
    if (forward, region) not in work:
        work[forward, region] = cut_out(forward.surface, labels, whole.labelled.reference, region)
    return work[forward, region]


def _detail(wholes: Sequence[Whole], cuts: Sequence[CutOut], region: Region, warped: Floats) -> Detail | None:
    template, source = cuts
    if (pins := _pins_within(wholes, cuts)) is None:
        return None
    if (gap := _gap(source, template, warped[template.rows])) < SAME_SHAPE:  # a scan and its retopology, say
        return None
    sides, has_layers = [], any(is_disconnected(cut.mesh.surface) for cut in cuts)
    for cut, whole in zip(cuts, wholes, strict=True):
        if (own := _labelled(cut.mesh, region.model, wholes[0].labelled.device)) is None:
            return None
        forward = _outside_only(own) if has_layers else own.forward
        sides.append(Side.of(forward, own.laid_on, cut.side * whole.pins[pins]))
    assert own
    fit = final_fit(sides[0], sides[1], own.reference, own.is_jointed)
    vertices = source.in_whole(fit.source, fit.vertices[fit.template.from_file])
    if _gap(source, template, vertices) > _CLEARLY_WORSE * gap:
        return None
    found = fit.on_template()[0].nearest_vertices(fit.template.faces, fit.template.vertices)[fit.source.from_file]
    partners = template.sound_rows[fit.template.to_file[found]]
    confidences = [side.laid_out.confidence[side.laid_out.surface.from_file] for side in sides]
    return Detail(
        Patch(template.rows, template.weights, template.sound_rows, confidences[0]),
        Patch(source.rows, source.weights * (found != UNMATCHED), partners, confidences[1]),
        vertices,
        fit.is_present[fit.template.from_file] | bool(own.is_jointed),  # a hand has no inside that the whole overlooks
    )


def _labelled(mesh: PreparedMesh, model: str, device: str) -> TargetMap | None:
    """By one pass of the network: the whole has given the cut-out its scale, its side and its outside."""
    from meshcorr.matching.methods.model import ModelMethod  # whose correspondences in turn ask for these details

    if (key := (_labelled, model)) not in mesh.work:
        predictor, found = ModelMethod(model, "fit", device).predictor, None
        proxy, reference = make_proxy(mesh.surface, _PROXY_VERTICES), predictor.reference
        stand_in = Mesh(proxy.in_file(proxy.vertices), proxy.faces, model, scale=proxy.scale)
        seen = predictor.first_sight(PreparedMesh(stand_in))._replace(surface=mesh.surface)
        if orientation(seen.proxy, *likeliest_positions(seen.soft, reference), reference) > _LEAST_ORIENTATION:
            found = TargetMap(predictor.refiner.refine(seen, "fit"), reference, predictor.model.priors, device)
        mesh.work[key] = found
    return mesh.work[key]


def _outside_only(labelled: TargetMap) -> TemplateMap:
    """Without what the fitted reference does not follow, so that the warp only carries that along.

    Or a mouth's inside would be drawn out through the cheek, to the inside of the other's hair.
    """
    forward, surface = labelled.forward, labelled.forward.surface
    laid = replace(labelled.reference, vertices=labelled.laid_on)
    points, gaps = ClosestPoints(laid.vertices, laid.faces).find(surface.vertices)
    facing = np.vecdot(points.interpolate(laid.faces, laid.normals), surface.normals)
    faces = np.where((gaps < _OFF_THE_SKIN) & (facing > _FACING_AWAY), forward.points.faces, UNMATCHED)
    return replace(forward, points=forward.points._replace(faces=faces))


def _pins_within(wholes: Sequence[Whole], cuts: Sequence[CutOut]) -> Bools | None:
    """(P,) those with an end on each cut-out; None if one leads out of a core, and so says that the cut is wrong."""
    is_on, is_in_core = np.zeros((2, 2, len(wholes[0].pins)), bool)
    for end, (whole, cut) in enumerate(zip(wholes, cuts, strict=True) if is_on.size else ()):
        mesh = cut.mesh.mesh
        points, gaps = ClosestPoints(mesh.vertices, mesh.faces).find(cut.side * whole.pins)
        is_on[end] = gaps < PIN_GAP
        is_in_core[end] = is_on[end] & (points.interpolate(mesh.faces, cut.weights[:, None])[:, 0] > 0.5)
    return None if (is_in_core.any(axis=0) & ~is_on.all(axis=0)).any() else is_on[0] & is_on[1]


def _gap(source: CutOut, template: CutOut, vertices: Floats) -> float:
    """The mean distance from the source's core to the template's cut-out, with that at the (R, 3) `vertices`."""
    surface = source.mesh.surface
    _, gaps = ClosestPoints(vertices, template.mesh.mesh.faces).find(source.in_whole(surface, surface.vertices))
    return float(np.average(gaps, weights=surface.vertex_areas * source.weights[surface.to_file] + 1e-12))
