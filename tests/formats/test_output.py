import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.output import check_outputs, replacing, write_files
from tests.shapes import contents


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_bytes(b"precious")
    return tmp_path / "old"


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_known_under_another_name(old, link):
    getattr(old.with_name("link"), link)(old)
    with pytest.raises(MeshcorrError, match="is one of the inputs"):
        check_outputs([old.with_name("link")], inputs=[old], overwrite=True)


def test_an_interrupted_write_keeps_the_old_file(old, tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(old) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {old: b"precious"}


def test_files_that_belong_together_are_written_together_or_not_at_all(old, tmp_path):
    with pytest.raises(MeshcorrError, match="cannot be written"):
        write_files({old: b"new", tmp_path / "second": b"new", old / "impossible": b"new"})
    assert contents(tmp_path) == {old: b"precious"}


def test_a_failed_write_leaves_no_new_folder(old, tmp_path):
    with pytest.raises(MeshcorrError, match="cannot be written"):
        write_files({tmp_path / "new/deeper/file": b"new", old / "impossible": b"new"})
    assert contents(tmp_path) == {old: b"precious"}


def test_only_the_leftovers_of_a_commands_own_outputs_are_removed(tmp_path):
    names = [".a[1].txt.0123abcd.partial", ".b.txt.0123abcd.partial", ".a[1].txt.notes.partial"]
    for name in names:
        (tmp_path / name).touch()
    check_outputs([tmp_path / "a[1].txt"], inputs=[], overwrite=False)
    assert {path.name for path in tmp_path.iterdir()} == set(names[1:])


def test_a_name_of_the_greatest_length_can_be_written(tmp_path):
    write_files({(path := tmp_path / ("\u9aa8" * 85)): b"bone"})
    assert contents(tmp_path) == {path: b"bone"}
