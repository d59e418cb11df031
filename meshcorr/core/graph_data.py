"""What `meshcorr graph` learns from."""

from dataclasses import dataclass
from typing import NamedTuple

from scipy import sparse

from meshcorr.core.arrays import Ints


class Split(NamedTuple):
    """Node numbers."""

    train: Ints
    validation: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """A graph whose nodes are to be classified, with the classes that are known."""

    names: list[str]
    """Of the V nodes."""
    adjacency: sparse.csr_array
    """(V, V) symmetric weights of the edges."""
    features: sparse.csr_array
    """(V, C)."""
    classes: list[str]
    labels: Ints
    """(V,) positions in `classes`; -1 where unknown."""
    split: Split | None
    """None if the data leave it open."""


class LabelledImages(NamedTuple):
    """Grey images, each with its class."""

    images: Ints
    """(N, height, width) uint8."""
    labels: Ints
    """(N,) uint8."""
