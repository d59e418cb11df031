"""The files in tests/data/stored: samples of each version of each stored format, which must keep opening.

After raising a version, `python -m tests.formats.stored_samples` adds its folder. Folders that exist stay as they are.
"""

import json
import lzma
import shutil
import tempfile
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np

from meshcorr import workflows
from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.mesh import Mesh, Polygons
from meshcorr.core.points import FacePoints
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.truth import Marks
from meshcorr.core.verdict import FitQuality, Verdict
from meshcorr.formats.maps.files import read_map, write_map
from meshcorr.formats.stored.cache import Cache
from meshcorr.formats.stored.model_file import read_model, write_model
from meshcorr.formats.stored.shape_file import ShapeFile, write_shape
from meshcorr.formats.stored.versions import VERSIONS
from meshcorr.formats.stored.view_index import VIEW_INDEX_NAME, ViewIndex
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import knobbly, save_all

STORED = Path(__file__).parents[1] / "data" / "stored"
SMALL = ShapeSettings(shot_radius=0.4, shot_bins=2, patch_size=8)
_CORNERS = np.array([[0.0, 0, 0], [2, 0, 0], [2, 1, 0], [0, 1, 0], [0.5, 0.25, 1]])
_FACES = np.array([[0, 3, 2], [0, 2, 1], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]])
PYRAMID = Mesh(_CORNERS, _FACES, "pyramid.ply")
TETRAHEDRON = Mesh(_CORNERS[[0, 1, 3, 4]], np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]), "tetrahedron.ply")
FULL_MESH = replace(
    PYRAMID,
    corner_uvs=_CORNERS[_FACES, :2] / 2,
    colors=np.linspace(0, 1, 20, dtype=np.float32).reshape(5, 4),
    attributes={"\N{GREEK SMALL LETTER MU}/depth": np.arange(5.0)[:, None], "bone": np.arange(10).reshape(5, 2)},
    cut_from=Polygons(np.array([4, 3, 3, 3, 3]), np.array([[0, 1, 2], [0, 2, 3], *np.arange(4, 16).reshape(4, 3)])),
    scale=3.0,
)
FULL_MARKS = Marks("vts", np.array([4, 0, 1]), np.arange(3), np.array([4, 1, 0]))
FULL_MAP = PointMap(
    np.array([3, -1, 0, 2, 1]),
    MeshIdentity.of(PYRAMID),
    MeshIdentity.of(TETRAHEDRON),
    FacePoints(np.array([1, -1, 0, 2, 3]), np.array([[0, 0.25, 0.75], [1 / 3] * 3, [1, 0, 0], [0, 0, 1], [1, 0, 0]])),
    np.array([1, 0, 0.5, 0.25, 0.75], np.float32),
    (
        Verdict("pyramid.ply", "spectral", "doubtful", FitQuality(0.75, 0.5, 0.01, 0.125), True, 0.5, 3.0),
        Verdict("tetrahedron.ply", "human", "good", FitQuality(1.0, 0.875, 0.0, 0.25)),
    ),
    is_mirrored=True,
)


def summary(value, trail=""):
    """Everything in it as a flat dictionary for JSON, with an array as its type, its shape and a weighted sum."""
    if is_dataclass(value):
        # Where a file lies and when it was written differ between checkouts, and are not stored in it.
        local = ("name", "folder", "editions") if not isinstance(value, MeshIdentity) else ()
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.name not in local}
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        return {key: leaf for name, item in value.items() for key, leaf in summary(item, f"{trail}/{name}").items()}
    if isinstance(value, np.ndarray):
        # Of the bytes, so that it is exact on every machine.
        total = int(np.frombuffer(value.tobytes(), np.uint8) @ np.arange(1, value.nbytes + 1))
        return {trail: f"{value.dtype} {value.shape} {total}"}
    return {trail: value}


def read_shape(path):
    file = ShapeFile(path)
    return {"shape": file.shape(), "marks": file.marks(), "distances": file.distances()}


def read_cache(folder):
    cache = Cache.open(folder)
    return {"index": cache} | {name: read_shape(cache.path(name)) for name in cache.stored_names}


def read_whole(path):
    """A file of any kind, or a cache."""
    if path.is_dir():
        return read_cache(path)
    if path.name == VIEW_INDEX_NAME:
        return ViewIndex.read(path.parent)
    return {"shape": read_shape, "map": lambda _: read_map(path, PYRAMID, TETRAHEDRON)}.get(path.stem, read_model)(path)


