"""`train`."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning, warn
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Budget, Model, Training
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import (
    ARCHITECTURES,
    DEFAULT_STEPS,
    DIFFUSION_SIZES,
    SHORT_STEPS,
    TRUTHS,
    diffusion_settings,
)
from meshcorr.core.truth import Marks
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.model_file import read_model, write_model
from meshcorr.formats.output import check_outputs
from meshcorr.geometry.cleaning import clean
from meshcorr.models.euclidean import GRID_LABELERS, GRID_SETTINGS
from meshcorr.preprocess.features import feature_name, feature_scales, feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.train.inheriting import head_weights, widened
from meshcorr.train.shape_course import train_labeler
from meshcorr.train.team import Team, joined_team
from meshcorr.workflows.collection import Selection, ShapeCollection, find_name
from meshcorr.workflows.inputs import PathLike, as_list, as_model, check_choice, paths_among
from meshcorr.workflows.lessons import examples_for
from meshcorr.workflows.self_labeling import FEWEST_SHAPES, as_reference, typical_shape

_SHAPES_PER_VALIDATION_SHAPE = 20
_FEWEST_SHAPES_TO_VALIDATE = 4
_MOST_VALIDATION_SHAPES = 16


def train(
    data: PathLike,
    output: PathLike,
    *,
    arch: str | None = None,
    init: Model | PathLike | None = None,
    shapes: Selection | None = None,
    validation: Selection | None = None,
    reference: PathLike | None = None,
    truth: str | None = None,
    self_label: bool | None = None,
    features: str | Iterable[str] = (),
    augment: bool | None = None,
    parts: bool | None = None,
    batch: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train a labeler on a cache or a folder of meshes, and write it to `output`.

    With `init`, the network starts from that model's weights. With `self_label`, the meshes need no truth. `features`
    name per-vertex attributes of the meshes for the network to take too. With `parts`, it also learns from parts that
    are cut from the shapes. `batch` is the number of shapes for each update, over all the processes of `torchrun`.

    The file is also written every minute and on KeyboardInterrupt, in a state that can be used or resumed. When
    resuming, options that are left out keep the values that the model was started with.
    """
    if epochs is not None and minutes is not None:
        raise MeshcorrError("give --epochs or --minutes, not both")
    if (epochs is not None and epochs < 1) or (minutes is not None and not 0 < minutes < 1e9) or (seed or 0) < 0:
        raise MeshcorrError("--epochs and --minutes must be above 0, and --seed must not be negative")
    if batch is not None and batch < 1:
        raise MeshcorrError("--batch must be above 0")
    check_choice("architecture", arch or ARCHITECTURES[0], ARCHITECTURES)
    check_choice("--truth", truth or TRUTHS[0], TRUTHS)
    if self_label and (truth or validation not in (None, "none")):
        raise MeshcorrError("--self-label uses no truth, so it takes neither --truth nor --validation")
    feature_names = sorted({feature_name(name) for typed in as_list(features) for name in typed.split(",")})
    collection, path, torch_device = ShapeCollection(Path(data)), Path(output), choose_device(device)
    with _in_team(torch_device, progress) as (team, progress):
        if path.is_file() and not (resume or overwrite):
            raise MeshcorrError(
                f"{path}: already exists; pass --resume to go on training it, or --overwrite to replace it"
            )
        initial = None if init is None else as_model(init)
        check_outputs([path], inputs=[*collection.files(), *paths_among(reference, init)], overwrite=True)

        if resume and path.exists():
            model = read_model(path)
            fitted, held_out = _same_shapes(model, collection, shapes, validation)
            asked = {
                "--arch": (arch, model.arch),
                "--init": (initial and Path(initial.name).name, model.training.initial),
                "--augment": (augment, model.training.augment),
                "--parts": (parts, model.training.parts),
                "--batch": (batch, model.training.batch),
                "--self-label": (self_label or None, model.training.self_labelled),
                "--features": (feature_names or None, sorted(model.features)),
                "--seed": (seed, model.training.seed),
                "--truth": (truth, model.training.truth),
                "--reference": (
                    reference and _reference(collection, reference, model.training.self_labelled)[0].fingerprint,
                    model.reference.fingerprint,
                ),
            }
            for option, (given, started) in asked.items():
                if given is not None and given != started:
                    raise MeshcorrError(f"{path}: was started with another {option}; leave the option out to resume")
        else:
            if resume:
                warn(f"{path}: does not exist, so training starts from the beginning")
            names = collection.names if shapes is None else collection.select(shapes)
            fitted, held_out = _split(collection, names, "none" if self_label else validation)
            are_parts = any(collection.mesh(name).scale for name in fitted)
            if self_label and are_parts:
                raise MeshcorrError(f"{data}: holds parts of shapes, and --self-label needs whole ones")
            if self_label and len(fitted) < FEWEST_SHAPES:
                raise MeshcorrError(f"{data}: --self-label needs at least {FEWEST_SHAPES} shapes, to make a cycle")
            scales = feature_scales(feature_names, map(collection.mesh, fitted))
            identities = (tuple(MeshIdentity.of(collection.mesh(name)) for name in part) for part in (fitted, held_out))
            arch = arch or (initial.arch if initial else ARCHITECTURES[0])
            budget = Budget(SHORT_STEPS if initial or self_label else DEFAULT_STEPS[arch])
            if augment is None:
                augment = initial.takes_any_triangulation if initial else arch in DIFFUSION_SIZES
            training = Training(
                next(identities), next(identities), truth or TRUTHS[0], seed or 0, budget, augment, bool(self_label)
            )
            if parts and not augment and not are_parts:
                raise MeshcorrError("--parts makes its parts by augmentation; add --augment")
            training = replace(training, parts=are_parts if parts is None else parts, batch=batch or team.size)
            if self_label and not reference:
                reference = typical_shape(fitted, collection.mesh)
            reference = reference or collection.default_reference or fitted[0]
            reference_mesh, marks = _reference(collection, reference, bool(self_label))
            coarseness = clean(reference_mesh).coarseness
            settings = diffusion_settings(coarseness) if arch in DIFFUSION_SIZES else collection.settings
            if arch in GRID_LABELERS:
                settings = GRID_SETTINGS
                _check_baseline(arch, collection, training, feature_names)
            model = Model(arch, settings, reference_mesh, marks, training, name=str(path), features=scales)
            if initial:
                model = _started_from(initial, model)
        if model.training.batch % team.size:
            raise MeshcorrError(f"--batch is {model.training.batch}, which is no multiple of the {team.size} processes")
        if epochs or minutes:
            budget = Budget(steps=epochs * len(fitted)) if epochs else Budget(seconds=60 * (minutes or 0))
            model = replace(model, training=replace(model.training, budget=budget))
        if model.training.share_done >= 1:
            warn(f"{path}: has finished its training; give a larger total of --epochs or --minutes to train it further")
            return read_model(path)

        make, validated_on = examples_for(model, collection, fitted, held_out, progress)
        team.agreed(0)  # the first process writes nothing until all have looked at the output
        save = partial(write_model, path=path)
        return train_labeler(model, clean(model.reference), make, validated_on, torch_device, save, progress)


