"""Planetoid files, IDX files and tables of graphs."""

import gzip
import pickle
import shutil

import numpy as np
import pytest
from scipy import sparse

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.graphs.idx import read_images
from meshcorr.formats.graphs.planetoid import planetoid_files, read_planetoid
from meshcorr.formats.graphs.tables import graph_table_files, read_graph_tables
from tests.graph_samples import bars, communities, idx, save_images, save_planetoid, save_tables

CLEAN = {
    "features": "node,age,size\n0,1.5,2\n1,3,4\n2,5,0\n",
    "edges": "source,target\n0,1\n1,2\n",
    "labels": "node,label\n0,cat\n2,dog\n",
}


def tables(folder, **texts):
    return read_graph_tables(graph_table_files(save_tables(folder, **CLEAN | texts)))[0]


@pytest.mark.parametrize("protocol", [2, 4])
def test_planetoid_puts_the_test_nodes_in_their_places(protocol, tmp_path):
    graph = read_planetoid(planetoid_files(save_planetoid(tmp_path, protocol=protocol)))
    edges, features, labels = communities()
    features[60], labels[60] = 0, -1  # the files skip it
    assert np.array_equal(graph.features.toarray(), features) and np.array_equal(graph.labels, labels)
    assert set(zip(*graph.adjacency.nonzero(), strict=True)) == {*edges, *(edge[::-1] for edge in edges)}
    assert [part.tolist() for part in graph.split] == [[*range(12)], [*range(12, 60)], [*range(61, 90)]]


def test_one_of_several_planetoid_sets_must_be_named(tmp_path):
    save_planetoid(save_planetoid(tmp_path, "cora"), "pubmed")
    with pytest.raises(MeshcorrError, match="holds cora, pubmed; name one"):
        planetoid_files(tmp_path)
    for name in ("cora", "Cora", "ind.cora", "ind.cora.test.index"):
        assert planetoid_files(tmp_path / name)["tx"] == tmp_path / "ind.cora.tx"


def test_a_pickle_runs_nothing(tmp_path):
    class Copying:
        def __reduce__(self):
            return shutil.copy, (str(tmp_path / "ind.toy.x"), str(tmp_path / "copied"))

    (save_planetoid(tmp_path) / "ind.toy.tx").write_bytes(pickle.dumps(Copying()))
    with pytest.raises(MeshcorrError, match=r"ind\.toy\.tx: .*asks for shutil\.copy"):
        read_planetoid(planetoid_files(tmp_path))
    assert not (tmp_path / "copied").exists()


@pytest.mark.parametrize(
    ("part", "value", "cause"),
    [
        ("ty", np.eye(3), "sizes disagree"),
        ("ty", np.array([[None]]), "expected numbers"),
        ("tx", sparse.csr_matrix(([1.0], [7], [0, 1]), shape=(1, 3)), r"ind\.toy\.tx: is damaged"),
        ("graph", dict(enumerate([bytes(range(90))] * 90)), "more edges than bytes"),
        ("graph", dict(enumerate([[*range(90)]] * 90)), "one list, tuple or dictionary in several places"),
        ("graph", {2**64: []}, "more than 64 bits"),
        ("tx", sparse.csr_matrix((29, 10**12)), "past the limit"),
        ("ty", np.empty((10**12, 0)), "is empty"),
        ("ty", np.array([[b"a"]]), "expected numbers"),
        ("graph", {0: [0.5]}, r"ind\.toy\.graph: is damaged"),
        ("graph", {0: [5]}, r"ind\.toy\.graph: is damaged"),
    ],
)
def test_damaged_planetoid_files_are_refused(part, value, cause, tmp_path):
    (save_planetoid(tmp_path) / f"ind.toy.{part}").write_bytes(pickle.dumps(value, 4))
    with pytest.raises(MeshcorrError, match=cause):
        read_planetoid(planetoid_files(tmp_path))


