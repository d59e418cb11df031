"""SHOT against PCL's: agreement and speed on one FAUST mesh."""

import hashlib
import shlex
import subprocess
import time
from pathlib import Path

import numba
import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.preprocess.shot import shot_descriptors

DRIVER_SOURCE = Path(__file__).with_name("shot_pcl.cpp")
BUILD = Path(__file__).parents[2] / "build" / "benchmarks"
INSTALL = "on Debian or Ubuntu, run: sudo apt-get install libpcl-dev g++ pkg-config"
RADII_CM = (5, 10)
PCL_BINS = 10
RUNS = 7


def run(faust: Path) -> list[tuple[str, str]]:
    """Both sides get the same float32 input and number of threads (NUMBA_NUM_THREADS), and the best of their runs."""
    driver = build_driver()
    surface = clean(read_mesh(faust / "tr_reg_000.ply"))
    points, normals = (surface.vertices * surface.scale).astype(np.float32), surface.normals.astype(np.float32)
    threads = numba.config.NUMBA_NUM_THREADS
    figures = []
    for radius_cm in RADII_CM:
        our_seconds = pcl_seconds = np.inf
        for _ in range(RUNS):
            start = time.perf_counter()
            ours = shot_descriptors(points, normals, radius_cm / 100, PCL_BINS)
            our_seconds = min(our_seconds, time.perf_counter() - start)
            theirs, seconds = pcl_shot(driver, points, normals, radius_cm / 100, threads)
            pcl_seconds = min(pcl_seconds, seconds)
        cosines = np.einsum("vc,vc->v", ours, theirs, dtype=np.float64)
        median, fifth = np.nanpercentile(cosines, [50, 5])  # PCL gives NaN below five neighbours
        figures += [
            (f"SHOT-352 at {radius_cm} cm, cosine with PCL", f"median {median:.6f}, 5th percentile {fifth:.6f}"),
            (
                f"SHOT-352 at {radius_cm} cm, time on {threads} threads",
                f"{our_seconds:.3f} s, PCL {pcl_seconds:.3f} s: {pcl_seconds / our_seconds:.1f} times as fast",
            ),
        ]
    return figures


def pcl_shot(driver, points, normals, radius, threads):
    """PCL's (V, 352) descriptors, and the seconds that it took to compute them."""
    rows = np.hstack([points, normals], dtype=np.float32).tobytes()
    output = subprocess.run([driver, str(radius), str(threads)], input=rows, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(output, np.float32, offset=8).reshape(len(points), -1), np.frombuffer(output, count=1)[0]


def build_driver() -> Path:
    """Compile the driver, unless this source has been compiled with these flags before."""
    flags = ["-O3", "-fopenmp", *shlex.split(_run_tool("pkg-config", "--cflags", "--libs", "pcl_features"))]
    digest = hashlib.sha256(DRIVER_SOURCE.read_bytes() + shlex.join(flags).encode()).hexdigest()
    driver = BUILD / f"shot_pcl-{digest[:12]}"
    if not driver.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        unfinished = driver.with_suffix(".part")
        _run_tool("g++", str(DRIVER_SOURCE), "-o", str(unfinished), *flags)
        unfinished.replace(driver)
    return driver


def _run_tool(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", str(error)).strip()
        raise MeshcorrError(f"the SHOT benchmark needs PCL and a C++ compiler; {INSTALL}\n{cause}") from error
