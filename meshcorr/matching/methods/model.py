"""Matching with a trained model: its network labels each mesh, and the map goes through its reference."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.device import device_name
from meshcorr.core.maps import Pins, SoftMap, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.settings import DIFFUSION_SIZES
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.core.verdict import Verdict
from meshcorr.formats.inputs import PathLike, as_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.extent import WIDE_OPENING, guessed_share, labelled_share, widest_opening
from meshcorr.geometry.proxy import is_disconnected, make_proxy, remeshed
from meshcorr.geometry.topology import same_degrees
from meshcorr.matching.acceptance import AS_SMALL_PART, BY_MODEL, Rejection, grade, judge_labels
from meshcorr.matching.methods import TargetMap
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.matching.refinements import Prediction, Refiner
from meshcorr.models.predictor import predictor
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.fit import Fitter
from meshcorr.refine.lifting import pins_on, placed_on_proxy
from meshcorr.refine.soft_points import likeliest_positions
from meshcorr.synthesize.variants import MOST_UNCHANGED_VERTICES

_SAME_POSITION = 1e-4  # of the square root of the area: what exporters lose by rounding
_SECOND_TRY = (0.25, 0.975)  # agreements: below, it is another kind of shape, and above, there is nothing to gain
_PERHAPS_INSIDE_OUT = 0.85  # an agreement
_LEAST_IF_DRESSED = 0.9  # a guessed share: the normals of a cape or a skirt do not cancel, and it is no part
_MOST_SHARE = 1.25  # labels that claim more are of another kind of shape, and not worth asking for again
_SAME_SHARE = 0.25  # in its logarithm: what training allows for


class ModelMethod:
    """The `Method` of one model with one refinement. Unless it `refuses`, it gives out labels however poor."""

    def __init__(self, model: Model | PathLike, refinement: str, device: str, refuses: bool = True) -> None:
        self.predictor = _kept_predictor(as_model(model), device)
        self.predictor.refiner.check(refinement)
        self._refinement, self._refuses, self._key = refinement, refuses, (self.predictor, refinement, refuses)

    def refinement_for(self, surface: Surface) -> str:
        """`auto` is pmf on the reference's own triangulation, where it finds the exact vertex, or else the fit."""
        if self._refinement != "auto":
            return self._refinement
        is_bound = not self.predictor.model.takes_any_triangulation
        return "pmf" if is_bound or self.predictor.is_native(surface) else "fit"

    def prepare(self, mesh: PreparedMesh) -> Rejection | None:
        if self._key not in mesh.work:
            found: TemplateMap | TargetMap | Rejection
            found = self.predictor.as_reference(mesh.surface) or self._labelled(mesh, None)
            if not isinstance(found, Rejection):
                found = TargetMap(found, self.predictor.reference, self.predictor.model.priors.is_jointed)
            mesh.work[self._key] = found
        return found if isinstance(found := mesh.work[self._key], Rejection) else None

    def as_target(self, mesh: PreparedMesh) -> TargetMap:
        return mesh.work[self._key]

    def propose(self, source: PreparedMesh, target: PreparedMesh, pins: Pins | None) -> TemplateMap | Rejection:
        return self._labelled(source, pins) if pins else self.prepare(source) or self.as_target(source).forward

    def _labelled(self, mesh: PreparedMesh, pins: Pins | None) -> TemplateMap | Rejection:
        predictor, model, verdict = self.predictor, self.predictor.model, None
        if not pins and predictor not in mesh.work:  # another refinement may have asked already
            mesh.work[predictor] = predictor.predict(mesh.mesh, mesh.surface)
        prediction = predictor.predict(mesh.mesh, mesh.surface, pins) if pins else mesh.work[predictor]
        is_at_home = not (model.takes_any_triangulation or model.training.parts) and predictor.is_native(mesh.surface)
        if self._refuses and not is_at_home:
            quality, proxy = prediction.fit().quality, prediction.proxy
            given = Verdict(mesh.mesh.name, model.name, grade(quality), quality, share=proxy.area, scale=proxy.scale)
            if isinstance(judged := judge_labels(given, model, prediction.surface, predictor.reference), Rejection):
                return judged
            verdict = judged
        return replace(predictor.refiner.refine(prediction, self.refinement_for(mesh.surface)), verdict=verdict)


