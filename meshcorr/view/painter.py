"""Pictures of coloured meshes without OpenGL: matplotlib paints the triangles from back to front."""

import io

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import TriMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation
from PIL import Image

from meshcorr.core.arrays import Floats
from meshcorr.view.scene import Legend, Posed

_LIGHT = np.array([0.3, 0.5, 0.81])
_PIXELS = 720
_SUPERSAMPLING = 2


def front_and_back(posed: Posed, colors: Floats) -> bytes:
    """A PNG of both sides of a mesh with (N, 3) `colors`: side by side, or one above the other if it is wide."""
    positions, faces = posed.positions, posed.faces
    extent = 1.06 * np.ptp(positions[:, :2], axis=0) + 0.01
    step = extent * ([1, 0] if extent[0] < 1.2 * extent[1] else [0, -1])
    whole = extent + np.abs(step)
    figure = Figure(figsize=whole / whole.max())
    axes = figure.add_axes((0, 0, 1, 1), xlim=whole[0] * np.array([-0.5, 0.5]), ylim=whole[1] * np.array([-0.5, 0.5]))
    axes.set_axis_off()
    for turn, offset in (([1, 1, 1], -step / 2), ([-1, 1, -1], step / 2)):
        points, normals = positions * turn, posed.normals * turn
        shades = 0.47 + 0.5 * np.abs(normals @ _LIGHT)
        farthest_first = faces[np.argsort(points[faces, 2].sum(axis=1))]
        triangles = Triangulation(points[:, 0] + offset[0], points[:, 1] + offset[1], farthest_first)
        axes.add_collection(TriMesh(triangles, facecolors=(colors * shades[:, None]).clip(0, 1)), autolim=False)
    large, small = io.BytesIO(), io.BytesIO()
    figure.savefig(large, format="tiff", dpi=_PIXELS * _SUPERSAMPLING, facecolor="white")
    Image.open(large).convert("RGB").reduce(_SUPERSAMPLING).save(small, "PNG")
    return small.getvalue()


def color_bar(legend: Legend) -> bytes:
    """An SVG."""
    figure = Figure(figsize=(4.5, 0.8), layout="constrained")
    scale = ScalarMappable(Normalize(0, legend.top), legend.colormap)
    ticks = np.linspace(0, legend.top, 6)
    figure.colorbar(scale, figure.subplots(), orientation="horizontal", label=legend.title, extend="max", ticks=ticks)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg")
    return picture.getvalue()
