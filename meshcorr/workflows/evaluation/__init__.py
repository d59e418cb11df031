"""`eval`."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import DISTANCES, METHODS, NORMALIZATIONS, REFINEMENTS, SHIPPED_MODEL, TRUTHS
from meshcorr.datasets.collection import Selection, ShapeCollection
from meshcorr.datasets.landmarks import scored_collection
from meshcorr.datasets.truth import TruthFinder, UnrelatedTruth
from meshcorr.evaluate.figure import FIGURE_FORMATS, draw_curves
from meshcorr.evaluate.protocol import Protocol
from meshcorr.evaluate.results import Evaluation, Result
from meshcorr.evaluate.scoring import Scorer
from meshcorr.formats.inputs import PathLike, as_list, as_model, check_choice, paths_among
from meshcorr.formats.maps.pair_lists import Pair, find_map_files, read_pair_list
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.formats.stored.privacy import name_digest, stem_digest
from meshcorr.geometry.cleaning import clean
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.methods.model import ModelMethod
from meshcorr.matching.options import MatchOptions

_NO_PAIRS = "errors cannot be measured on a partial target; score a --model's labels on its reference"


def evaluate(
    data: PathLike,
    models: Model | PathLike | Iterable[Model | PathLike] = (),
    *,
    method: str = "auto",
    mirror: str = "no",
    maps: PathLike | Iterable[PathLike] = (),
    shapes: Selection | None = None,
    pairs: PathLike | None = None,
    self_pairs: bool = False,
    refine: str | Iterable[str] = "auto",
    normalize: str | None = None,
    distance: str = "geodesic",
    symmetric: bool = False,
    index_base: int | None = None,
    truth: str | None = None,
    figure: PathLike | None = None,
    report: PathLike | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score models, raw and refined, and folders of `maps`, on a cache or a folder of meshes.

    With neither, what `match` does by default is scored; `method="spectral"` adds that route to the others.

    A model's labels are scored on its reference, by default for the shapes that no model has seen. Maps between pairs
    are scored instead when `pairs` is `"all"` or a file, when there are `maps`, or when the truth is on another
    reference. With `figure`, the curves are drawn there as PNG, SVG or PDF, with a CSV file beside it.
    `report` gets one HTML page with the curves, the tables and pictures of the errors.
    """
    for refinement in as_list(refine):
        check_choice("refinement", refinement, REFINEMENTS)
    check_choice("--truth", truth := truth or TRUTHS[0], TRUTHS)
    check_choice("--normalize", normalize or NORMALIZATIONS[0], NORMALIZATIONS)
    check_choice("--distance", distance, DISTANCES)
    collection, given, folders = scored_collection(Path(data), truth), as_list(models), list(map(Path, as_list(maps)))
    check_choice("--method", method, METHODS)
    is_default = not given and not folders and method == "auto" and as_list(refine) == ["auto"]
    if not given and (method == "model" or (method == "auto" and not folders)):
        given = [SHIPPED_MODEL]
    if outputs := _outputs(figure, report):
        check_outputs(outputs, inputs=[*collection.files(), *paths_among(*given, pairs)], overwrite=overwrite)
    loaded, files = list(map(as_model, given)), [find_map_files(folder, collection.names) for folder in folders]
    titles = _titles([*(model.name for model in loaded), *map(str, folders)])

    listed = None if pairs in (None, "all") else read_pair_list(Path(pairs), collection.names)
    if listed is None and files and pairs is None:
        found_pairs = dict.fromkeys(itertools.chain(*files))
        listed = [pair for pair in found_pairs if self_pairs or pair[0] != pair[1]]
    if listed and shapes is None:
        shapes = list(map(collection.names.index, itertools.chain(*listed)))
    on_pairs = bool(pairs or files or self_pairs or method == "spectral")
    if on_pairs and collection.views:
        raise MeshcorrError(f"{data}: holds range maps, and {_NO_PAIRS}")
    names = _test_names(collection, loaded, shapes)
    on_pairs = on_pairs or not _truth_is_on_references(collection, loaded, names, truth)
    protocol = Protocol(normalize or ("area" if on_pairs else "diameter"), distance, symmetric, report is not None)
    scorer = Scorer(collection, protocol, truth, progress)
    chosen = _choose_pairs(scorer, listed, names, self_pairs) if on_pairs else []
    if parts := [name for name in dict.fromkeys(target for _, target in chosen) if scorer.is_part(name)]:
        raise MeshcorrError(f"{data}: {parts[0]} is a part, and {_NO_PAIRS}, or list pairs whose targets are whole")
    for folder, found in zip(folders, files, strict=True):
        if missing := [pair for pair in chosen if pair not in found]:
            raise MeshcorrError(f"{folder}: lacks {len(missing)} of the maps, such as {'_to_'.join(missing[0])}")

    results, map_sources = [], []
    is_routed = method == "spectral" or (is_default and on_pairs)
    if is_routed:
        routed = Matcher(MatchOptions(method=method, mirror=mirror, device=device))
        map_sources.append(scorer.matcher_maps(Result(method, "fit", {}), routed))
    for model, title in zip([] if is_routed and is_default else loaded, titles, strict=False):
        matchers = {}
        for refinement in ["none", *as_list(refine)]:
            # Raw labels on the reference measure the network, as papers do. All else is what a command would give.
            options = MatchOptions(model, refine=refinement, mirror=mirror, device=device)
            taken = set(map(ModelMethod(model, refinement, device).refinement_for, map(scorer.surface, names)))
            name = taken.pop() if len(taken) == 1 else refinement
            matchers[name] = Result(title, name, {}), Matcher(options, refuses=on_pairs or name != "none")
        if on_pairs:
            map_sources += [scorer.matcher_maps(*one) for one in matchers.values()]
        else:
            scorer.score_labels(model, list(matchers.values()), names)
            results += [result for result, _ in matchers.values()]
    for title, found in zip(titles[len(loaded) :], files, strict=True):
        map_sources.append(scorer.file_maps(title, found, index_base))
    if on_pairs:
        results = scorer.score_pairs(map_sources, chosen)
        what = f"{len(chosen)} pairs, {sum(source == target for source, target in chosen)} of a shape with itself"
    else:
        sources = len(set(map(collection.source_of, names)))
        what = f"{len(names)} views of {sources}" if collection.views else str(len(names))
        what += " shapes labelled on the reference"
    what += ", vertices shuffled for matching" if loaded or is_routed else ""

    evaluation = Evaluation(protocol.describe(what, results), protocol.normalize, results)
    contents = []
    if figure is not None:
        contents += [
            draw_curves(evaluation, Path(figure).suffix.lower()[1:]),
            evaluation.curves_csv().encode(errors="replace"),
        ]
    if report is not None:
        from meshcorr.workflows.evaluation.report import illustrated_report  # only a report needs the view stage

        origins = {"_to_".join(pair): pair[0] for pair in chosen} if on_pairs else {name: name for name in names}
        contents.append(illustrated_report(evaluation, collection, origins, device, progress))
    write_files(dict(zip(outputs, contents, strict=True)))
    return evaluation


