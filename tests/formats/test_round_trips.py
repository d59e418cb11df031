"""Seeded random maps and tables come back from their files as they went in."""

from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.points import FacePoints
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.landmarks.tables import LandmarkTable, read_landmark_table
from meshcorr.formats.maps.files import agreeing_on_unmatched, read_map, write_map
from meshcorr.formats.tables.text import Style, read_table
from meshcorr.formats.tables.vertex_tables import TableLayout, read_vertex_table
from tests.formats.stored_samples import summary
from tests.shapes import sphere

NAMES = ["left arm", "a,b", "c;d", 'the "tip"', "=1+1", "-x", "@home", "caf\u00e9", "\u8033", "#ff0000", "it's", "a|b"]
STYLES = [Style(), Style(";", ","), Style("\t"), Style("\t", ","), Style(" "), Style("|"), Style(",", ".", "\ufeff")]


def numbers(random, shape):
    return random.normal(size=shape) * 10.0 ** random.integers(-12, 20, shape)


@pytest.mark.parametrize(("name", "count"), [("m.txt", 25), ("m.npy", 25), ("m.h5", 25), ("m.mat", 1)])
def test_maps(name, count, tmp_path):
    for seed in range(count):
        random, path = np.random.default_rng(seed), tmp_path / f"{seed}{name}"
        source, target = (sphere(size, seed) for size in random.integers(4, 40, 2))
        rows = len(source.vertices)
        vertices = random.integers(random.integers(-1, 2), len(target.vertices), size=rows)
        points = FacePoints(random.integers(len(target.faces), size=rows), random.dirichlet([1, 1, 1], rows))
        plain = PointMap(vertices, MeshIdentity.of(source), MeshIdentity.of(target), is_mirrored=seed % 2 == 0)
        full = agreeing_on_unmatched(replace(plain, points=points, confidence=random.random(rows, np.float32)))
        write_map(full, path)
        assert summary(read_map(path, source, target)) == summary(full if name == "m.h5" else plain)


@pytest.mark.parametrize("style", STYLES, ids=repr)
def test_vertex_tables(style, tmp_path):
    for seed in range(30):
        random, path = np.random.default_rng(seed), tmp_path / f"{seed}.txt"
        count = random.integers(12, 40)
        columns = {
            "depth (mm)": np.where(random.random(count) < 0.2, np.nan, numbers(random, count)),
            "=bone": random.integers(-(10**15), 10**15, count),
            "part": random.choice(NAMES, count),
        }
        others = random.permutation(["=bone", "part"])[: random.integers(3)].tolist()
        columns = {name: columns[name] for name in random.permutation(["depth (mm)", *others]).tolist()}
        # A single column shows no separator, so it needs the vertex numbers beside it.
        numbering = ("vertex", seed % 2) if seed % 3 or not others else None
        path.write_bytes(TableLayout(path, style, numbering=numbering).encode(VertexData(columns), path))
        found, layout = read_vertex_table(read_table(path, "a table"), sphere(count))
        assert list(found.columns) == list(columns) and (layout.style, layout.numbering) == (style, numbering)
        np.testing.assert_equal(found.columns, columns)


@pytest.mark.parametrize("style", STYLES, ids=repr)
def test_landmark_tables(style, tmp_path):
    for seed in range(30):
        random, path = np.random.default_rng(seed), tmp_path / f"{seed}.txt"
        count = random.integers(1, 12)
        positions = np.where(random.random((count, 1)) < 0.2, np.nan, numbers(random, (count, 3)))
        space = [None, "LPS", "RAS"][seed % 3]
        landmarks = LandmarkSet(tuple(random.choice(NAMES, count).tolist()), positions, space, random.random(count))
        path.write_bytes(LandmarkTable.of(landmarks)._replace(style=style, path=path).encode(landmarks, path))
        found, _ = read_landmark_table(read_table(path, "a table"))
        assert (found.names, found.space) == (landmarks.names, space)
        np.testing.assert_equal(found.positions, positions)


@pytest.mark.parametrize("separator", " ,\t")
def test_landmarks_under_the_heading_that_numpy_writes(separator, tmp_path):
    np.savetxt(tmp_path / "a.txt", [[3, 2, 1], [6, 5, 4]], delimiter=separator, header=separator.join("sar"))
    found, _ = read_landmark_table(read_table(tmp_path / "a.txt", "a table"))
    assert (found.positions.tolist(), found.space) == ([[1, 2, 3], [4, 5, 6]], "RAS")
