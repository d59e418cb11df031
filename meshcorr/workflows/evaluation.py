"""`eval`."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import GroundTruth
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import REFINEMENTS, TRUTHS
from meshcorr.evaluate.figure import FIGURE_FORMATS, draw_curves
from meshcorr.evaluate.results import Evaluation, Result
from meshcorr.evaluate.scores import CURVE_THRESHOLDS, geodesic_errors
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.geometry.cleaning import clean
from meshcorr.workflows.collection import Selection, ShapeCollection
from meshcorr.workflows.inputs import PathLike, as_list, check_choice, paths_among
from meshcorr.workflows.labeling import Labeling, as_model
from meshcorr.workflows.truth import TruthFinder

_PROTOCOL = (
    "geodesic distance on the reference from each label to the truth, over the reference's geodesic diameter; "
    f"vertices shuffled; area under the curve up to {CURVE_THRESHOLDS[-1]:g}"
)


def evaluate(
    data: PathLike,
    models: Model | PathLike | Iterable[Model | PathLike],
    *,
    shapes: Selection | None = None,
    refine: str | Iterable[str] = "pmf",
    truth: str | None = None,
    figure: PathLike | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score models, raw and refined, on a cache or a folder of meshes; by default on shapes that none has seen.

    With `figure`, also draw the curves there as PNG, SVG or PDF, with their values in a CSV file beside it.
    """
    refinements = list(dict.fromkeys(["none", *as_list(refine)]))
    for refinement in refinements:
        check_choice("refinement", refinement, (*REFINEMENTS, "none"))
    check_choice("--truth", truth or TRUTHS[0], TRUTHS)
    collection, torch_device = ShapeCollection(Path(data)), choose_device(device)
    given: list[Model | PathLike] = as_list(models)
    if figure is not None:
        figure = Path(figure)
        if figure.suffix.lower()[1:] not in FIGURE_FORMATS:
            raise MeshcorrError(f"{figure}: a figure's name must end in one of .{', .'.join(FIGURE_FORMATS)}")
        inputs = [*collection.files(), *paths_among(*given)]
        check_outputs([figure, figure.with_suffix(".csv")], inputs=inputs, overwrite=overwrite)
    loaded = [as_model(model) for model in given]
    names = _test_names(collection, loaded, shapes)

    results = []
    for model, title in zip(loaded, _titles(loaded), strict=True):
        labeling = Labeling(model, torch_device, collection.stored_distances(model.reference))
        finder = TruthFinder(collection, model.reference, model.reference_marks, truth or TRUTHS[0])
        own = [Result(title, refinement, {}) for refinement in refinements]
        for name in tracked(names, f"Scoring {title}", progress):
            mesh = collection.mesh(name)
            surface = clean(mesh)
            pairs = finder.find(name, mesh, surface)
            # Where the truth is the identity, any tie broken by vertex number would look like skill.
            order = np.random.default_rng(zlib.crc32(name.encode(errors="replace"))).permutation(len(mesh.vertices))
            shuffled, labels = labeling.label(mesh.renumbered(order), refinements)
            pairs = GroundTruth(shuffled.from_file[np.argsort(order)[surface.to_file[pairs.source]]], pairs.target)
            for result in own:
                errors = geodesic_errors(labels[result.refinement], pairs, labeling.reference)
                result.errors[name] = errors / labeling.reference.diameter
        results += own

    evaluation = Evaluation(_PROTOCOL, results)
    if figure is not None:
        picture = draw_curves(evaluation, figure.suffix.lower()[1:])
        write_files({figure: picture, figure.with_suffix(".csv"): evaluation.curves_csv().encode()})
    return evaluation


def _test_names(collection: ShapeCollection, models: list[Model], shapes: Selection | None) -> list[str]:
    fitted = {shape.geometry for model in models for shape in model.training.shapes}
    fitted |= {model.reference.fingerprint for model in models}
    validated = {shape.geometry for model in models for shape in model.training.validation_shapes}
    names = collection.names if shapes is None else collection.select(shapes)
    fingerprints = {name: collection.mesh(name).fingerprint for name in names}
    unfitted = [name for name in names if fingerprints[name] not in fitted]
    if shapes is not None:
        if len(unfitted) < len(names):
            warn(f"{len(names) - len(unfitted)} of the {len(names)} test shapes were trained on")
        return names
    if unseen := [name for name in unfitted if fingerprints[name] not in validated]:
        return unseen
    if not unfitted:
        raise MeshcorrError(f"{collection.folder}: every shape was trained on; choose some with --test")
    warn(f"{collection.folder}: every shape was given to training, so only the validation shapes are scored")
    return unfitted


def _titles(models: list[Model]) -> list[str]:
    """The shortest names that tell the models apart."""
    for titles in ([Path(model.name).stem for model in models], [model.name for model in models]):
        if len(set(titles)) == len(titles):
            return titles
    return [f"{model.name} ({position})" for position, model in enumerate(models, 1)]
