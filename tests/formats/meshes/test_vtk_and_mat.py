import io
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import read_mesh

AWKWARD = Path(__file__).parents[2] / "data" / "awkward"
VERTICES = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
FACES = np.array([[3, 1, 2], [1, 3, 0]])
LEGACY = "# vtk DataFile Version 3.0\nsquare\n{}\nDATASET {}\nPOINTS 4 double\n"


def test_binary_vtk_with_colours_and_its_truncation(read):
    data = b"".join(
        [
            LEGACY.format("BINARY", "POLYDATA").encode() + VERTICES.astype(">f8").tobytes(),
            b"\nPOLYGONS 2 8\n" + np.insert(FACES, 0, 3, axis=1).astype(">i4").tobytes(),
            b"\nPOINT_DATA 4\nCOLOR_SCALARS paint 3\n" + bytes([255, 51, 0] * 4),
        ]
    )
    mesh = read("a.vtk", data)
    np.testing.assert_array_equal(mesh.faces, FACES)
    np.testing.assert_allclose(mesh.colors, [[1, 0.2, 0, 1]] * 4)
    with pytest.raises(MeshcorrError, match="truncated"):
        read("a.vtk", data[: data.index(b"\nPOINT_DATA") - 1])


def test_unstructured_grid_keeps_its_numbering(read):
    cells = "0 0 0 1 0 0 1 1 0 0 1 0\nCELLS 1 4\n3 3 1 2\nCELL_TYPES 1\n5\n"
    mesh = read("a.vtk", LEGACY.format("ASCII", "UNSTRUCTURED_GRID") + cells)
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == (VERTICES.tolist(), [[3, 1, 2]])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("vtk_strips.vtk", lambda data: data[:150].rstrip()),
        ("vtk_strips.vtk", lambda data: data[:-10].rstrip()),
        ("vtk_strips.vtk", lambda data: data.replace(b"POINTS 26", b"POINTS 20000000")),
        ("vtp_mixed.vtp", lambda data: data[:-100]),
        ("vtp_mixed.vtp", lambda data: data.replace(b'NumberOfPoints="26"', b'NumberOfPoints="27"')),
        ("tosca_struct.mat", lambda data: data[:-100]),
        ("tosca_struct.mat", lambda data: data[:241] + b"\x1b" + data[242:]),  # crashes scipy's reader
    ],
)
def test_missing_or_damaged_data_is_refused(read, name, damage):
    with pytest.raises(MeshcorrError, match="truncated"):
        read(name, damage((AWKWARD / name).read_bytes()))


def mat(variables):
    buffer = io.BytesIO()
    savemat(buffer, variables, do_compression=True)
    return buffer.getvalue()


SHAPE = {"VERT": VERTICES, "TRIV": FACES + 1}


@pytest.mark.parametrize("variables", [SHAPE, {"M": SHAPE}, {"vertices": VERTICES.T, "faces": FACES.T + 1.0}])
def test_mat_layouts(read, variables):
    mesh = read("a.mat", mat(variables))
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == (VERTICES.tolist(), FACES.tolist())


def test_mat_whose_compressed_stream_has_no_end(read):
    whole, stream = mat({"M": SHAPE}), zlib.compressobj()
    unended = stream.compress(zlib.decompress(whole[136:])) + stream.flush(zlib.Z_SYNC_FLUSH)
    mesh = read("a.mat", whole[:132] + struct.pack("=I", len(unended)) + unended)
    assert mesh.vertices.tolist() == VERTICES.tolist()


def mat_7_3(path, **storage):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("shape/VERT", data=VERTICES.T, **storage)
        file["shape/TRIV"] = FACES.T + 1
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return path


def test_mat_version_7_3(tmp_path):
    mesh = read_mesh(mat_7_3(tmp_path / "a.mat", compression="gzip", shuffle=True, fletcher32=True))
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == (VERTICES.tolist(), FACES.tolist())


def test_mat_version_7_3_loads_no_plugin(tmp_path):
    with pytest.raises(MeshcorrError, match="shape/VERT needs a plugin"):
        read_mesh(mat_7_3(tmp_path / "a.mat", compression=32001, allow_unknown_filter=True))


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"M": SHAPE, "N": SHAPE}, "2 meshes"), ({"labels": FACES}, "holds labels"), (SHAPE | {"TRIV": FACES}, "from 1")],
)
def test_mat_without_one_clear_mesh_is_refused(read, variables, cause):
    with pytest.raises(MeshcorrError, match=cause):
        read("a.mat", mat(variables))
