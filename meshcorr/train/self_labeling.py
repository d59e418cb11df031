"""Labels for a folder that has none, from the matches that agree around cycles."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import GroundTruth, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.surface import Surface
from meshcorr.functional_maps.cycles import consensus
from meshcorr.geometry.cleaning import clean
from meshcorr.matching.acceptance import AS_TEACHER
from meshcorr.matching.methods.spectral import SpectralShape, map_spectrally, spectral_proxy
from meshcorr.preprocess.features import nearest_file_vertices
from meshcorr.refine.composition import InverseMap

FEWEST_SHAPES = 3
_MOST_HUBS = 12  # shapes that are all matched with each other
_HUBS_A_SHAPE = 4  # that any other shape is matched with
_LEAST_LABELLED = 0.5  # of a shape's area; with less, the labels that agree may do so by chance
_COMPARED_EIGENVALUES = 30


def typical_shape(names: Sequence[str], load: Callable[[str], Mesh]) -> str:
    """The one whose eigenvalues are nearest to the others', as the easiest to match them to."""
    hubs = _hubs(names)
    values = [_signature(SpectralShape(clean(load(name)))) for name in hubs]
    return hubs[int(np.argmin([np.abs(np.subtract(values, own)).sum() for own in values]))]


def as_reference(mesh: Mesh) -> Mesh:
    """`mesh`, or its proxy in the same frame if it has too many or too few vertices to serve as labels."""
    surface = clean(mesh)
    proxy = spectral_proxy(surface)
    if proxy is surface:
        return mesh
    rows = nearest_file_vertices(mesh, proxy)
    colors = None if mesh.colors is None else mesh.colors[rows]
    attributes = {name: values[rows] for name, values in mesh.attributes.items()}
    return Mesh(proxy.in_file(proxy.vertices), proxy.faces, mesh.name, colors=colors, attributes=attributes)


def self_labels(
    names: Sequence[str], load: Callable[[str], Mesh], reference: Mesh, progress: Progress
) -> dict[str, tuple[Surface, GroundTruth]]:
    """For each shape whose matches agree, a stand-in of its mesh and where that lies on the reference's surface."""
    surface = clean(reference)
    root = SpectralShape(surface, surface)

    def prepared(name: str) -> SpectralShape:
        proxy = spectral_proxy(clean(load(name)))
        return SpectralShape(proxy, proxy)

    is_root = {name: as_reference(load(name)).fingerprint == reference.fingerprint for name in names}
    hub_names = _hubs([name for name in names if not is_root[name]])
    hubs = [root, *map(prepared, hub_names)]
    has_a_like = set[Surface]()

    def place(shape: SpectralShape, hub: SpectralShape) -> TemplateMap:
        placed = map_spectrally(shape, hub, None, "")
        if placed.verdict and AS_TEACHER.is_met(placed.verdict.quality):
            has_a_like.update((shape.proxy, hub.proxy))
        return placed

    maps: dict[tuple[int, int], FacePoints] = {}
    for earlier, later in tracked(list(itertools.combinations(range(len(hubs)), 2)), "Matching shapes", progress):
        placed = place(hubs[later], hubs[earlier])
        maps[later, earlier], maps[earlier, later] = placed.points, _inverse(placed, hubs[earlier].proxy)

    def agreed(routes: dict[int, FacePoints], known: list[Floats]) -> Floats:
        return consensus(
            np.stack([points.interpolate(hubs[hub].proxy.faces, known[hub]) for hub, points in routes.items()])
        )

    others = range(1, len(hubs))
    positions = [surface.vertices, *(maps[hub, 0].interpolate(surface.faces, surface.vertices) for hub in others)]
    for _ in range(2):  # the second time, routes lead through shapes that have been repaired
        positions[1:] = [
            agreed({via: to for (own, via), to in maps.items() if own == hub}, positions) for hub in others
        ]

    found = {name: (hub.proxy, at) for name, hub, at in zip(hub_names, hubs[1:], positions[1:], strict=True)}
    found |= {name: (surface, surface.vertices) for name in names if is_root[name]}
    for name in tracked([name for name in names if name not in found], "Matching further shapes", progress):
        shape = prepared(name)
        nearest = sorted(others, key=lambda hub: np.abs(_signature(hubs[hub]) - _signature(shape)).sum())
        routes = {hub: place(shape, hubs[hub]).points for hub in (0, *nearest[:_HUBS_A_SHAPE])}
        found[name] = shape.proxy, agreed(routes, positions)
    return _kept({name: found[name] for name in names}, root, has_a_like)


def _kept(
    found: dict[str, tuple[Surface, Floats]], root: SpectralShape, has_a_like: set[Surface]
) -> dict[str, tuple[Surface, GroundTruth]]:
    kept = {}
    for name, (surface, positions) in found.items():
        rows = np.flatnonzero(np.isfinite(positions[:, 0]))
        # A shape of another kind may be matched in the same wrong way by every route.
        if surface in has_a_like and surface.vertex_areas[rows].sum() >= _LEAST_LABELLED:
            labels = root.searchable.closest.find(positions[rows])[0].nearest_vertices(
                root.proxy.faces, root.proxy.vertices
            )
            kept[name] = surface, GroundTruth(rows, labels)
    if len(kept) < FEWEST_SHAPES:
        raise MeshcorrError(
            f"the matches of only {len(kept)} of the {len(found)} shapes agree around cycles; "
            "the shapes may be too unlike each other, or too symmetric to have one right map"
        )
    if left_out := [name for name in found if name not in kept]:
        warn(f"the matches of {', '.join(left_out)} do not agree with the others', so training leaves them out")
    return kept


def _hubs(names: Sequence[str]) -> list[str]:
    return [names[place] for place in np.linspace(0, len(names) - 1, min(len(names), _MOST_HUBS)).round().astype(int)]


def _signature(shape: SpectralShape) -> Floats:
    return np.log(shape.searchable.spectrum.values[1:_COMPARED_EIGENVALUES] + 1)


def _inverse(placed: TemplateMap, target: Surface) -> FacePoints:
    corners = FacePoints.at_vertices(target.faces, np.arange(len(target.vertices)))
    return InverseMap(placed, target, anywhere=True).locate(corners)[0]
