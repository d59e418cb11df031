"""Functions that are linear on each face, evaluated at millions of points.

Values are float32 with the points last, (C, P), so that arithmetic runs along whole rows.
"""

import torch
from torch import Tensor


class FaceFunction:
    """A function that is linear on each face, stored so that many points are evaluated at once."""

    def __init__(self, terms: Tensor) -> None:
        """`terms` is (F, 1 + inputs, C): the constant, and then the slope along each input."""
        self._shape, self._terms = terms.shape[1:], terms.flatten(1).float().T.contiguous()

    @classmethod
    def through(cls, corner_values: Tensor) -> "FaceFunction":
        """Interpolates (F, 3, C) values. Its two inputs are the weights of the second and the third corner."""
        return cls(torch.cat([corner_values[:, :1], corner_values[:, 1:] - corner_values[:, :1]], dim=1))

    @classmethod
    def undoing(cls, origins: Tensor, axes: Tensor) -> "FaceFunction":
        """Gives a point's coordinates along (F, D, D) `axes` from (F, D) `origins`; NaN if they span nothing."""
        inverses, failures = torch.linalg.inv_ex(axes)
        inverses[failures != 0] = torch.nan
        return cls(torch.cat([-origins[:, None] @ inverses, inverses], dim=1))

    def __call__(self, faces: Tensor, inputs: Tensor) -> Tensor:
        """(P,) faces and (inputs, P) to (C, P)."""
        terms = self._terms.gather(1, faces.long().expand(len(self._terms), -1))
        values, *slopes = terms.view(*self._shape, len(faces))
        for slope, coordinate in zip(slopes, inputs, strict=True):
            values.addcmul_(slope, coordinate)
        return values
