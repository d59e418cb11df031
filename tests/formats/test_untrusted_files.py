"""Stored files run no code, read no other file, are not believed about their sizes, and show damage."""

import gzip
import io
import json
import pickle
import shutil
import struct
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace

import h5py
import numpy as np
import pytest
import scipy.io
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.maps.files import write_map
from meshcorr.formats.stored.model_file import _checksum, read_model, write_model
from meshcorr.formats.stored.shape_file import write_shape
from meshcorr.preprocess.shapes import make_shape
from tests.formats.stored_samples import FULL_MAP, FULL_MARKS, FULL_MESH, SMALL, read_whole, summary, unpacked
from tests.graph_samples import save_images, save_planetoid

ARRAY_OF = {"map.h5": "vertices", "shape.h5": "descriptors"}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Files as they are written now; the model is cut down to one array of weights."""
    folder = tmp_path_factory.mktemp("originals")
    unpacked("model", 1, scratch := tmp_path_factory.mktemp("models"))
    model = replace(read_model(scratch / "finished.model"), reference=FULL_MESH, reference_marks=FULL_MARKS)
    write_model(replace(model, weights={"a": np.arange(1.0, 300)}), folder / "a.model")
    write_shape(folder / "shape.h5", make_shape(FULL_MESH, SMALL), FULL_MARKS, np.ones((5, 5), np.float16))
    for suffix in ("h5", "txt", "npy", "mat"):
        write_map(FULL_MAP, folder / f"map.{suffix}")
    return folder


@pytest.fixture
def files(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "files")


def assert_refused(path, cause):
    with pytest.raises(MeshcorrError, match=f"{path.name}: .*{cause}"):
        read_whole(path)


def rewrite_model(path, arrays=None, **changes):
    """With a checksum to match, or that would give it away. An array of None is removed."""
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["meshcorr"])
    for part, fields in changes.items():
        header[part] |= fields
    kept = {key: array for key, array in (load_file(path) | (arrays or {})).items() if array is not None}
    save_file(kept, path, {"meshcorr": json.dumps(header | {"checksum": _checksum(kept)})})


class Decoy:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.mkdir, ()


@pytest.mark.parametrize("name", ["map.npy", "a.model", "map.h5"])
@pytest.mark.parametrize("packing", ["pickle", "npy", "npz", "torch"])
def test_no_pickle_is_opened(name, packing, tmp_path):
    pickle.loads(pickle.dumps(Decoy(tmp_path / "control")))
    decoy = Decoy(tmp_path / "ran")
    with (tmp_path / name).open("wb") as file:
        if packing == "pickle":
            pickle.dump(decoy, file)
        elif packing == "torch":
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr("archive/data.pkl", pickle.dumps(decoy, 2))
                archive.writestr("archive/version", "3\n")
        else:
            {"npy": np.save, "npz": np.savez}[packing](file, np.array([decoy]))
    assert_refused(tmp_path / name, "is damaged, or is not")
    assert (tmp_path / "control").exists() and not (tmp_path / "ran").exists()


def test_a_mat_file_of_hdf5_leads_to_no_other_file(files):
    with h5py.File(files / "map.mat", "w", userblock_size=512) as file:
        file["map"] = h5py.ExternalLink(files / "map.h5", "vertices")
    with (files / "map.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3")
    assert_refused(files / "map.mat", "holds nothing")


@pytest.mark.parametrize("name", ARRAY_OF)
@pytest.mark.parametrize("way", ["external link", "soft link", "external storage", "virtual", "plugin"])
def test_hdf5_leads_to_no_other_file_and_no_plugin(name, way, files):
    path, key, other = files / name, ARRAY_OF[name], shutil.copy(files / name, files / "other.h5")
    with h5py.File(path, "r+") as file:
        values = file.pop(key)[()]
        if way == "external link":
            file[key] = h5py.ExternalLink(other, key)
        elif way == "soft link":
            file["kept"], file[key] = values, h5py.SoftLink("/kept")
        elif way == "external storage":
            values.tofile(files / "other.bin")
            file.create_dataset(key, values.shape, values.dtype, external=files / "other.bin")
        elif way == "virtual":
            layout = h5py.VirtualLayout(values.shape, values.dtype)
            layout[:] = h5py.VirtualSource(other, key, values.shape)
            file.create_virtual_dataset(key, layout)
        else:  # 300 is among the numbers that HDF5 keeps for tests
            file.create_dataset(key, data=values, compression=300, allow_unknown_filter=True)
    assert_refused(path, "links are not followed" if "link" in way else "plugin" if way == "plugin" else "another file")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("mesh/faces", 5),
        ("surface/faces", -1),
        ("surface/from_file", 5),
        ("patches/neighbors", 10**9),
        ("truth/vertices", 5),
        ("mesh/vertices", np.inf),
        ("mesh/polygon_sizes", 7),
    ],
)
def test_a_shape_whose_numbers_point_outside_it_is_refused(key, value, files):
    with h5py.File(files / "shape.h5", "r+") as file:
        file[key][0] = value
    assert_refused(files / "shape.h5", "is damaged")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"settings": {"eigenvectors": 10**9}}, "at most 1024"),
        ({"settings": {"patch_size": 10**9}}, "4 to 512"),
        ({"settings": {"shot_bins": 4.5}}, "integers"),
        ({"training": {"batch": 10**9}}, "out of range"),
        ({"training": {"seed": 10**30}}, "out of range"),
        ({"training": {"budget": {"steps": 0}}}, "out of range"),
        ({"arrays": {"features/a": np.empty((0, 10**12))}}, "no mean and deviation"),
        ({"arrays": {"weights/a": None}}, "no weights"),
        ({"arrays": {"reference/faces": np.full((6, 3), 5)}}, "other numbers than 0 to 4"),
    ],
)
def test_a_model_with_absurd_settings_is_refused(changes, cause, files):
    rewrite_model(files / "a.model")
    assert read_model(files / "a.model").weights
    rewrite_model(files / "a.model", **changes)
    assert_refused(files / "a.model", cause)


def damaged(data, step):
    for start in range(0, len(data), step):
        yield data[:start]
        for length in (8, 512, len(data)):
            yield (data[:start] + bytes(length) + data[start + length :])[: len(data)]


@pytest.mark.parametrize(
    ("name", "step"), [("shape.h5", 211), ("a.model", 53), ("map.h5", 29), ("map.npy", 4), ("map.txt", 1)]
)
def test_a_file_that_is_cut_or_partly_zeroed_is_never_taken_for_another(name, step, files):
    path = files / name
    whole = summary(read_whole(path))
    for data in damaged(path.read_bytes(), step):
        path.unlink()
        path.write_bytes(data)
        with suppress(MeshcorrError):
            assert summary(read_whole(path)) == whole


PICKLES = {
    "memo": b"]r\xff\xff\xff\x7f.",
    "bytes": b"\x8e" + struct.pack("<Q", 2**40) + b".",
    # A dictionary's key: a tuple that holds another twice, sixty times over, or once, very many times over.
    "doubling": b"})" + b"q\0h\0\x86" * 60 + b"]s.",
    "duplicating": b"})" + b"2\x86" * 60 + b"]s.",
    "deep": b"})" + b"\x85" * 300_000 + b"]s.",
    "copies": b"cnumpy\ndtype\nq\0(" + b"N" * 50_000 + b"tq\1" + b"h\0h\1R" * 50_000 + b".",
}
CAPPED = """
import resource, sys
from pathlib import Path
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.graphs.idx import read_images
from meshcorr.formats.maps.files import read_map
from meshcorr.formats.stored.model_file import read_model
from meshcorr.formats.graphs.planetoid import planetoid_files, read_planetoid
from meshcorr.formats.stored.shape_file import ShapeFile

