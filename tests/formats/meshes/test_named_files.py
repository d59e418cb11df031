"""Whatever path a mesh names, only images from folders handed over reach an output, and nothing is fetched."""

import base64
import os
import socket
from urllib.parse import quote

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import info
from tests.formats.meshes.bombs import PLY, TRIANGLE, gltf, textured_gltf

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")

SECRET = b"the decoy's private words, at length."
DECOYS = {
    "absolute": "{outside}/secret.txt",
    "absolute, named as an image": "{outside}/secret.png",
    "absolute, named as a buffer": "{outside}/secret.bin",
    "parent": "../outside/secret.bin",
    "parent with backslashes": "..\\outside\\secret.png",
    "text beside it": "notes.txt",
    "text named as an image": "notes.png",
    "text that begins like a PPM": "like_ppm.txt",
    "data that begins like a TGA": "like_tga.db",
    "link to text like a PPM": "link.ppm",
    "link named as an image": "link.png",
    "link named as a buffer": "link.bin",
    "link to text beside it": "near_link.bin",
    "linked folder": "linked/secret.bin",
    "loop of links": "loop.bin",
    "picture in the next folder": "../outside/picture.png",
    "picture by its whole path": "{outside}/picture.png",
    "picture in a linked folder": "linked/picture.png",
    "link to a picture": "linked_picture.png",
    "picture in a link named as a texture folder": "../textures/picture.png",
    "picture behind a texture folder": "../tex/../outside/picture.png",
    "pipe": "pipe.png",
    "pipe named as a buffer": "pipe.bin",
    "device": os.devnull,
    "link to a device": "device.bin",
    "file URI": "file://{outside}/secret.bin",
    "file URI of an image": "file://{outside}/picture.png",
    "http": "http://127.0.0.1:{port}/picture.png",
    "https": "HTTPS://127.0.0.1:{port}/picture.png",
    "without a scheme": "//127.0.0.1:{port}/picture.png",
    "UNC": "\\\\127.0.0.1@{port}\\share\\picture.png",
    "UNC that is also a local path": "/{outside}/picture.png",
}


@pytest.fixture
def port():
    """Of a server on loopback, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server.getsockname()[1]
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def folder(tmp_path, png):
    """The mesh's folder, with decoys in it and in the one next to it."""
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    inside.mkdir(), outside.mkdir(), (tmp_path / "tex").mkdir()
    for path in (*(outside / f"secret.{suffix}" for suffix in ("txt", "png", "bin")), inside / "notes.txt"):
        path.write_bytes(SECRET)
    (inside / "notes.png").write_bytes(SECRET)
    (outside / "picture.png").write_bytes(png)
    (inside / "like_ppm.txt").write_bytes(b"P5 2 2 255 " + SECRET)
    (inside / "like_tga.db").write_bytes(bytes([0, 0, 3, *[0] * 9, 2, 0, 2, 0, 8, 0]) + SECRET)
    links = {"link.png": outside / "secret.png", "link.bin": outside / "secret.bin", "linked": outside}
    links |= {
        "link.ppm": "like_ppm.txt",
        "near_link.bin": "notes.txt",
        "loop.bin": "loop.bin",
        "linked_picture.png": outside / "picture.png",
        "../textures": outside,
        "device.bin": os.devnull,
    }
    for name, target in links.items():
        (inside / name).symlink_to(target)
    os.mkfifo(inside / "pipe.png"), os.mkfifo(inside / "pipe.bin")
    return inside


@pytest.fixture(params=DECOYS)
def decoy(request, folder, port):
    return DECOYS[request.param].format(outside=folder.parent / "outside", port=port)


