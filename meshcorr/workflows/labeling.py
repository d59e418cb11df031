"""A model at work: meshes in, maps to its reference out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.surface import Surface
from meshcorr.formats.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.coherence import coherence
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.topology import same_degrees
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.filters import MapFilter
from meshcorr.workflows.inputs import PathLike

_LEAST_COHERENCE = 0.6


class Labeled(NamedTuple):
    surface: Surface
    labels: dict[str, Ints]
    """For each refinement, and for `none`, the (V,) vertex of the reference's surface."""


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else read_model(Path(model))


class Labeling:
    def __init__(self, model: Model, device: torch.device, stored_distances: Floats | None = None) -> None:
        self.model, self._device = model, device
        self.reference = Geodesics(clean(model.reference), stored_distances)
        self._labeler = build_labeler(model, len(self.reference.surface.vertices), device)
        self._filter = MapFilter(self.reference, device)

    def label(self, mesh: Mesh, refinements: Sequence[str]) -> Labeled:
        shape = make_shape(mesh, self.model.settings)
        soft = soft_labels(self._labeler, to_tensors(shape, self._device))
        labels = {"none": soft.labels[:, 0]}
        for method in refinements:
            if method not in labels:
                labels[method] = self._filter.refine(Geodesics(shape.surface), soft, method)
        return Labeled(shape.surface, labels)

    def point_map(self, mesh: Mesh, refinement: str) -> PointMap:
        """The map from `mesh` to the reference, unless the model cannot label such a mesh."""
        surface, labels = self.label(mesh, [refinement])
        reference = self.reference.surface
        share = coherence(surface.vertices, reference.vertices[labels["none"]])
        if share < _LEAST_COHERENCE and not same_degrees(surface.faces, reference.faces):
            raise MeshcorrError(
                f"{mesh.name}: {self.model.name} cannot label it: only {share:.0%} of neighbouring vertices get "
                f"neighbouring labels. A {self.model.arch} model knows only the triangulation that it was trained on"
            )
        return PointMap.from_labels(labels[refinement], mesh, surface, self.model.reference, reference)
