import json

import numpy as np
import pytest
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.surface import area_vectors
from meshcorr.formats.meshes import is_shape_file, read_mesh
from meshcorr.geometry.summary import summarize

CAMERA = {"fx": 50, "fy": 52, "cx": 15.5, "cy": 11}
MATRIX = [[50, 0, 15.5], [0, 52, 11], [0, 0, 1]]
STEPS = np.full((24, 32), 3000)
STEPS[4:20, 8:24] = 1000
STEPS[0] = 0


@pytest.fixture
def capture(tmp_path):
    def save(camera=CAMERA, steps=STEPS, name="frame.json"):
        Image.fromarray(steps.astype(np.uint16)).save(tmp_path / "frame.png")
        (tmp_path / name).write_text(camera if isinstance(camera, str) else json.dumps(camera))
        return tmp_path / "frame.png"

    return save


@pytest.mark.parametrize(
    ("name", "camera"),
    [
        ("frame.json", CAMERA),
        ("Frame.JSON", {"fx": "50", "fy": 52, "ppx": 15.5, "ppy": 11, "width": 32, "depth_scale": 0.001}),
        ("intrinsics.json", {"intrinsic_matrix": np.ravel(MATRIX, "F").tolist(), "depth_scale": 1000}),
        ("camera.json", {"cam_K": np.ravel(MATRIX).tolist(), "depth_scale": 1.0}),
        ("camera_info.json", {"camera_matrix": {"rows": 3, "data": np.ravel(MATRIX).tolist()}}),
        ("frame.json", {"color": CAMERA | {"fx": 90}, "depth": {"intrinsics": CAMERA}, "depth_unit": "mm"}),
        ("frame.json", MATRIX),
        ("frame.json", CAMERA | {"fx": 90, "width": 64, "depth": {"K": MATRIX, "unit": "Millimeters"}}),
        ("frame.json", CAMERA | {"fx": 90, "depth_intrinsics": MATRIX}),
        (
            "frame.json",
            {f"{key}_{end}": n * value for key, value in CAMERA.items() for end, n in (("rgb", 2), ("d", 1))},
        ),
        ("frame.json", {"cameras": [CAMERA | {"name": "RGB", "fx": 90}, CAMERA | {"name": "Depth"}]}),
        ("frame.json", {"color": CAMERA, "depth": CAMERA | {"fx": 90}, "aligned_to": "color"}),
        ("camera-intrinsics.txt", "5.0e+01 0 15.5\r\n0 52 11\r\n0 0 1\r\n"),
        ("intrinsic_depth.txt", "50 0 15.5 0\n0 52 11 0\n0 0 1 0\n0 0 0 1\n"),
        ("frame.txt", f"Depth camera\n{np.array(MATRIX)}"),
    ],
)
def test_readings_become_points_in_metres_row_by_row(capture, name, camera):
    mesh = read_mesh(capture(camera, name=name))
    rows, columns = np.nonzero(STEPS)
    x, y, z = mesh.vertices.T
    np.testing.assert_allclose(
        [50 * x / z + 15.5, 52 * y / z + 11, 1000 * z], [columns, rows, STEPS[STEPS > 0]], 0, 1e-9
    )
    np.testing.assert_array_equal(mesh.attributes["pixel_row"][:, 0], rows)
    np.testing.assert_array_equal(mesh.attributes["pixel_column"][:, 0], columns)
    assert mesh.is_cloud and summarize(mesh).components == 2
    assert (area_vectors(mesh.vertices, mesh.faces)[:, 2] < 0).all()


def test_limits_cut_away_the_background_in_the_stated_unit(capture):
    mesh = read_mesh(capture(CAMERA | {"depth_unit": 0.0002, "near": 0.2, "far": 0.5}))
    np.testing.assert_allclose(mesh.vertices[:, 2], np.full(16 * 16, 0.2))