@contextmanager
def _in_team(device: torch.device, progress: Progress) -> Iterator[tuple[Team, Progress]]:
    """Under `torchrun`, only the first process reports or warns."""
    with joined_team(device) as team:
        if team.rank == 0:
            yield team, progress
        else:
            with warnings.catch_warnings(action="ignore", category=MeshcorrWarning):
                yield team, silent


def _check_baseline(arch: str, collection: ShapeCollection, training: Training, features: list[str]) -> None:
    if features:
        raise MeshcorrError(f"{arch} takes only the geometry; leave out --features")
    if arch == "depth-cnn" and not collection.views:
        raise MeshcorrError(f"{collection.folder}: holds no range maps; depth-cnn needs those of `meshcorr range-maps`")
    if arch == "depth-cnn" and training.augment:
        raise MeshcorrError("depth-cnn needs its views on their pixel grid, which --augment would remesh; leave it out")


def _started_from(initial: Model, model: Model) -> Model:
    if model.arch != initial.arch:
        raise MeshcorrError(f"{initial.name}: is a {initial.arch} network, not {model.arch}; leave out --arch")
    training = replace(model.training, initial=Path(initial.name).name, inherited_shapes=initial.training.all_fitted)
    if initial.features and model.features and sorted(initial.features) != sorted(model.features):
        raise MeshcorrError(f"{initial.name}: takes the features {', '.join(initial.features)}; leave out --features")
    model = replace(model, settings=initial.settings, training=training, features=initial.features or model.features)
    weights = widened(initial.weights, model.descriptor_size)
    if model.reference.fingerprint == initial.reference.fingerprint:
        return replace(model, reference=initial.reference, weights=weights)
    shape = make_shape(model.reference, model.settings)
    shape = with_features(shape, feature_values(model.reference, shape.surface, initial.features))
    return replace(model, weights=weights | head_weights(initial, clean(initial.reference), model, shape))


