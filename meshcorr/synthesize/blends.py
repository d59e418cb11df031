"""New individuals between and beyond the training shapes."""

import numpy as np

from meshcorr.core.arrays import Floats

_PARTNERS = 5
_SHARES = (-0.4, 0.8)
_LANDMARKS = 200
_FARTHEST = 0.12  # in square roots of the area: blending poses that differ by more would shrink the limbs


def random_blend(registered: Floats, position: int, random: np.random.Generator) -> Floats:
    """(L, 3) a move of one of the (shapes, L, 3) `registered` shapes towards or away from one in a similar pose.

    Unlike a random warp, this shifts the surface the way that the data set's own correspondence does.
    """
    landmarks = registered[:, :: max(1, registered.shape[1] // _LANDMARKS)]
    centers = landmarks.mean(axis=1, keepdims=True)
    landmarks = landmarks - centers
    left, _, right = np.linalg.svd(landmarks.transpose(0, 2, 1) @ landmarks[position])
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    rotations = left @ right
    gaps = np.sqrt(np.square(landmarks @ rotations - landmarks[position]).sum(axis=2).mean(axis=1))
    gaps[position] = np.inf
    partners = [other for other in np.argsort(gaps)[:_PARTNERS] if gaps[other] < _FARTHEST]
    if not partners:
        return np.zeros_like(registered[position])
    other = random.choice(partners)
    aligned = (registered[other] - centers[other]) @ rotations[other] + centers[position]
    return random.uniform(*_SHARES) * (aligned - registered[position])
