"""Meshes as 3D Slicer writes them, with VTK's own writers."""

import numpy as np
import pytest
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkFiltersSources import vtkSphereSource
from vtkmodules.vtkIOGeometry import vtkOBJReader, vtkSTLWriter
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOPLY import vtkPLYReader, vtkPLYWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh

HEADER = "3D Slicer output. SPACE=RAS"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.mark.parametrize("name", ["a.vtk", "a.vtp", "a.ply", "binary.stl", "text.stl"])
def test_the_space_is_read(name, tmp_path):
    source = vtkSphereSource()
    source.Update()
    writers = {"vtk": vtkPolyDataWriter, "vtp": vtkXMLPolyDataWriter, "ply": vtkPLYWriter, "stl": vtkSTLWriter}
    sphere, writer = source.GetOutput(), writers[name[-3:]]()
    if name == "a.vtp":
        space = vtkStringArray()
        space.SetName("SPACE"), space.InsertNextValue("RAS"), sphere.GetFieldData().AddArray(space)
    else:
        writer.AddComment("SPACE=RAS") if name == "a.ply" else writer.SetHeader(HEADER)
        writer.SetFileTypeToASCII() if name == "text.stl" else writer.SetFileTypeToBinary()
    writer.SetInputData(sphere), writer.SetFileName(str(tmp_path / name)), writer.Write()
    assert read_mesh(tmp_path / name).space == "RAS"


def test_the_space_of_an_obj_is_in_its_opening_comments(read):
    assert read("a.obj", f"# {HEADER}\n\n{TRIANGLE}").space == "RAS"
    assert read("a.obj", f"{TRIANGLE}# was SPACE=RAS\n").space is None


def test_slicers_readers_find_the_mark_that_is_written(tmp_path):
    readers = {"a.ply": vtkPLYReader(), "a.obj": vtkOBJReader()}
    for name, reader in readers.items():
        write_mesh(Mesh(np.eye(3), np.array([[0, 1, 2]]), space="RAS"), tmp_path / name)
        reader.SetFileName(str(tmp_path / name)), reader.Update()
    assert readers["a.ply"].GetComments().GetValue(0).strip() == readers["a.obj"].GetComment().strip() == "SPACE=RAS"


def test_every_array_of_a_legacy_file_is_read(read):
    kinds = {"SCALARS {} float\nLOOKUP_TABLE default": 1, "VECTORS {} float": 3, "NORMALS {} float": 3}
    kinds |= {"TENSORS {} float": 9, "TEXTURE_COORDINATES {} 2 float": 2, "FIELD more 1\n{} 4 3 float": 4}
    text = "# vtk DataFile Version 3.0\nx\nASCII\nDATASET POLYDATA\nPOINTS 3 float\n0 0 0 1 0 0 0 1 0\n"
    text, expected = text + "POLYGONS 1 4\n3 0 1 2\nPOINT_DATA 3\n", {}
    for place, (heading, width) in enumerate([*kinds.items()] * 3):
        expected[f"a{place}"] = [[place] * width] * 3
        text += heading.format(f"a{place}") + "\n" + f"{place} " * 3 * width + "\n"
    assert {name: values.tolist() for name, values in read("a.vtk", text).attributes.items()} == expected


def test_arrays_of_bits_and_with_names_in_other_encodings(read):
    text = b"# vtk DataFile Version 3.0\nx\nASCII\nDATASET POLYDATA\nPOINTS 3 float\n0 0 0 1 0 0 0 1 0\nPOLYGONS 1 4\n"
    text += b"3 0 1 2\nPOINT_DATA 3\nFIELD more 2\nmask 1 3 bit\n1 0 1\nH\xf6he 1 3 int\n4 5 6\n"
    found = {name: values.ravel().tolist() for name, values in read("a.vtk", text).attributes.items()}
    assert found == {"mask": [1, 0, 1], "H\ufffdhe": [4, 5, 6]}
