"""What `train` learns from: shapes with labels from their truth, or from matching them with each other."""

from collections.abc import Callable, Sequence

import numpy as np

from meshcorr.core.maps import GroundTruth
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.surface import Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.extent import labelled_share
from meshcorr.geometry.proxy import nearest_on_proxy, remeshed
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.synthesize.variants import MOST_UNCHANGED_VERTICES
from meshcorr.train.examples import Example, Lesson
from meshcorr.train.feed import ExampleMaker
from meshcorr.workflows.augmentation import Variants
from meshcorr.workflows.collection import ShapeCollection
from meshcorr.workflows.self_labeling import self_labels
from meshcorr.workflows.truth import TruthFinder


def examples_for(
    model: Model, collection: ShapeCollection, fitted: Sequence[str], held_out: Sequence[str], progress: Progress
) -> tuple[ExampleMaker, list[Example]]:
    """The training examples by position and variant, and the examples to validate on."""
    load = _loader(model, collection, [*fitted, *held_out], progress)

    def plain(position: int, variant: int = 0) -> Example:
        name, (surface, truth, features) = [*fitted, *held_out][position], load(position)
        shape = collection.stored_shape(name, model.settings)
        # Self-labelling, a part's true scale and a coarser copy each give another surface than the cache has.
        if not shape or not _is_same(shape.surface, surface):
            shape = make_shape(collection.mesh(name), model.settings, surface)
        return Example.exact(with_features(shape, features), truth)

    make = Variants(load, clean(model.reference), model) if model.training.augment else plain
    return make, [plain(len(fitted) + place) for place in range(len(held_out))]


def _is_same(one: Surface, other: Surface) -> bool:
    """But for rounding, as a cache may come from another machine."""
    return np.array_equal(one.faces, other.faces) and np.allclose(one.vertices, other.vertices)


def _loader(model: Model, collection: ShapeCollection, names: list[str], progress: Progress) -> Callable[[int], Lesson]:
    if model.training.self_labelled:
        lessons = {
            name: Lesson(surface, truth, feature_values(collection.mesh(name), surface, model.features))
            for name, (surface, truth) in self_labels(names, collection.mesh, model.reference, progress).items()
        }
        kept = list(lessons.values())  # they take the turns of the shapes that were left out
        return lambda position: lessons.get(names[position], kept[position % len(kept)])

    finder = TruthFinder(collection, model.reference, model.reference_marks, model.training.truth)

    def load(position: int, only_checks: bool = False) -> Lesson:
        mesh = collection.mesh(names[position])
        surface = clean(mesh)
        truth = finder.find(names[position], mesh, surface)
        if model.takes_any_triangulation and len(surface.vertices) > 2 * MOST_UNCHANGED_VERTICES and not only_checks:
            surface, truth = _coarsened(surface, truth)
        if model.training.parts and not mesh.scale and not only_checks:
            surface = _at_true_scale(surface, truth, finder.reference_surface)
        return Lesson(surface, truth, feature_values(mesh, surface, model.features))

    # Shapes are loaded when their turn comes, but a bad one must not end the training an hour in.
    for position in tracked(range(len(names)), "Checking shapes", progress):
        load(position, only_checks=True)
    return load


def _coarsened(surface: Surface, truth: GroundTruth) -> tuple[Surface, GroundTruth]:
    """As fine as the network ever sees a shape. Each vertex has the truth of the nearest one that had any."""
    proxy = remeshed(surface, MOST_UNCHANGED_VERTICES)
    nearest, distances = (values[truth.source] for values in nearest_on_proxy(surface, proxy))
    order = np.argsort(distances)[: np.isfinite(distances).sum()]
    vertices, first = np.unique(nearest[order], return_index=True)
    return proxy, GroundTruth(vertices, truth.target[order[first]])


def _at_true_scale(surface: Surface, truth: GroundTruth, reference: Surface) -> Surface:
    images, is_known = np.zeros_like(surface.vertices), np.zeros(len(surface.vertices))
    images[truth.source], is_known[truth.source] = reference.vertices[truth.target], 1
    return surface.with_area(labelled_share(surface, images, is_known))
