"""`eval` on pairs, and on other tools' maps."""

import itertools
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from meshcorr.core.errors import MeshcorrWarning
from meshcorr.workflows import evaluate, match
from tests.shapes import blob, gaps, moved, save_all, save_numbers, sphere, true_map, twin_blob, with_noise

SAMPLINGS = {"s_1": (220, 1), "s_2": (240, 2), "s_10": (260, 3)}
MESHES = {name: replace(moved(blob(10 + how[1], *how)), name=name) for name, how in SAMPLINGS.items()}
SAMPLES = {name: true_map(300, 9, *how) for name, how in SAMPLINGS.items()}
MAPS = {
    (a, b): with_noise(true_map(*SAMPLINGS[a], *SAMPLINGS[b]), SAMPLINGS[b][0])
    for a, b in itertools.product(SAMPLINGS, repeat=2)
}
PAIRS = list(itertools.permutations(SAMPLINGS, 2))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Three samplings of the blob with `.vts` files, and noisy maps between them in `theirs/`."""
    folder = tmp_path_factory.mktemp("remeshed")
    save_all(MESHES.values(), folder / "off")
    for name, samples in SAMPLES.items():
        save_numbers(samples + 1, folder / f"corres/{name}.vts")
    for (a, b), values in MAPS.items():
        save_numbers(values, folder / f"theirs/{a}_{b}.txt")
    return folder


def scipy_errors(source, target, normalize="area"):
    points, faces = MESHES[target].vertices, MESHES[target].faces
    lengths = np.zeros((len(points), len(points)))
    lengths[faces, np.roll(faces, 1, axis=1)] = gaps(points[faces], points[np.roll(faces, 1, axis=1)])
    distances = dijkstra(lengths, directed=False)
    area = np.linalg.norm(np.cross(*(points[faces[:, 1:].T] - points[faces[:, 0]])), axis=1).sum() / 2
    errors = distances[MAPS[source, target][SAMPLES[source]], SAMPLES[target]]
    return errors / (np.sqrt(area) if normalize == "area" else distances.max())


def scored(data, **options):
    return evaluate(data, **{"maps": data / "theirs", "distance": "dijkstra"} | options).results[0]


@pytest.mark.parametrize(
    ("normalize", "tolerance"), [("area", 1e-5), ("diameter", 0.02)]
)  # the diameter is an estimate
def test_maps_score_as_they_do_with_scipy(normalize, tolerance, data, run):
    options = "--distance", "dijkstra", *(["--normalize", normalize] if normalize == "diameter" else [])
    report = json.loads(run("eval", data, "--maps", data / "theirs", *options, "--json").stdout)
    expected = {f"{a}_to_{b}": scipy_errors(a, b, normalize) for a, b in PAIRS}
    (result,) = report["results"]
    means = {name: errors.mean() for name, errors in expected.items()}
    assert {pair["name"]: pair["mean_error"] for pair in result["shapes"]} == pytest.approx(means, rel=tolerance)
    errors = np.concatenate(list(expected.values()))
    assert result["mean_error"] == pytest.approx(errors.mean(), rel=tolerance)
    assert result["accuracy"] == (errors == 0).mean()
    covered = np.mean([len(set(MAPS[a, b])) / SAMPLINGS[b][0] for a, b in PAIRS])
    assert result["coverage"] == pytest.approx(covered, abs=0.02)
    assert (result["refinement"], result["flipped"], result["doubt_ratio"]) == ("given", None, None)
    assert report["unit"] == normalize and report["protocol"].startswith("6 pairs, 0 of a shape with itself; Dijkstra")


def test_true_geodesics_are_the_default_and_a_little_shorter(data):
    evaluation = evaluate(data, maps=data / "theirs")
    assert 0.88 < evaluation.results[0].overall.mean_error / scored(data).overall.mean_error < 0.98
    assert "true geodesic distance on" in evaluation.protocol


def test_the_protocol_says_when_long_distances_go_by_a_copy(data, monkeypatch):
    monkeypatch.setattr("meshcorr.geometry.geodesics.MOST_MARCHED_VERTICES", 200)
    monkeypatch.setattr("meshcorr.geometry.geodesics._COPY_VERTICES", 150)
    assert "coarser copy" in evaluate(data, maps=data / "theirs").protocol
    assert "coarser copy" not in evaluate(data, maps=data / "theirs", distance="dijkstra").protocol


def test_pairs_are_chosen_by_list_by_test_shapes_and_with_self_pairs(data, tmp_path):
    (tmp_path / "pairs.csv").write_text("# some\ns_10.ply, s_1.ply\r\ns_2,s_2\n")
    assert list(scored(data, pairs=tmp_path / "pairs.csv").shapes) == ["s_10_to_s_1", "s_2_to_s_2"]
    assert set(scored(data, shapes="1-2").shapes) == {"s_2_to_s_10", "s_10_to_s_2"}
    for pairs in (None, "all"):
        result = scored(data, pairs=pairs, self_pairs=True)
        assert result.overall.mean_error == pytest.approx(np.mean([scipy_errors(*pair) for pair in MAPS]), rel=1e-5)
    assert evaluate(data, maps=data / "theirs", self_pairs=True).protocol.startswith("9 pairs, 3 of a shape")


def test_maps_that_count_from_1_beside_our_own(data, diffusion_model, tmp_path, run, refused):
    (ours,) = match(data / "off/s_1.ply", data / "off/s_2.ply", model=diffusion_model, out_dir=tmp_path / "ours")
    save_numbers(ours.vertices + 1, tmp_path / "matlab/s_1_s_2.txt")
    save_numbers(np.append(ours.vertices[1:] + 1, 240), tmp_path / "last/s_1_s_2.txt")
    assert "--index-base" in refused("eval", data, "--maps", "last")
    output = run("eval", data, "--maps", "ours", "--maps", "matlab", "--index-base", 1, "--json").stdout
    first, second = json.loads(output)["results"]
    assert (first["model"], second["model"]) == ("ours", "matlab")
    assert first["mean_error"] == second["mean_error"] < 0.05


@pytest.mark.parametrize("source", ["triangulation", "sym.vts"])
def test_a_mirrored_map_is_flipped_and_is_forgiven_only_with_symmetric(source, tmp_path, run):
    (first, twins), (second, _) = twin_blob(0), twin_blob(2)
    numbers = np.arange(len(twins))
    if source == "sym.vts":  # a hole on one side leaves the files as the only source
        first, second = (replace(mesh, faces=mesh.faces[1:]) for mesh in (first, second))
        for name in ("twin0", "twin2"):
            save_numbers(numbers + 1, tmp_path / f"data/{name}.vts")
            save_numbers(twins + 1, tmp_path / f"data/{name}.sym.vts")
    data = save_all([first, second], tmp_path / "data")
    save_numbers(numbers, tmp_path / "theirs/twin0_twin2.txt")
    save_numbers(twins, tmp_path / "theirs/twin2_twin0.txt")
    strict, lenient = (scored(data, maps=tmp_path / "theirs", symmetric=symmetric) for symmetric in (False, True))
    assert [pair.flipped for pair in strict.shapes.values()] == [0, 1]
    assert strict.shapes["twin2_to_twin0"].accuracy == pytest.approx((twins == numbers).mean())
    assert (strict.overall.flipped, lenient.overall.flipped, lenient.overall.accuracy) == (0.5, 0.5, 1)
    table = run("eval", data, "--maps", "theirs", "--symmetric").stdout
    assert "coverage 100.0%, smoothness 1.00, flipped 50.0%" in table and "mirrored maps allowed" in table


def test_a_model_is_scored_on_pairs_where_the_truth_is_on_another_reference(data, diffusion_model, tmp_path):
    for target in MESHES:
        paths = [data / f"off/{name}.ply" for name in MESHES if name != target]
        match(paths, data / f"off/{target}.ply", model=diffusion_model, out_dir=tmp_path, format="h5")
    evaluation, given = evaluate(data, diffusion_model), evaluate(data, maps=tmp_path).results[0].overall
    raw, fit = evaluation.results
    assert evaluation.protocol.startswith("6 pairs") and evaluation.unit == "area"
    assert fit.refinement == "fit" and fit.overall.mean_error < min(0.04, raw.overall.mean_error)
    assert fit.overall.mean_error == pytest.approx(given.mean_error, rel=0.05)
    assert fit.overall.doubt_ratio == pytest.approx(given.doubt_ratio, rel=0.2)


def test_pairs_of_a_model_can_be_asked_for(blob_cache, blob_model):
    result = evaluate(blob_cache, blob_model, pairs="all").results[1]
    assert list(result.shapes) == ["blob6_to_blob7", "blob7_to_blob6"] and result.overall.accuracy == 1


def test_pairs_across_classes_have_no_truth_and_are_left_out(tmp_path):
    data = save_all([blob(0), blob(1), sphere(100)], tmp_path / "data")
    for name in ("blob0_blob1", "blob1_blob0"):
        save_numbers(np.arange(240), data / f"theirs/{name}.txt")
    with pytest.warns(MeshcorrWarning, match="4 pairs have no truth"):
        assert len(scored(data, pairs="all").shapes) == 2


def test_scoring_maps_loads_no_torch(data):
    script = (
        "import sys; from meshcorr.cli.main import main\n"
        "main(sys.argv[1:], standalone_mode=False); print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "eval", data, "--maps", data / "theirs"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Protocol: 6 pairs" in output and output.splitlines()[-1] == "False"


def test_mistakes(data, tmp_path, run, refused):
    theirs, partial = data / "theirs", shutil.copytree(data / "theirs", tmp_path / "partial")
    assert "absent: no such folder" in refused("eval", data, "--maps", "absent")
    assert "is a file" in refused("eval", data, "--maps", theirs / "s_1_s_2.txt")
    assert "al: no such file" in refused("eval", data, "--maps", theirs, "--pairs", "al")
    assert "choose others with --test" in refused("eval", data, "--maps", theirs, "--test", 0)
    assert "--symmetric needs" in refused("eval", data, "--maps", theirs, "--symmetric")
    (partial / "s_1_s_2.txt").replace(partial / "s_2_s_1.txt")
    assert "lacks 1 of the maps, such as s_1_to_s_2" in refused("eval", data, "--maps", theirs, "--maps", partial)
    assert "wrong way round" in refused("eval", data, "--maps", partial, "--curves")
