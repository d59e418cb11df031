import json
import os
import subprocess
import sys

import numpy as np
import pytest

from meshcorr.formats.stored.model_file import read_model

KILLS = int(os.environ.get("KILLS", 3))
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they fork torch, and name Linux's loopback")


def test_killed_commands_leave_only_whole_files_and_a_rerun_finishes_alike(tmp_path, environment):
    command = [sys.executable, "-m", "tests.faults.killing", str(KILLS)]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60 * KILLS)
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    tallies = json.loads(result.stdout)
    assert len(tallies) == 3 and all(tally["left a result"] and tally["left a temporary"] for tally in tallies.values())


# It trains twice in each process, as starting torch takes longer than the training.
TORCHRUN_WORKER = """
import os, signal
from pathlib import Path
import torch, tests.faults.torchrun
from meshcorr import workflows
from meshcorr.formats.stored.model_file import read_model
from meshcorr.train import loop
from meshcorr.train.process_group import joined_group

loop._SECONDS_BETWEEN_SAVES = 0
update, is_restart = loop.Trainer._update, os.environ["TORCHELASTIC_RESTART_COUNT"] != "0"

def update_or_die(trainer, batch):
    if os.environ["RANK"] == "1" and trainer._training.steps == 12 and not is_restart:
        os.kill(os.getpid(), signal.SIGKILL)
    update(trainer, batch)

loop.Trainer._update = update_or_die
if is_restart and os.environ["RANK"] == "0":
    Path("resumed_at").write_text(str(read_model(Path("killed.model")).training.steps))
with joined_group(torch.device("cpu")):
    for name in ("killed.model", "whole.model"):
        workflows.train(os.environ["CACHE"], name, arch="monet", epochs=3, resume=True, device="cpu")
"""


def test_torchrun_restarts_a_killed_worker_and_ends_on_the_same_weights(blob_cache, tmp_path, environment):
    (tmp_path / "worker.py").write_text(TORCHRUN_WORKER)
    launch = ["--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", "--max-restarts=1"]
    # Otherwise the new processes may find the addresses of the dead ones in the store.
    environment |= {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1", "GLOO_SOCKET_IFNAME": "lo", "CACHE": str(blob_cache)}
    result = subprocess.run(
        [sys.executable, "-m", "tests.faults.torchrun", *launch, "worker.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "resumed_at").read_text() in ("10", "12")  # the first process may be stopped while it saves
    killed, whole = (read_model(tmp_path / name) for name in ("killed.model", "whole.model"))
    assert killed.training.steps == whole.training.steps > 12
    np.testing.assert_equal(killed.weights, whole.weights)
