from dataclasses import replace

import numpy as np
import pytest
import torch

from meshcorr.core.errors import MeshcorrError
from meshcorr.geometry.cleaning import clean
from meshcorr.models.euclidean import GRID_LABELERS, GRID_SETTINGS
from meshcorr.models.grids import VOXEL, depth_image, occupancy, surrounding_cells
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import blob, joined, loose_triangle, moved, plane, shuffled
from tests.views import view_of

CPU = torch.device("cpu")


def test_the_depth_image_of_a_ramp_is_rebuilt_in_pixels():
    ramp = plane(3)
    ramp = replace(ramp, vertices=ramp.vertices - np.outer(ramp.vertices[:, 0], (0, 0, 0.5)))  # farther to the right
    view = view_of(ramp, size=(22, 22))
    values, places = depth_image(clean(view), "ramp")
    assert np.array_equal(places, np.argwhere(np.ones((20, 20)))) and values[..., 0].sum() == 400
    assert np.allclose(16 * np.diff(values[:20, :20, 1], axis=1), 0.5, atol=1e-3)
    assert np.allclose(values[:20, :20, 2:], (0, 2 * np.tanh(0.25)), atol=1e-3) and not values[20:].any()


@pytest.mark.parametrize("mesh", [blob(), plane(9), moved(view_of(blob())), joined(*[view_of(blob())] * 2)])
def test_what_is_not_on_a_pixel_grid_is_no_range_map(mesh):
    hidden = np.arange(len(mesh.vertices))[:, None] // (len(mesh.vertices) // 2) * (0, 0, 0.01)  # the copy lies behind
    with pytest.raises(MeshcorrError, match="scan: is no range map"):
        depth_image(clean(replace(mesh, vertices=mesh.vertices + hidden, scale=None)), "scan")


def test_voxels_hold_the_surfaces_area_where_it_is():
    surface = clean(view_of(blob()))
    values, places = occupancy(surface, "view")
    assert values.sum() * VOXEL**2 == pytest.approx(surface.area, rel=1e-4)
    middle = np.average(np.argwhere(values[..., 0] >= 0), axis=0, weights=values.ravel())
    assert np.allclose(middle, np.average(places, axis=0, weights=surface.vertex_areas), atol=1e-3)


def test_reading_a_grid_interpolates_linearly():
    places = np.random.default_rng(0).random((9, 3)) * (3, 4, 5)
    cells, shares = surrounding_cells(places, (4, 5, 6))
    assert np.allclose(np.einsum("vk,vki->vi", shares, np.argwhere(np.ones((4, 5, 6)))[cells]), places, atol=1e-5)


def test_a_grid_past_the_limit_is_refused():
    far = replace(loose_triangle(), vertices=loose_triangle().vertices + 100)
    with pytest.raises(MeshcorrError, match="far-off components"):
        occupancy(clean(joined(blob(), far)), "scan")


@pytest.mark.parametrize("arch", GRID_LABELERS)
def test_numbering_position_and_units_do_not_matter(arch):
    view = view_of(blob(), noise=0.001)
    other, order = shuffled(replace(view, vertices=4 * view.vertices + 8, scale=4 * view.scale))
    labeler = GRID_LABELERS[arch](5)
    first, second = (labeler(labeler.inputs(make_shape(mesh, GRID_SETTINGS), CPU)) for mesh in (view, other))
    assert first.std(dim=0).min() > 0.1 and torch.allclose(first[order], second, atol=2e-3)


@pytest.mark.parametrize(("arch", "reach"), [("depth-cnn", 26), ("voxel-cnn", 10)])
def test_the_reach_of_the_convolutions_has_no_gaps(arch, reach):
    labeler = GRID_LABELERS[arch](5)
    grid = features = torch.rand((*[4 * -(-reach // 2) + 8] * labeler.axes, labeler.in_channels), requires_grad=True)
    for convolution in labeler.convolutions:
        features = convolution(features)
    features[(len(features) // 2,) * labeler.axes].sum().backward()
    seen = grid.grad.abs().sum(dim=-1).nonzero() - len(grid) // 2
    assert len(seen) == (2 * reach + 1) ** labeler.axes and seen.abs().max() == reach
