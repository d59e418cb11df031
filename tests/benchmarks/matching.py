"""`match` beside pyFM with ZoomOut: speed on one pair of each kind, and accuracy on TOSCA."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyfm_script
from measuring import in_own_process, speed_ratio, timed

from meshcorr import workflows
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.maps.pair_lists import read_pair_list

RUNS = 3
PAIR_STRIDE = 7  # pyFM would take a quarter of an hour over all of TOSCA's pairs


def run(faust_r: Path, tosca_r: Path) -> list[tuple[str, str]]:
    people, animals = Dataset(faust_r), Dataset(tosca_r)
    pair = people.mesh("tr_reg_088"), people.mesh("tr_reg_091")
    cats = animals.mesh("cat1"), animals.mesh("cat0")
    return [
        *speeds("two people", pair, ["auto", "spectral"]),
        *speeds("two cats", cats, ["auto", "spectral"]),
        *whole_processes([mesh.name for mesh in pair]),
        *accuracy(animals),
    ]


def speeds(title, pair, methods):
    _, peer = timed(partial(pyfm_script.matched, *pair), RUNS)
    for method in methods:
        _, seconds = timed(partial(workflows.match, *pair, method=method), 1 + RUNS)
        yield f"Match {title}, `{method}`, warm", f"{seconds:.2f} s; pyFM {peer:.2f} s; {speed_ratio(seconds, peer)}"


def whole_processes(paths):
    """The fastest of some runs each, taken in turns."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "map.txt")
        commands = [
            [sys.executable, "-m", "meshcorr", "match", *paths, "-o", output, "--overwrite"],
            [sys.executable, pyfm_script.__file__, *paths, output],
            [sys.executable, "-m", "meshcorr", "--help"],
        ]
        runs = [list(map(in_own_process, commands)) for _ in range(2 * RUNS)]
    ours, peer, help_only = map(min, zip(*runs, strict=True))
    yield "Whole `match` of two people", f"{ours}; pyFM script {peer}; {speed_ratio(ours.seconds, peer.seconds)}"
    yield "Whole `--help`", str(help_only)


def accuracy(shapes):
    root = shapes.mesh_folder.parent
    pairs = read_pair_list(root / "test_pairs.txt", shapes.names)[::PAIR_STRIDE]
    with tempfile.TemporaryDirectory() as folder:
        for source, target in pairs:
            found = pyfm_script.matched(shapes.mesh(source), shapes.mesh(target), orientation=1.0)
            np.save(Path(folder, f"{source}_to_{target}.npy"), found)
        (peer,) = workflows.evaluate(root, maps=folder, index_base=0).results
        Path(folder, "pairs.list").write_text("\n".join(map("\t".join, pairs)))
        (ours,) = workflows.evaluate(root, pairs=Path(folder, "pairs.list")).results
    for title, result in (("meshcorr", ours), ("pyFM with its orientation term", peer)):
        yield (
            f"TOSCA_r, {len(pairs)} pairs, {title}",
            f"{100 * result.overall.mean_error:.2f}, {result.overall.flipped:.0%} flipped",
        )