def _split(collection: ShapeCollection, names: list[str], validation: Selection | None) -> tuple[list[str], list[str]]:
    """The shapes to fit, and those to validate on: by default the last twentieth, up to a limit.

    The views of one mesh are never on both sides.
    """
    if validation is None:
        sources = list(dict.fromkeys(map(collection.source_of, names)))
        most = max(1, _MOST_VALIDATION_SHAPES * len(sources) // len(names))
        count = min(-(-len(sources) // _SHAPES_PER_VALIDATION_SHAPE), most)
        last = sources[-count:] if len(sources) >= _FEWEST_SHAPES_TO_VALIDATE else []
        held_out = [name for name in names if collection.source_of(name) in last]
        held_out = held_out[:: -(-len(held_out) // _MOST_VALIDATION_SHAPES) or 1]
    else:
        held_out = [] if validation == "none" else collection.select(validation)
    taken = set(map(collection.source_of, held_out))
    if not (fitted := [name for name in names if collection.source_of(name) not in taken]):
        raise MeshcorrError(f"{collection.folder}: --validation leaves no shape to train on")
    return fitted, held_out


def _reference(collection: ShapeCollection, reference: PathLike, self_label: bool) -> tuple[Mesh, Marks]:
    """A shape of the collection by name, or a mesh file, which may also be one of the collection."""
    path, views = Path(reference), collection.views
    names = [views.reference] if views else collection.names
    if views and (path.stem in views.source_of or str(reference) in views.source_of):
        raise MeshcorrError(f"{reference}: is a view, and a reference must be whole; leave out --reference")
    if str(reference) not in names and path.is_file():
        mesh = read_mesh(path)
        is_member = path.stem in names and collection.mesh(path.stem).fingerprint == mesh.fingerprint
        marks = collection.marks(path.stem) if is_member else None
    else:
        if views and views.reference not in (str(reference), path.stem):
            raise MeshcorrError(
                f"{collection.folder}: keeps only {views.reference} whole, not {reference}; "
                "give a mesh file, or make the views with that --reference"
            )
        name = find_name(str(reference), names, collection.folder)
        mesh, marks = collection.mesh(name), collection.marks(name)
    if mesh.scale:
        warn(f"{mesh.name}: is the reference, and so is taken to be whole; if it is a part, give --reference")
        mesh = replace(mesh, scale=None)
    if self_label and (stand_in := as_reference(mesh)) is not mesh:
        mesh, marks = stand_in, None
    return mesh, marks or Marks.numbering(len(mesh.vertices))


def _same_shapes(
    model: Model, collection: ShapeCollection, shapes: Selection | None, validation: Selection | None
) -> tuple[list[str], list[str]]:
    """The names of the shapes that `model` was being fitted to and validated on."""
    parts = (model.training.shapes, model.training.validation_shapes)
    for identity in (*parts[0], *parts[1]):
        name = Path(identity.name).stem
        if name not in collection.names or collection.mesh(name).fingerprint != identity.geometry:
            raise MeshcorrError(f"{model.name}: was started on {name}, which {collection.folder} lacks or has changed")
    fitted, held_out = ([Path(identity.name).stem for identity in part] for part in parts)
    names = fitted if shapes is None else collection.select(shapes)
    asked = _split(collection, names, (held_out or "none") if validation is None else validation)
    if asked != (fitted, held_out):
        raise MeshcorrError(f"{model.name}: was started on other shapes; leave out --train and --validation to resume")
    return fitted, held_out
