"""The error pictures of `eval --report`."""

from collections.abc import Mapping
from functools import cache

from meshcorr.core.progress import Progress, tracked
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.evaluate.report import Picture, pictured, report_page
from meshcorr.evaluate.results import Evaluation
from meshcorr.view.colors import ERROR, error_colors
from meshcorr.view.painter import color_bar, front_and_back
from meshcorr.view.posing import upright


def illustrated_report(
    evaluation: Evaluation, shapes: ShapeCollection, sources: Mapping[str, str], device: str, progress: Progress
) -> bytes:
    """`sources` gives, for the name of each map, the name of the shape that it starts from."""
    pose = cache(lambda name: upright(shapes.mesh(name), device=device))
    pictures = []
    for result, rank, name in tracked(pictured(evaluation), "Drawing errors", progress):
        measured, posed = result.maps[name], pose(sources[name])
        colors = error_colors(posed.surface, measured.vertices, measured.errors / measured.diameter)
        pictures.append(Picture(result, rank, name, front_and_back(posed, colors)))
    return report_page(evaluation, shapes.folder.resolve().name, pictures, color_bar(ERROR)).encode(errors="replace")
