import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from tests.formats.meshes.bombs import PLY, TRIANGLE, bombs, inline, png, textured_gltf

CAP = 2 * 10**9
BOMBS = bombs()
# How each begins, its size, and its refusal. The rest is a hole in the file, which takes no room.
HUGE = {
    "huge.obj": (TRIANGLE, 10**10, "10,000,000,000 bytes, and the limit is 2,147,483,648"),
    "huge.ply": (PLY.format("binary_big_endian", "", 3, 10**8), 2 * 10**9, "100,000,000 triangles"),
    "allowed_but_past_the_cap.obj": (TRIANGLE, 2 * 10**9, "does not fit in memory"),
    "huge.mtl": ("newmtl a\n", 10**9, None),
    "huge_library.obj": (f"mtllib huge.mtl\n{TRIANGLE}", None, "'huge.mtl' has 1,000,000,000 bytes"),
}
CAUSES = {name: cause for name, (*_, cause) in (BOMBS | HUGE).items() if cause}
READ_UNDER_CAP = f"""
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import read_mesh

messages = {{}}
for name in sys.argv[1:]:
    try:
        read_mesh(name)
    except MeshcorrError as error:
        messages[name] = str(error)
try:
    bytearray({CAP})
except MemoryError:
    print(json.dumps(messages))
"""


def write_bombs(folder):
    for name, (content, _) in BOMBS.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    for name, (start, size, _) in HUGE.items():
        (folder / name).write_text(start)
        os.truncate(folder / name, size or len(start))


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on the address space")
    write_bombs(folder := tmp_path_factory.mktemp("bombs"))
    command, environment = [sys.executable, "-c", READ_UNDER_CAP, *CAUSES], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    assert child.stdout, "the cap did not hold"
    return json.loads(child.stdout)


@pytest.mark.parametrize("name", CAUSES)
def test_a_bomb_is_refused_for_its_cause_under_a_cap_of_two_gigabytes(refusals, name):
    assert re.match(f"{name}: .*({CAUSES[name]})", refusals[name])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process")
def test_a_library_is_capped_even_when_the_caller_is_not(read):
    with pytest.raises(MeshcorrError, match="fits in memory"):
        read("cells.mat", BOMBS["cells.mat"][0])


def test_a_texture_at_the_limit_is_taken(read):
    image = png(16_384, 16_384)
    assert read("a.gltf", textured_gltf(inline(image))).materials[0].textures["base_color"].data == image


@pytest.mark.parametrize("limit", ["VERTICES", "TRIANGLES"])
def test_files_without_counts_are_held_to_the_limits(read, monkeypatch, limit):
    pentagon = "v 0 0 0\nv 1 0 0\nv 2 1 0\nv 1 2 0\nv 0 1 0\nf 1 2 3 4 5\n"
    most = {"VERTICES": 5, "TRIANGLES": 3}[limit]
    monkeypatch.setattr(limits, limit, getattr(limits, limit)._replace(most=most))
    assert len(read("a.obj", pentagon).faces) == 3
    with pytest.raises(MeshcorrError, match=f"has {most + 1} {limit.lower()}, and the limit is {most};"):
        read("a.obj", pentagon + "v 0 0 1\nf 1 2 6\n")


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[3] / "docs" / "meshes.md").read_text()
    for name, limit in vars(limits).items():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.most:,} |" in manual, name
