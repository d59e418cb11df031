import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.maps.pair_lists import find_map_files, read_pair_list

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["tr_reg_1", "tr_reg_2", "Cat.v2", "my dog"]


def listed(text, tmp_path):
    (tmp_path / "pairs.txt").write_bytes(text.encode())
    return read_pair_list(tmp_path / "pairs.txt", NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "tr_reg_1 tr_reg_2\nCat.v2   tr_reg_1",
        "\ufeff# pairs\r\n\r\n tr_reg_1\ttr_reg_2 \r\ncat.v2\tTR_REG_1\r\n",
        '"tr_reg_1.off", "off/tr_reg_2.off"\nCat.v2.ply;tr_reg_1;\n,\ntr_reg_1|tr_reg_2\n',
        "tr_reg_1 tr_reg_2\t\n\tCat.v2 tr_reg_1  # hard, this one\n",
    ],
)
def test_messy_lists(text, tmp_path):
    assert listed(text, tmp_path) == [("tr_reg_1", "tr_reg_2"), ("Cat.v2", "tr_reg_1")]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,Remarks\ntr_reg_1,tr_reg_2,checked\nCat.v2,tr_reg_1,\n",
        "target,source\ntr_reg_2,tr_reg_1\ntr_reg_1,Cat.v2",
        "Pairs\n#;Target mesh;score;Source mesh\n1;tr_reg_2;0,5;tr_reg_1\n2;tr_reg_1;1;C:\\Scans\\Cat.v2.ply",
        "# to <- from\ntr_reg_2 tr_reg_1\ntr_reg_1 Cat.v2",
        "# pairs to score, the hard ones\ntr_reg_1 tr_reg_2\nCat.v2 tr_reg_1",
        "targetShape,scan\ntr_reg_2,tr_reg_1\ntr_reg_1,Cat.v2",
        'via,target,source,note\nmy dog,tr_reg_2,tr_reg_1,"a; b; c; d; e"\ntr_reg_2,tr_reg_1,Cat.v2,my dog',
    ],
)
def test_headings_decide_the_direction_and_other_columns_are_left_out(text, tmp_path):
    assert listed(text, tmp_path) == [("tr_reg_1", "tr_reg_2"), ("Cat.v2", "tr_reg_1")]


def test_accents_may_be_stored_apart_from_their_letters(tmp_path):
    (tmp_path / "pairs.txt").write_text("sch\u00e4del b", "utf-8")
    assert read_pair_list(tmp_path / "pairs.txt", ["Scha\u0308del", "b"]) == [("Scha\u0308del", "b")]


def test_a_heading_is_skipped_aloud_and_names_may_have_spaces(tmp_path):
    with pytest.warns(MeshcorrWarning, match="'cow,pig' .* heading"):
        assert listed("cow,pig\nmy dog,tr_reg_1\n", tmp_path) == [("my dog", "tr_reg_1")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no pair"),
        ("tr_reg_1 tr_reg_3", "line 1"),
        ("tr_reg_1", "line 1"),
        ("tr_reg_1 tr_reg_2 Cat.v2", "line 1"),
        ("tr_reg_1 tr_reg_2\na b", "line 2"),
        ("source,target,note\ntr_reg_1,tr_reg_3,checked", "line 2"),
    ],
)
def test_no_pair_is_silently_lost(text, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=rf"pairs\.txt: {cause}"):
        listed(text, tmp_path)


def found(files, names, folder):
    for name in files:
        (folder / name).touch()
    return {pair: path.name for pair, path in find_map_files(folder, names).items()}


def test_map_names_are_split_between_the_meshes_names(tmp_path):
    expected = {
        ("tr_reg_1", "tr_reg_2"): "tr_reg_1_tr_reg_2.map",
        ("tr_reg_2", "tr_reg_1"): "tr_reg_2_to_tr_reg_1.txt",
        ("Cat.v2", "my dog"): "cat.v2_TO_my dog.MAT",
    }
    others = ["tr_reg_2_to_tr_reg_1.txt.json", "._tr_reg_1_tr_reg_2.map", "plot.png", "notes.txt"]
    with pytest.warns(MeshcorrWarning, match=r"notes\.txt"):
        assert found([*expected.values(), *others], NAMES, tmp_path) == expected


@pytest.mark.parametrize(
    ("files", "cause"),
    [(["a_b_c.txt"], "more than one pair"), (["a_c.txt", "a_to_c.npy"], "the same pair"), ([], "such as a_to_c")],
)
def test_doubtful_folders_are_refused(files, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=cause):
        found(files, ["a", "a_b", "b_c", "c"], tmp_path)


def test_a_first_pair_with_both_names_wrong_is_no_second_heading(tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\nx,y\na,b\n")
    with pytest.raises(MeshcorrError, match="line 2"):
        read_pair_list(tmp_path / "pairs.csv", ["a", "b"])
