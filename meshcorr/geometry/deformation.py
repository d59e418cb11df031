"""As-similar-as-possible deformation: as-rigid-as-possible (Sorkine and Alexa 2007) with a local scale."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.linalg import SuperLU

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.core.surface import Surface, area_vectors, side_lengths
from meshcorr.geometry.spectrum import factorize
from meshcorr.geometry.topology import half_edges, neighbor_means

_LEAST_WEIGHT = 0.05  # obtuse triangles have negative cotangents, which would reward stretching
_SMOOTHED_RINGS = 2
_DISTORTION_RINGS = 8
_ANCHOR = 1e-6  # holds components that nothing pulls on


class Deformer:
    """Moves a surface's vertices towards targets while each neighbourhood keeps its shape."""

    def __init__(self, surface: Surface) -> None:
        self._rest, count = surface.vertices, len(surface.vertices)
        hats, areas = surface.hat_gradients, surface.face_areas[:, None]
        cotangents = -np.einsum("fci,fci->fc", hats, np.roll(hats, -1, axis=1)) / areas
        weights = coo_array((cotangents.ravel(), half_edges(surface.faces).T), shape=(count, count)).tocsr()
        self._weights = weights + weights.T
        self._weights.data.clip(_LEAST_WEIGHT, 1 / _LEAST_WEIGHT, out=self._weights.data)
        degrees = self._weights.sum(axis=1)
        self._laplacian = diags_array(degrees) - self._weights
        self._average = diags_array(1 / degrees) @ self._weights
        self._anchors = _ANCHOR * surface.vertex_areas
        tails, heads = self._weights.tocoo().coords
        edges = self._weights.data[:, None] * (self._rest[tails] - self._rest[heads])
        # Row 3v + i, applied to positions, is row i of the covariance of rest and deformed edges around vertex v.
        rows = (3 * tails[:, None] + np.arange(3)).ravel()
        shape = (3 * count, count)
        self._covariance = (
            coo_array((edges.ravel(), (rows, tails.repeat(3))), shape)
            - coo_array((edges.ravel(), (rows, heads.repeat(3))), shape)
        ).tocsr()
        self._rest_energy = self._widened(np.einsum("vii->v", (self._covariance @ self._rest).reshape(-1, 3, 3)))

    def membrane(self, pulls: csr_array, targets: Floats, weights: Floats, stiffness: float) -> Floats:
        """(V, 3) a start for `deform` that assumes no pose: the smoothest positions that follow the targets."""
        factors, known = self._system(pulls, targets, weights, stiffness)
        return factors.solve(known)

    def deform(
        self,
        positions: Floats,
        pulls: csr_array,
        targets: Floats,
        weights: Floats,
        stiffness: float,
        steps: int,
        is_held: Bools | None = None,
    ) -> Floats:
        """Move (V, 3) `positions` X to lower the sum of `weights` |`pulls` X - `targets`|^2 and the distortion.

        `pulls` is (P, V), `targets` (P, 3) and `weights` (P,) in units of area. `stiffness` is the length over which
        the targets are averaged. Vertices outside the (V,) `is_held` keep their shape, and turn with the held ones
        around them: left to itself, a limb that nothing pulls on would take hundreds of steps to unfold.
        """
        carry = None if is_held is None or is_held.all() or not is_held.any() else self._carrier(is_held)
        factors, known = self._system(pulls, targets, weights, stiffness)
        for _ in range(steps):
            covariances = self._widened((self._covariance @ positions).reshape(-1, 9)).reshape(-1, 3, 3)
            transforms = _similarities(covariances, self._rest_energy)
            transforms = carry(transforms) if carry else transforms
            positions = factors.solve(known + stiffness**2 / 2 * (self._covariance.T @ transforms.reshape(-1, 3)))
        return positions

    def _carrier(self, is_held: Bools) -> Callable[[Floats], Floats]:
        """A function that replaces the (V, 3, 3) transforms outside `is_held` by the smoothest continuation."""
        free = self._laplacian.tocsr()[~is_held]
        factors = factorize(free[:, ~is_held] + diags_array(self._anchors[~is_held]))
        ties = -free[:, is_held]

        def carry(transforms: Floats) -> Floats:
            held = transforms[is_held].reshape(-1, 9)
            rows = np.column_stack([held, np.linalg.norm(held, axis=1) / np.sqrt(3)])
            spread = factors.solve(ties @ rows + self._anchors[~is_held, None] * [*np.eye(3).ravel(), 1])
            transforms[~is_held] = nearest_rotations(spread[:, :9].reshape(-1, 3, 3).copy()) * spread[:, 9, None, None]
            return transforms

        return carry

    def _system(self, pulls: csr_array, targets: Floats, weights: Floats, stiffness: float) -> tuple[SuperLU, Floats]:
        weighted = pulls.T @ diags_array(weights)
        factors = factorize(stiffness**2 * self._laplacian + weighted @ pulls + diags_array(self._anchors))
        return factors, weighted @ targets + self._anchors[:, None] * self._rest

    def _widened(self, values: Floats) -> Floats:
        """Averaged over a few more rings, so that rotations vary smoothly."""
        for _ in range(_SMOOTHED_RINGS):
            values = self._average @ values
        return values


def distortion(rest: Floats, deformed: Floats, faces: Ints) -> float:
    """The mean absolute logarithm of the stretch of the edges, between two (V, 3) positions of the same faces.

    Both are smoothed first, or the jitter of single vertices would drown a real change of shape.
    """
    average, both = neighbor_means(faces), np.hstack([rest, deformed])
    for _ in range(_DISTORTION_RINGS):
        both = average @ both
    rest, deformed = np.hsplit(both, 2)
    stretches = (side_lengths(deformed, faces) + 1e-12) / (side_lengths(rest, faces) + 1e-12)
    areas = np.linalg.norm(area_vectors(rest, faces), axis=1)
    return float(np.average(np.abs(np.log(stretches.clip(0.1, 10))).mean(axis=1), weights=areas))


def robust(misses: Floats) -> Floats:
    """Geman and McClure's weights, for misses in units of the tolerance."""
    return 1 / np.square(1 + np.square(misses))


def _similarities(covariances: Floats, energies: Floats) -> Floats:
    """(V, 3, 3) the scaled rotation T that best takes rest edges e to deformed ones, e T."""
    rotations = nearest_rotations(covariances)
    return rotations * (np.einsum("vij,vij->v", rotations, covariances) / energies).clip(0.6, 1.6)[:, None, None]


@jit()
def nearest_rotations(matrices: Floats) -> Floats:
    """(V, 3, 3) by a scaled Newton iteration for the polar factor: the mean of M and its cofactors, both normalised.

    The cofactors share M's singular vectors. Adding them first fills in the third direction of a flat neighbourhood,
    and turns a reflection into a rotation.
    """
    rotations, cofactors = matrices.copy(), np.empty((3, 3))
    for matrix in rotations:
        for _ in range(8):
            size = cofactor_size = 1e-300
            for i in range(3):
                for j in range(3):
                    i1, i2, j1, j2 = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                    cofactors[i, j] = matrix[i1, j1] * matrix[i2, j2] - matrix[i1, j2] * matrix[i2, j1]
                    size += matrix[i, j] ** 2
                    cofactor_size += cofactors[i, j] ** 2
            own, other = np.sqrt(0.75 / size), np.sqrt(0.75 / cofactor_size)
            for i in range(3):
                for j in range(3):
                    matrix[i, j] = own * matrix[i, j] + other * cofactors[i, j]
    return rotations
