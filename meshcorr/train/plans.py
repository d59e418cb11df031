"""Which model `train` is to work on, and on which shapes: a new one, or one that was begun earlier."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Budget, Model, Training
from meshcorr.core.settings import (
    ARCHITECTURES,
    DEFAULT_STEPS,
    DIFFUSION_SIZES,
    SHORT_STEPS,
    TRUTHS,
    diffusion_settings,
)
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import Selection, ShapeCollection, find_name
from meshcorr.formats.inputs import PathLike
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored.privacy import name_digest, stem_digest
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.proxy import remeshed
from meshcorr.models.euclidean import GRID_LABELERS, GRID_SETTINGS
from meshcorr.preprocess.features import feature_scales, feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.train.labelled_shapes import is_learnt_coarser
from meshcorr.train.self_labeling import FEWEST_SHAPES, as_reference, typical_shape
from meshcorr.train.warm_start import head_weights, narrowed, widened

_SHAPES_PER_VALIDATION_SHAPE = 20
_FEWEST_SHAPES_TO_VALIDATE = 4
_MOST_VALIDATION_SHAPES = 16
_STAND_IN_VERTICES = 7000


@dataclass(frozen=True)
class Request:
    """The options of `train` that a model keeps; None where they were left out."""

    arch: str | None
    initial: Model | None
    shapes: Selection | None
    validation: Selection | None
    reference: PathLike | None
    truth: str | None
    self_label: bool | None
    features: list[str]
    augment: bool | None
    parts: bool | None
    batch: int | None
    seed: int | None


class Plan(NamedTuple):
    """The model to train, and the names of the shapes to fit it to and to validate it on."""

    model: Model
    fitted: list[str]
    held_out: list[str]


def resumed_plan(model: Model, collection: ShapeCollection, request: Request) -> Plan:
    fitted, held_out = _same_shapes(model, collection, request.shapes, request.validation)
    training, initial, reference = model.training, request.initial, request.reference
    asked = {
        "--arch": (request.arch, model.arch),
        "--init": (initial and Path(initial.name).name, training.initial),
        "--augment": (request.augment, training.augment),
        "--parts": (request.parts, training.parts),
        "--batch": (request.batch, training.batch),
        "--self-label": (request.self_label or None, training.self_labelled),
        "--features": (request.features or None, sorted(model.features)),
        "--seed": (request.seed, training.seed),
        "--truth": (request.truth, training.truth),
        "--reference": (
            reference and _reference(collection, reference, training.self_labelled)[0].fingerprint,
            model.reference.fingerprint,
        ),
    }
    for option, (given, started) in asked.items():
        if given is not None and given != started:
            raise MeshcorrError(f"{model.name}: was started with another {option}; leave the option out to resume")
    return Plan(model, fitted, held_out)


def new_plan(name: str, collection: ShapeCollection, request: Request, process_count: int) -> Plan:
    initial, self_label = request.initial, bool(request.self_label)
    names = collection.names if request.shapes is None else collection.select(request.shapes)
    fitted, held_out = split(collection, names, "none" if self_label else request.validation)
    arch = request.arch or (initial.arch if initial else ARCHITECTURES[0])
    training = _new_training(arch, collection, fitted, held_out, request)
    training = replace(training, batch=request.batch or process_count)
    reference = request.reference or (typical_shape(fitted, collection.mesh) if self_label else None)
    mesh, marks = _reference(collection, reference or collection.default_reference or fitted[0], self_label)
    surface = clean(mesh)
    settings = diffusion_settings(surface.coarseness) if arch in DIFFUSION_SIZES else collection.settings
    if arch in GRID_LABELERS:
        settings = GRID_SETTINGS
        _check_baseline(arch, collection, training, request.features)
    scales = feature_scales(request.features, map(collection.mesh, fitted))
    model = Model(arch, settings, mesh, marks, training, name=name, features=scales, priors=training.default_priors)
    if is_learnt_coarser(surface, model) and not self_label:  # whose reference is a proxy already
        proxy = remeshed(surface, _STAND_IN_VERTICES)
        model = replace(model, stand_in=Mesh(proxy.in_file(proxy.vertices), proxy.faces, mesh.name))
    return Plan(_started_from(initial, model) if initial else model, fitted, held_out)


def _new_training(
    arch: str, collection: ShapeCollection, fitted: list[str], held_out: list[str], request: Request
) -> Training:
    initial, self_label = request.initial, bool(request.self_label)
    identities, scales = zip(
        *((MeshIdentity.of(mesh), mesh.scale) for mesh in map(collection.mesh, fitted)), strict=True
    )
    if self_label and any(scales):
        raise MeshcorrError(f"{collection.folder}: holds parts of shapes, and --self-label needs whole ones")
    if self_label and len(fitted) < FEWEST_SHAPES:
        raise MeshcorrError(f"{collection.folder}: --self-label needs at least {FEWEST_SHAPES} shapes, to make a cycle")
    augment, parts = request.augment, request.parts
    if augment is None:
        augment = initial.takes_any_triangulation if initial else arch in DIFFUSION_SIZES
    if parts and not augment and not any(scales):
        raise MeshcorrError("--parts makes its parts by augmentation; add --augment")
    if parts is None:  # fine-tuning keeps what the model could do
        parts = any(scales) or bool(augment and initial and initial.training.parts)
    return Training(
        identities,
        tuple(MeshIdentity.of(collection.mesh(name)) for name in held_out),
        request.truth or TRUTHS[0],
        request.seed or 0,
        Budget(SHORT_STEPS if initial or self_label else DEFAULT_STEPS[arch]),
        augment,
        self_label,
        parts=parts,
    )


def _check_baseline(arch: str, collection: ShapeCollection, training: Training, features: list[str]) -> None:
    if features:
        raise MeshcorrError(f"{arch} takes only the geometry; leave out --features")
    if arch == "depth-cnn" and not collection.views:
        raise MeshcorrError(f"{collection.folder}: holds no range maps; depth-cnn needs those of `meshcorr range-maps`")
    if arch == "depth-cnn" and training.augment:
        raise MeshcorrError("depth-cnn needs its views on their pixel grid, which --augment would remesh; leave it out")


def _started_from(initial: Model, model: Model) -> Model:
    if (initial.arch, model.arch) == ("diffusion-large", "diffusion-compact"):
        initial = narrowed(initial, model.arch)
    if model.arch != initial.arch:
        raise MeshcorrError(f"{initial.name}: is a {initial.arch} network, not {model.arch}; leave out --arch")
    training = replace(model.training, initial=Path(initial.name).name, inherited_shapes=initial.training.all_fitted)
    if initial.features and model.features and sorted(initial.features) != sorted(model.features):
        raise MeshcorrError(f"{initial.name}: takes the features {', '.join(initial.features)}; leave out --features")
    model = replace(model, settings=initial.settings, training=training, features=initial.features or model.features)
    model = replace(model, priors=replace(initial.priors, rounds=model.priors.rounds))
    weights = widened(initial.weights, model.descriptor_size)
    is_same = model.reference.fingerprint == initial.reference.fingerprint
    if is_same and (model.stand_in is None) == (initial.stand_in is None):
        return replace(model, reference=initial.reference, stand_in=initial.stand_in, weights=weights)
    model = replace(model, priors=replace(model.priors, regions=(), signature=()))  # those were of the old reference
    shape = make_shape(model.labelled, model.settings)
    shape = with_features(shape, feature_values(model.reference, shape.surface, initial.features))
    return replace(model, weights=weights | head_weights(initial, clean(initial.labelled), model, shape))


def split(collection: ShapeCollection, names: list[str], validation: Selection | None) -> tuple[list[str], list[str]]:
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
    candidates = defaultdict[str, list[str]](list)
    for name in collection.names:
        candidates[stem_digest(name)].append(name)

    def find(identity: MeshIdentity) -> str:
        namesakes = candidates[name_digest(identity.name)]
        for name in namesakes:
            if collection.mesh(name).fingerprint == identity.geometry:
                namesakes.remove(name)
                return name
        shape = namesakes[0] if len(namesakes) == 1 else "a shape"
        raise MeshcorrError(f"{model.name}: was started on {shape}, which {collection.folder} lacks or has changed")

    fitted, held_out = (list(map(find, part)) for part in (model.training.shapes, model.training.validation_shapes))
    names = fitted if shapes is None else collection.select(shapes)
    asked = split(collection, names, (held_out or "none") if validation is None else validation)
    if asked != (fitted, held_out):
        raise MeshcorrError(f"{model.name}: was started on other shapes; leave out --train and --validation to resume")
    return fitted, held_out
