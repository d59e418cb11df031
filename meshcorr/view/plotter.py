"""The child process that draws a scene with pyvista. It reads its task from stdin and writes a PNG to stdout.

A window that takes pins writes a line of JSON there instead whenever they change.
"""

import json
import pickle
import sys
from collections.abc import Callable
from pathlib import Path

import matplotlib
import numpy as np
import pyvista
from PIL import Image
from vtkmodules.vtkRenderingCore import vtkCellPicker, vtkCoordinate, vtkPolyDataMapper, vtkTextRenderer

from meshcorr.view.picking import matches_of
from meshcorr.view.pinning import Pinboard
from meshcorr.view.rendering import NO_WINDOW
from meshcorr.view.scene import FaceGroup, Legend, Panel, Scene

_FONT = str(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf")  # VTK's own have only Latin
_TITLE_HEIGHT, _LEGEND_HEIGHT, _TEXT_HEIGHT = 30, 70, 16  # pixels
_SUPERSAMPLING = 2
_DOT_LIFT = 100  # steps of depth, so that a slope does not bury half of a pin's dot
_CLICK_SLACK = 3  # pixels that the mouse may move in a click
_CAMERA_DISTANCE = 10  # times the largest panel


def draw(scene: Scene, size: tuple[int, int] | None, in_window: bool) -> pyvista.Plotter:
    rows, widths = scene.grid
    title_height = _TITLE_HEIGHT * any(panel.title for panel in scene.panels)
    legend_height = _LEGEND_HEIGHT * (scene.legend is not None)
    width, height = size or np.add(scene.natural_size, (0, rows * title_height + legend_height)).tolist()
    row_height = max(height - legend_height, height / 2) / rows
    title_height = min(title_height, int(row_height / 2))
    zoom = 1 if in_window else _SUPERSAMPLING
    plotter = pyvista.Plotter(
        off_screen=not in_window,
        shape=(rows + bool(legend_height), len(widths)),
        groups=[(rows, slice(None))] if legend_height and len(widths) > 1 else None,
        row_weights=[row_height] * rows + [height - rows * row_height] * bool(legend_height),
        col_weights=widths.tolist(),
        border=False,
        window_size=[zoom * width, zoom * height],
        title="meshcorr",
    )
    plotter.set_background("white")
    text_renderer = vtkTextRenderer.GetInstance()
    text_renderer.SetDefaultBackend(text_renderer.FreeType)  # or a name with $ or | in it is taken for a formula

    for position, panel in enumerate(scene.panels):
        plotter.subplot(*divmod(position, len(widths)))
        _add_panel(plotter, panel, zoom)
        _add_title(plotter, panel.title, zoom, width * widths[position % len(widths)] / widths.sum())
    if scene.pins:
        _add_pins(plotter, scene, scene.pins, zoom)
    if scene.legend:
        plotter.subplot(rows, 0)
        _add_legend(plotter, scene.legend, zoom)

    # One camera for all, so that the meshes have one scale and turn together.
    pixel = max(scene.extents[:, 1].max() / (row_height - title_height), widths.sum() / width)
    reach = _CAMERA_DISTANCE * max(np.abs(panel.vertices).max() for panel in scene.panels)
    camera = pyvista.Camera()
    camera.focal_point = 0, -pixel * title_height / 2, 0
    camera.position, camera.up = (*camera.focal_point[:2], reach), (0, 1, 0)
    camera.enable_parallel_projection()
    camera.parallel_scale = pixel * row_height / 2
    for renderer in plotter.renderers[: len(scene.panels)]:
        renderer.camera = camera
        # VTK would cut the shared camera's depth to the one mesh that was last turned.
        renderer.AddObserver("StartEvent", lambda *_: camera.SetClippingRange(reach / 2, 2 * reach))
    return plotter


def _add_panel(plotter: pyvista.Plotter, panel: Panel, zoom: int) -> None:
    for group in panel.face_groups:
        texture = None
        if group.image is not None:
            texture = pyvista.Texture(group.image)
            texture.interpolate, texture.mipmap, texture.repeat = True, True, group.is_tiled
        actor = plotter.add_mesh(
            _poly_data(panel, group),
            scalars="colors",
            rgb=True,
            texture=texture,
            lighting=panel.normals is not None,
            ambient=0.2 if panel.normals is None else 0.24,  # unlit, the two add up to the brightness
            diffuse=0.8,
            reset_camera=False,
        )
        actor.prop.interpolation = "phong"
    if panel.dots is not None:
        plotter.add_points(panel.dots, color="black", point_size=9 * zoom, render_points_as_spheres=True)


def _poly_data(panel: Panel, group: FaceGroup) -> pyvista.PolyData:
    # VTK keeps UVs on vertices, so under an image each corner becomes one.
    rows = np.arange(len(panel.vertices)) if group.corner_uvs is None else group.faces.ravel()
    faces = group.faces if group.corner_uvs is None else np.arange(group.faces.size).reshape(-1, 3)
    data = pyvista.PolyData.from_regular_faces(panel.vertices[rows], faces)
    data.point_data["colors"] = np.round(255 * group.colors[rows].clip(0, 1)).astype(np.uint8)
    data.point_data.set_array(rows, "vertex")
    if panel.normals is not None:
        data.point_data.active_normals = panel.normals[rows]
    if group.corner_uvs is not None:
        data.active_texture_coordinates = group.corner_uvs.reshape(-1, 2)
    return data


def _add_title(plotter: pyvista.Plotter, title: str, zoom: int, width: float) -> None:
    if title:
        text = plotter.add_text(title, (0.5, 0.01), color="black", viewport=True, font_file=_FONT, name="title")
        text.prop.font_size = round(zoom * min(_TEXT_HEIGHT, 1.6 * width / len(title)))
        text.prop.justification_horizontal = "center"


def _add_pins(plotter: pyvista.Plotter, scene: Scene, pins: Pinboard, zoom: int) -> None:
    """The mesh hides the dots on its far side, but not their names."""
    for side in range(2):
        plotter.subplot(*divmod(side, len(scene.grid[1])))
        renderer = plotter.renderer
        for key in [key for key in renderer.actors if key.startswith("pin ")]:
            renderer.remove_actor(key, render=False)
        for number, (name, point, color) in enumerate(pins.marks(side)):
            look = pyvista.TextProperty(color=color, font_file=_FONT, background_color="white", background_opacity=0.7)
            look.font_size = zoom * _TEXT_HEIGHT
            label, anchor = pyvista.Text(name, (6 * zoom, 6 * zoom)), vtkCoordinate()
            label.prop = look
            anchor.SetValue(point)
            label.GetPositionCoordinate().SetReferenceCoordinate(anchor)
            dot = pyvista.Actor(vtkPolyDataMapper())
            dot.mapper.SetInputData(pyvista.PolyData([point]))
            dot.prop.color, dot.prop.point_size, dot.prop.lighting = color, 9 * zoom, False
            dot.mapper.SetResolveCoincidentTopologyToPolygonOffset()
            dot.mapper.SetRelativeCoincidentTopologyPointOffsetParameter(-_DOT_LIFT)
            for part, actor in enumerate((label, dot)):
                key = f"pin {side} {number} {part}"
                renderer.add_actor(actor, name=key, pickable=False, reset_camera=False, render=False)


def _add_legend(plotter: pyvista.Plotter, legend: Legend, zoom: int) -> None:
    mapper = pyvista.DataSetMapper()
    mapper.lookup_table = pyvista.LookupTable(legend.colormap, scalar_range=(0, legend.top))
    bar = plotter.add_scalar_bar(
        legend.title,
        mapper=mapper,
        n_labels=6,
        fmt="%g",
        color="black",
        vertical=False,
        position_x=0.25,
        position_y=0.1,
        width=0.5,
        height=0.5,
        title_font_size=zoom * _TEXT_HEIGHT,
        label_font_size=zoom * (_TEXT_HEIGHT - 2),
    )
    bar.SetVerticalTitleSeparation(8 * zoom)
    for text in (bar.GetTitleTextProperty(), bar.GetLabelTextProperty()):
        text.SetFontFamilyAsString("File")
        text.SetFontFile(_FONT)


def enable_picking(plotter: pyvista.Plotter, scene: Scene) -> None:
    """A click marks the nearest vertex and its match on each mesh with their numbers."""
    places = [panel.places for panel in scene.panels if panel.places is not None]

    def mark(position: int, picker: vtkCellPicker) -> None:
        vertex = int(pyvista.wrap(picker.GetDataSet())["vertex"][picker.GetPointId()])
        _mark(plotter, scene, matches_of(places, position, vertex))

    if places:
        _on_click(plotter, mark)


def enable_pinning(plotter: pyvista.Plotter, scene: Scene, pins: Pinboard) -> None:
    def tell() -> None:
        print(json.dumps(pins.clicked), flush=True)
        _add_pins(plotter, scene, pins, 1)
        plotter.render()
        plotter.render_window.SetWindowName(f"meshcorr: {pins}")

    def click(side: int, picker: vtkCellPicker) -> None:
        if side < 2:  # not the legend
            pins.click(side, list(picker.GetPickPosition()))
            tell()

    def undo() -> None:
        pins.undo()
        tell()

    _on_click(plotter, click)
    for key in ("u", "U", "BackSpace"):
        plotter.add_key_event(key, undo)
    plotter.title = f"meshcorr: {pins}"


def _on_click(plotter: pyvista.Plotter, act: Callable[[int, vtkCellPicker], None]) -> None:
    """`act` gets the number of the panel and what was hit. A drag still turns the meshes."""
    picker, pressed = vtkCellPicker(tolerance=0), np.zeros(2)

    def press(*_: object) -> None:
        pressed[:] = plotter.iren.get_event_position()

    def release(*_: object) -> None:
        x, y = plotter.iren.get_event_position()
        renderer = plotter.iren.get_poked_renderer()
        if np.abs(pressed - (x, y)).max() <= _CLICK_SLACK and picker.Pick(x, y, 0, renderer):
            act(list(plotter.renderers).index(renderer), picker)

    plotter.iren.add_observer("LeftButtonPressEvent", press)
    plotter.iren.add_observer("LeftButtonReleaseEvent", release)


def _mark(plotter: pyvista.Plotter, scene: Scene, vertices: dict[int, int]) -> None:
    (_, widths), radius = scene.grid, 0.012 * scene.extents.max()
    for position, panel in enumerate(scene.panels):
        plotter.subplot(*divmod(position, len(widths)))
        plotter.renderer.remove_actor("mark", render=False)
        vertex = vertices.get(position)
        if vertex is not None:
            ball = pyvista.Sphere(radius, panel.vertices[vertex])
            plotter.add_mesh(ball, color="black", name="mark", pickable=False, reset_camera=False, render=False)
        title = f"{panel.title}: {'no match' if vertex is None else f'vertex {vertex}'}"
        _add_title(plotter, title, 1, plotter.renderer.GetSize()[0])
    plotter.render()
    said = (f"{scene.panels[position].title} {vertex}" for position, vertex in vertices.items())
    plotter.render_window.SetWindowName(f"meshcorr: {', '.join(said)}")


def main() -> None:
    scene, size, in_window = pickle.load(sys.stdin.buffer)
    plotter = draw(scene, size, in_window)
    if not in_window:
        Image.fromarray(plotter.screenshot()).reduce(_SUPERSAMPLING).save(sys.stdout.buffer, "PNG")
    elif plotter.render_window.GetClassName() in ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow"):
        sys.exit(NO_WINDOW)  # VTK has fallen back on drawing off screen, and would wait there for ever
    else:
        if scene.pins and scene.pins.is_editable:
            enable_pinning(plotter, scene, scene.pins)
        else:
            enable_picking(plotter, scene)
        plotter.show()


if __name__ == "__main__":
    main()
