"""`make pictures`: the README's picture, from the demo's model."""

from pathlib import Path

import numpy as np
import pyvista

from meshcorr import workflows
from meshcorr.formats.meshes import read_mesh

REFERENCE = read_mesh("sample_data/textured/reference.obj")
UNSEEN = [f"sample_data/bodies/body_{number}.ply" for number in range(20, 24)]

plotter = pyvista.Plotter(off_screen=True, window_size=(1500, 560))
texture = pyvista.read_texture(next(Path("sample_data/textured").glob("*.png")))
meshes = [REFERENCE, *(workflows.retarget_texture(body, REFERENCE, model="demo/monet.model") for body in UNSEEN)]
right = 0.0
for mesh in meshes:
    vertices = mesh.vertices + np.array([right - mesh.vertices[:, 0].min(), 0, 0])
    right = vertices[:, 0].max() + 0.15
    # VTK keeps UVs on vertices, so each corner becomes one, with the normal that it had before.
    normals = pyvista.PolyData.from_regular_faces(vertices, mesh.faces).point_normals
    corners = mesh.faces.ravel()
    body = pyvista.PolyData.from_regular_faces(vertices[corners], np.arange(len(corners)).reshape(-1, 3))
    body.point_data.active_normals = normals[corners]
    body.active_texture_coordinates = mesh.corner_uvs.reshape(-1, 2)
    plotter.add_mesh(body, texture=texture, ambient=0.25).prop.interpolation = "phong"
plotter.enable_anti_aliasing("ssaa")
plotter.camera.tight(padding=0.04, adjust_render_window=False)
plotter.screenshot(Path(__file__).with_name("retargeted.png"))
