import io

import pytest
from PIL import Image

from meshcorr.formats.meshes import read_mesh
from tests.formats.meshes.samples import square_gltf


@pytest.fixture
def read(tmp_path):
    """Write a file and read it as a mesh."""

    def write_and_read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_mesh(tmp_path / name)

    return write_and_read


@pytest.fixture
def document():
    return square_gltf()


@pytest.fixture
def png():
    buffer = io.BytesIO()
    Image.new("RGB", (2, 2), "red").save(buffer, "PNG")
    return buffer.getvalue()
