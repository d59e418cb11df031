import numpy as np
import trimesh

from meshcorr.synthesize.skin import out_of_reach


def test_a_hollow_is_out_of_reach_unless_the_ball_passes_its_neck():
    # A flask in section, as (radius, height): the neck has radius 0.1 and the hollow 0.5.
    outline = np.array([[0, 0], [2, 0], [2, 2], [0.1, 2], [0.1, 1.5], [0.5, 1.5], [0.5, 0.5], [0, 0.5]])
    steps = np.linspace(0, 7, 7 * 20 + 1)
    profile = np.column_stack([np.interp(steps, range(8), column) for column in outline.T])
    flask = trimesh.creation.revolve(profile, sections=24)
    radii, heights = np.linalg.norm(flask.vertices[:, :2], axis=1), flask.vertices[:, 2]

    hidden = out_of_reach(flask.vertices, flask.faces, 0.2)
    assert hidden[(radii < 0.6) & (heights > 0.1) & (heights < 1.9)].all()
    assert not hidden[radii > 0.6].any()
    hollow_roof = np.isclose(heights, 1.5) & (radii < 0.3)
    assert not out_of_reach(flask.vertices, flask.faces, 0.03)[hollow_roof].any()
