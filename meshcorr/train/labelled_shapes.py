"""What `train` learns from: shapes with labels from their truth, or from matching them with each other."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from meshcorr.core.maps import GroundTruth
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.surface import Surface
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.datasets.truth import TruthFinder, UnrelatedTruth
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.extent import is_all_of, labelled_share
from meshcorr.geometry.proxy import nearest_on_proxy, remeshed
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.synthesize.variants import MOST_UNCHANGED_VERTICES
from meshcorr.train.augmentation import Variants
from meshcorr.train.examples import Example, LabelledShape
from meshcorr.train.loader import ExampleMaker
from meshcorr.train.self_labeling import self_labels

_Loader: TypeAlias = Callable[[int], LabelledShape]
"""From a position among the names."""


def examples_for(
    model: Model, collection: ShapeCollection, fitted: Sequence[str], held_out: Sequence[str], progress: Progress
) -> tuple[ExampleMaker, list[Example]]:
    """The training examples by position and variant, and the examples to validate on."""
    names, loader = [*fitted, *held_out], _self_labelled if model.training.self_labelled else _from_truth
    load = loader(model, collection, names, progress)

    def plain(position: int, variant: int = 0) -> Example:
        name, (surface, truth, features) = names[position], load(position)
        shape = collection.stored_shape(name, model.settings)
        # Self-labelling, a part's true scale and a coarser copy each give another surface than the cache has.
        if not shape or not _is_same(shape.surface, surface):
            shape = make_shape(collection.mesh(name), model.settings, surface)
        return Example.exact(with_features(shape, features), truth)

    make = Variants(load, clean(model.labelled), model) if model.training.augment else plain
    return make, [plain(len(fitted) + place) for place in range(len(held_out))]


def _is_same(one: Surface, other: Surface) -> bool:
    """But for rounding, as a cache may come from another machine."""
    return np.array_equal(one.faces, other.faces) and np.allclose(one.vertices, other.vertices)


def is_learnt_coarser(surface: Surface, model: Model) -> bool:
    """Whether it is so fine that a coarser copy serves the model as well, as a shape or as its reference."""
    return model.takes_any_triangulation and len(surface.vertices) > 2 * MOST_UNCHANGED_VERTICES


def _self_labelled(model: Model, collection: ShapeCollection, names: list[str], progress: Progress) -> _Loader:
    labelled_shapes = {
        name: LabelledShape(surface, truth, feature_values(collection.mesh(name), surface, model.features))
        for name, (surface, truth) in self_labels(names, collection.mesh, model.reference, progress).items()
    }
    kept = list(labelled_shapes.values())  # they take the turns of the shapes that were left out
    return lambda position: labelled_shapes.get(names[position], kept[position % len(kept)])


def _from_truth(model: Model, collection: ShapeCollection, names: list[str], progress: Progress) -> _Loader:
    finder = TruthFinder(collection, model.reference, model.reference_marks, model.training.truth)
    on_stand_in = nearest_on_proxy(finder.reference_surface, clean(model.stand_in)) if model.stand_in else None

    def read(name: str) -> tuple[Mesh, Surface, GroundTruth]:
        surface = clean(mesh := collection.mesh(name))
        return mesh, surface, finder.find(name, mesh, surface)

    def load(position: int) -> LabelledShape:
        mesh, surface, truth = read(names[position])
        if is_learnt_coarser(surface, model):
            surface, truth = _coarsened(surface, truth)
        if model.training.parts and not mesh.scale:
            surface = _at_true_scale(surface, truth, finder.reference_surface)
        if on_stand_in:
            labels, distances = (values[truth.target] for values in on_stand_in)
            is_kept = np.isfinite(distances)  # the stand-in has no small components
            truth = GroundTruth(truth.source[is_kept], labels[is_kept])
        return LabelledShape(surface, truth, feature_values(mesh, surface, model.features))

    # Shapes are loaded when their turn comes, but a bad one must not end the training an hour in.
    for name in tracked(names, "Checking shapes", progress):
        try:
            mesh, surface, _ = read(name)
        except UnrelatedTruth as error:
            if collection.has_truth_files or collection.views:
                raise
            raise UnrelatedTruth(f"{error}. To train without truth, pass --self-label") from error
        feature_values(mesh, surface, model.features)
    return load


def _coarsened(surface: Surface, truth: GroundTruth) -> tuple[Surface, GroundTruth]:
    """As fine as the network ever sees a shape. Each vertex has the truth of the nearest one that had any."""
    proxy = remeshed(surface, MOST_UNCHANGED_VERTICES)
    nearest, distances = (values[truth.source] for values in nearest_on_proxy(surface, proxy))
    order = np.argsort(distances)[: np.isfinite(distances).sum()]
    vertices, first = np.unique(nearest[order], return_index=True)
    return proxy, GroundTruth(vertices, truth.target[order[first]])


def _at_true_scale(surface: Surface, truth: GroundTruth, reference: Surface) -> Surface:
    if is_all_of(surface, reference.vertices[truth.target], reference):
        return surface
    images, is_known = np.zeros_like(surface.vertices), np.zeros(len(surface.vertices))
    images[truth.source], is_known[truth.source] = reference.vertices[truth.target], 1
    return surface.with_area(labelled_share(surface, images, is_known))
