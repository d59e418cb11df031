"""Named objects, and taking faces out of a mesh or turning them over."""

import numpy as np
import pytest

from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import info

POINTS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv -1 0.5 0\n"
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"


@pytest.mark.parametrize(
    ("lines", "objects", "of_faces", "are_groups"),
    [
        ("F;F", (), None, False),
        ("o Head;g Head_Skin;F;g Head_Lips;F;o left eye # glass;F", ("Head", "left eye"), [0, 0, 1], False),
        ("g default;F;g body;F;g unused;g hat;F;g body;F;g;F", ("body", "hat"), [-1, 0, 1, 0, -1], True),
        ("o scene;g body;F;g hat;F", ("body", "hat"), [0, 1], True),
        ("o Box;g Box_mesh;f 1 2 3 4", ("Box",), [0, 0], False),
    ],
)
def test_objects_of_an_obj(read, lines, objects, of_faces, are_groups):
    mesh = read("a.obj", POINTS + lines.replace("F", "f 1 2 3").replace(";", "\n") + "\n")
    assert (mesh.objects, mesh.objects_are_groups, info(mesh).objects) == (objects, are_groups, objects)
    assert (mesh.face_objects if of_faces is None else mesh.face_objects.tolist()) == of_faces


def test_solids_of_an_stl(read):
    solids = [("Upper vertex", 3000), ("", 1), ("Lower solid", 2)]
    mesh = read("a.stl", "".join(f"SOLID {name}\n{FACET * count}endsolid {name}\n" for name, count in solids))
    assert mesh.objects == ("Upper vertex", "Lower solid")
    assert mesh.face_objects.tolist() == [0] * 3000 + [-1, 1, 1]


def test_kept_faces_keep_their_objects_and_whole_polygons(read):
    mesh = read("a.obj", f"{POINTS}o a\nf 1 2 3 4\no b\nf 1 2 3 4 5\no c\nf 4 3 2 1\n")
    kept = mesh.with_faces(np.array([0, 0, 1, 0, 1, 1, 1], bool))
    assert (kept.face_objects.tolist(), kept.polygons.sizes.tolist()) == ([1, 1, 2, 2], [3, 3, 4])
    assert kept.polygons.outlines(kept.faces).tolist() == [0, 1, 2, 0, 3, 4, 3, 2, 1, 0]


def test_flipped_polygons_are_written_whole(read, tmp_path):
    write_mesh(read("a.obj", f"{POINTS}f 1 2 3 4 5\nf 1 2 3\n").flipped(), tmp_path / "b.off")
    back = read_mesh(tmp_path / "b.off")
    assert back.polygons.outlines(back.faces).tolist() == [0, 4, 3, 2, 1, 0, 2, 1]
