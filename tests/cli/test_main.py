"""What holds for every command."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import click
import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.cli.main import main
from tests.shapes import BLOB_VERTICES, blob, save, save_numbers, textured

TRAIN = "train data --arch monet --train 0-1 --epochs 1 -o"
PREDICT = "predict data/blob7.ply --model tiny.model --out-dir"
MATCH = "match bare.obj data/blob6.ply --model tiny.model"
REGISTER = "register bare.obj --model tiny.model --out-dir"
REFINE = "refine data/blob7.ply data/blob0.ply --map noisy.txt -o"
EVAL = "eval data --model tiny.model --test 7 -o"
RETARGET = "retarget-texture bare.obj --from skin.obj -o"


@pytest.fixture
def inputs(blobs, blob_model, tmp_path):
    shutil.copytree(blobs, tmp_path / "data")
    shutil.copy(blob_model, tmp_path)
    save_numbers(np.arange(BLOB_VERTICES), tmp_path / "noisy.txt")
    save(blob(7), tmp_path / "bare.obj")
    save(textured(blob()), tmp_path / "skin.obj")


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_has_examples_that_parse(command, run):
    section = run(*command.split(), "--help").stdout.partition("Example:\n")[2].partition("\n\n")[0]
    assert section
    for program, name, *arguments in map(shlex.split, section.splitlines()):
        assert program == "meshcorr" and command in ("", name)
        main.commands[name].make_context(name, arguments, click.Context(main))


def test_help_loads_no_numpy():
    script = (
        "import sys; from meshcorr.cli.main import main\n"
        "for name in ['', *main.commands]: main([*name.split(), '--help'], standalone_mode=False)\n"
        "print('numpy' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.count("Usage:") == len(main.commands) + 1 and output.splitlines()[-1] == "False"


@pytest.mark.parametrize(
    ("command", "result"),
    [
        (f"{TRAIN} out.model", "out.model"),
        (f"{PREDICT} .", "blob7.txt"),
        (f"{MATCH} -o out.txt", "out.txt"),
        (f"{MATCH} -o out.txt", "out.txt.json"),
        (f"{MATCH} --out-dir .", "bare_to_blob6.txt"),
        (f"{REGISTER} .", "bare.ply"),
        (f"{REFINE} out.npy", "out.npy"),
        (f"{EVAL} out.svg", "out.svg"),
        (f"{EVAL} out.svg", "out.csv"),
        (f"{RETARGET} out.glb", "out.glb"),
        (f"{RETARGET} out.obj", "out.mtl"),
    ],
)
def test_a_result_is_replaced_only_with_overwrite(command, result, inputs, tmp_path, run, refused):
    (tmp_path / result).write_bytes(b"precious")
    message = refused(*command.split())
    assert f"{result}: already exists" in message and "--overwrite" in message
    run(*command.split(), "--overwrite")
    assert (tmp_path / result).read_bytes() != b"precious"


@pytest.mark.parametrize(
    "command",
    [
        f"{TRAIN} data/blob5.ply",
        f"{TRAIN} bare.obj --reference bare.obj",
        "predict data/blob7.ply --model link/blob7.txt --out-dir link",
        f"{MATCH} -o link/blob7.txt",
        f"{REGISTER} . --format obj",
        f"{REFINE} data/../noisy.txt",
        f"{EVAL} link/model.png",
        f"{RETARGET} bare.obj",
        f"{RETARGET} skin.obj",
    ],
)
def test_an_input_is_never_replaced(command, inputs, tmp_path, refused):
    (tmp_path / "link").mkdir()
    for name in ("blob7.txt", "model.png"):
        (tmp_path / "link" / name).hardlink_to(tmp_path / "tiny.model")
    assert "is one of the inputs" in refused(*command.split(), "--overwrite")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{TRAIN} data", "data: is a folder"),
        (f"{TRAIN} bare.obj --resume", "is not a meshcorr model"),
        (f"{PREDICT} noisy.txt", "not a writable folder"),
        (f"{MATCH} -o data", "use --out-dir"),
        (f"{MATCH} -o out.csv", ".txt, .npy, .mat, .h5"),
        (f"{REFINE} out.csv", ".txt, .npy, .mat, .h5"),
        ("refine data/blob7.ply data/blob0.ply --map absent.txt -o out.txt", "absent.txt: no such file"),
    ],
)
def test_a_mistaken_path_gets_one_message(command, cause, inputs, refused):
    assert cause in refused(*command.split())


@pytest.mark.parametrize("command", [f"{TRAIN} m --minutes 1", f"{RETARGET} o.obj --model m --map m.txt"])
def test_options_that_exclude_each_other_are_a_usage_error(command, run):
    assert "not both" in run(*command.split(), status=2).stderr


def test_a_traceback_appears_only_when_verbose(run, monkeypatch):
    monkeypatch.setattr(workflows, "preprocess", lambda *_, **__: 1 / 0)
    assert "Error: ZeroDivisionError" in run("preprocess", "data", "-o", "cache", status=1).stderr
    with pytest.raises(ZeroDivisionError):
        run("-v", "preprocess", "data", "-o", "cache")


def test_matching_people_loads_no_library_that_is_slow_to_start(tmp_path):
    bodies = Path(__file__).parents[2] / "sample_data/bodies"
    program = (
        "import sys; from meshcorr.cli.main import main; main(sys.argv[1:], standalone_mode=False); "
        "print(sorted({'torch', 'h5py', 'trimesh', 'vtkmodules', 'dask', 'scipy.ndimage'} & set(sys.modules)))"
    )
    arguments = ["match", bodies / "body_21.ply", bodies / "body_22.ply", "-o", tmp_path / "map.txt"]
    assert subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).endswith("[]\n")


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB"), "--device cpu"),
        (RuntimeError("CUDA error: out of memory"), "--device cpu"),
        (MemoryError(), "--jobs"),
    ],
)
def test_running_out_of_memory_gives_advice(error, advice, refused, monkeypatch):
    monkeypatch.setattr("meshcorr.workflows.inspection.info", Mock(side_effect=error))
    assert advice in refused("info", "any.ply")
