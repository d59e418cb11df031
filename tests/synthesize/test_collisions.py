import numpy as np
import trimesh

from meshcorr.synthesize.collisions import crossings, parts_collide


def test_an_edge_crosses_a_face_only_inside_it_and_between_its_own_ends():
    faces = np.array([[0, 1, 2], [3, 4, 5]])
    floor = [[0, 0, 0], [4, 0, 0], [0, 4, 0]]
    spike = np.array([[1, 1, -0.5], [1, 1.2, 1], [1.2, 1, 1]])
    assert crossings(np.vstack([floor, spike]), faces).tolist() == [[3, 4, 0, 1, 2], [3, 5, 0, 1, 2]]
    for shift in ([0, 0, 0.6], [0, 0, -1.1], [1.2, 1.2, 0]):
        assert len(crossings(np.vstack([floor, spike + shift]), faces)) == 0


def test_a_pole_pushed_through_the_far_side_collides():
    sphere = trimesh.creation.icosphere(3)
    vertices = np.array(sphere.vertices)
    assert not parts_collide(vertices, sphere.faces)
    vertices[vertices[:, 2].argmax()] = (0.03, 0.02, -1.2)
    assert parts_collide(vertices, sphere.faces)