def meshes_naming(image, folder, texture_dirs=()):
    statements = ("map_Kd", "map_Bump", "norm", "map_Pr", "map_Pm", "map_ao", "map_Ke", "map_d")
    (folder / "a.mtl").write_text("newmtl a\n" + "".join(f"{statement} {image}\n" for statement in statements))
    (folder / "a.obj").write_text(f"mtllib a.mtl\n{TRIANGLE}")
    header = PLY.format("ascii", f"comment TextureFile {image}\n", 3, 1)
    (folder / "a.ply").write_text(f"{header}0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
    (folder / "a.gltf").write_text(textured_gltf(quote(image, safe="/:")))
    return [read_mesh(folder / name, texture_dirs) for name in ("a.obj", "a.ply", "a.gltf")]


def written(mesh, folder):
    """The bytes of all files that the mesh becomes."""
    for name in ("out.obj", "out.glb"):
        write_mesh(mesh, folder / "output" / name)
    return b"".join(path.read_bytes() for path in (folder / "output").iterdir())


def with_buffer(uri, folder):
    (folder / "a.gltf").write_text(gltf(buffers=[{"uri": quote(uri, safe="/:"), "byteLength": 36}]))
    return read_mesh(folder / "a.gltf")


def test_a_texture_that_is_no_local_image_counts_as_missing(decoy, folder):
    for mesh in meshes_naming(decoy, folder):
        assert (mesh.materials[0].textures, mesh.missing_files) == ({}, (decoy,))
        assert SECRET not in written(mesh, folder)


def test_a_material_library_brings_nothing_of_another_file(decoy, folder):
    (folder / "a.obj").write_text(f"mtllib {decoy}\n{TRIANGLE}")
    mesh = read_mesh(folder / "a.obj")
    assert mesh.materials == () and SECRET not in written(mesh, folder)


def test_no_other_file_is_read_as_positions(decoy, folder):
    with pytest.raises(MeshcorrError, match=r"was not found|only \.bin files within its own folder"):
        with_buffer(decoy, folder)


def test_the_refusal_of_a_linked_buffer_says_where_it_leads(folder):
    with pytest.raises(MeshcorrError, match=r"'link\.bin', which leads to '.*outside/secret\.bin'.*put a copy"):
        with_buffer("link.bin", folder)


@pytest.mark.parametrize("name", ["../outside/picture.png", "{outside}/picture.png", "linked/picture.png"])
def test_an_image_of_another_folder_is_taken_once_that_is_named(folder, png, name):
    outside = folder.parent / "outside"
    for mesh in meshes_naming(name.format(outside=outside), folder):
        with pytest.warns(MeshcorrWarning, match=f"outside the mesh's folder.*--texture-dir {outside}$"):
            info(mesh)
    for mesh in meshes_naming(name.format(outside=outside), folder, outside):
        assert mesh.materials[0].textures["base_color"].data == png and png in written(mesh, folder)


@pytest.mark.parametrize(
    "name", ["../Hero_Textures/4k/skin.png", "C:\\work\\hero_textures\\4K\\skin.png", "4k/skin.png"]
)
def test_an_image_is_taken_from_a_texture_folder_next_to_the_meshs(folder, png, name):
    (folder.parent / "Hero_Textures" / "4k").mkdir(parents=True)
    (folder.parent / "Hero_Textures" / "4k" / "skin.png").write_bytes(png)
    for mesh in meshes_naming(name, folder):
        assert mesh.materials[0].textures["base_color"].data == png


def test_a_namesake_does_not_stand_in_for_a_file_that_is_withheld(folder, png):
    (folder / "picture.png").write_bytes(png)
    assert meshes_naming("../outside/picture.png", folder)[0].missing_files == ("../outside/picture.png",)


def test_a_material_library_of_another_folder_is_not_read(folder):
    (folder.parent / "outside" / "b.mtl").write_text("newmtl private\nKd 1 0 0\n")
    (folder / "a.obj").write_text(f"mtllib ../outside/b.mtl\n{TRIANGLE}")
    assert read_mesh(folder / "a.obj").materials == ()
    assert read_mesh(folder / "a.obj", [folder.parent]).materials[0].name == "private"


def test_a_buffer_is_taken_from_a_subfolder_and_counts_as_an_input(folder):
    (folder / "parts").mkdir()
    (folder / "parts" / "a b.BIN").write_bytes(np.eye(3, dtype="<f4").tobytes())
    mesh = with_buffer("parts/a b.BIN", folder)
    assert mesh.vertices.tolist() == np.eye(3).tolist()
    assert mesh.side_files == ((folder / "parts" / "a b.BIN").resolve(),)


def test_embedded_text_is_no_image(read):
    mesh = read("a.gltf", textured_gltf("data:image/png;base64," + base64.b64encode(b"P5 2 2 255 " + SECRET).decode()))
    assert mesh.materials[0].textures == {} and "embedded" in mesh.missing_files[0]


@pytest.mark.parametrize("name", ["pipe.png", "device.ply"])
def test_a_pipe_or_a_device_is_no_mesh(folder, name):
    (folder / "device.ply").symlink_to(os.devnull)
    with pytest.raises(MeshcorrError, match="is a pipe or a device"):
        read_mesh(folder / name)
