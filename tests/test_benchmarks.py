import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).with_name("benchmarks")
PEERS = ("potpourri3d", "pygeodesic", "pygeodesic.geodesic", "pyFM", "pyFM.functional", "pyFM.mesh")


def test_every_benchmark_still_imports():
    """Nothing else here runs them, as they need data sets and peers."""
    names = sorted(path.stem for path in FOLDER.glob("*.py"))
    assert "run" in names
    script = (
        f"import sys, unittest.mock; sys.path[:0] = {[str(FOLDER), str(FOLDER.parents[1])]!r}; "
        f"sys.modules.update(dict.fromkeys({PEERS!r}, unittest.mock.Mock())); import {', '.join(names)}"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
