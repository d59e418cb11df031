"""Keeping the scans that a model learnt from out of its file, as models are passed on and scans often may not be."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from meshcorr.core.maps import MeshIdentity
from meshcorr.core.model import Model
from meshcorr.formats.stored.view_index import presumed_source


def stem_digest(stem: str) -> str:
    """Enough to know a shape's name again, or that of any view of it."""
    return "#" + hashlib.sha256(presumed_source(stem).encode(errors="replace")).hexdigest()[:12]


def name_digest(name: str) -> str:
    """The `stem_digest` of a file's name, which may be one already."""
    return name if re.fullmatch("#[0-9a-f]{12}", name) else stem_digest(Path(name).stem)


def anonymous(model: Model) -> Model:
    """Without the names of its shapes, or the colours and attributes of its reference. That one's shape must stay."""

    def unnamed(shapes: tuple[MeshIdentity, ...]) -> tuple[MeshIdentity, ...]:
        return tuple(replace(shape, name=name_digest(shape.name)) for shape in shapes)

    training = replace(
        model.training,
        shapes=unnamed(model.training.shapes),
        validation_shapes=unnamed(model.training.validation_shapes),
        inherited_shapes=unnamed(model.training.inherited_shapes),
    )
    reference = replace(model.reference, name="reference", colors=None, attributes={}, objects=(), face_objects=None)
    return replace(
        model,
        training=training,
        reference=reference,
        stand_in=model.stand_in and replace(model.stand_in, name="reference"),
    )
