"""Finding the faces that a map carries exactly onto faces of the textured mesh."""

import torch
from torch import Tensor

from meshcorr.core.points import FacePoints
from meshcorr.transfer.atlas import Atlas


def find_same_faces(atlas: Atlas, corners: FacePoints) -> tuple[Tensor, Tensor]:
    """For faces with the given (F, 3) points: the (F,) textured face or -1, and the (F, 3) corners that match.

    Where textured faces coincide, the file's numbering and then the winding tell them apart.
    """
    found = corners.faces.new_full((len(corners.faces),), -1)
    found_corners = torch.zeros_like(corners.faces)
    on_vertices = (corners.barycentric.amax(2) == 1).all(1)
    for faces, order in ((atlas.faces, [0, 1, 2]), (atlas.welded_faces, [0, 1, 2]), (atlas.welded_faces, [2, 1, 0])):
        rows = (on_vertices & (found < 0)).nonzero()[:, 0]
        if len(rows):
            found[rows], matching = _look_up(corners.at(rows).at_nearest_corner(faces)[:, order], faces)
            found_corners[rows] = matching[:, order]
    return found, found_corners


def _look_up(wanted: Tensor, faces: Tensor) -> tuple[Tensor, Tensor]:
    """The face with the same vertices in the same cyclic order, or -1, and its corners in the wanted order."""
    steps = torch.arange(3, device=faces.device)
    numbers = torch.arange(len(faces), device=faces.device)
    if torch.equal(wanted, faces):  # the only case in which a repeated face can be told from its twin
        return numbers, steps.expand_as(faces)
    both = torch.cat([faces, wanted])
    turns = both.argmin(1, keepdim=True)
    first, second, third = both.gather(1, (turns + steps) % 3).T
    stride = both.max() + 1
    # Ranked in two steps, as three vertex numbers may not fit in 64 bits.
    keys = (first * stride + second).unique(return_inverse=True)[1] * stride + third
    keys = keys.unique(return_inverse=True)[1]
    found = torch.full_like(keys, -1).scatter_reduce(0, keys[: len(faces)], numbers, "amax")[keys[len(faces) :]]
    return found, (steps - turns[len(faces) :] + turns[: len(faces)][found]) % 3