readers = {
    "map": lambda path: read_map(path, None, None),
    "shape": lambda path: ShapeFile(path).shape(),
    "model": read_model,
    "idx": lambda path: read_images(path, "train"),
    "planetoid": lambda path: read_planetoid(planetoid_files(path)),
}
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        readers[path.name.partition("-")[0]](path)
    except MeshcorrError:
        print(path.name)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_absurd_declared_sizes_are_refused_within_2_gb(originals, tmp_path, monkeypatch):
    for name, (kind, shape) in {
        "long": ("<i8", (10**9,)),
        "vast": ("<i8", (2**62, 4)),
        "void": ("|S0", (10**12,)),
    }.items():
        with (tmp_path / f"map-{name}.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": kind, "fortran_order": False, "shape": shape})
    (tmp_path / "map-header.npy").write_bytes(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{")
    for name, key in ARRAY_OF.items():
        for way, options in {"plain": {}, "chunked": {"chunks": (1024,), "compression": "gzip"}}.items():
            with h5py.File(shutil.copy(originals / name, tmp_path / name.replace(".", f"-{way}.")), "r+") as file:
                del file[key]
                file.create_dataset(key, (10**10,), np.int64, **options)
    scipy.io.savemat(buffer := io.BytesIO(), {"map": np.ones((5, 1))}, format="4")
    (tmp_path / "map-rows.mat").write_bytes(buffer.getvalue().replace(struct.pack("<i", 5), struct.pack("<i", 10**9)))
    header = json.dumps({"a": {"dtype": "F32", "shape": [10**10], "data_offsets": [0, 4 * 10**10]}}).encode()
    (tmp_path / "model-array").write_bytes(struct.pack("<Q", len(header)) + header)
    (tmp_path / "model-header").write_bytes(struct.pack("<Q", 2**40) + header)
    images = b"\0\0\x08\x03" + struct.pack(">3I", 2**31 // 784, 28, 28)
    (save_images(tmp_path / "idx-packed") / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    (save_images(tmp_path / "idx-plain") / "train-images-idx3-ubyte").write_bytes(images)
    for name, data in PICKLES.items():
        (save_planetoid(tmp_path / f"planetoid-{name}") / "ind.toy.tx").write_bytes(b"\x80\x04" + data)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread's buffer counts towards the cap
    child = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True, timeout=300)
    assert child.stdout.split() == sorted(path.name for path in tmp_path.iterdir()) and not child.stderr, child.stderr
