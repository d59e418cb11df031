"""Every command and its Python function, on FAUST's test people at each of four sizes, and on a first run."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import Spent, in_own_process, speed_ratio, timed
from scipy.spatial import KDTree
from sizes import SIZES, resampled

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh

TEXTURED = str(Path(__file__).parents[2] / "sample_data/textured/reference.obj")
PEER, LARGEST_FOR_PEER = Path(__file__).with_name("pyfm_script.py"), 50_000
PEOPLE = {"a": "tr_reg_088", "b": "tr_reg_091"}
PAIR = ["set/a.ply", "set/b.ply"]
# For each, the command line and then the same as a function with its arguments.
COMMANDS = {
    "info": (["info", PAIR[0]], "info", PAIR[:1], {}),
    "eval --maps": (["eval", "set", "--maps", "maps"], "evaluate", ["set"], {"maps": "maps"}),
    "match": (["match", *PAIR, "-o", "out/m.txt"], "match", [*PAIR, "out/m.txt"], {}),
    "match --method spectral": (
        ["match", *PAIR, "-o", "out/m.txt", "--method", "spectral"],
        "match",
        [*PAIR, "out/m.txt"],
        {"method": "spectral"},
    ),
    "predict": (["predict", PAIR[0], "--out-dir", "out"], "predict", [PAIR[0], "out"], {}),
    "register": (
        ["register", PAIR[0], "--template", PAIR[1], "--out-dir", "out"],
        "register",
        [PAIR[0], "out"],
        {"template": PAIR[1]},
    ),
    "refine": (
        ["refine", *PAIR, "--map", "maps/a_to_b.txt", "-o", "out/m.txt"],
        "refine",
        [*PAIR, "maps/a_to_b.txt", "out/m.txt"],
        {},
    ),
    "retarget-texture": (
        ["retarget-texture", PAIR[0], "--from", TEXTURED, "-o", "out/a.glb"],
        "retarget_texture",
        [PAIR[0], TEXTURED, "out/a.glb"],
        {},
    ),
    "transfer --map": (
        ["transfer", PAIR[0], "--from", PAIR[1], "--data", "values.npy", "--map", "maps/a_to_b.txt", "-o", "out/v.npy"],
        "transfer",
        [*PAIR, "values.npy", "out/v.npy"],
        {"point_map": "maps/a_to_b.txt"},
    ),
    "transfer --map, as CSV": (
        ["transfer", PAIR[0], "--from", PAIR[1], "--data", "values.csv", "--map", "maps/a_to_b.txt", "-o", "out/v.csv"],
        "transfer",
        [*PAIR, "values.csv", "out/v.csv"],
        {"point_map": "maps/a_to_b.txt"},
    ),
    "view --map": (
        ["view", *PAIR, "--map", "maps/a_to_b.txt", "--screenshot", "out/view.png"],
        "view",
        [PAIR, "out/view.png"],
        {"maps": "maps/a_to_b.txt"},
    ),
    "preprocess": (["preprocess", "set", "-o", "out/cache"], "preprocess", ["set", "out/cache"], {}),
    "train --epochs 10": (
        ["train", "set", "-o", "out/m.model", "--reference", "reference.ply", "--epochs", "10"],
        "train",
        ["set", "out/m.model"],
        {"reference": "reference.ply", "epochs": 10},
    ),
    "range-maps": (["range-maps", "set", "-o", "out/views"], "range_maps", ["set", "out/views"], {}),
    "reference": (["reference", "-o", "out/r.obj"], "reference", ["out/r.obj"], {}),
}


def run(faust: Path, sizes=SIZES, names=tuple(COMMANDS)):
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: lay_out(faust, Path(scratch, str(size)), size) for size in sizes}
        smallest = folders[sizes[0]]
        for name in names:
            with tempfile.TemporaryDirectory() as nothing_compiled:
                first = command(name, smallest, os.environ | {"NUMBA_CACHE_DIR": nothing_compiled})
            warm = function_seconds(name, [smallest, *folders.values()])[1:]
            for (size, folder), seconds in zip(folders.items(), warm, strict=True):
                spent = command(name, folder)
                compiling = f"; first run {first.seconds:.1f} s" if folder == smallest else ""
                yield f"`{name}`, {size:,} triangles", f"{spent}; warm function {seconds:.2f} s{compiling}"
                if name == "match" and size <= LARGEST_FOR_PEER:
                    peer = in_own_process([sys.executable, PEER, *PAIR, "out/peer.txt"], folder)
                    yield f"pyFM script, {size:,} triangles", f"{peer}; {speed_ratio(spent.seconds, peer.seconds)}"


def lay_out(faust, folder, triangles):
    """Two people with their true labels on a third, a map between them, and values on the second."""
    for part in ("set/corres", "maps"):
        (folder / part).mkdir(parents=True)
    shutil.copyfile(faust / "tr_reg_000.ply", folder / "reference.ply")
    meshes, labels = {}, {}
    for name, stem in PEOPLE.items():
        original = read_mesh(faust / f"{stem}.ply")
        mesh = resampled(original, triangles)
        meshes[name], labels[name] = mesh, KDTree(original.vertices).query(mesh.vertices)[1]
        write_mesh(Mesh(mesh.vertices, mesh.faces), folder / f"set/{name}.ply")
        np.savetxt(folder / f"set/corres/{name}.txt", labels[name], "%d")
    np.savetxt(folder / "maps/a_to_b.txt", KDTree(meshes["b"].vertices).query(original.vertices)[1][labels["a"]], "%d")
    np.save(folder / "values.npy", meshes["b"].vertices[:, 1])
    np.savetxt(folder / "values.csv", meshes["b"].vertices, "%.6f", ",", header="u,v,w", comments="")
    return folder


def command(name, folder, environment=None) -> Spent:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return in_own_process([sys.executable, "-m", "meshcorr", *COMMANDS[name][0]], folder, environment)


def function_seconds(name, folders):
    """In one new process, in each folder in turn."""
    return json.loads(in_own_process([sys.executable, __file__, name, *folders]).output)


def call(name, folder):
    _, function, arguments, options = COMMANDS[name]
    os.chdir(folder)
    shutil.rmtree("out", ignore_errors=True)
    return timed(lambda: getattr(workflows, function)(*arguments, **options))[1]


if __name__ == "__main__":
    print(json.dumps([call(sys.argv[1], folder) for folder in sys.argv[2:]]))
