import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.datasets import Dataset
from tests.shapes import blob, save, save_numbers

MESH = blob(count=6)


@pytest.mark.parametrize("place", [".", "training/registrations", "off", "shapes"])
def test_meshes_are_found_and_sorted_naturally(place, tmp_path):
    for name in ("cat10.off", "Cat2.PLY", "cat1.obj", "._cat1.obj"):
        save(MESH, tmp_path / place / name)
    (tmp_path / place / "README.txt").write_text("Cats.")
    dataset = Dataset(tmp_path)
    assert (dataset.names, dataset.has_truth_files, dataset.marks("cat1")) == (["cat1", "Cat2", "cat10"], False, None)


@pytest.mark.parametrize("opened", [".", "off"])
@pytest.mark.parametrize("place", ["corres", "corr", "maps", "off"])
def test_vts_files_count_from_1_and_pair_by_stem(place, opened, tmp_path):
    save(MESH, tmp_path / "off/a.off")
    save_numbers([6, 1, 1], tmp_path / place / "a.vts")
    save_numbers([2, 3, 4], tmp_path / place / "a.sym.vts")
    marks = Dataset(tmp_path / opened).marks("a")
    assert (marks.vertices.tolist(), marks.marks.tolist()) == ([5, 0, 0], [0, 1, 2])
    assert marks.mirror().vertices.tolist() == [1, 2, 3]


def test_label_files_count_from_0_and_may_have_gaps(tmp_path):
    save(MESH, tmp_path / "a.off")
    save_numbers([40, -1, 0, 7, -1, 7], tmp_path / "a.txt")
    marks = Dataset(tmp_path).marks("a")
    assert (marks.vertices.tolist(), marks.marks.tolist()) == ([0, 2, 3, 5], [40, 0, 7, 7])


@pytest.mark.parametrize(
    ("name", "numbers", "cause"),
    [("a.vts", [0, 5], "expected 1 to 6"), ("a.vts", [1, 7], "expected 1 to 6"), ("a.txt", [0, 1], "has 2 labels")],
)
def test_truth_that_does_not_fit_its_mesh_is_refused(name, numbers, cause, tmp_path):
    save(MESH, tmp_path / "a.off")
    save_numbers(numbers, tmp_path / name)
    with pytest.raises(MeshcorrError, match=f"{name}: .*{cause}"):
        Dataset(tmp_path).marks("a")


def test_unusable_folders_are_refused(tmp_path):
    with pytest.raises(MeshcorrError, match="no such folder"):
        Dataset(tmp_path / "absent")
    with pytest.raises(MeshcorrError, match="holds no meshes"):
        Dataset(tmp_path)
    save(MESH, tmp_path / "a.off")
    save(MESH, tmp_path / "a.ply")
    with pytest.raises(MeshcorrError, match="have the same name"):
        Dataset(tmp_path)


def test_a_mirrored_truth_of_another_length_is_refused(tmp_path):
    save(MESH, tmp_path / "a.off")
    save_numbers([1, 2, 3], tmp_path / "a.vts")
    save_numbers([1, 2], tmp_path / "a.sym.vts")
    with pytest.raises(MeshcorrError, match=r"a\.sym\.vts: has 2 lines"):
        Dataset(tmp_path).marks("a")
