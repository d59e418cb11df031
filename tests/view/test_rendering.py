"""The tests that run VTK. Those that need a renderer or a display are skipped without one."""

import io
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageGrab

from meshcorr.core.mesh import Mesh
from meshcorr.formats.landmarks.pins import read_landmark_pairs
from meshcorr.geometry.cleaning import clean
from meshcorr.view import rendering
from meshcorr.view.colors import ERROR
from meshcorr.view.scene import Posed, Scene, picture_scene
from tests.shapes import blob, save, save_numbers, shuffled, sphere

BALL = Posed(sphere(200), clean(sphere(200)), np.eye(3))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display and OpenGL")


def rendered(scene, size):
    try:
        return np.asarray(Image.open(io.BytesIO(rendering.screenshot(scene, size))))
    except rendering.NoRenderer as error:
        pytest.skip(str(error))


def test_panels_appear_in_order_whole_and_with_images_upright():
    image = np.zeros((40, 40, 3), np.uint8)
    image[:20, :, 1], image[20:, :, 2] = 200, 200
    (flat,) = picture_scene(image).panels
    flat = replace(flat, vertices=flat.vertices * np.ptp(BALL.positions[:, 0]))
    pixels = rendered(Scene((BALL.panel("$^$|é", BALL.in_colors((1, 0, 0))), flat), ERROR), (400, 300))
    assert pixels.shape == (300, 400, 3)
    assert pixels[100, 100, 0] > 150 and pixels[100, 100, 1:].max() < 30
    assert pixels[[50, 150], 300].tolist() == [[0, 200, 0], [0, 0, 200]]
    assert (pixels[0] == 255).all() and (pixels[:, [0, 200, -1]][:200] == 255).all()
    assert pixels[205:230, :200].min() < 100, "the title"
    assert pixels[275:290, 290:298].min(axis=(0, 1)).max() < 60, "the dark end of the legend"


@linux_only
def test_without_opengl_the_package_is_named(tmp_path, monkeypatch, refused):
    for name in ("libOSMesa.so", "libOSMesa.so.6", "libOSMesa.so.8", "libEGL.so", "libEGL.so.1"):
        (tmp_path / name).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("DISPLAY", raising=False)
    path = save(blob(), tmp_path / "a.ply")
    assert "apt install libosmesa6" in refused("view", path, "--up", "y", "--screenshot", "a.png")
    assert "--screenshot" in refused("view", path)


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "400x230x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True).stdout.strip()


def test_a_click_in_the_window_shows_the_match(display, tmp_path):
    other, order = shuffled(BALL.mesh)
    paths = save(other, tmp_path / "a.ply"), save(BALL.mesh, tmp_path / "b.ply")
    options = "--map", save_numbers(order, tmp_path / "map.txt"), "--up", "y", "--size", "400", "230"
    command = [sys.executable, "-m", "meshcorr", "view", *paths, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as viewer:

        def picked(x, before=""):
            """The window's name once a click has changed it."""
            for _ in range(600):
                if viewer.poll() is not None:
                    message = viewer.stderr.read()
                    assert "OpenGL" in message
                    pytest.skip(message)
                if window := xdotool("search", "--onlyvisible", "--name", "^meshcorr"):
                    xdotool("mousemove", "--window", window, x, 100, "click", 1, "sleep", 0.2)
                    if (name := xdotool("getwindowname", window)) not in ("meshcorr", "", before):
                        return name
                time.sleep(0.1)
            pytest.fail("no click was answered")

        try:
            middle = picked(100)
            aside = picked(360, middle)
            is_marked = np.asarray(ImageGrab.grab().convert("RGB"))[80:120].max(axis=2) < 20
        finally:
            xdotool("key", "q")
    assert viewer.returncode == 0
    assert is_marked[:, 140:180].any() and is_marked[:, 340:380].any() and not is_marked[:, 200:330].any()
    (first, second), (third, fourth) = (map(int, name.replace(",", "").split()[2::2]) for name in (middle, aside))
    assert (order[first], order[third]) == (second, fourth)
    assert BALL.mesh.vertices[second] == pytest.approx([0, 0, 1], abs=0.2)
    assert BALL.mesh.vertices[fourth] == pytest.approx([0.65, 0, 0.76], abs=0.2)


def test_clicked_pairs_are_saved_after_the_given_pins(display, tmp_path):
    meshes = Mesh(3 * BALL.mesh.vertices + [10, 0, 0], BALL.mesh.faces), BALL.mesh
    paths = save(meshes[0], tmp_path / "a.ply"), save(meshes[1], tmp_path / "b.ply")
    (tmp_path / "given.csv").write_text("name,a,b\ncôté,5,7\n", encoding="utf-8")
    options = "--landmarks", "given.csv", "--save-pins", "pins.csv", "--up", "y", "--size", "400", "230"
    command = [sys.executable, "-m", "meshcorr", "view", *paths, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as viewer:

        def until(title):
            for _ in range(600):
                if viewer.poll() is not None:
                    message = viewer.stderr.read()
                    assert "OpenGL" in message
                    pytest.skip(message)
                if xdotool("search", "--onlyvisible", "--name", title):
                    return
                time.sleep(0.1)
            pytest.fail(f"the window never said {title}")

        def pair(first, second, count):
            xdotool("mousemove", *first, "click", 1)
            until("partner")
            xdotool("mousemove", *second, "click", 1)
            until(f"pins: {count}; click")

        try:
            until("pins: 1")
            pair((100, 100), (360, 100), 2)
            pair((130, 130), (330, 130), 3)
            xdotool("key", "u")
            until("pins: 2")
            pair((300, 100), (100, 40), 3)
            xdotool("mousemove", 60, 100, "click", 1)
            until("partner")
            pixels = np.asarray(ImageGrab.grab().convert("RGB")).astype(int)
        finally:
            xdotool("key", "q")
    assert viewer.returncode == 0
    is_blue = pixels @ [-1, -1, 1] > 100
    assert is_blue[97:103, 97:103].any() and is_blue[97:103, 357:363].any() and not is_blue[125:135, 325:335].any()
    assert (pixels[97:103, 57:63] @ [1, -1, -1]).max() > 100, "the point that waits is red"
    pins = read_landmark_pairs(tmp_path / "pins.csv", *meshes)
    assert pins.names == ("côté", "2", "3") and pins.vertices[0].tolist() == [5, 7]
    expected = [[[10, 0, 3], [0.65, 0, 0.75]], [[10, 1.95, 2.25], [0, 0, 1]]]
    assert pins.positions[1:] == pytest.approx(np.array(expected), abs=0.1)
