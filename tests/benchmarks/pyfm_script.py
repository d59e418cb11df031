"""What a user of pyFM would write in place of `meshcorr match`: python pyfm_script.py SOURCE TARGET MAP"""

import sys

import numpy as np
from pyFM.functional import FunctionalMapping
from pyFM.mesh import TriMesh


def matched(source, target, orientation=0.0):
    """The settings of pyFM's own example: wave kernel signatures, 35 eigenfunctions, and ZoomOut to 50."""
    model = FunctionalMapping(*(TriMesh(one.vertices, one.faces, area_normalize=True) for one in (target, source)))
    model.preprocess(descr_type="WKS", subsample_step=5, k_process=128)
    model.fit(K=(35, 35), w_descr=1.0, w_lap=1e-2, w_dcomm=1e-1, w_orient=orientation)
    return model.get_p2p(model.zoomout_refine(nit=15, step=1))


if __name__ == "__main__":
    np.savetxt(sys.argv[3], matched(*map(TriMesh.load, sys.argv[1:3])), "%d")
