"""A mesh in its own materials and vertex colours."""

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.mesh import Texture
from meshcorr.core.srgb import to_srgb
from meshcorr.core.unmatched import UNMATCHED_MATERIAL
from meshcorr.formats.export.faces import materials_of_faces
from meshcorr.formats.export.images import decode
from meshcorr.view.scene import PLAIN, UNKNOWN, FaceGroup, Posed

_LARGEST_IMAGE = 4096  # pixels a side; every renderer takes that


def own_face_groups(posed: Posed) -> tuple[FaceGroup, ...]:
    """Base colours only: a group for each material, and another for those of its faces that have no UVs."""
    mesh, kept, faces = posed.mesh, posed.surface.file_faces, posed.faces
    tints = np.ones_like(mesh.vertices) if mesh.colors is None else mesh.colors[:, :3]
    numbers = materials_of_faces(mesh)[kept]
    uvs = np.full((len(kept), 3, 2), np.nan) if mesh.corner_uvs is None else mesh.corner_uvs[kept]
    uvs = np.where(posed.is_rewound[:, None, None], uvs[:, ::-1], uvs)
    has_uvs = np.isfinite(uvs).all(axis=(1, 2))

    face_groups = []
    for number in np.unique(numbers):
        own = numbers == number
        if number < 0:
            face_groups.append(FaceGroup(faces[own], tints * (PLAIN if mesh.colors is None else 1)))
            continue
        material = mesh.materials[number]
        if (material.name, material.base_color) == (UNMATCHED_MATERIAL.name, UNMATCHED_MATERIAL.base_color):
            face_groups.append(FaceGroup(faces[own], np.tile(UNKNOWN, (len(tints), 1))))
            continue
        colors = tints * to_srgb(np.array(material.base_color[:3]))
        if (texture := material.textures.get("base_color")) and (mapped := own & has_uvs).any():
            face_groups.append(FaceGroup(faces[mapped], colors, uvs[mapped], _pixels(texture)))
            own &= ~has_uvs
        if own.any():
            face_groups.append(FaceGroup(faces[own], colors))
    return tuple(face_groups)


def _pixels(texture: Texture) -> Ints:
    image = decode(texture).convert("RGB")
    image.thumbnail((_LARGEST_IMAGE, _LARGEST_IMAGE))
    return np.asarray(image)
