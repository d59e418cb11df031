"""Images reach an output with their pixels and without what they say of their maker."""

import io

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh

SECRET = b"the photographer's home"
PIXELS = Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8))


def saved(kind, **options):
    stream = io.BytesIO()
    PIXELS.save(stream, kind, **options)
    return stream.getvalue()


def images():
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[315] = exif.get_ifd(0x8825)[18] = SECRET.decode()  # the artist, and a field of the position
    text.add_text("Author", SECRET.decode()), text.add_itxt("Place", SECRET.decode())
    jpeg = {"exif": exif, "comment": SECRET, "xmp": SECRET, "icc_profile": b"profile"}
    tga = saved("TGA", id_section=SECRET)[:-26]
    tga += b"\xef\1" + SECRET.ljust(492, b"\0") + b"\3" + len(tga).to_bytes(8, "little") + b"TRUEVISION-XFILE.\0"
    return {
        "a.jpg": saved("JPEG", **jpeg, restart_marker_blocks=1) + SECRET,
        "progressive.jpg": saved("JPEG", **jpeg, progressive=True) + saved("JPEG", **jpeg),
        "a.png": saved("PNG", exif=exif, pnginfo=text) + SECRET,
        "a.webp": saved("WEBP", exif=exif, xmp=SECRET),
        "a.tif": saved("TIFF", exif=exif, description=SECRET.decode()),
        "packed.tif": saved("TIFF", compression="tiff_lzw", artist=SECRET.decode()),
        "a.tga": tga,
        "a.gif": saved("GIF", comment=SECRET),
        "a.ppm": saved("PPM").replace(b"\n", b"\n# " + SECRET + b"\n", 1),
    }


def written(texture, path):
    material = Material("a", textures={"base_color": texture})
    uvs, first = np.eye(3, 2)[None], np.zeros(1, int)
    write_mesh(Mesh(np.eye(3), np.array([[0, 1, 2]]), "a", uvs, (material,), first), path)
    return read_mesh(path).materials[0].textures["base_color"].data


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".ply"])
@pytest.mark.parametrize(("name", "data"), images().items(), ids=images())
def test_metadata_goes_and_pixels_stay(name, data, suffix, tmp_path):
    assert SECRET in data
    result = written(Texture(name, data), tmp_path / f"out{suffix}")
    assert not any(SECRET in path.read_bytes() for path in tmp_path.iterdir())
    before, after = (Image.open(io.BytesIO(one)) for one in (data, result))
    np.testing.assert_array_equal(after.convert("RGB"), before.convert("RGB"))
    if before.format in ("JPEG", "PNG") or (suffix == ".obj" and before.format not in ("GIF", "PPM")):
        assert (after.format, after.info.get("icc_profile")) == (before.format, before.info.get("icc_profile"))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TGA", "BMP"])
def test_an_image_without_any_is_copied_as_it_is(kind, tmp_path):
    assert written(Texture(f"a.{kind}", saved(kind)), tmp_path / "out.obj") == saved(kind)
