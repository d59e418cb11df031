"""From a network's prediction to points on its reference: one function for each choice of `--refine`."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import SoftMap, TemplateMap
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import Surface
from meshcorr.geometry.geodesics import MAX_ALL_PAIRS_VERTICES, Geodesics
from meshcorr.refine.filters import MapFilter
from meshcorr.refine.fit import Fit
from meshcorr.refine.lifting import lift
from meshcorr.refine.small_components import with_small_components_settled
from meshcorr.refine.soft_points import support


class Prediction(NamedTuple):
    """A network's labels for one surface. The functions compute their result once, if it is wanted."""

    surface: Surface
    """The mesh's own, scaled as a share of the whole and facing outward."""
    proxy: Surface
    """What the network saw."""
    soft: SoftMap
    spectrum: Spectrum | None
    """Of the proxy at the scale that the network saw."""
    points: Callable[[], FacePoints]
    fit: Callable[[], Fit]

    @property
    def agreement(self) -> float:
        return self.fit().quality.agreement


class Refiner:
    """Improves the predictions of one model, and carries them from the proxy to the mesh's own vertices."""

    def __init__(self, model: Model, reference: Surface, device: str) -> None:
        self.model, self.reference, self._device = model, reference, device

    @cached_property
    def filter(self) -> MapFilter:
        return MapFilter(Geodesics(self.reference), self._device)

    def check(self, refinement: str) -> None:
        if refinement == "bayes" and len(self.reference.vertices) > MAX_ALL_PAIRS_VERTICES:
            raise MeshcorrError(
                f"{self.model.name}: bayes takes a reference of at most {MAX_ALL_PAIRS_VERTICES} vertices"
            )

    def refine(self, prediction: Prediction, refinement: str) -> TemplateMap:
        points, fitted = _REFINEMENTS[refinement](self, prediction)
        on_proxy = TemplateMap(prediction.proxy, points, support(prediction.soft, self.reference, points), fitted)
        lifted = lift(on_proxy, prediction.surface, self.reference)
        return with_small_components_settled(lifted, self.reference, self.model.priors)


_Refined = tuple[FacePoints, Floats | None]
"""The proxy's (V,) points on the reference, and the reference's (L, 3) vertices on the proxy if they were fitted."""


def _fitted(refiner: Refiner, prediction: Prediction) -> _Refined:
    return prediction.fit().points, prediction.fit().vertices


def _filtered(name: str, refiner: Refiner, prediction: Prediction) -> _Refined:
    labels = refiner.filter.refine(Geodesics(prediction.proxy), prediction.soft, name)
    return FacePoints.at_vertices(refiner.reference.faces, labels), None


def _raw(refiner: Refiner, prediction: Prediction) -> _Refined:
    if refiner.model.takes_any_triangulation:
        return prediction.points(), None
    return FacePoints.at_vertices(refiner.reference.faces, prediction.soft.labels[:, 0]), None


_REFINEMENTS: dict[str, Callable[[Refiner, Prediction], _Refined]] = {
    "fit": _fitted,
    "pmf": partial(_filtered, "pmf"),
    "bayes": partial(_filtered, "bayes"),
    "none": _raw,
}
