"""`--jobs` and `--scheduler`. Functions for the workers are nested, so that they are sent whole."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import dask.config
import distributed
import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.batch import dask_pool
from meshcorr.batch.workers import Workers, work_through
from meshcorr.core.errors import BatchError, MeshcorrError, MeshcorrWarning, warn
from meshcorr.core.interrupts import WorkerLost
from meshcorr.core.processes import ProcessPool
from meshcorr.core.progress import silent
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import matching
from tests.shapes import blob, contents, gaps, save, save_all

NAMES = {number: f"mesh{number}.ply" for number in range(8)}


def loopback_cluster(folder, **options):
    return distributed.LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",  # of the status pages, which cannot be switched off
        scheduler_kwargs={"dashboard": False},
        threads_per_worker=1,
        local_directory=str(folder),
        silence_logs=60,
        **options,
    )


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """Its workers are in another folder than any test, so a relative path means nothing to them."""
    with loopback_cluster(tmp_path_factory.mktemp("dask"), n_workers=2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["jobs", "scheduler"])
def where(request):
    return {"jobs": 2} if request.param == "jobs" else {"scheduler": request.getfixturevalue("scheduler")}


def options(where):
    return [f"--{name}={value}" for name, value in where.items()]


def results_of(prepare, where, into=None, **more):
    results = {} if into is None else into

    def finish(number, given, made):
        results[number] = made

    more = {"progress": silent} | more
    work_through(NAMES, lambda number: number, prepare, finish, workers=Workers(**where), task="Testing", **more)
    return results


def test_the_user_is_told_the_same_things_in_the_same_order(where):
    def prepare():
        warn("of the template")

        def work(number):
            time.sleep(0.05 * (number % 3 == 0))
            warn(f"of {number}")
            if number == 5:
                raise MeshcorrError("refused")
            return number**2

        return work

    def told(where):
        log = []
        with warnings.catch_warnings(action="always", category=MeshcorrWarning):
            warnings.showwarning = lambda message, category, *_: log.append((category, str(message)))
            results = results_of(prepare, where, fail=lambda key, error: log.append((key, str(error))))
        return log, list(results.items())

    assert told(where) == told({}) and len(told({})[0]) == 10
    shown = []
    results_of(lambda: abs, where, progress=lambda task, done, status: shown.append(status))
    assert shown == [f"{done}/8" for done in range(9)]


def test_each_worker_prepares_once_and_has_its_share_of_the_threads(where, monkeypatch):
    for name in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        monkeypatch.setenv(f"{name}_NUM_THREADS", "6")

    def prepare():
        token = os.urandom(8)
        return lambda number: time.sleep(0.05) or (os.getpid(), token, os.environ["NUMBA_NUM_THREADS"])

    processes, tokens, threads = map(set, zip(*results_of(prepare, where).values(), strict=True))
    assert len(processes) == len(tokens) <= 2 and os.getpid() not in processes
    assert threads == {"3" if "jobs" in where else "1"}


def test_an_error_in_the_preparation_is_one_error(where):
    def prepare():
        raise MeshcorrError("bad template")

    with pytest.raises(MeshcorrError, match="bad template"):
        results_of(prepare, where, fail=lambda key, error: pytest.fail("a mesh was blamed"))


def test_results_are_those_of_one_process(where, blobs, diffusion_model, run):
    save_all([blob(5), blob(6, 260, sampling=2), blob(7, 280, sampling=1)], Path("data"))
    save(blob(4, 250, sampling=3), Path("template.ply"))
    shutil.copy(diffusion_model, "my.model")
    told = {}
    for folder, more in (("one", []), ("many", options(where))):
        run("preprocess", "data", "-o", f"{folder}/exact/cache", *more)
        run("range-maps", blobs, "-o", f"{folder}/exact/views", "--views=2", "--size=30x30", *more)
        result = run("match", "data", "template.ply", "--model=my.model", f"--out-dir={folder}/maps", "--json", *more)
        told[folder] = [(verdict["mesh"], verdict["grade"]) for verdict in json.loads(result.stdout)["verdicts"]]
        run("register", "data", "--template=template.ply", "--model=my.model", f"--out-dir={folder}/laid", *more)
    one, many = ({str(path).partition("/")[2]: data for path, data in contents(Path(name)).items()} for name in told)
    assert one.keys() == many.keys() and told["one"] == told["many"] and len(told["one"]) == 4
    assert [name for name in one if name.startswith("exact") and one[name] != many[name]] == []
    for name in ("blob5", "blob6", "blob7"):  # a worker has fewer threads, and so sums in another order
        maps = [np.loadtxt(f"{folder}/maps/{name}_to_template.txt") for folder in told]
        assert np.equal(*maps).mean() > 0.97
        assert gaps(*(read_mesh(Path(f"{folder}/laid/{name}.ply")).vertices for folder in told)).mean() < 0.01


def test_a_killed_worker_loses_nothing_and_a_mesh_that_always_kills_costs_only_itself(where, tmp_path):
    def prepare():
        def work(number):
            if number == 4 or (number == 1 and not (tmp_path / "died1").exists()):
                (tmp_path / f"died{number}").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return -number

        return work

    results = {}
    with pytest.raises(
        WorkerLost, match=r"^mesh4\.ply: its worker died or stalled on each of 3 tries[^\n]*--jobs[^\n]*$"
    ):
        results_of(prepare, where, results)
    assert list(results.items()) == [(number, -number) for number in NAMES if number != 4]
    assert (tmp_path / "died1").exists()


def test_a_batch_lists_a_mesh_that_kills_among_its_failures(blob_model, tmp_path, monkeypatch):
    class Deadly(matching.MapJob):
        def from_map(self, mesh, point_map):
            return os.kill(os.getpid(), signal.SIGKILL) if mesh.name == "blob1" else point_map

    monkeypatch.setattr(matching, "MapJob", Deadly)
    monkeypatch.setattr("meshcorr.core.processes._TRIES", 1)
    with pytest.raises(BatchError, match="blob1: its worker died") as caught:
        workflows.match([blob(1), blob(2)], blob(3), out_dir=tmp_path, model=blob_model, refine="none", jobs=2)
    rows = csv.DictReader((tmp_path / "fits.csv").read_text().splitlines())
    assert list(caught.value.results) == [1] and [row["verdict"] == "failed" for row in rows] == [True, False]


def test_a_worker_that_dies_halfway_through_its_answer_is_replaced(tmp_path):
    def work():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            from multiprocessing.connection import Connection

            send = Connection._send  # the length has gone ahead of so large a message
            Connection._send = lambda pipe, data: send(pipe, data) if len(data) < 99 else os._exit(1)
        return bytes(10**6)

    with ProcessPool(work, 1, threads=1) as pool:
        assert len(pool.submit().result(60)) == 10**6


BUSY_PARENT = """
import os, time
from meshcorr.core.processes import ProcessPool
with ProcessPool(lambda: os.write(1, b"busy\\n") and time.sleep(600), 2, threads=1) as pool:
    [future.result() for future in [pool.submit() for _ in range(5)]]
