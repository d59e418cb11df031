"""`train`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import GroundTruth, MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Budget, Model, Training
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import ARCHITECTURES, DEFAULT_STEPS, TRUTHS, diffusion_settings
from meshcorr.core.surface import Surface
from meshcorr.core.truth import Marks
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.model_file import read_model, write_model
from meshcorr.formats.output import check_outputs
from meshcorr.geometry.cleaning import clean
from meshcorr.train.examples import Example
from meshcorr.train.loop import Trainer
from meshcorr.workflows.augmentation import Variants
from meshcorr.workflows.collection import Selection, ShapeCollection, find_name
from meshcorr.workflows.inputs import PathLike, check_choice
from meshcorr.workflows.truth import TruthFinder

_SHAPES_PER_VALIDATION_SHAPE = 20
_FEWEST_SHAPES_TO_VALIDATE = 4
_MOST_VALIDATION_SHAPES = 16


def train(
    data: PathLike,
    output: PathLike,
    *,
    arch: str | None = None,
    shapes: Selection | None = None,
    validation: Selection | None = None,
    reference: PathLike | None = None,
    truth: str | None = None,
    augment: bool | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train a labeler on a cache or a folder of meshes, and write it to `output`.

    The file is also written every minute and on KeyboardInterrupt, in a state that can be used or resumed. When
    resuming, options that are left out keep the values that the model was started with.
    """
    if epochs is not None and minutes is not None:
        raise MeshcorrError("give --epochs or --minutes, not both")
    if (epochs is not None and epochs < 1) or (minutes is not None and not 0 < minutes < 1e9) or (seed or 0) < 0:
        raise MeshcorrError("--epochs and --minutes must be above 0, and --seed must not be negative")
    check_choice("architecture", arch or ARCHITECTURES[0], ARCHITECTURES)
    check_choice("--truth", truth or TRUTHS[0], TRUTHS)
    collection, path, torch_device = ShapeCollection(Path(data)), Path(output), choose_device(device)
    if path.is_file() and not (resume or overwrite):
        raise MeshcorrError(f"{path}: already exists; pass --resume to go on training it, or --overwrite to replace it")
    reference_files = [Path(reference)] if reference else []
    check_outputs([path], inputs=[*collection.files(), *reference_files], overwrite=True)

    if resume and path.exists():
        model = read_model(path)
        fitted, held_out = _same_shapes(model, collection, shapes, validation)
        asked = {
            "--arch": (arch, model.arch),
            "--augment": (augment, model.training.augment),
            "--seed": (seed, model.training.seed),
            "--truth": (truth, model.training.truth),
            "--reference": (
                reference and _reference(collection, reference)[0].fingerprint,
                model.reference.fingerprint,
            ),
        }
        for option, (given, started) in asked.items():
            if given is not None and given != started:
                raise MeshcorrError(f"{path}: was started with another {option}; leave the option out to resume")
    else:
        if resume:
            warn(f"{path}: does not exist, so training starts from the beginning")
        default_reference = collection.cache.reference if collection.cache else None
        names = collection.names if shapes is None else collection.select(shapes)
        fitted, held_out = _split(collection, names, validation)
        identities = (tuple(MeshIdentity.of(collection.mesh(name)) for name in part) for part in (fitted, held_out))
        arch = arch or ARCHITECTURES[0]
        budget, augment = Budget(DEFAULT_STEPS[arch]), arch == "diffusion" if augment is None else augment
        training = Training(next(identities), next(identities), truth or TRUTHS[0], seed or 0, budget, augment)
        reference_mesh, marks = _reference(collection, reference or default_reference or fitted[0])
        settings = diffusion_settings(clean(reference_mesh).coarseness) if arch == "diffusion" else collection.settings
        model = Model(arch, settings, reference_mesh, marks, training, name=str(path))
    if epochs or minutes:
        budget = Budget(steps=epochs * len(fitted)) if epochs else Budget(seconds=60 * (minutes or 0))
        model = replace(model, training=replace(model.training, budget=budget))
    if model.training.share_done >= 1:
        warn(f"{path}: has finished its training; give a larger total of --epochs or --minutes to train it further")
        return read_model(path)

    return _run(model, collection, fitted, held_out, torch_device, lambda now: write_model(now, path), progress)


def _run(
    model: Model,
    collection: ShapeCollection,
    fitted: list[str],
    held_out: list[str],
    device: torch.device,
    save: Callable[[Model], None],
    progress: Progress,
) -> Model:
    finder = TruthFinder(collection, model.reference, model.reference_marks, model.training.truth)
    reference = finder.reference_surface

    def exact(name: str) -> Example:
        shape = collection.shape(name, model.settings)
        return Example.exact(shape, finder.find(name, shape.mesh, shape.surface))

    def original(position: int) -> tuple[Surface, GroundTruth]:
        mesh = collection.mesh(fitted[position])
        surface = clean(mesh)
        return surface, finder.find(fitted[position], mesh, surface)

    # Shapes are loaded when their turn comes, but a bad one must not end the training an hour in.
    for position in tracked(range(len(fitted)), "Checking shapes", progress):
        original(position)
    make = Variants(original, reference, model) if model.training.augment else lambda place, _: exact(fitted[place])
    return Trainer(model, reference, device).run(make, list(map(exact, held_out)), save, progress)


def _split(collection: ShapeCollection, names: list[str], validation: Selection | None) -> tuple[list[str], list[str]]:
    """The shapes to fit, and those to validate on: by default the last twentieth, up to a limit."""
    if validation is None:
        count = min(-(-len(names) // _SHAPES_PER_VALIDATION_SHAPE), _MOST_VALIDATION_SHAPES)
        held_out = names[-count:] if len(names) >= _FEWEST_SHAPES_TO_VALIDATE else []
    else:
        held_out = [] if validation == "none" else collection.select(validation)
    if not (fitted := [name for name in names if name not in held_out]):
        raise MeshcorrError(f"{collection.folder}: --validation leaves no shape to train on")
    return fitted, held_out


def _reference(collection: ShapeCollection, reference: PathLike) -> tuple[Mesh, Marks]:
    """A shape of the collection by name, or a mesh file, which may also be one of the collection."""
    path = Path(reference)
    if str(reference) not in collection.names and path.is_file():
        mesh = read_mesh(path)
        is_member = path.stem in collection.names and collection.mesh(path.stem).fingerprint == mesh.fingerprint
        marks = collection.marks(path.stem) if is_member else None
    else:
        name = find_name(str(reference), collection.names, collection.folder)
        mesh, marks = collection.mesh(name), collection.marks(name)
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
