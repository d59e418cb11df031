import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np

from meshcorr import workflows
from meshcorr.formats.stored.model_file import read_model

TOLERANCE = 0.025  # of the weights' norm: other thread counts round otherwise, and bfloat16 magnifies that


def test_two_processes_give_the_weights_of_one_with_the_same_batch(blob_cache, tmp_path):
    alone = workflows.train(blob_cache, tmp_path / "one.model", arch="monet", epochs=4, batch=2, device="cpu")
    single = workflows.train(blob_cache, tmp_path / "single.model", arch="monet", epochs=4, device="cpu")
    launch = ["-m", "tests.faults.torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    train = ["-m", "meshcorr", "train", blob_cache, "-o", tmp_path / "two.model", "--arch=monet", "--epochs=4"]
    result = subprocess.run(
        [sys.executable, *launch, *train, "--device=cpu"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},  # the loopback
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("two.model") == 1
    together = read_model(tmp_path / "two.model")
    assert (together.training.steps, together.training.batch) == (alone.training.steps, 2)

    def distance(model):
        ours, theirs = (np.concatenate([one.weights[key].ravel() for key in alone.weights]) for one in (alone, model))
        return np.linalg.norm(theirs - ours) / np.linalg.norm(ours)

    assert distance(together) < TOLERANCE < distance(single)
