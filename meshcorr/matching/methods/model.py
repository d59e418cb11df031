"""Matching with a trained model: its network labels each mesh, and the map goes through its reference."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.device import device_name
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import Pins, SoftMap, TemplateMap
from meshcorr.core.model import Model
from meshcorr.core.points import UNMATCHED
from meshcorr.core.settings import DIFFUSION_SIZES
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.core.verdict import Verdict
from meshcorr.formats.inputs import PathLike, as_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.coherence import orientation
from meshcorr.geometry.extent import WIDE_OPENING, guessed_share, is_all_of, labelled_share, widest_opening
from meshcorr.geometry.proxy import is_disconnected, remeshed
from meshcorr.geometry.topology import same_degrees
from meshcorr.matching.acceptance import AS_SMALL_PART, BY_MODEL, Rejection, grade, judge_labels, judged_quality
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.methods import TargetMap, pins_onto
from meshcorr.matching.methods.direct import Labelled, direct_map
from meshcorr.matching.methods.views import at_guessed_scale, proxy_of, shape_of
from meshcorr.matching.prepared import PreparedMesh, mirror_image
from meshcorr.matching.refinements import Prediction, Refiner
from meshcorr.models.predictor import predictor
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.refine.fit import Fitter
from meshcorr.refine.lifting import lift, pins_on, placed_on_proxy
from meshcorr.refine.soft_points import likeliest_positions
from meshcorr.synthesize.variants import MOST_UNCHANGED_VERTICES

_SAME_POSITION = 1e-4  # of the square root of the area: what exporters lose by rounding
_SECOND_TRY = (0.25, 0.975)  # agreements: below, it is another kind of shape, and above, there is nothing to gain
_PERHAPS_INSIDE_OUT = 0.85  # an agreement
_CLEARLY_MORE = 0.05  # agreement: a head with a mouth's inside has about the same either way
_MOST_SHARE = 1.25  # labels that claim more are of another kind of shape, and not worth asking for again
_SAME_SHARE = 0.25  # in its logarithm: what training allows for


class ModelMethod:
    """The `Method` of one model with one refinement. Unless it `refuses`, it gives out labels however poor."""

    def __init__(self, model: Model | PathLike, refinement: str, device: str, refuses: bool = True) -> None:
        self.model, self._device, self._refinement, self._refuses = as_model(model), device, refinement, refuses
        self._key = self.model, device, refinement, refuses

    @cached_property
    def predictor(self) -> "Predictor":
        found = _kept_predictor(self.model, self._device, False)
        found.refiner.check(self._refinement)
        return found

    def refinement_for(self, surface: Surface) -> str:
        """`auto` is pmf on the reference's own triangulation, where it finds the exact vertex, or else the fit."""
        if self._refinement != "auto":
            return self._refinement
        return "pmf" if not self.model.takes_any_triangulation or self.predictor.is_native(surface) else "fit"

    def trust(self, mesh: PreparedMesh) -> float:
        """The mean probability of the labels at first sight, which costs no fit; 0 once they have been rejected."""
        if isinstance(mesh.work.get(self._key), Rejection):
            return 0.0
        if self.predictor.as_reference(mesh.surface):
            return 1.0
        return self.predictor.trust(self.predictor.first_sight(mesh))

    def prepare(self, mesh: PreparedMesh) -> Rejection | None:
        if self._key not in mesh.work:
            found: TemplateMap | TargetMap | Rejection
            found = self.predictor.as_reference(mesh.surface) or self._labelled(mesh, None)
            if not isinstance(found, Rejection):
                found = TargetMap(found, self._predictor_for(mesh).reference, self.model.priors, self._device)
            mesh.work[self._key] = found
        return found if isinstance(found := mesh.work[self._key], Rejection) else None

    def as_target(self, mesh: PreparedMesh) -> TargetMap:
        return mesh.work[self._key]

    def propose(self, source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None) -> Correspondence | Rejection:
        if is_mirrored := self._predictor_for(source) is not self._predictor_for(target):  # a left hand and a right
            source = source.mirrored
            source.work[self.model, "side"] = target.work[self.model, "side"]
        onto = self.as_target(target)
        if pins:
            forward = self._labelled(source, pins_onto(onto, pins, source, target))
        else:
            forward = self.prepare(source) or self.as_target(source).forward
        if isinstance(forward, Rejection):
            return forward
        found = Correspondence(source, forward, target, onto, is_mirrored)
        # A part has no place for the rest of a whole, which only the reference can tell.
        can_go_direct = forward.fitted is not None and onto.forward.fitted is not None and onto.forward.surface.is_whole
        return self._direct(found, pins) if can_go_direct and not self.model.priors.keeps_proportions else found

    def _direct(self, found: Correspondence, pins: PinPairs | None) -> Correspondence:
        source, target, through = found.source, found.target, found.onto
        own, other = (self._predictor_for(mesh).labelled(mesh) for mesh in (source, target))
        if (key := (self._key, "direct")) not in target.work:
            itself = placed_on_proxy(through.forward.surface, other.proxy)
            itself = replace(itself, confidence=through.forward.confidence, verdict=through.forward.verdict)
            target.work[key] = TargetMap(itself, other.proxy, through.priors, through.device)
        onto, surface = target.work[key], found.forward.surface
        own_pins = pins_on(own.proxy, surface, pins_onto(onto, pins, source, target))
        on_proxy = direct_map(own, other, own_pins, bool(self.model.priors.is_jointed))
        forward = lift(on_proxy, surface, other.proxy)
        faces = np.where(found.forward.points.faces == UNMATCHED, UNMATCHED, forward.points.faces)
        forward = replace(found.forward, points=forward.points._replace(faces=faces), fitted=forward.fitted)
        return replace(
            found, forward=forward, onto=onto, labelled=(TargetMap(found.forward, through.reference), through)
        )

    def _predictor_for(self, mesh: PreparedMesh) -> "Predictor":
        """A model of either side gives a right hand a left one's labels, which only the mirrored reference fits."""
        if not self.model.priors.either_side:
            return self.predictor
        if (key := (self.model, "side")) not in mesh.work:
            seen, reference = self.predictor.first_sight(mesh), self.predictor.reference
            mesh.work[key] = orientation(seen.proxy, *likeliest_positions(seen.soft, reference), reference) < 0
        return _kept_predictor(self.model, self._device, True) if mesh.work[key] else self.predictor

    def _labelled(self, mesh: PreparedMesh, pins: Pins | None) -> TemplateMap | Rejection:
        predictor, model, verdict = self._predictor_for(mesh), self.model, None
        prediction = predictor.predict(mesh, pins)
        is_at_home = not (model.takes_any_triangulation or model.training.parts) and predictor.is_native(mesh.surface)
        if self._refuses and not is_at_home:
            quality, proxy = prediction.fit().quality, prediction.proxy
            given = Verdict(mesh.mesh.name, model.name, grade(judged_quality(quality, model)), quality)
            given = replace(given, share=proxy.area, scale=proxy.scale)
            judged = judge_labels(given, model, predictor.trust(prediction), prediction.surface, predictor.reference)
            if isinstance(judged, Rejection):
                return judged
            verdict = judged
        return replace(predictor.refiner.refine(prediction, self.refinement_for(mesh.surface)), verdict=verdict)


