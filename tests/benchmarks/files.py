"""Reading and writing each format at each size, beside trimesh."""

import multiprocessing
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.meshes import read_mesh

SAMPLES = Path(__file__).parents[2] / "sample_data"
# Each label's file, and whether trimesh reads its format.
READ = {
    "OBJ": ("plain.obj", True),
    "OBJ with UVs and normals": ("mapped.obj", True),
    "binary PLY": ("binary.ply", True),
    "text PLY": ("text.ply", True),
    "OFF": ("plain.off", True),
    "binary STL": ("binary.stl", True),
    "text STL": ("text.stl", True),
    "GLB": ("plain.glb", True),
    "binary VTK": ("binary.vtk", False),
    "VTP": ("plain.vtp", False),
    "MAT": ("plain.mat", False),
    "TOSCA": ("plain.vert", False),
}
WRITE = {
    "OBJ": "plain.obj",
    "OBJ with UVs": "mapped.obj",
    "PLY": "plain.ply",
    "OFF": "plain.off",
    "GLB": "plain.glb",
    "GLB with UVs": "mapped.glb",
}
REPEAT_FOR_SECONDS, MOST_RUNS = 0.1, 20
ENOUGH_SECONDS = 0.7  # after which not even a second or a third run starts


def run(sizes=None) -> list[tuple[str, str]]:
    """Each figure is the fastest run in a process of its own, and the most memory that one run added to that process.

    The memory of the child process that reads VTK, VTP and MAT is left out, and the time to start it is not.
    """
    from sizes import SIZES, resampled

    body, rows = read_mesh(SAMPLES / "bodies" / "body_01.ply"), []
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["files", "trimesh", "meshcorr.workflows.inspection"])

    def measure(task, *arguments):
        with ProcessPoolExecutor(1, context) as pool:
            seconds, added = pool.submit(measured, task, *arguments).result()
        return f"{np.format_float_positional(1000 * seconds, 3, fractional=False, trim='-')} ms, {added / 1e6:.1f} MB"

    for size in sizes or SIZES:
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            write_inputs(resampled(body, size), folder)
            for label, (name, has_peer) in READ.items():
                figures = [measure(reading, folder / name)]
                if has_peer:
                    figures.append(f"trimesh {measure(reading_with_trimesh, folder / name, False)}")
                if name.endswith(".stl"):
                    figures.append(f"trimesh welding too {measure(reading_with_trimesh, folder / name, True)}")
                rows.append((f"Read {label}", size, "; ".join(figures)))
            for label, name in WRITE.items():
                ours, theirs = (measure(task, folder, name) for task in (writing, writing_with_trimesh))
                rows.append((f"Write {label}", size, f"{ours}; trimesh {theirs}"))
            rows.append(("`info()` of binary PLY", size, measure(describing, folder / "binary.ply")))
    labels = [label for label, *_ in rows]
    rows.sort(key=lambda row: labels.index(row[0]))
    return [*((f"{label}, {size:,} triangles", figures) for label, size, figures in rows), *whole_commands()]


def whole_commands():
    from measuring import timed

    for name in ("bodies/body_01.ply", "textured/reference.obj"):
        command = [sys.executable, "-m", "meshcorr", "info", SAMPLES / name]
        seconds = timed(lambda command=command: subprocess.run(command, capture_output=True, check=True), runs=3)[1]
        yield f"Whole `info` of {name}", f"{seconds:.2f} s"


def write_inputs(mesh, folder):
    """As other programs write them, with eight decimals in text."""
    import pyvista
    import trimesh
    from scipy.io import savemat

    vertices, faces, shape = mesh.vertices, mesh.faces, trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    np.savez(folder / "arrays.npz", vertices=vertices, faces=faces)
    for name in ("binary.ply", "binary.stl", "plain.glb"):
        shape.export(folder / name)
    surface = pyvista.PolyData.from_regular_faces(vertices, faces)
    surface.save(folder / "binary.vtk")
    surface.save(folder / "plain.vtp")
    savemat(folder / "plain.mat", {"VERT": vertices, "TRIV": faces + 1.0})

    points, triangles = format_rows("%.8f %.8f %.8f\n", vertices), format_rows("3 %d %d %d\n", faces)
    lines = np.array(points.splitlines(keepends=True), object)
    obj_points = "".join("v " + lines)
    # Directions and UVs cost the same to read whatever their values are.
    obj_extras = "".join("vn " + lines) + format_rows("vt %.8f %.8f\n", vertices[:, :2])
    facet = "facet normal 0.00000000 0.00000000 1.00000000\nouter loop\n" + "vertex %s" * 3 + "endloop\nendfacet\n"
    ply_header = (
        f"ply\nformat ascii 1.0\nelement vertex {len(vertices)}\nproperty float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    texts = {
        "plain.obj": obj_points + format_rows("f %d %d %d\n", faces + 1),
        "mapped.obj": obj_points + obj_extras + format_rows(f"f{' %d/%d/%d' * 3}\n", (faces + 1).repeat(3, axis=1)),
        "text.ply": ply_header + points + triangles,
        "plain.off": f"OFF\n{len(vertices)} {len(faces)} 0\n{points}{triangles}",
        "text.stl": f"solid body\n{format_rows(facet, lines[faces])}endsolid body\n",
        "plain.vert": points,
        "plain.tri": format_rows("%d %d %d\n", faces + 1),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


def measured(task, *arguments):
    """Seconds, and bytes. `task` prepares, and returns the work."""
    work, seconds = task(*arguments), []
    results = []  # kept, as a caller would: else the luck of the allocator decides who gets used pages back
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before = peak_memory()
    while sum(seconds) < (REPEAT_FOR_SECONDS if len(seconds) > 2 else ENOUGH_SECONDS) and len(seconds) < MOST_RUNS:
        start = time.perf_counter()
        results.append(work())
        seconds.append(time.perf_counter() - start)
        if len(seconds) == 1:
            added = peak_memory() - before
    return min(seconds), added


def peak_memory():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def reading(path):
    return lambda: read_mesh(path)


def reading_with_trimesh(path, welding):
    import trimesh

    return lambda: trimesh.load(path, process=welding)


def describing(path):
    from meshcorr.workflows import info

    return lambda: info(path)


def writing(folder, name):
    vertices, faces = np.load(folder / "arrays.npz").values()
    uvs = vertices[:, :2][faces] if name.startswith("mapped") else None
    return lambda: write_mesh(Mesh(vertices, faces, corner_uvs=uvs), folder / f"ours_{name}")


def writing_with_trimesh(folder, name):
    """Its text has eight or ten decimals, where ours is exact. Both put normals into a GLB."""
    import trimesh

    vertices, faces = np.load(folder / "arrays.npz").values()
    options = {"include_normals": True} if name.endswith(".glb") else {}

    def work():
        visual = trimesh.visual.TextureVisuals(uv=vertices[:, :2]) if name.startswith("mapped") else None
        trimesh.Trimesh(vertices, faces, visual=visual, process=False).export(folder / f"theirs_{name}", **options)

    return work
