import io

import numpy as np
from PIL import Image

from meshcorr.synthesize.atlas import bake


def test_bake_puts_v_upwards_and_pads_beyond_the_chart():
    uvs = 0.25 + 0.5 * np.array([[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]])
    corners = np.dstack([uvs, np.ones((2, 3))])
    image = np.asarray(Image.open(io.BytesIO(bake(corners, uvs, lambda points: 200 * points, 64))))
    ramp = 200 * ((np.arange(64) + 0.5) / 64).clip(0.25, 0.75)
    expected = np.dstack([*np.meshgrid(ramp, ramp[::-1]), np.full((64, 64), 200)])
    np.testing.assert_allclose(image, expected, atol=2)