@pytest.mark.parametrize(("noise", "step"), [(0, 1), (4, 1), (10, 1), (1, 12)])
def test_a_sensors_faults_leave_one_sheet_of_the_right_area(capture, noise, step):
    random, (rows, columns) = np.random.default_rng(0), np.indices((480, 640))
    rays = np.stack([(columns - 319.5) / 525, (rows - 239.5) / 525, np.ones(rows.shape)], axis=2)
    squares = np.square(rays).sum(axis=2)
    inside = 2000**2 - squares * (2000**2 - 700**2)  # a ball of radius 0.7 m, 2 m away
    depths = (2000 - np.sqrt(inside.clip(0))) / squares
    is_seen = inside > 350**2  # up to 60 degrees from head-on
    clean_area = 2 * np.pi * 0.7**2 * (1 - (2000 - depths[is_seen].max()) / 700)
    depths = step * np.rint((depths + random.normal(0, noise, rows.shape)) / step)
    faults = random.random(rows.shape)
    depths = np.where(is_seen & (faults > 0.01), depths + 300 * (faults > 0.998), 0)
    summary = summarize(read_mesh(capture({"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5}, depths)))
    assert summary.components == 1 and summary.holes <= 3 and summary.area == pytest.approx(clean_area, rel=0.12)


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ("{fx: 50}", "in frame.json: is not valid JSON"),
        ({"exposure": 3}, "has neither fx"),
        ({"fx": 50, "fy": 50}, "lacks one of"),
        (CAMERA | {"fy": "wide"}, "fy is 'wide'"),
        (CAMERA | {"fx": 0.9}, "focal lengths in pixels"),
        (CAMERA | {"width": 640, "height": 480}, "for images of 640 x 480"),
        (CAMERA | {"depth_unit": 1000}, "metres to a step"),
        (CAMERA | {"near": 2, "far": 1}, "near to be the smaller"),
        (CAMERA | {"near": 500, "far": 1500}, "depths are 1 to 3 m"),
        ({"left": CAMERA, "right": CAMERA | {"fx": 60}}, "2 different cameras"),
        ({"K": (7.5 * np.array(MATRIX)).clip(0, [[999], [999], [1]]).tolist()}, "another resolution"),
        (CAMERA | {"cx": 19.5, "cy": 13}, "resolution of about 40 x 27"),
        (CAMERA | {"cx": 31.5, "width": 32, "height": 24}, "another resolution"),
        ({"color_intrinsics": CAMERA}, "only the colour camera"),
        (CAMERA | {"stream": "color"}, "only the colour camera"),
        (CAMERA | {"scale": 5000}, "may be the unit of depth"),
        ({"K": [1, 2, 3]}, "not a camera's"),
    ],
)
def test_unusable_intrinsics_are_refused(capture, camera, cause):
    with pytest.raises(MeshcorrError, match=cause):
        read_mesh(capture(camera))


def test_a_cropped_image_may_have_its_centre_anywhere(capture):
    assert (read_mesh(capture(CAMERA | {"cx": 40, "cropped": True})).vertices[:, 0] < 0).all()


@pytest.mark.parametrize(("factor", "stated"), [(5, {"depth_factor": 5000}), (0.1, {"depth": {"unit": "cm"}})])
def test_readings_that_need_not_be_millimetres_need_a_unit(capture, factor, stated):
    with pytest.raises(MeshcorrError, match="does not state the unit"):
        read_mesh(capture(steps=factor * STEPS))
    assert set(read_mesh(capture(CAMERA | stated, factor * STEPS)).vertices[:, 2].round(6)) == {1, 3}


def test_only_a_depth_image_with_intrinsics_is_a_shape(capture, tmp_path):
    path = capture(name="unrelated.json")
    (tmp_path / "frame.txt").write_text("7\n" * 700)
    assert not is_shape_file(path) and not is_shape_file(tmp_path / "frame.txt")
    with pytest.raises(MeshcorrError, match=r"put frame\.json, or intrinsics\.json"):
        read_mesh(path)
    assert is_shape_file(capture())
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(MeshcorrError, match="truncated"):
        read_mesh(path)
    with pytest.raises(MeshcorrError, match="no reading"):
        read_mesh(capture(steps=0 * STEPS))
    for mode, cause in (("L", "only 8 bits"), ("RGB", "colour image"), ("P", "colour image")):
        Image.new(mode, (32, 24)).save(path)
        assert not is_shape_file(path)
        with pytest.raises(MeshcorrError, match=cause):
            read_mesh(path)


@pytest.mark.parametrize("sign", [{"ppx": 15.5}, {"device": "Intel RealSense D405"}])
def test_a_camera_that_may_have_finer_steps_needs_a_unit(capture, sign):
    with pytest.raises(MeshcorrError, match=r"steps of 0\.1 mm"):
        read_mesh(capture(CAMERA | sign))
    plain = read_mesh(capture(CAMERA)).vertices
    for proof in ({"device": "RealSense D435i"}, {"near": 0.35}):
        assert np.array_equal(read_mesh(capture(CAMERA | sign | proof)).vertices, plain)
