"""Two commands at once. Threads stand in for them: each opens its own lock, as a process would."""

import csv
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.stored.cache import Cache
from tests.shapes import COARSE, blob, save, save_all


@pytest.fixture
def data(tmp_path):
    return save_all([blob(pose, 60) for pose in range(3)], tmp_path / "data")


def once(action, when=lambda task, done: True):
    """A `progress` that does something in the middle of a command."""
    results = []

    def progress(task, done, status):
        if not results and when(task, done):
            results.append(action())

    progress.results = results
    return progress


def beside(first, second, when):
    """The futures of both. `second` starts in the middle of `first`, which goes on once that one waits."""
    is_waiting = threading.Event()
    with ThreadPoolExecutor(2) as threads:

        def start_second():
            future = threads.submit(second, once(is_waiting.set, lambda task, done: task.startswith("Waiting")))
            assert is_waiting.wait(30)
            return future

        progress = once(start_second, when)
        (future := threads.submit(first, progress)).exception()
    return future, *progress.results


def test_a_second_preprocess_waits_and_finds_the_work_done(data, tmp_path):
    def preprocess(progress):
        return workflows.preprocess(data, tmp_path / "cache", progress=progress)

    first, second = (future.result() for future in beside(preprocess, preprocess, lambda task, done: done > 0))
    assert len(first.written) == 3 and (second.written, second.current) == ([], first.written)


def test_it_does_the_work_if_the_first_gives_up_and_removes_the_folder(data, tmp_path):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/broken.ply").write_text("ply\n")
    first, second = beside(
        lambda progress: workflows.preprocess(tmp_path / "bad", tmp_path / "cache", progress=progress),
        lambda progress: workflows.preprocess(data, tmp_path / "cache", progress=progress),
        lambda task, done: True,
    )
    assert "broken.ply" in str(first.exception()) and len(second.result().written) == 3


def test_a_cache_that_is_being_written_is_not_read(data, tmp_path):
    def train():
        with pytest.raises(MeshcorrError, match="is unfinished"):
            workflows.train(tmp_path / "cache", tmp_path / "model", arch="monet", epochs=1)

    workflows.preprocess(data, tmp_path / "cache", progress=(progress := once(train, lambda task, done: done > 0)))
    assert progress.results


@pytest.mark.filterwarnings("ignore:.*were trained on")
@pytest.mark.parametrize("command", ["train", "eval"])
@pytest.mark.parametrize("changed", ["blob1", "blob9"])
def test_a_reader_goes_on_past_added_shapes_and_stops_at_a_rewritten_one(command, changed, blob_model, tmp_path):
    data, cache = save_all(map(blob, range(2)), tmp_path / "data"), tmp_path / "cache"
    workflows.preprocess(data, cache, settings=COARSE)
    save(blob(9), data / f"{changed}.ply")
    progress = once(lambda: workflows.preprocess(data, cache, settings=COARSE))

    def read():
        if command == "train":
            return workflows.train(cache, tmp_path / "model", arch="monet", epochs=1, progress=progress).training.shapes
        return workflows.evaluate(cache, blob_model, shapes="0-1", refine="none", progress=progress).results[0].shapes

    if changed == "blob9":
        assert len(read()) == 2 and len(Cache.open(cache).names) == 3
    else:
        with pytest.raises(MeshcorrError, match=r"blob1\.h5: was rewritten while this command was using the cache"):
            read()


def test_two_batches_into_one_folder_keep_each_others_rows(blob_model, tmp_path):
    def match(poses, **more):
        workflows.match(map(blob, poses), blob(0), out_dir=tmp_path, model=blob_model, refine="none", **more)

    match([1, 2], progress=once(lambda: match([3, 4]), lambda task, done: done > 0))
    rows = csv.DictReader((tmp_path / "fits.csv").read_text().splitlines())
    assert [row["mesh"] for row in rows] == ["blob1", "blob3", "blob4", "blob2"]
