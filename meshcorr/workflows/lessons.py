"""What `train` learns from: shapes with labels from their truth, or from matching them with each other."""

from collections.abc import Callable, Sequence

import numpy as np

from meshcorr.core.maps import GroundTruth
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.surface import Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.extent import labelled_share
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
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
        if model.training.self_labelled or (surface.area != 1 and not collection.mesh(name).scale):
            shape = make_shape(collection.mesh(name), model.settings, surface)
        else:
            shape = collection.shape(name, model.settings)
        return Example.exact(with_features(shape, features), truth)

    make = Variants(load, clean(model.reference), model) if model.training.augment else plain
    return make, [plain(len(fitted) + place) for place in range(len(held_out))]


def _loader(model: Model, collection: ShapeCollection, names: list[str], progress: Progress) -> Callable[[int], Lesson]:
    if model.training.self_labelled:
        lessons = {
            name: Lesson(surface, truth, feature_values(collection.mesh(name), surface, model.features))
            for name, (surface, truth) in self_labels(names, collection.mesh, model.reference, progress).items()
        }
        kept = list(lessons.values())  # they take the turns of the shapes that were left out
        return lambda position: lessons.get(names[position], kept[position % len(kept)])

    finder = TruthFinder(collection, model.reference, model.reference_marks, model.training.truth)

    def load(position: int) -> Lesson:
        mesh = collection.mesh(names[position])
        surface = clean(mesh)
        truth = finder.find(names[position], mesh, surface)
        if model.training.parts and not mesh.scale:
            surface = _at_true_scale(surface, truth, finder.reference_surface)
        return Lesson(surface, truth, feature_values(mesh, surface, model.features))

    # Shapes are loaded when their turn comes, but a bad one must not end the training an hour in.
    for position in tracked(range(len(names)), "Checking shapes", progress):
        load(position)
    return load


def _at_true_scale(surface: Surface, truth: GroundTruth, reference: Surface) -> Surface:
    images, is_known = np.zeros_like(surface.vertices), np.zeros(len(surface.vertices))
    images[truth.source], is_known[truth.source] = reference.vertices[truth.target], 1
    return surface.with_area(labelled_share(surface, images, is_known))