def test_idx_plain_or_gzipped(tmp_path):
    save_images(tmp_path, (9, 14))
    for part, count in (("train", 24), ("test", 20)):
        for found, expected in zip(read_images(tmp_path, part), bars(count, (9, 14)), strict=True):
            assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(idx(bars(24)[0])[:-1]), "has only 3455"),
        (gzip.compress(idx(bars(24)[0]) + b"0"), "has more"),
        (gzip.compress(idx(bars(24)[0]))[:-20], "is damaged"),
        (gzip.compress(idx(bars(23)[0])), "24 labels, but"),
        (gzip.compress(idx(bars(24)[1])), "starts with 00000801"),
        (gzip.compress(idx(bars(24, (12, 65))[0])), "12 by 65"),
        (gzip.compress(b"\0\0\x08\x03\xff\xff\xff\xff\0\0\0\x1c\0\0\0\x1c"), "at most 2 GiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_idx_is_refused(data, cause, tmp_path):
    (save_images(tmp_path) / "train-images-idx3-ubyte.gz").write_bytes(data)
    with pytest.raises(MeshcorrError, match=cause):
        read_images(tmp_path, "train")


@pytest.mark.parametrize(
    "texts",
    [
        {},
        {"features": "0,1.5,2\n1,3,4\n2,5,0", "edges": "0 1\n2\t1\n1 0", "labels": "2,dog\n0,cat"},
        {"features": "My pets;;\n\nID;age;size\r\n0;1,5;2\r\n1;3;4\r\n2;5;0\r\n"},
        {"features": ",0,1\n0,1.5,2\n1,3,4\n2,5,0"},
        {"features": ",node,0,1\n0,0,1.5,2\n1,1,3,4\n2,2,5,0"},
        {"features": "age,size,node\n1.5,2,0\n3,4,1\n5,0,2"},
        {"edges": ",a,b\n0,0,1\n1,1,2", "labels": ",node,label\n0,0,cat\n1,2,dog"},
        {"edges": "Links of 2,024\nWeight,Target,Source\n7,0,1\n7,1,2"},
        {"labels": "label,node\ncat,0\n,1\ndog,2\ndog,2"},
        {"labels": "id,node,label\n0,2,dog\n1,0,cat"},
        {"features": "Unnamed: 0,node,age,size\n0,0,1.5,2\n1,1,3,4\n2,2,5,0"},
        {"edges": ",0,1\n0,0,1\n1,1,2", "labels": ",0\n0,cat\n2,dog"},
        {"edges": "0,1,2\n1,2,2\n2,2,50"},
        {"edges": "# weight target source\n# made in May\n7 0 1\n7 1 2", "labels": "# label, node\ncat,0\ndog,2"},
        {"edges": "# u v weight\n0 1 2\n1 2 2", "features": "# features by node\n0,1.5,2\n1,3,4\n2,5,0"},
        {"edges": "# source target label\nsource,target\n0,1\n1,2", "labels": "# my labels\n0,cat\n2,dog"},
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out the column id")
def test_tables_as_people_save_them(texts, tmp_path):
    graph = tables(tmp_path, **texts)
    assert graph.names == ["0", "1", "2"] and graph.features.toarray().tolist() == [[1.5, 2], [3, 4], [5, 0]]
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert (graph.classes, graph.labels.tolist(), graph.split) == (["cat", "dog"], [0, -1, 1], None)


@pytest.mark.parametrize("separator", ", ")
def test_nodes_may_be_words_even_those_of_a_heading(separator, tmp_path):
    texts = {
        "features": "source,1\ntarget,2\npipe,3",
        "edges": "source,target\nsource,pipe\npipe,target".replace(",", separator),
        "labels": "source,cat\npipe,dog".replace(",", separator),
    }
    graph = tables(tmp_path, **texts)
    assert graph.adjacency.toarray().tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert graph.labels.tolist() == [0, -1, 1]


@pytest.mark.parametrize(
    "text",
    ["# source target label\n0 1 3\n1 2 7", "# source,target,label\n0,1,3\n1,2,7", "# from to label\n0;1;a\n1;2;b"],
)
def test_a_third_column_under_a_commented_heading_is_no_weight(text, tmp_path):
    with pytest.warns(MeshcorrWarning, match="left out the column label"):
        assert tables(tmp_path, edges=text).adjacency.data.tolist() == [1] * 4


def test_a_comment_that_may_head_the_weights_otherwise_gets_a_warning(tmp_path):
    with pytest.warns(MeshcorrWarning, match="read as weights, though a comment may head it 'time'"):
        assert tables(tmp_path, edges="# u v time\n0 1 1\n1 2 3").adjacency[1, 2] == 1.5


def test_labels_among_the_features_show_under_a_commented_heading(tmp_path):
    with pytest.raises(MeshcorrError, match="would give the answers away"):
        tables(tmp_path, features="# node age label\n0 1 0\n1 3 1\n2 5 1")


def test_one_very_wide_line_is_not_padded_out_in_all_the_others(tmp_path):
    with pytest.raises(MeshcorrError, match=r"line 1 .* far more cells"):
        tables(tmp_path, edges="0,1" + ",1" * 30_000 + "\n1,2" * 30_000)


def test_an_accent_is_the_same_however_it_is_stored(tmp_path):
    assert tables(tmp_path, labels="0,caf\u00e9\n1,cafe\u0301\n2,bar").labels.tolist() == [0, 0, 1]


def test_weights_and_splits(tmp_path):
    graph = tables(tmp_path, edges="0,1,10\n2,1,30", labels="0,cat,Train\n1,cat,test\n2,dog,train")
    assert graph.adjacency.toarray()[1].tolist() == [0.5, 0, 1.5]
    assert [part.tolist() for part in graph.split] == [[0, 2], [], [1]]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"edges": "0,1\n1,3"}, "line 2 .* '3' has no row in features.csv"),
        ({"edges": "7,8\n0,1"}, "line 1 .* '7' has no row"),
        ({"edges": "source,target\nx,y\n0,1"}, "line 2 .* 'x' has no row"),
        ({"labels": "node,label\nx,bird\n0,cat\n2,dog"}, "line 2 .* 'x' has no row"),
        ({"labels": "x,dog\n0,cat\n2,dog"}, "line 1 .* 'x' has no row"),
        ({"features": "node,age,size\n0,NA,NA\n1,3,4\n2,5,6"}, "line 2 .* missing"),
        ({"features": "age,size,node\nyears,cm,\n1,2,0\n3,4,1\n5,6,2"}, "line 2 .* names no node"),
        ({"features": ",paper,age\n0,2,5\n1,0,6\n2,1,7"}, "column paper could both name the nodes"),
        ({"features": "id,node,age\n0,2,5\n1,0,6\n2,1,7"}, "columns id and node"),
        ({"edges": "0,1,1\n1,0,2"}, "edges are undirected"),
        ({"edges": "0,1,-1"}, "negative"),
        ({"edges": "a,b,year\n0,1,1999"}, "source, target and perhaps weight"),
        ({"edges": "source target\n1 0 1\n2 1 2"}, "more columns than it has headings"),
        ({"labels": "node,split\n0,train\n1,test"}, "node, label and perhaps split"),
        ({"features": "node,age,Label\n0,1,0\n1,3,1\n2,5,1"}, "give the answers away"),
        ({"edges": "source,target"}, "has no row"),
        ({"features": "0,1,2\n1,,4\n2,5,6"}, "line 2 .* missing"),
        ({"features": "0,one,2\n1,3,4\n2,5,6"}, "line 1 .* not 'one'"),
        ({"features": "0,1\n1,1e99\n2,5"}, "not '1e99'"),
        ({"features": "0,1\n1,3\n0,5"}, "line 1 has that node too"),
        ({"labels": "0,cat\n2,dog\n0,dog"}, "another label"),
        ({"labels": "0,cat\n2,cat"}, "fewer than two classes"),
        ({"labels": "0,cat,train\n2,dog,"}, "train, validation or test"),
    ],
)
def test_mistaken_tables_are_refused(texts, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=cause):
        tables(tmp_path, **texts)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"labels": "0,0\n1,-1\n2,1"}, "-1 counts as a class"),
        ({"labels": "0,cat\n1,Unknown\n2,dog"}, "Unknown counts as a class"),
        ({"features": "0,1\n1,1\n2,1"}, "all nodes have the same features"),
        ({"edges": "0,1\n2,2"}, "no edge leads to 2"),
        ({"labels": "0,cat\n1,Cat."}, "two classes"),
        ({"edges": "source,target,year\n0,1,1999\n1,2,2000"}, "left out .* year"),
        ({"features": CLEAN["features"] + "Total,9.5,6"}, "no edge leads to Total"),
    ],
)
def test_doubtful_tables_get_a_warning(texts, cause, tmp_path):
    with pytest.warns(MeshcorrWarning, match=cause):
        tables(tmp_path, **texts)


