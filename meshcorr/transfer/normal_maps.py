"""Re-expressing a normal map in the tangent frames of another mesh."""

import numpy as np
import torch
from torch import Tensor

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import area_vectors, unit_vectors
from meshcorr.formats.export.tangents import group_sums, tangent_frames
from meshcorr.transfer.face_functions import FaceFunction
from meshcorr.transfer.overlay import Overlay
from meshcorr.transfer.texel_map import Spots


class NormalTurner:
    """The two meshes differ in pose, so a normal keeps its tilt against the surface, and not its direction in space.

    The map carries the mesh's frames onto the textured one. There, the turn or reflection that comes nearest to taking
    one frame to the other is applied to the tilt.
    """

    def __init__(self, overlay: Overlay, corner_uvs: Floats) -> None:
        mesh, is_mapped = overlay.mesh, overlay.is_mapped
        theirs = tangent_frames(overlay.textured, overlay.atlas.uvs.cpu().numpy())
        self._theirs = FaceFunction.through(overlay.on_device(np.dstack([theirs.tangents, theirs.bitangents])))

        laid = np.zeros((len(mesh.faces), 3, 3))
        laid[is_mapped] = overlay.corners.mix(overlay.atlas.triangles).cpu().numpy()
        corners, normals = mesh.vertices[mesh.faces], unit_vectors(area_vectors(mesh.vertices, mesh.faces))
        gradients = np.cross(normals[:, None], np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1))
        # The map's differential times the face's area. Summing it round each vertex evens out noise in the matches.
        differentials = gradients.transpose(0, 2, 1) @ (laid - laid[:, :1])
        own = tangent_frames(mesh, corner_uvs)
        carried = group_sums(np.dstack([own.tangents @ differentials, own.bitangents @ differentials]), own.groups)
        self._carried = FaceFunction.through(overlay.on_device(unit_vectors(carried[is_mapped])))

    def __call__(self, colors: Tensor, on_mesh: Spots, on_textured: Spots) -> Tensor:
        """(3, P) colours of the textured mesh's normal map, from 0 to 1, to those of the mesh's."""
        x, y, z = 2 * colors - 1
        own, theirs = self._carried(*on_mesh).view(2, 3, -1), self._theirs(*on_textured).view(2, 3, -1)
        (xx, xy), (yx, yy) = (own[:, None] * theirs[None]).sum(2)
        sign = 1 - 2 * (xx * yy < xy * yx).float()
        cos, sin = xx + sign * yy, xy - sign * yx
        length = cos.hypot(sin).clamp(min=1e-20)
        turned = torch.stack([(cos * x + sin * y) / length, sign * (cos * y - sin * x) / length, z])
        return (turned / turned.square().sum(0).sqrt().clamp(min=1e-20) + 1) / 2
