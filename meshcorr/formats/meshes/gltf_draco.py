"""KHR_draco_mesh_compression: primitives whose accessors are filled by Draco, which damaged data can crash."""

import io

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.gltf_document import Document, Json
from meshcorr.formats.meshes.isolation import read_in_child

_EXTENSION = "KHR_draco_mesh_compression"


def decode_draco(document: Document, primitives: list[Json]) -> None:
    """Make plain triangles of those `primitives` that have no uncompressed copy of their data."""
    packed = [
        (primitive, extension)
        for primitive in primitives
        if (extension := primitive.get("extensions", {}).get(_EXTENSION))
        and not document.has_data(primitive["attributes"]["POSITION"])
    ]
    if not packed:
        return
    declared = {one["bufferView"]: document.count(primitive["attributes"]["POSITION"]) for primitive, one in packed}
    limits.VERTICES.check(sum(declared.values()), "its scene declares")
    views = {str(view): np.frombuffer(document.view(view), np.uint8) for view in declared}
    limits.BYTES.check(sum(map(len, views.values())), "its compressed meshes have")
    archive = io.BytesIO()
    np.savez(archive, **views)  # type: ignore[arg-type]
    decoded = read_in_child("draco_child.py", archive.getvalue())

    filled: dict[tuple[int, int], int] = {}
    for primitive, extension in packed:
        view, attributes = extension["bufferView"], primitive["attributes"]
        for name, number in extension["attributes"].items():
            if name in attributes:
                if (values := decoded.get(f"{view}_{number}")) is None:
                    raise MeshcorrError(f"its Draco data lack the attribute {name!r}; export it again")
                if (view, number) not in filled:
                    filled[view, number] = document.fill(attributes[name], values)
                attributes[name] = filled[view, number]
        primitive["indices"] = document.fill(None, decoded[f"{view}_faces"].reshape(-1, 1))
        primitive.pop("mode", None)