def unpacked(kind, version, folder):
    """A copy of the samples in `folder`, and what they must hold, by file name."""
    shutil.copytree(
        STORED / f"{kind}-{version}", folder, copy_function=shutil.copy, dirs_exist_ok=True
    )  # with new times
    for packed in folder.glob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    return json.loads((folder / "expected.json").read_text())


def predicted(model):
    """The nearest vertex to the network's own answer, for its reference when stretched a little."""
    mesh = replace(model.reference, vertices=model.reference.vertices * [1.02, 1, 0.99])
    matcher = Matcher(MatchOptions(model, refine="none", device="cpu"), refuses=False)
    return matcher.match(PreparedMesh(mesh), PreparedMesh(model.reference)).labels(mesh).vertices


def _make_shape(folder, data):
    shape = make_shape(FULL_MESH, SMALL)
    distances = Geodesics(shape.surface).all_pairs(np.float16)
    write_shape(folder / "shape.h5", shape, FULL_MARKS, distances)
    return {"shape.h5": {"shape": shape, "marks": FULL_MARKS, "distances": distances}}


def _make_cache(folder, data):
    workflows.preprocess(data, folder / "cache", settings=SMALL)
    replace(Cache.open(folder / "cache"), source="blobs").write_index()
    return {"cache": read_cache(folder / "cache")}


def _make_map(folder, data):
    for name in ("map.h5", "map.txt"):
        write_map(FULL_MAP, folder / name)
    return {"map.h5": FULL_MAP, "map.txt": replace(FULL_MAP, points=None, confidence=None, verdicts=())}


def _make_views(folder, data):
    workflows.range_maps(data, data.parent / "views", views=2, size=(40, 40))
    shutil.copy(data.parent / "views" / VIEW_INDEX_NAME, folder)
    return {VIEW_INDEX_NAME: ViewIndex.read(folder)}


def _make_model(folder, data):
    def stop(task, share, status=""):
        if task.startswith("Training") and share >= 0.9:
            raise KeyboardInterrupt

    cache, options = STORED / f"cache-{VERSIONS['cache']}" / "cache", {"device": "cpu", "augment": False}
    workflows.train(cache, folder / "finished.model", arch="diffusion", epochs=60, **options)
    with suppress(KeyboardInterrupt):
        workflows.train(cache, folder / "unfinished.model", arch="monet", epochs=20, progress=stop, **options)
    models = {}
    for path in sorted(folder.iterdir()):
        model = read_model(path)
        # Squared gradients are rounded up, as the optimizer divides by them.
        state = {
            key: _coarse(array, 1, np.ceil if "_sq" in key else np.rint) for key, array in model.optimizer_state.items()
        }
        weights = {key: _coarse(array, 6, np.rint) for key, array in model.weights.items()}
        write_model(models.setdefault(path.name, replace(model, weights=weights, optimizer_state=state)), path)
        np.savetxt(path.with_suffix(".txt"), predicted(read_model(path))[None], "%d")
        path.with_suffix(".model.xz").write_bytes(lzma.compress(path.read_bytes(), preset=9 | lzma.PRESET_EXTREME))
        path.unlink()
    return models


def _coarse(array, levels, rounded):
    """A large array with only so many levels on each side of 0, so that it compresses well."""
    if array.size < 2000:
        return array
    step = np.abs(array).max().astype(float) / levels
    return (step * rounded(array / step) + 0.0).astype(array.dtype) if step else array


def main():
    makers = {"shape": _make_shape, "cache": _make_cache, "model": _make_model, "map": _make_map, "views": _make_views}
    for kind, version in VERSIONS.items():
        if not (folder := STORED / f"{kind}-{version}").exists():
            with tempfile.TemporaryDirectory() as scratch:
                data, made = save_all([knobbly(0, 48), knobbly(1, 48)], Path(scratch, "blobs")), Path(scratch, "made")
                made.mkdir()
                expected = {name: summary(value) for name, value in makers[kind](made, data).items()}
                (made / "expected.json").write_text(json.dumps(expected, indent=0) + "\n")
                shutil.copytree(made, folder)


if __name__ == "__main__":
    main()
