import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shapes import blob, save

NAME = "Sch\N{LATIN SMALL LETTER A WITH DIAERESIS}del-\N{CJK UNIFIED IDEOGRAPH-982D}"
CODE_PAGE = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0", "PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.mark.parametrize("locale", [{}, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}])
def test_a_name_that_the_code_page_cannot_spell_is_written_and_printed(locale, tmp_path):
    save(blob(), tmp_path / f"{NAME}.ply")
    (tmp_path / "a.csv").write_text(f"{NAME},{','.join(map(str, blob().vertices[0]))}\n", "utf-8")
    arguments = f"-m meshcorr transfer {NAME}.ply --from {NAME}.ply --data a.csv -o {NAME}.pts".split()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, env=os.environ | CODE_PAGE | locale, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(b"Sch") and NAME in (tmp_path / f"{NAME}.pts").read_text("utf-8")
