"""`graph nodes`."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.graph_settings import NODE_ARCHITECTURES, NODE_EPOCHS, SCALINGS
from meshcorr.core.model import Budget, Training
from meshcorr.core.progress import Progress, silent
from meshcorr.formats.graphs.planetoid import planetoid_files, read_planetoid
from meshcorr.formats.graphs.tables import graph_table_files, predictions_table, read_graph_tables
from meshcorr.formats.inputs import PathLike, check_choice
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.formats.tables.text import TABLE_SUFFIXES, Style
from meshcorr.graphs.node_task import NodeTask, drawn_split, scaled, usual_scaling
from meshcorr.train.loop import Trainer

_VALIDATIONS = 20


@dataclass(frozen=True, eq=False)
class NodeResult:
    arch: str
    accuracy: float | None
    """The share of the test nodes that are right, as a mean of the runs; None if there are no such nodes."""
    deviation: float | None
    """The standard deviation of `accuracies`; None for fewer than two."""
    accuracies: list[float]
    validation_accuracy: float | None
    split: dict[str, int]
    """The number of nodes in each part."""
    scale: str
    training_seconds: float
    device: str
    names: list[str] = field(repr=False)
    classes: list[str] = field(repr=False)
    probabilities: Floats = field(repr=False)
    """(names, classes) the mean of the runs."""


def graph_nodes(
    data: PathLike,
    output: PathLike | None = None,
    *,
    arch: str = NODE_ARCHITECTURES[0],
    runs: int = 1,
    epochs: int = NODE_EPOCHS,
    scale: str = "auto",
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> NodeResult:
    """Learn the labels of a graph's nodes from a few of them, and write each node's likeliest label to `output`.

    `data` is a set of Planetoid files, or a folder with tables of features, edges and labels. The runs take the seeds
    from `seed` upwards.
    """
    check_choice("architecture", arch, NODE_ARCHITECTURES)
    check_choice("--scale", scale, SCALINGS)
    if min(runs, epochs) < 1 or seed < 0:
        raise MeshcorrError("--runs and --epochs must be above 0, and --seed must not be negative")
    torch_device, planetoid = choose_device(device), planetoid_files(Path(data))
    files = planetoid or graph_table_files(Path(data))
    if output is not None:
        check_outputs([Path(output)], inputs=files.values(), overwrite=overwrite)
        if Path(output).suffix.lower() not in TABLE_SUFFIXES:
            raise MeshcorrError(f"{output}: predictions are a table; end the name in {', '.join(TABLE_SUFFIXES)}")
    graph, style = (read_planetoid(files), Style()) if planetoid else read_graph_tables(files)
    split = graph.split or drawn_split(graph.labels)
    if len(untaught := np.setdiff1d(graph.labels[graph.labels >= 0], graph.labels[split.train])):
        names = listed([graph.classes[label] for label in untaught])
        warn(f"{data}: no training node is labelled {names}, so that cannot be learnt")
    scale = usual_scaling(graph.features) if scale == "auto" else scale
    features, start = scaled(graph.features, scale), time.monotonic()

    total, answers = np.zeros((len(graph.names), len(graph.classes))), []
    for run in range(runs):

        def report(task: str, done: float, status: str, run: int = run) -> None:
            progress(task, (run + done) / runs, f"run {run + 1}, {status}")

        task = NodeTask(arch, graph, split, features, seed + run, torch_device)
        Trainer(task, Training(seed=seed + run, budget=Budget(epochs))).run(report, validations=_VALIDATIONS)
        total += (probabilities := task.probabilities())
        answers.append(probabilities.argmax(axis=1))

    def accuracies(nodes: Ints) -> list[float]:
        return [float(np.mean(labels[nodes] == graph.labels[nodes])) for labels in answers if len(nodes)]

    tested, validated = accuracies(split.test), accuracies(split.validation)
    result = NodeResult(
        arch=arch,
        accuracy=float(np.mean(tested)) if tested else None,
        deviation=float(np.std(tested, ddof=1)) if len(tested) > 1 else None,
        accuracies=tested,
        validation_accuracy=float(np.mean(validated)) if validated else None,
        split={part: len(nodes) for part, nodes in split._asdict().items()},
        scale=scale,
        training_seconds=time.monotonic() - start,
        device=torch_device.type,
        names=graph.names,
        classes=graph.classes,
        probabilities=total / runs,
    )
    if output is not None:
        style = style.for_file(Path(output), files.get("features"))
        write_files({Path(output): predictions_table(graph, result.probabilities, style)})
    return result
