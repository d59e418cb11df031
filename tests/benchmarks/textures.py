"""`retarget-texture`: fidelity on spot, bob and blub, speed beside PyMeshLab, and memory."""

import io
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from measuring import in_own_process, speed_ratio, timed
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from meshcorr import workflows
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.srgb import to_linear, to_srgb
from meshcorr.core.surface import area_vectors, side_lengths
from meshcorr.formats.export import write_mesh
from meshcorr.formats.maps.files import write_map
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.meshes.image_files import read_image
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.remeshing import remesh
from meshcorr.geometry.topology import half_edges
from meshcorr.geometry.twins import twin_half_edges
from meshcorr.transfer.patterns import with_image
from meshcorr.transfer.unwrap import unwrap

MODELS = {
    "spot": ("spot.obj", "spot_texture.png"),
    "bob": ("bob_tri.obj", "bob_diffuse.png"),
    "blub": ("blub_triangulated.obj", "blub_texture.png"),
}
SAMPLES, RUNS, SIZE = 400_000, 3, 2048


def run(folder: Path) -> list[tuple[str, str]]:
    sources = {name: load(folder, name) for name in MODELS}
    return [*(row for name, source in sources.items() for row in fidelity(name, source)), *cost(sources["bob"])]


def load(folder, name):
    mesh, image = (Path(folder, name, file) for file in MODELS[name])
    return with_image(read_mesh(mesh), read_image(image))


def remeshed(source, triangles):
    """A uniform remeshing in the same place, and its true map to `source`."""
    surface = clean(source)
    vertices, faces, _ = remesh(surface, triangles // 2, np.random.default_rng(0))
    mesh = Mesh(surface.in_file(vertices), faces, "remeshed")
    points, _ = ClosestPoints(source.vertices, source.faces).find(mesh.vertices)
    return mesh, PointMap(points.nearest_vertices(source.faces, source.vertices), points=points)


def bent(mesh, degrees=45):
    """With its longest axis laid along an arc, so that the two ends differ by that angle."""
    _, side, long = np.argsort(np.ptp(mesh.vertices, axis=0))
    vertices = mesh.vertices - (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    radius = np.ptp(vertices[:, long]) / np.radians(degrees)
    angles, radii = vertices[:, long] / radius, radius - vertices[:, side]
    vertices[:, long], vertices[:, side] = radii * np.sin(angles), radius - radii * np.cos(angles)
    return replace(mesh, vertices=vertices)


def colors_at(mesh, points):
    """(P, 3) 8-bit sRGB as a renderer shows it: bilinear in linear light."""
    image = Image.open(io.BytesIO(mesh.materials[0].textures["base_color"].data)).convert("RGB")
    u, v = np.einsum("pc,pci->ip", points.barycentric, mesh.corner_uvs[points.faces])
    places, light = [(1 - v) * image.height - 0.5, u * image.width - 0.5], to_linear(np.arange(256) / 255)
    bands = [map_coordinates(light[np.asarray(band)], places, order=1, mode="grid-wrap") for band in image.split()]
    return np.rint(255 * to_srgb(np.stack(bands, axis=1)))


def seam_distances(source, positions, most):
    """(P,) to the nearest edge across which the UVs jump; infinite beyond `most`."""
    one, other = twin_half_edges(source.faces)
    uvs = source.corner_uvs.reshape(-1, 2)[half_edges(np.arange(source.faces.size).reshape(-1, 3))]
    seams = one[(np.abs(uvs[one] - uvs[other, ::-1]) > 1e-6).any(axis=(1, 2))]
    tails, heads = source.vertices[half_edges(source.faces)[seams]].transpose(1, 0, 2)
    return KDTree(np.linspace(tails, heads, 30).reshape(-1, 3)).query(positions, distance_upper_bound=most)[0]


def fidelity(name, source):
    """The truth at a sample is the colour of the source's closest point to where the sample lay before bending."""
    straight, true_map = remeshed(source, 20_000)
    mesh, random = bent(straight), np.random.default_rng(0)
    areas = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1)
    samples = FacePoints(random.choice(len(areas), SAMPLES, p=areas / areas.sum()), random.dirichlet([1] * 3, SAMPLES))
    positions = samples.interpolate(straight.faces, straight.vertices)
    truth = colors_at(source, ClosestPoints(source.vertices, source.faces).find(positions)[0])
    is_near = np.isfinite(seam_distances(source, positions, side_lengths(straight.vertices, straight.faces).mean()))
    for title, options in {
        "baked with the true map": {"mode": "bake", "size": SIZE, "point_map": true_map},
        "copied with the true map": {"mode": "copy", "point_map": true_map},
        "default options and no map": {},
    }.items():
        errors = np.square(colors_at(workflows.retarget_texture(mesh, source, **options), samples) - truth)
        overall, near = (10 * np.log10(255**2 / part.mean()) for part in (errors, errors[is_near]))
        yield f"PSNR of {name}, {title}", f"{overall:.1f} dB; {near:.1f} dB near seams"


def pymeshlab_seconds(folder):
    """On meshes that it has loaded: its filter alone, and with saving the PNG, which our time includes."""
    import pymeshlab

    seconds = []
    for _ in range(RUNS):
        meshes = pymeshlab.MeshSet()
        for name in ("source.obj", "mesh.obj"):
            meshes.load_new_mesh(str(Path(folder, name)))
        transfer = partial(meshes.transfer_attributes_to_texture_per_vertex, sourcemesh=0, targetmesh=1)
        options = {"attributeenum": "Texture Color", "textname": "peer.png", "textw": SIZE, "texth": SIZE}
        alone = timed(partial(transfer, **options))[1]
        saving = timed(partial(meshes.current_mesh().texture(0).save, str(Path(folder, "peer.png"))))[1]
        seconds.append((alone, alone + saving))
    return min(seconds)


def cost(source, triangles=100_000):
    mesh, true_map = remeshed(source, triangles)
    uvs, seconds = timed(partial(unwrap, mesh, SIZE, 4))
    yield f"New UVs for {triangles:,} triangles", f"{seconds:.1f} s"
    mesh = replace(mesh, corner_uvs=uvs)
    _, seconds = timed(partial(workflows.retarget_texture, mesh, source, point_map=true_map, size=SIZE), RUNS)
    with tempfile.TemporaryDirectory() as folder:
        write_mesh(source, Path(folder, "source.obj"))
        write_mesh(mesh, Path(folder, "mesh.obj"))
        write_map(true_map, Path(folder, "map.h5"))
        alone, peer = pymeshlab_seconds(folder)
        yield (
            f"Bake {SIZE} x {SIZE} onto {triangles:,} triangles, up to the encoded PNG",
            f"{seconds:.2f} s; PyMeshLab {peer:.2f} s ({alone:.2f} s without its PNG); {speed_ratio(seconds, peer)}",
        )
        arguments = ["retarget-texture", "mesh.obj", "--from", "source.obj", "--map", "map.h5", "--size", "4096"]
        spent = in_own_process([sys.executable, "-m", "meshcorr", *arguments, "-o", "out.glb"], folder)
    yield "Whole `retarget-texture` at 4096 x 4096", str(spent)
