"""The left-right symmetry of a triangulation, as templates of bodies and faces have."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.core.surface import Surface, gaps_between
from meshcorr.geometry.topology import half_edges
from meshcorr.geometry.twins import after, before, twin_half_edges

_MOST_STRETCH = 0.2  # mean log ratio of mirrored edge lengths: more, and only the numbering is symmetric


def mirror_vertices(surface: Surface) -> Ints | None:
    """(V,) each vertex's twin, if exactly one reflection keeps the triangles and nearly keeps the lengths."""
    tails, heads = half_edges(surface.faces).T
    left, right = twin_half_edges(surface.faces)
    twins = np.full(len(tails), -1)
    twins[left], twins[right] = right, left
    degrees = np.bincount(tails)
    # Starting at a vertex of the rarest degree leaves the fewest places for its image.
    start = int(np.bincount(degrees)[degrees[tails]].argmin())
    candidates = np.flatnonzero((degrees[heads] == degrees[tails[start]]) & (degrees[tails] == degrees[heads[start]]))

    def lengths(images: Ints) -> Floats:
        return gaps_between(surface.vertices[images], tails, heads)

    found, own = [], lengths(np.arange(len(degrees)))
    for candidate in candidates:
        images = _reflect(tails, twins, degrees, start, int(candidate))
        if len(images) and np.abs(np.log(lengths(images) / own)).mean() < _MOST_STRETCH:
            found.append(images)
            if len(found) > 1:
                return None
    return found[0] if found else None


@jit()
def _reflect(tails: Ints, twins: Ints, degrees: Ints, start: int, image: int) -> Ints:
    """(V,) the reflection that lays half-edge `start` backwards on half-edge `image`; empty if there is none."""
    images, is_done = np.full(len(degrees), -1), np.zeros(len(tails) // 3, np.bool_)
    waiting = [(start, image)]
    while waiting:
        here, there = waiting.pop()
        if is_done[here // 3]:
            continue
        is_done[here // 3] = True
        for _ in range(3):
            vertex, twin = tails[here], tails[after(there)]
            if degrees[vertex] != degrees[twin] or images[vertex] not in (-1, twin):
                return images[:0]
            images[vertex] = twin
            if twins[here] >= 0 and twins[there] >= 0:
                waiting.append((twins[here], twins[there]))
            here, there = after(here), before(there)
    return images if is_done.all() else images[:0]
