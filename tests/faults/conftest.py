import os
import subprocess
from pathlib import Path

import pytest

import meshcorr
from meshcorr.core.processes import thread_settings


@pytest.fixture
def environment():
    """For a child with one thread, that finds the package and the tests from any folder."""
    folders = [str(Path(meshcorr.__file__).parents[1]), str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return os.environ | thread_settings(1) | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


@pytest.fixture
def with_mounts(tmp_path, environment):
    """Run a shell script in a namespace of its own, whose mounts bind root too and are seen by nobody else."""
    launch = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    try:
        subprocess.run([*launch, 'mount -t tmpfs none "$0"', tmp_path], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this system gives no private mounts")

    def invoke(script, **variables):
        env = {name: str(value) for name, value in (environment | variables).items() if value is not None}
        result = subprocess.run([*launch, script], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stderr
        return result

    return invoke
