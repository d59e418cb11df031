from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr.geometry.cleaning import clean
from meshcorr.matching.tightening import tightened
from tests.shapes import blob, gaps

MESH = blob(count=800)
TARGET = clean(MESH)
SLID = Rotation.from_rotvec([0.03, 0.05, 0]).apply(TARGET.vertices)


@pytest.mark.parametrize("side", [1, -1])
def test_a_slid_match_of_a_bent_copy_becomes_exact(side):
    x, y, z = TARGET.vertices.T
    surface = clean(replace(MESH, vertices=np.stack([side * x, y + 0.5 * x**2, z], axis=1)))
    points = tightened(surface, TARGET, SLID)
    assert gaps(SLID, TARGET.vertices).mean() > 0.01
    assert gaps(points.interpolate(TARGET.faces, TARGET.vertices), TARGET.vertices).mean() < 0.001


def test_another_shape_is_left_to_the_match():
    bumps = 1 + 0.05 * np.sin(40 * TARGET.vertices[:, :1])
    assert tightened(clean(replace(MESH, vertices=TARGET.vertices * bumps)), TARGET, SLID) is None