class Predictor:
    """Asks a model's network about meshes: at the right scale, on suitable triangles, and again if in doubt."""

    def __init__(self, model: Model, device: str) -> None:
        self.model, device = model, device_name(device, is_light=model.arch in DIFFUSION_SIZES)
        self.reference = clean(model.labelled)
        """What the labels are on: the stand-in, if the model has one."""
        self.refiner = Refiner(model, self.reference, device)
        self._own_reference = clean(model.reference) if model.stand_in else self.reference
        self._network = predictor(model, self.reference, device)
        self._vertex_count = int(TUNED_VERTEX_COUNT / self.reference.coarseness**2)

    def as_reference(self, surface: Surface) -> TemplateMap | None:
        """The exact map, if `surface` is the model's reference itself, perhaps renumbered or split at its seams."""
        if len(surface.vertices) != len(own := self._own_reference.vertices):
            return None
        gaps, nearest = KDTree(own).query(surface.vertices, distance_upper_bound=_SAME_POSITION)
        if not np.isfinite(gaps).all():
            return None
        points = placed_on_proxy(self._own_reference, self.reference).points
        return TemplateMap(surface, points.at(nearest), np.ones(len(nearest)))

    def is_native(self, surface: Surface) -> bool:
        """Whether it has the reference's triangulation, and the network can be run on that."""
        is_too_fine = self.model.takes_any_triangulation and len(surface.vertices) > MOST_UNCHANGED_VERTICES
        return not is_too_fine and same_degrees(surface.faces, self.reference.faces)

    def predict(self, mesh: Mesh, surface: Surface, pins: Pins | None = None) -> Prediction:
        if self.is_native(surface):
            return self._ask(mesh, surface, surface, pins)
        predictions = [first := self._ask_to_scale(mesh, surface, pins)]
        if not self.model.takes_any_triangulation:
            return first
        # An open sheet has no inside to tell its front by, and its file may be wound either way.
        if self.model.training.parts and first.agreement < _PERHAPS_INSIDE_OUT and guessed_share(surface) < 1:
            predictions.append(self._ask_to_scale(mesh, _inside_out(surface), pins))
        best = max(predictions, key=lambda prediction: prediction.agreement)
        # Unusual triangles can mislead the network over a whole limb, and others seldom do so in the same place.
        if _SECOND_TRY[0] < best.agreement < _SECOND_TRY[1]:
            takes_components = self.model.training.parts and is_disconnected(best.surface)
            proxy = remeshed(best.surface if takes_components else best.proxy, self._vertex_count, seed=1)
            predictions.append(self._ask(mesh, best.surface, proxy, pins))
        best = max(predictions, key=lambda prediction: prediction.agreement)
        is_poor = not BY_MODEL.is_met(best.fit().quality)
        if is_poor and self.model.training.parts and not mesh.scale and widest_opening(surface) > WIDE_OPENING:
            return self._as_small_part(mesh, surface, pins) or best
        return best

    def _as_small_part(self, mesh: Mesh, surface: Surface, pins: Pins | None) -> Prediction | None:
        """A head is nearly closed, so it is guessed to be nearly whole, and labels at that scale say nothing."""
        sure = []
        for share in self.model.priors.small_parts:
            small = surface.with_area(share)
            prediction = self._rescaled(self._ask(mesh, small, make_proxy(small, self._vertex_count), pins), pins)
            if prediction.proxy.area < 2 * share and AS_SMALL_PART.is_met(prediction.fit().quality):
                sure.append(prediction)
        return max(sure, key=lambda prediction: prediction.agreement, default=None)

    def _ask_to_scale(self, mesh: Mesh, surface: Surface, pins: Pins | None) -> Prediction:
        """Unless the scale is stated, the labels give it, and they are asked for again if the guess was far off."""

        def ask(surface: Surface) -> Prediction:
            takes_proxy = self.model.takes_any_triangulation
            return self._ask(mesh, surface, make_proxy(surface, self._vertex_count) if takes_proxy else surface, pins)

        if mesh.scale or not self.model.training.parts:
            return ask(surface)
        share = guessed_share(surface)
        is_dressed = share > _LEAST_IF_DRESSED and is_disconnected(surface)
        guessed = ask(surface.with_area(1 if is_dressed else share))
        scaled = self._rescaled(guessed, pins)
        if abs(np.log(scaled.proxy.area / guessed.proxy.area)) < _SAME_SHARE or scaled.proxy.area > _MOST_SHARE:
            return scaled
        return self._rescaled(ask(scaled.surface), pins)

    def _rescaled(self, prediction: Prediction, pins: Pins | None) -> Prediction:
        surface, proxy, soft, *_ = prediction
        share = labelled_share(proxy, *likeliest_positions(soft, self.reference))
        if share == proxy.area:
            return prediction
        proxy = proxy.with_area(share)
        return self._prediction(surface.with_area(surface.area * (surface.scale / proxy.scale) ** 2), proxy, soft, pins)

    def _ask(self, mesh: Mesh, surface: Surface, proxy: Surface, pins: Pins | None) -> Prediction:
        features = feature_values(mesh, proxy, self.model.features)
        shape = with_features(make_shape(mesh, self.model.settings, proxy), features)
        return self._prediction(surface, proxy, self._network(shape), pins)

    def _prediction(self, surface: Surface, proxy: Surface, soft: SoftMap, pins: Pins | None) -> Prediction:
        positions, trust = likeliest_positions(soft, self.reference)
        points = cache(lambda: self._on_reference.find(positions)[0])
        fit = cache(lambda: self._fitter.fit(proxy, points(), trust, pins_on(proxy, surface, pins)))
        return Prediction(surface, proxy, soft, points, fit)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.reference, self.model.priors.rounds, parts=self.model.training.parts)

    @cached_property
    def _on_reference(self) -> ClosestPoints:
        return ClosestPoints(self.reference.vertices, self.reference.faces)


def _inside_out(surface: Surface) -> Surface:
    return replace(surface, faces=np.ascontiguousarray(surface.faces[:, ::-1]))


_kept_predictor = lru_cache(8)(Predictor)
