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
    with pytest.raises(KeyboardInterrupt), replacing(old) as temporary:
        temporary.write_bytes(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {old: b"precious"}


def test_files_that_belong_together_are_written_together_or_not_at_all(old, tmp_path):
    with pytest.raises(MeshcorrError, match="cannot be written"):
        write_files({old: b"new", tmp_path / "second": b"new", old / "impossible": b"new"})
    assert contents(tmp_path) == {old: b"precious"}
