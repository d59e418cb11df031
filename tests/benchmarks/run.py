"""`make bench`: measure meshcorr beside its peers, and print a Markdown table."""

import argparse
import importlib
import sys
from pathlib import Path

from measuring import machine, print_header, print_row

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.datasets import Dataset

# Each topic is a module here, whose `run` takes the mesh folders of these data sets and returns (label, figure) rows.
TOPICS = {
    "shot": ["FAUST"],
    "patches": ["FAUST"],
    "geodesics": ["FAUST"],
    "training": ["FAUST"],
    "convergence": ["FAUST"],
    "products": ["FAUST"],
    "set_size": ["FAUST"],
    "preprocess": ["FAUST"],
    "filters": ["FAUST", "FAUST_R"],
    "matching": ["FAUST_R", "TOSCA_R"],
    "range_maps": ["FAUST"],
    "commands": ["FAUST"],
    "files": [],
    "textures": ["TEXTURED"],
    "graphs": ["MNIST"],
    "specimens": ["SPECIMENS"],
}
DATA_SETS = {
    "FAUST": "MPI-FAUST, or its folder of registrations, tr_reg_000.ply and so on",
    "FAUST_R": "remeshed FAUST, with off/ and corres/ in it",
    "TOSCA_R": "remeshed TOSCA, with off/, corres/ and test_pairs.txt in it",
    "TEXTURED": "Keenan Crane's models, with spot/, bob/ and blub/ in it",
    "MNIST": "MNIST's four IDX files",
    "SPECIMENS": "the sets of real shapes, with mice/, femora/, teeth/ and so on in it",
}
PEERS = ("torch-geometric", "potpourri3d", "pygeodesic", "pyfmaps", "pymeshlab", "cpdalp", "meshmonk")
LIBRARIES = ("numpy", "scipy", "numba", "torch", *PEERS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in DATA_SETS.items():
        parser.add_argument(f"--{name.lower().replace('_', '-')}", dest=name, help=meaning)
    parser.add_argument("--only", default="", help=f"some of {','.join(TOPICS)}")
    options = vars(parser.parse_args())
    topics = options["only"].replace(",", " ").split() or list(TOPICS)
    try:
        folders = {topic: folders_for(topic, options) for topic in topics}
    except MeshcorrError as error:
        sys.exit(f"Error: {error}")

    print(machine(*LIBRARIES), end="\n\n")
    print_header("Measure", "Result")
    failed = False
    for topic in topics:
        try:
            for row in importlib.import_module(topic).run(*folders[topic]):
                print_row(*row)
        except (MeshcorrError, ModuleNotFoundError) as error:  # one missing peer need not cost the other figures
            print(f"Error: {topic}: {error}", file=sys.stderr)
            print_row(topic, "not measured")
            failed = True
    return int(failed)


def folders_for(topic, options) -> list[Path]:
    if topic not in TOPICS:
        raise MeshcorrError(f"there is no benchmark called {topic!r}; ONLY takes any of {','.join(TOPICS)}")
    for name in TOPICS[topic]:
        if not options[name]:
            raise MeshcorrError(
                f"the {topic} benchmark needs {name}, the folder of {DATA_SETS[name]}; run: make bench {name}=folder"
            )
    folders = {name: Path(options[name]).expanduser() for name in TOPICS[topic]}
    return [
        folder if name in ("TEXTURED", "MNIST", "SPECIMENS") else Dataset(folder).mesh_folder
        for name, folder in folders.items()
    ]


if __name__ == "__main__":
    sys.exit(main())
