from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.tables.text import read_table
from meshcorr.formats.tables.vertex_tables import TableLayout, read_vertex_table
from tests.shapes import sphere

MESH = sphere(6)
DEPTHS, PARTS = [0.5, -1.25, 2, 3.05, 4, 5], ["left arm", "left arm", "leg", "leg", "left arm", "leg"]
ROWS = list(zip(DEPTHS, PARTS, strict=True))


def lines(template, rows=ROWS):
    return "".join(template.format(*row) for row in rows)


def read(text, tmp_path, name="t.csv", **choices):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_vertex_table(read_table(tmp_path / name, "a table"), MESH, **choices)


@pytest.mark.parametrize(
    "text",
    [
        lines("{},{}\n"),
        "\ufeffScan 12,\r\n,\r\nDepth,Part\r\n" + lines("{},{}\r\n,\r\n"),
        "depth,part\n[mm],\n" + lines("{},{}\n"),
        "sep=;\ndepth;part\n" + lines("{};{}\n").replace(".", ","),
        "# made by a script\n" + lines('{} "{}"\n'),
        "\tdepth\tpart\t\n" + lines("\t{}\t{}\t\n"),
        '"depth","part"\r' + lines('"{}", "{}"\r').replace("-", "\N{MINUS SIGN}"),
        "depth,part,vertex_id\n" + lines("{},{},{}\n", [(*row, n) for n, row in enumerate(ROWS)][::-1]),
        ",0,1\n" + lines("{},{},{}\n", [(n, *row) for n, row in enumerate(ROWS)]),
        "Vertex,depth,part\n" + lines("{},{},{}\n", sorted([(n + 1, *r) for n, r in enumerate(ROWS)], reverse=True)),
    ],
)
def test_as_people_save_it(text, tmp_path):
    data, _ = read(text, tmp_path, "t.txt")
    assert [column.tolist() for column in data.columns.values()] == [DEPTHS, PARTS]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (lines("{1}\n"), PARTS),
        ("Parts of the body\n\npart\n" + lines("{1}\n"), PARTS),
        ("depth\n" + lines("{}\n").replace(".", ","), DEPTHS),
        (" ".join(map(str, DEPTHS)), DEPTHS),
        ("depth\nNaN\n1.5\nNA\n2\n3\n4\n", [np.nan, 1.5, np.nan, 2, 3, 4]),
        ('size\n"2,321.5"\n642.25\n"1,000"\n' + "7\n" * 3, [2321.5, 642.25, 1000, 7, 7, 7]),
        ("size;\n" + "2.321,5;\n-1.000;\n" * 3, [2321.5, -1000] * 3),
        ("size;\n" + "1 234 567;\n12;\n" * 3, [1234567, 12] * 3),
        ("1'234.5\n12\n" * 3, [1234.5, 12] * 3),
        ("007\n7\n" * 3, ["007", "7"] * 3),
        ("#ff0000\n#00ff00\n" * 3, ["#ff0000", "#00ff00"] * 3),
        ("9007199254740993\n1\n" * 3, [9007199254740993, 1] * 3),
    ],
)
def test_one_column(text, values, tmp_path):
    np.testing.assert_equal(read(text, tmp_path, "t.txt")[0].values.tolist(), values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "0 rows"),
        ("1\n" * 7, "7 rows of data, ending in '1', and .* has 6 vertices"),
        ("depth\n" + "1\n" * 5, "5 rows"),
        ("part\n" + "leg\n" * 5, "if that is a heading"),
        ("leg\n" * 7, "7 rows"),
        ("1,5\n2,5\n" * 3, "two columns or a decimal comma"),
        ("1.5\n2.5\n#DIV/0!\n3.5\n4.5\n5.5\n", "line 3"),
        ("1.5\t1,234\n" * 6, "fraction or thousands"),
        ("a\tb\n" + "1,234\t1\n642\t1\n987\t1\n" * 2, "fractions or thousands"),
        ("a;b\n" + "1.234;1\n642;1\n987;1\n" * 2, "fractions or thousands"),
        ("a,b\n" + "12.5 mm,1\n13 mm,1\n" * 3, "expected a number"),
        ("a,b\n" + "".join(f"{cell},1\n" for cell in (1, 2, 3, 4, "n.d.", 5)), "line 6"),
        ("a,a\n" + "1,2\n" * 6, "'a' repeats"),
        ("1.5,2\n" * 5 + "1.5,2,3\n", "line 6"),
        ("vertex,a\n" + "1,2\n" * 6, "does not number each vertex once"),
        (lines("{},0.5\n", [[n] for n in (3, 1, 2, 0, 5, 4)]), "out of order"),
        (("1\n" * 6).encode("utf-16"), "UTF-8"),
    ],
)
def test_mistakes_name_their_cause(text, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=cause):
        read(text, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        lines("{},{}\n").encode(),
        ("\ufeffvertex;'=depth;part\n" + lines("{};-0,5;'@a\n", [[n] for n in range(1, 7)])).encode(),
        "côté,-1\n".encode("cp1252") * 6,
        b"0,05\n1\n" * 3,
    ],
)
def test_a_table_is_written_as_it_came(text, tmp_path):
    data, layout = read(text, tmp_path)
    assert layout.encode(data, tmp_path / "out.csv") == text


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    data, layout = read("=name,b\n" + "=1+1,-2.5\n" * 6, tmp_path)
    written = layout.encode(data, tmp_path / "out.csv")
    assert written == b"'=name,b\n" + b"'=1+1,-2.5\n" * 6
    assert read(written, tmp_path)[0].columns["=name"][0] == "=1+1"


def test_labels_keep_their_spelling(tmp_path):
    assert read("1.1\n1.10\n" * 3, tmp_path, are_labels=True)[0].values.tolist() == ["1.1", "1.10"] * 3


def test_a_word_that_only_folds_to_inf_is_a_name(tmp_path):
    data, _ = read("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}nf\n" * 6, tmp_path)
    assert data.values.dtype.kind == "U"


def test_the_last_rows_of_a_long_table_count_as_much_as_the_first(tmp_path):
    count, path = 9000, tmp_path / "t.csv"
    mesh = Mesh(np.zeros((count, 3)), MESH.faces)
    text = "vertex;depth;part\n" + "".join(f"{row};{row % 7};5\n" for row in range(1, count)) + f"{count};0,5;'=a\n"
    path.write_text(text)
    data, layout = read_vertex_table(read_table(path, "a table"), mesh)
    assert [column[-2:].tolist() for column in data.columns.values()] == [[4, 0.5], ["5", "=a"]]
    assert layout.encode(data, path) == text.encode()
    unmatched = replace(data, is_matched=np.arange(count) != 8000)
    assert layout.encode(unmatched, path) == text.replace("\n8001;0;5\n", "\n8001;NaN;NaN\n").encode()
    path.write_text(text.replace("\n8001;0;5\n", "\n8001;0;5;6\n"))
    with pytest.raises(MeshcorrError, match="line 8002 is '8001;0;5;6'"):
        read_vertex_table(read_table(path, "a table"), mesh)


def test_a_float_is_written_with_the_digits_of_its_own_width(tmp_path):
    columns = {"a": np.array([0.1, 2], np.float32), "b": np.array([0.1 + 0.2, np.nan])}
    assert TableLayout().encode(VertexData(columns), tmp_path / "t.csv") == b"a,b\n0.1,0.30000000000000004\n2,NaN\n"
