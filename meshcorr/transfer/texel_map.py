"""Following each texel of a mesh's UV layout through the map, to a point on the textured mesh."""

from typing import NamedTuple

import torch
from torch import Tensor

from meshcorr.transfer.atlas import Atlas, side_lengths
from meshcorr.transfer.face_functions import FaceFunction
from meshcorr.transfer.overlay import Overlay

_INSIDE = -1e-3  # the least weight of a point in a face, allowing for float32
_FARTHEST_WEIGHT = -2.0  # of a texel outside its triangle; beyond, a sliver's direction means little
_MOST_STEPS = 48


class Spots(NamedTuple):
    """Points on faces, laid out for `FaceFunction`."""

    faces: Tensor
    """(P,) int32."""
    weights: Tensor
    """(2, P) float32, of the second and the third corner."""

    def at(self, rows: Tensor) -> "Spots":
        return Spots(self.faces[rows], self.weights[:, rows])


class TexelMap:
    """A texel is placed between the matches of its face's corners, and then dropped onto the textured mesh.

    Positions are interpolated and UVs are not, so each texel finds its own side of a seam.
    """

    def __init__(self, overlay: Overlay, triangles: Tensor, size: int) -> None:
        """`triangles` is (M, 3, 2), the mapped faces in the texels of a `size` by `size` image."""
        self._size, self._projector = size, _Projector(overlay.atlas)
        centers = (triangles.amin(1) + triangles.amax(1)) / 2
        self._centers = (centers % size).float()
        self._weights = FaceFunction.undoing(triangles[:, 0] - centers, triangles[:, 1:] - triangles[:, :1])
        laid = overlay.corners.mix(overlay.atlas.triangles)
        self._positions, self._reaches = FaceFunction.through(laid), side_lengths(laid).amax(1).float()
        self._corner_faces = overlay.corners.faces.flatten().int()

    def on_mesh(self, texels: Tensor, faces: Tensor) -> Spots:
        """(P,) texels on their (P,) mapped faces. One just outside continues the face, so that seams do not show."""
        offsets = torch.stack([texels % self._size, texels // self._size]) - self._centers.index_select(0, faces).T
        offsets -= self._size * (offsets / self._size).round()
        from_middle = (self._weights(faces, offsets) - 1 / 3).nan_to_num(0, 0, 0)
        outward = torch.maximum(from_middle[0] + from_middle[1], -torch.minimum(*from_middle))
        return Spots(faces, 1 / 3 + from_middle / (outward / (1 / 3 - _FARTHEST_WEIGHT)).clamp(min=1))

    def on_textured(self, spots: Spots) -> Spots:
        second, third = spots.weights
        nearest = (torch.maximum(second, third) > 1 - second - third).int() * (1 + (third > second).int())
        starts = self._corner_faces.index_select(0, 3 * spots.faces + nearest)
        return self._projector.drop(self._positions(*spots), starts, self._reaches.index_select(0, spots.faces))


class _Projector:
    """Steps from face to face until a point lies over one, which is far cheaper than the walk that it stands in for."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas, self._neighbours = atlas, atlas.neighbours.flatten().int()
        sides = atlas.triangles[:, 1:] - atlas.triangles[:, :1]
        normals = torch.nn.functional.normalize(torch.linalg.cross(sides[:, 0], sides[:, 1]), eps=1e-30)
        self._coordinates = FaceFunction.undoing(atlas.triangles[:, 0], torch.cat([sides, normals[:, None]], dim=1))

    def drop(self, goals: Tensor, starts: Tensor, reaches: Tensor) -> Spots:
        """The points under (3, P) `goals`, found from (P,) faces. None is more than its (P,) reach from the surface."""
        faces, found = starts.clone(), self._coordinates(starts, goals)
        moving = _is_outside(found).nonzero()[:, 0]
        here, local = faces[moving], found.index_select(1, moving)
        previous = here
        for _ in range(_MOST_STEPS):
            second, third = local[:2]
            farthest = (torch.minimum(second, third) < 1 - second - third).int() * (1 + (third < second).int())
            beyond = self._neighbours.index_select(0, 3 * here + farthest)
            going = (_is_outside(local) & (beyond >= 0) & (beyond != previous)).nonzero()[:, 0]
            if not len(going):
                break
            moving, previous, here = (values.index_select(0, going) for values in (moving, here, beyond))
            local = self._coordinates(here, goals.gather(1, moving.expand(3, -1)))
            faces.index_copy_(0, moving, here)
            found.scatter_(1, moving.expand(3, -1), local)

        # What is left lies beyond a boundary or a ridge, or on a face without area, or has strayed to another sheet.
        has_strayed = found[2].abs() > reaches
        left = (_is_outside(found) | has_strayed).nonzero()[:, 0]
        if len(left):
            walked = self._atlas.walk(torch.where(has_strayed[left], starts[left], faces[left]), goals[:, left].T)
            faces[left], found[:2, left] = walked.faces.int(), walked.barycentric[:, 1:].T.float()
        return Spots(faces, found[:2].clone())


def _is_outside(weights: Tensor) -> Tensor:
    """Also true of NaN."""
    return ~(torch.minimum(torch.minimum(weights[0], weights[1]), 1 - weights[0] - weights[1]) >= _INSIDE)
