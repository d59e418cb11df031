"""Pairs of surfaces with a known correspondence, and a map between them that was spoiled on purpose."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Ints
from meshcorr.core.maps import GroundTruth, SoftMap
from meshcorr.core.surface import Surface
from meshcorr.core.truth import Marks
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.refine.filters import MapFilter

JITTER_VERTICES = 7  # the true vertex and about one ring around it
OUTLIER_SHARE = 0.2


class NoisyPair(NamedTuple):
    source: Surface
    target: Surface
    truth: GroundTruth
    jittered: Ints
    """(V,) labels drawn from the JITTER_VERTICES nearest to the true one."""
    noisy: Ints
    """(V,) the same, with OUTLIER_SHARE of them sent anywhere."""

    def filtered(self, method, device) -> Ints:
        """Starts from nothing, so that its time includes the distances on both surfaces."""
        map_filter = MapFilter(Geodesics(self.target), str(device))
        return map_filter.refine(Geodesics(self.source), SoftMap.certain(self.noisy), method)


def noisy_pair(source_mesh, target_mesh, pairs=None) -> NoisyPair:
    """`pairs` is the truth in the files' numbering; by default vertex i is vertex i.

    The source's vertices are shuffled, so that a tie broken by index cannot look like skill.
    """
    random, count = np.random.default_rng(0), len(source_mesh.vertices)
    pairs = pairs or Marks.numbering(count).pairs_with(Marks.numbering(count))
    order = random.permutation(count)
    source, target = clean(source_mesh.renumbered(order)), clean(target_mesh)
    truth = GroundTruth(source.from_file[np.argsort(order)[pairs.source]], target.from_file[pairs.target])
    # A vertex that the truth skips borrows the label of the nearest one that it has.
    labels = truth.target[KDTree(source.vertices[truth.source]).query(source.vertices)[1]]
    around = Geodesics(target).nearest(JITTER_VERTICES).neighbors
    jittered = around[labels, random.integers(JITTER_VERTICES, size=len(labels))].astype(np.int64)
    anywhere = random.integers(len(target.vertices), size=len(labels))
    noisy = np.where(random.random(len(labels)) < OUTLIER_SHARE, anywhere, jittered)
    return NoisyPair(source, target, truth, jittered, noisy)
