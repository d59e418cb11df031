"""Random choices that can also all be made the typical way."""

import math
from collections.abc import Mapping

import numpy as np


class Dice:
    """Lets one function draw both the random figures of a kind and, without a generator, its template."""

    def __init__(self, random: np.random.Generator | None) -> None:
        self._random = random

    def between(self, low: float, high: float, typical: float | None = None) -> float:
        if self._random is None:
            return (low + high) / 2 if typical is None else typical
        return self._random.uniform(low, high)

    def size(self, low: float, high: float, typical: float | None = None) -> float:
        """Even in the logarithm."""
        return math.exp(self.between(math.log(low), math.log(high), None if typical is None else math.log(typical)))

    def offset(self, deviation: float) -> float:
        """Normal about 0, and within two deviations."""
        return 0.0 if self._random is None else deviation * max(-2.0, min(2.0, self._random.normal()))

    def factor(self, deviation: float) -> float:
        """About 1."""
        return math.exp(self.offset(deviation))

    def chance(self, probability: float) -> bool:
        """Never so on the template."""
        return self._random is not None and self._random.random() < probability

    def pick(self, odds: Mapping[str, float]) -> str:
        """The template gets the first."""
        names, weights = list(odds), np.array(list(odds.values()))
        return names[0 if self._random is None else self._random.choice(len(names), p=weights / weights.sum())]
