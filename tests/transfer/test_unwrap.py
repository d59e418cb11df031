import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.export.tangents import signed_areas
from meshcorr.geometry.raster import in_texels, rasterize
from meshcorr.transfer import unwrap
from meshcorr.transfer.atlas import Atlas
from tests.shapes import blob
from tests.transfer.test_uv_copy import sheet


@pytest.mark.parametrize("unit", [1e-5, 1e3])
@pytest.mark.parametrize(("size", "padding"), [(256, 4), (2048, 8)])
def test_charts_of_all_patches_lie_apart_with_room_for_their_padding(unit, size, padding, monkeypatch):
    monkeypatch.setattr(unwrap, "_PATCH_FACES", 200)
    mesh = replace(blob(), vertices=unit * blob().vertices)
    uvs = unwrap.unwrap(mesh, size, padding)
    assert 0 < uvs.min() < uvs.max() < 1 and np.abs(signed_areas(uvs)).min() > 0
    owners, hidden = rasterize(in_texels(torch.as_tensor(uvs), size, size), size, size)
    assert hidden < 1e-3
    charts = Atlas(replace(mesh, corner_uvs=uvs), torch.device("cpu")).charts[owners].numpy()
    nearby = ndimage.maximum_filter(np.where(owners < 0, -1, charts), 2 * padding + 1)
    assert (nearby == charts)[owners >= 0].all()


@pytest.mark.parametrize(("factor", "fault"), [(np.nan, "no UVs"), (0, "no area"), (50, "repeat")])
def test_uvs_that_cannot_hold_a_texture_are_given_up(factor, fault):
    mesh = sheet(3, 3)
    assert unwrap.own_uvs(mesh) is mesh.corner_uvs
    mesh.corner_uvs[:2] *= factor
    with pytest.warns(MeshcorrWarning, match=fault):
        assert unwrap.own_uvs(mesh) is None


def test_without_xatlas_the_message_names_the_ways_round_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xatlas", None)
    with pytest.raises(MeshcorrError, match=r"blob0: needs new UVs.*pip install xatlas.*--mode copy"):
        unwrap.unwrap(blob(), 64, 1)