def _outputs(figure: PathLike | None, report: PathLike | None) -> list[Path]:
    """The figure, its values and the report, as far as they are asked for."""
    if figure is not None and Path(figure).suffix.lower()[1:] not in FIGURE_FORMATS:
        raise MeshcorrError(f"{figure}: a figure's name must end in one of .{', .'.join(FIGURE_FORMATS)}")
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise MeshcorrError(f"{report}: a report's name must end in .html")
    return paths_among(figure, figure and Path(figure).with_suffix(".csv"), report)


def _truth_is_on_references(collection: ShapeCollection, models: list[Model], names: list[str], truth: str) -> bool:
    mesh = collection.mesh(names[0])
    try:
        for model in models:
            TruthFinder(collection, model.reference, model.reference_marks, truth).find(names[0], mesh, clean(mesh))
    except UnrelatedTruth:
        if len(names) < 2 or collection.views:
            raise
        return False
    return True


def _choose_pairs(scorer: Scorer, listed: list[Pair] | None, names: list[str], self_pairs: bool) -> list[Pair]:
    candidates = itertools.permutations(names, 2) if listed is None else listed
    chosen = [pair for pair in candidates if set(pair) <= set(names)]
    if self_pairs:
        chosen = list(dict.fromkeys([*chosen, *zip(names, names, strict=True)]))
    if not chosen:
        among = "" if listed is None else "listed or mapped "
        raise MeshcorrError(f"the test shapes make no {among}pair of two different meshes; choose others with --test")
    return scorer.related_pairs(chosen) if listed is None else chosen


def _test_names(collection: ShapeCollection, models: list[Model], shapes: Selection | None) -> list[str]:
    """A shape with the name of a training shape is likely a remeshed or moved copy, and no fair test either.

    A view has been seen if its source has, whole or in any view.
    """
    fitted = [shape for model in models for shape in (*model.training.all_fitted, MeshIdentity.of(model.reference))]
    seen = fitted + [shape for model in models for shape in model.training.validation_shapes]
    names = collection.names if shapes is None else collection.select(shapes)
    origins = [(collection.mesh(name).fingerprint, collection.source_of(name)) for name in names] if models else []
    if collection.views:
        origins += [(source.identity.geometry, name) for name, source in collection.views.sources.items()]

    def others(known: list[MeshIdentity], *, by_name: bool) -> list[str]:
        geometries, digests = {shape.geometry for shape in known}, {name_digest(shape.name) for shape in known}
        taken = {source for fingerprint, source in origins if fingerprint in geometries}
        taken |= {collection.source_of(name) for name in names if by_name and stem_digest(name) in digests}
        return [name for name in names if collection.source_of(name) not in taken]

    if shapes is not None:
        if suspects := len(names) - len(others(fitted, by_name=True)):
            warn(f"{suspects} of the {len(names)} test shapes were trained on, or are named like shapes that were")
        return names
    if unseen := others(seen, by_name=True):
        return unseen
    if namesakes := others(seen, by_name=False):
        warn(f"{collection.folder}: all test shapes are named like training shapes; if copies, they score too well")
        return namesakes
    if not (unfitted := others(fitted, by_name=False)):
        raise MeshcorrError(f"{collection.folder}: every shape was trained on; choose some with --test")
    warn(f"{collection.folder}: every shape was given to training, so only the validation shapes are scored")
    return unfitted


def _titles(paths: list[str]) -> list[str]:
    """The shortest names that tell the models and folders apart."""
    for titles in ([Path(path).absolute().stem for path in paths], paths):
        if len(set(titles)) == len(titles):
            return titles
    return [f"{path} ({position})" for position, path in enumerate(paths, 1)]
