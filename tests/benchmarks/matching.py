"""`match` beside pyFM with ZoomOut: speed on one pair of each kind, accuracy on TOSCA, and very large meshes."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from measuring import speed_ratio, timed

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.export import write_mesh
from meshcorr.formats.pair_lists import read_pair_list
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.remeshing import remesh

RUNS = 3
PAIR_STRIDE = 7  # pyFM would take a quarter of an hour over all of TOSCA's pairs
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def pyfm(source, target, orientation=0.0):
    """The settings of pyFM's own example: wave kernel signatures, 35 eigenfunctions, and ZoomOut to 50."""
    from pyFM.functional import FunctionalMapping
    from pyFM.mesh import TriMesh

    model = FunctionalMapping(*(TriMesh(one.vertices, one.faces, area_normalize=True) for one in (target, source)))
    model.preprocess(descr_type="WKS", subsample_step=5, k_process=128)
    model.fit(K=(35, 35), w_descr=1.0, w_lap=1e-2, w_dcomm=1e-1, w_orient=orientation)
    return model.get_p2p(model.zoomout_refine(nit=15, step=1))


def run(faust_r: Path, tosca_r: Path) -> list[tuple[str, str]]:
    people, animals = Dataset(faust_r), Dataset(tosca_r)
    pair = people.mesh("tr_reg_034"), people.mesh("tr_reg_000")
    cats = animals.mesh("cat1"), animals.mesh("cat0")
    return [
        *speeds("two people", pair, ["auto", "spectral"]),
        *speeds("two cats", cats, ["auto", "spectral"]),
        *(large(pair, count) for count in (500_000, 2_000_000)),
        *accuracy(animals),
    ]


def speeds(title, pair, methods):
    _, peer = timed(partial(pyfm, *pair), RUNS)
    for method in methods:
        _, seconds = timed(partial(workflows.match, *pair, method=method), 1 + RUNS)
        yield f"Match {title}, `{method}`, warm", f"{seconds:.2f} s; pyFM {peer:.2f} s; {speed_ratio(seconds, peer)}"


def large(pair, triangles):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("a.ply", "b.ply")]
        for mesh, path in zip(pair, paths, strict=True):
            random = np.random.default_rng(0)
            vertices, faces, _ = remesh(clean(mesh), triangles // 128, random)
            for _ in range(3):
                vertices, faces = trimesh.remesh.subdivide(vertices, faces)
            write_mesh(Mesh(vertices + random.normal(0, 1e-4, vertices.shape), faces), path)
        command = [sys.executable, "-c", PEAK_MEMORY, sys.executable, "-m", "meshcorr", "match", *paths, "-o"]
        kilobytes, seconds = timed(partial(subprocess.check_output, [*command, Path(folder, "map.txt")]))
    return f"Whole `match`, {triangles:,} triangles each", f"{seconds:.1f} s, {int(kilobytes) / 1e6:.2f} GB"


def accuracy(shapes):
    root = shapes.mesh_folder.parent
    pairs = read_pair_list(root / "test_pairs.txt", shapes.names)[::PAIR_STRIDE]
    with tempfile.TemporaryDirectory() as folder:
        for source, target in pairs:
            found = pyfm(shapes.mesh(source), shapes.mesh(target), orientation=1.0)
            np.save(Path(folder, f"{source}_to_{target}.npy"), found)
        (peer,) = workflows.evaluate(root, maps=folder, index_base=0).results
        Path(folder, "pairs.list").write_text("\n".join(map("\t".join, pairs)))
        (ours,) = workflows.evaluate(root, pairs=Path(folder, "pairs.list")).results
    for title, result in (("meshcorr", ours), ("pyFM with its orientation term", peer)):
        yield (
            f"TOSCA_r, {len(pairs)} pairs, {title}",
            f"{100 * result.overall.mean_error:.2f}, {result.overall.flipped:.0%} flipped",
        )