class Predictor:
    """Asks a model's network about meshes: at the right scale, on suitable triangles, and again if in doubt."""

    def __init__(self, model: Model, device: str, is_mirrored: bool = False) -> None:
        self.model, device = model, device_name(device, is_light=model.arch in DIFFUSION_SIZES)
        self.reference = clean(mirror_image(model.labelled) if is_mirrored else model.labelled)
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

    def first_sight(self, mesh: PreparedMesh, pins: Pins | None = None) -> Prediction:
        if self.is_native(mesh.surface):
            return self._ask(mesh, mesh.surface, mesh.surface, pins)
        return self._on_proxy(mesh, at_guessed_scale(mesh) if self.model.training.parts else mesh.surface, pins)

    def predict(self, mesh: PreparedMesh, pins: Pins | None = None) -> Prediction:
        """The best that the network can do."""
        if pins:
            return self._best(mesh, pins)
        if self not in mesh.work:  # another refinement may have asked already
            mesh.work[self] = self._best(mesh, None)
        return mesh.work[self]

    def trust(self, prediction: Prediction) -> float:
        """The mean probability of its labels."""
        trust = likeliest_positions(prediction.soft, self.reference)[1]
        return float(np.average(trust, weights=prediction.proxy.vertex_areas))

    def labelled(self, mesh: PreparedMesh) -> Labelled:
        best = self.predict(mesh)
        spectrum = best.spectrum if best.proxy.is_whole else None
        return Labelled(best.proxy, *likeliest_positions(best.soft, self.reference), spectrum)

    def _best(self, mesh: PreparedMesh, pins: Pins | None) -> Prediction:
        first, surface, takes_parts = self.first_sight(mesh, pins), mesh.surface, self.model.training.parts
        if self.is_native(surface):
            return first
        predictions = [first := self._to_scale(mesh, first, pins)]
        if not self.model.takes_any_triangulation:
            return first
        # An open sheet has no inside to tell its front by, and its file may be wound either way.
        if takes_parts and first.agreement < _PERHAPS_INSIDE_OUT and guessed_share(surface) < 1:
            turned = self._on_proxy(mesh, _inside_out(at_guessed_scale(mesh)), pins)
            if (turned := self._to_scale(mesh, turned, pins)).agreement > first.agreement + _CLEARLY_MORE:
                predictions.append(turned)
        best = max(predictions, key=lambda prediction: prediction.agreement)
        # Unusual triangles can mislead the network over a whole limb, and others seldom do so in the same place.
        if _SECOND_TRY[0] < best.agreement < _SECOND_TRY[1] and self.model.priors.keeps_proportions:
            takes_components = takes_parts and is_disconnected(best.surface)
            proxy = remeshed(best.surface if takes_components else best.proxy, self._vertex_count, seed=1)
            predictions.append(self._ask(mesh, best.surface, proxy, pins))
        best = max(predictions, key=lambda prediction: prediction.agreement)
        is_poor = not BY_MODEL.is_met(best.fit().quality)
        if is_poor and takes_parts and not mesh.mesh.scale and widest_opening(surface) > WIDE_OPENING:
            return self._as_small_part(mesh, pins) or best
        return best

    def _as_small_part(self, mesh: PreparedMesh, pins: Pins | None) -> Prediction | None:
        """A head is nearly closed, so it is guessed to be nearly whole, and labels at that scale say nothing."""
        sure = []
        for share in self.model.priors.small_parts:
            prediction = self._rescaled(self._on_proxy(mesh, mesh.surface.with_area(share), pins), pins)
            if prediction.proxy.area < 2 * share and AS_SMALL_PART.is_met(prediction.fit().quality):
                sure.append(prediction)
        return max(sure, key=lambda prediction: prediction.agreement, default=None)

    def _to_scale(self, mesh: PreparedMesh, guessed: Prediction, pins: Pins | None) -> Prediction:
        """Unless the scale is stated, the labels give it, and they are asked for again if the guess was far off."""
        if mesh.mesh.scale or not self.model.training.parts:
            return guessed
        scaled = self._rescaled(guessed, pins)
        if abs(np.log(scaled.proxy.area / guessed.proxy.area)) < _SAME_SHARE or scaled.proxy.area > _MOST_SHARE:
            return scaled
        return self._rescaled(self._on_proxy(mesh, scaled.surface, pins), pins)

    def _rescaled(self, prediction: Prediction, pins: Pins | None) -> Prediction:
        surface, proxy, soft, *_ = prediction
        places, trust = likeliest_positions(soft, self.reference)
        if not self.model.priors.keeps_proportions and proxy.is_whole and is_all_of(proxy, places, self.reference):
            return prediction
        if (share := labelled_share(proxy, places, trust)) == proxy.area:
            return prediction
        proxy = proxy.with_area(share)
        surface = surface.with_area(surface.area * (surface.scale / proxy.scale) ** 2)
        return self._prediction(surface, proxy, soft, None, pins)

    def _on_proxy(self, mesh: PreparedMesh, surface: Surface, pins: Pins | None) -> Prediction:
        proxy = proxy_of(mesh, surface, self._vertex_count) if self.model.takes_any_triangulation else surface
        return self._ask(mesh, surface, proxy, pins)

    def _ask(self, mesh: PreparedMesh, surface: Surface, proxy: Surface, pins: Pins | None) -> Prediction:
        shape = shape_of(mesh, proxy, self.model.settings)
        if (key := (proxy, self.model)) not in mesh.work:
            mesh.work[key] = self._network(with_features(shape, feature_values(mesh.mesh, proxy, self.model.features)))
        return self._prediction(surface, proxy, mesh.work[key], shape.spectrum, pins)

    def _prediction(
        self, surface: Surface, proxy: Surface, soft: SoftMap, spectrum: Spectrum | None, pins: Pins | None
    ) -> Prediction:
        labels = cache(lambda: likeliest_positions(soft, self.reference))
        points = cache(lambda: self._on_reference.find(labels()[0])[0])
        fit = cache(lambda: self._fitter.fit(proxy, points(), labels()[1], pins_on(proxy, surface, pins)))
        return Prediction(surface, proxy, soft, spectrum, points, fit)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.reference, self.model.priors.rounds, parts=self.model.training.parts)

    @cached_property
    def _on_reference(self) -> ClosestPoints:
        return ClosestPoints(self.reference.vertices, self.reference.faces)


def _inside_out(surface: Surface) -> Surface:
    return replace(surface, faces=np.ascontiguousarray(surface.faces[:, ::-1]))


_kept_predictor = lru_cache(16)(Predictor)
