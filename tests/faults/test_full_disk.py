import errno
import os
import resource
import shlex
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from meshcorr import workflows
from meshcorr.cli.main import main
from meshcorr.core.errors import MeshcorrError
from tests.graph_samples import save_tables
from tests.shapes import BLOB_VERTICES, blob, contents, save, save_all, save_numbers, textured

MATCH = "match data/blob1.ply data/blob0.ply --model tiny.model --refine none"
ON_A_REAL_DISK = [
    "preprocess data -o {}/cache",
    "range-maps data -o {}/views --views 1 --size 20x20",
    f"{MATCH} -o {{}}/map.h5",
    "match data data/blob0.ply --model tiny.model --refine none --out-dir {}/maps",
    "train data -o {}/my.model --arch monet --epochs 1",
]
COMMANDS = [
    *ON_A_REAL_DISK,
    *(f"{MATCH} -o {{}}/map.{suffix}" for suffix in ("txt", "npy", "mat")),
    "register data --model tiny.model --refine none --out-dir {}/laid",
    "reference --model tiny.model -o {}/reference.off",
    "eval data --model tiny.model --refine none --test 1 -o {}/curves.svg",
    "eval data --model tiny.model --refine none --test 1 --report {}/report.html",
    *(f"retarget-texture data/blob1.ply --from skin.obj -o {{}}/skinned.{suffix}" for suffix in ("obj", "glb")),
    "transfer data/blob1.ply --from data/blob0.ply --data values.txt -o {}/values.csv",
    "view --show kernels --model tiny.model --screenshot {}/kernels.svg",
    "graph nodes graph --epochs 1 -o {}/labels.csv",
]


@pytest.fixture
def inputs(blob_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(blob_model, "tiny.model")
    save_all([blob(0), blob(1)], Path("data"))
    save(textured(blob()), Path("skin.obj"))
    save_numbers(np.arange(BLOB_VERTICES), Path("values.txt"))
    save_tables(Path("graph"))


@contextmanager
def files_limited_to(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def filled(disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(2**24))
    yield
    (disk / "filler").unlink()


def check(command, disk, full, cause):
    """Over an old result and into a new folder, the command gives one message and changes nothing."""
    assert CliRunner().invoke(main, command.format(disk / "old").split()).exit_code == 0
    save(blob(2), Path("data/blob1.ply"))  # so that nothing is up to date
    before = contents(disk)
    with full:
        results = [
            CliRunner().invoke(main, [*command.format(disk / name).split(), "--overwrite"]) for name in ("old", "new")
        ]
    save(blob(1), Path("data/blob1.ply"))
    for result in results:
        message = result.stderr.splitlines()[-1]
        assert result.exit_code == 1 and message.startswith(f"Error: {disk}/"), result.output
        assert message.endswith(f"cannot be written: {os.strerror(cause)}")
    assert contents(disk) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_every_kind_of_output_when_the_system_takes_no_more_bytes(command, inputs):
    check(command, Path("disk"), files_limited_to(100), errno.EFBIG)


def test_a_disk_that_is_really_full(inputs, with_mounts):
    python = shlex.join([sys.executable, "-m", "tests.faults.test_full_disk"])
    assert with_mounts(f"mkdir disk; mount -t tmpfs -o size=8m none disk; {python}").stdout == "checked\n"


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_shape_that_only_partly_fits_is_left_out_and_made_by_the_next_run(share, tmp_path):
    data = save_all([blob(0, 60), blob(1, 200)], tmp_path / "data")
    small, large = (path.stat().st_size for path in workflows.preprocess(data, tmp_path / "whole").written)
    with (
        files_limited_to(int(small + share * (large - small))),
        pytest.raises(MeshcorrError, match=r"blob1\.h5: cannot"),
    ):
        workflows.preprocess(data, tmp_path / "cache")
    assert sorted(path.name for path in (tmp_path / "cache").iterdir()) == ["blob0.h5", "meshcorr-cache.json"]
    assert [path.stem for path in workflows.preprocess(data, tmp_path / "cache").written] == ["blob1"]


def test_a_network_disk_that_says_so_only_when_it_is_flushed(inputs, refused, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert "map.txt: cannot be written: No space" in refused(*MATCH.split(), "-o", "map.txt")


if __name__ == "__main__":
    for command in ON_A_REAL_DISK:
        check(command, Path("disk"), filled(Path("disk")), errno.ENOSPC)
    print("checked")
