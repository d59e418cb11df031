import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from meshcorr.cli.info import info

AWKWARD = Path(__file__).parents[1] / "data" / "awkward"


@pytest.mark.filterwarnings("ignore::meshcorr.core.errors.MeshcorrWarning")
def test_a_bad_file_is_reported_and_the_rest_still_print():
    names = ["off_comments.off", "bad_html.ply", "absent.obj", "obj_quads_seams_missing_mtl.obj"]
    files = [str(AWKWARD / name) for name in names]
    result = CliRunner().invoke(info, [*files, "--json"])
    first, last = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert (first["file"], first["vertices"], first["area"], first["size"]) == (files[0], 26, 22, [1, 2, 3])
    assert (last["has_uv"], last["missing_textures"]) == (True, ["absent.mtl"])
    assert f"{files[1]}: is an HTML page" in result.stderr and f"{files[2]}: no such file" in result.stderr


def test_the_table_shows_file_names_as_they_are(tmp_path):
    path = shutil.copy(AWKWARD / "off_comments.off", tmp_path / "[bold]scan [1].off")
    result = CliRunner().invoke(info, [str(path)])
    title, *rows = result.stdout.splitlines()
    assert (result.exit_code, title) == (0, str(path))
    assert {"triangles 48", "size 1 x 2 x 3", "closed yes"} <= {" ".join(row.split()) for row in rows}


def test_common_formats_need_no_heavy_import():
    names = ["obj_two_materials.obj", "ply_mixed_quads.ply", "off_polygons.off", "STL_SOLID_HEADER.STL"]
    script = (
        "import sys; from meshcorr.cli.info import info; info(sys.argv[1:], standalone_mode=False);"
        "print(sorted({'torch', 'numba', 'trimesh', 'vtkmodules'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, *(AWKWARD / name for name in names)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.count("components") == 4 and output.splitlines()[-1] == "[]"