def test_the_label_among_the_features_gets_a_warning_under_any_name(tmp_path):
    lines = [f"n{node},{node % 7},{node % 3},1,{int(node % 3 == 1)}" for node in range(90)]
    save_tables(tmp_path, features="\n".join(["node,age,kind,one,isy", *lines]))
    with pytest.warns(MeshcorrWarning, match="the column kind, isy has one value for each class"):
        read_graph_tables(graph_table_files(tmp_path))


def test_measurements_as_labels_get_a_warning(tmp_path):
    save_tables(tmp_path, labels="\n".join(f"n{node},{node / 8}" for node in range(30)))
    with pytest.warns(MeshcorrWarning, match="30 labels are of 30 classes"):
        read_graph_tables(graph_table_files(tmp_path))


@pytest.mark.filterwarnings("error")
def test_sound_tables_get_no_warning(tmp_path):
    assert len(read_graph_tables(graph_table_files(save_tables(tmp_path)))[0].names) == 90


def test_a_planetoid_matrix_with_rows_past_its_end_is_refused(tmp_path):
    path = save_planetoid(tmp_path) / "ind.toy.tx"
    matrix = pickle.loads(path.read_bytes())
    matrix.indptr[1:] = 0
    matrix.indptr[1] = 2**30
    path.write_bytes(pickle.dumps(matrix, 2))
    with pytest.raises(MeshcorrError, match="out of order"):
        read_planetoid(planetoid_files(tmp_path))


def test_a_frame_that_ends_inside_a_number_hides_nothing_from_the_checks(tmp_path):
    # Python's unpickler would skip a byte there, and take the length 0x8e for the opcode of a petabyte of bytes.
    frame = pickle.FRAME + (2).to_bytes(8, "little") + pickle.BININT + bytes(4)
    hidden = pickle.SHORT_BINBYTES + pickle.BINBYTES8 + (2**50).to_bytes(0x8E, "little")
    (save_planetoid(tmp_path) / "ind.toy.ty").write_bytes(pickle.PROTO + b"\4" + frame + hidden + pickle.STOP)
    with pytest.raises(MeshcorrError, match=r"ind\.toy\.ty: is damaged"):
        read_planetoid(planetoid_files(tmp_path))
