"""From two meshes' labels to a map between the meshes themselves.

A reference cannot be stretched to a giraffe or a cartoon, but their labels still say which part is which.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import Pins, SoftMap, TemplateMap
from meshcorr.core.priors import SUPPLE_ROUNDS
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import Surface
from meshcorr.functional_maps.search import SearchShape, refined_from
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.preprocess.heat import comparable_descriptors
from meshcorr.refine.fit import Fitter
from meshcorr.refine.soft_points import likeliest_positions

# The weight of a place on the reference beside the spectral route's descriptors, and the eigenfunctions to start from.
_BY_LABELS, _BY_ISOMETRY = (10.0, 40), (3.0, 16)
_ONE_BUILD = 0.15  # the mean difference of two signatures
_NEIGHBORS = 4
_LABEL_ERROR = 0.02


class Labelled(NamedTuple):
    """A proxy with a model's labels."""

    proxy: Surface
    places: Floats
    """(V, 3) on the reference."""
    trust: Floats
    """(V,)"""
    spectrum: Spectrum | None
    """None for a part, whose eigenfunctions are not like the whole's."""


def direct_map(source: Labelled, target: Labelled, pins: Pins | None, is_jointed: bool) -> TemplateMap:
    """Where the source's proxy lies on the target's."""
    if source.spectrum and target.spectrum:
        # Between poses of one build, eigenfunctions can mend what the labels have wrong.
        is_isometric = is_jointed and np.abs(source.spectrum.signature - target.spectrum.signature).mean() < _ONE_BUILD
        weight, size = _BY_ISOMETRY if is_isometric else _BY_LABELS
        shapes = _searchable(source, source.spectrum, weight), _searchable(target, target.spectrum, weight)
        soft = refined_from(*shapes, 3, size)
        places, trust = likeliest_positions(soft, target.proxy)
    else:
        gaps, nearest = KDTree(target.places).query(source.places, _NEIGHBORS)
        weights = np.exp((gaps[:, :1] - gaps) / _LABEL_ERROR) * target.trust[nearest] + 1e-9
        places, trust = likeliest_positions(
            SoftMap(nearest, weights / weights.sum(axis=1, keepdims=True)), target.proxy
        )
        trust *= source.trust / (1 + np.square(gaps[:, 0] / _LABEL_ERROR))
    points, _ = ClosestPoints(target.proxy.vertices, target.proxy.faces).find(places)
    fit = Fitter(target.proxy, SUPPLE_ROUNDS, parts=not source.spectrum).fit(source.proxy, points, trust, pins)
    return TemplateMap(source.proxy, fit.points, np.ones(len(trust)), fit.vertices)


def _searchable(labelled: Labelled, spectrum: Spectrum, weight: float) -> SearchShape:
    descriptors = comparable_descriptors(labelled.proxy, spectrum)
    return SearchShape(labelled.proxy, spectrum, np.hstack([descriptors, weight * labelled.places]))
