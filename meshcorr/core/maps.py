"""Correspondences. A map from a source to a target has one row for each source vertex and indexes the target."""

from dataclasses import dataclass

from meshcorr.core.arrays import Floats, Ints

UNMATCHED = -1


@dataclass(frozen=True, eq=False)
class PointMap:
    """Where each vertex of the source lies on the target, both numbered as in their files."""

    vertices: Ints
    """(N,) the target vertex, or UNMATCHED."""
    source_fingerprint: str | None = None
    target_fingerprint: str | None = None


@dataclass(frozen=True, eq=False)
class SoftMap:
    """The likeliest target vertices of each source vertex, likeliest first, both numbered as on their surfaces."""

    labels: Ints
    """(V, candidates)."""
    probabilities: Floats
    """(V, candidates); a row of zeros means that nothing is known."""


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """Pairs of vertices known to correspond. Truth files repeat some vertices and skip others."""

    source: Ints
    """(pairs,)"""
    target: Ints
    """(pairs,)"""