"""


@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_no_process_outlives_its_parent(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){BUSY_PARENT}"
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, text=True, **pipes) as parent:
        try:
            assert [parent.stdout.readline() for _ in range(2)] == ["busy\n"] * 2
            os.killpg(parent.pid, signal.SIGINT) if ending == "Ctrl-C" else parent.kill()
            errors = parent.communicate(timeout=60)[1]  # the pipes end only with the last process that has them
        except BaseException:
            os.killpg(parent.pid, signal.SIGKILL)
            raise
    assert errors.count("Traceback") == (ending == "Ctrl-C")


def test_one_process_loads_nothing_for_workers():
    script = (
        "import sys; from meshcorr import workflows; from meshcorr.batch.workers import Workers\n"
        "workflows.match, workflows.preprocess\n"
        "with Workers(jobs=4).pool(abs, 1) as pool: print(pool, {'loky', 'dask', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None set()\n"


@pytest.mark.parametrize("port_is", ["closed", "silent"])
def test_a_scheduler_that_does_not_answer_is_named_and_costs_no_old_views(port_is, blobs, run, refused, monkeypatch):
    monkeypatch.setattr(dask_pool, "_SECONDS_TO_CONNECT", 0.3)
    command = "range-maps", blobs, "-o", "views", "--views=1", "--size=20x20", "--noise=0", "--overwrite"
    run(*command)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if port_is == "silent":
            held.listen()
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        assert f"{address}: no Dask scheduler answers there" in refused(*command, "--scheduler", address)


@contextmanager
def in_threads(folder, workers):
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, loopback_cluster(folder, n_workers=workers, processes=False, protocol="tcp://") as cluster:
        yield cluster


def test_a_cluster_that_cannot_do_the_work_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(dask_pool, "_SECONDS_TO_CONNECT", 2)
    with monkeypatch.context() as patch, in_threads(tmp_path, 0) as cluster:
        patch.setattr(dask_pool, "_SECONDS_WITHOUT_WORKERS", 0)
        with pytest.raises(MeshcorrError, match="has had no workers"):
            results_of(lambda: abs, {"scheduler": cluster.scheduler_address})
    with in_threads(tmp_path, 1) as cluster:
        where = {"scheduler": cluster.scheduler_address}
        with monkeypatch.context() as patch, pytest.raises(MeshcorrError, match=r"install meshcorr 99\.0 on every"):
            patch.setattr(dask_pool, "__version__", "99.0")
            results_of(lambda: abs, where)

        def close_scheduler(task, done, status):
            if status == "1/8":
                cluster.sync(cluster.scheduler.close)

        with pytest.raises(MeshcorrError, match="the Dask cluster failed"):
            results_of(lambda: abs, where, progress=close_scheduler)


def test_mistaken_options(blobs, refused, monkeypatch):
    with pytest.raises(MeshcorrError, match="--jobs must be at least 1"):
        workflows.preprocess(blobs, "cache", jobs=0)
    assert "--scheduler is empty" in refused("preprocess", blobs, "-o", "cache", "--scheduler", "")
    monkeypatch.delitem(sys.modules, dask_pool.__name__)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "meshcorr[dask]" in refused("preprocess", blobs, "-o", "cache", "--scheduler", "not used")


@pytest.mark.parametrize("moment", ["before", "once it is chosen", "during a call"])
def test_a_paused_worker_holds_nothing_up(moment, tmp_path, monkeypatch):
    def pause(address):
        def in_worker(dask_worker):
            dask_worker.status = distributed.core.Status.paused

        client.run(in_worker, workers=[address])

    def answer(pool, worker, threads, request):
        if worker == first and moment == "once it is chosen":
            pause(first)
        return plain_answer(pool, worker, threads, request)

    def work(number):
        if (worker := distributed.get_worker()).address == first and moment == "during a call":
            worker.loop.add_callback(setattr, worker, "status", distributed.core.Status.paused)
            time.sleep(0.2)
        return worker.address

    plain_answer = dask_pool.DaskPool._answer
    monkeypatch.setattr(dask_pool.DaskPool, "_answer", answer)
    monkeypatch.setattr(dask_pool, "_SECONDS_BETWEEN_LOOKS", 0.001)  # so that it also looks just as a call ends
    options = {"n_workers": 2, "processes": False, "protocol": "tcp://", "memory_limit": None}
    with loopback_cluster(tmp_path, **options) as cluster, distributed.Client(cluster) as client:
        first = cluster.workers[0].address
        if moment == "before":
            pause(first)
        results = results_of(lambda: work, {"scheduler": cluster.scheduler_address})
    assert len(results) == len(NAMES) and list(results.values()).count(first) == (moment == "during a call")
