import base64
import io
import json
import re
from dataclasses import replace
from html import escape
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.view import posing
from tests.shapes import BLOB_VERTICES, blob, save_all, save_numbers, with_noise

ODD = "<b onclick='x'>&$^$"
SAME = np.arange(BLOB_VERTICES)


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Four shapes, and maps in `theirs/` to the last from the others, which are wrong to different degrees."""
    monkeypatch.setattr(posing.Matcher, "prepare", Mock(side_effect=MeshcorrError))  # the shipped model is slow
    save_all([replace(blob(), name=name) for name in ("fair", ODD, "good", "target")], tmp_path / ODD)
    for name, share in (("fair", 0.3), (ODD, 1), ("good", 0)):
        save_numbers(with_noise(SAME, BLOB_VERTICES, share), tmp_path / f"theirs/{name}_to_target.txt")
    return ODD, "--maps", "theirs"


def darkness(page):
    """The share of each error picture that is nearly black."""
    images = (base64.b64decode(text) for text in re.findall(r'image/png;base64,([^"]+)', page))
    return [(np.asarray(Image.open(io.BytesIO(image))).max(axis=2) < 40).mean() for image in images]


def test_the_page_holds_the_figures_and_ranked_pictures_and_names_stay_text(data, run, tmp_path):
    plain = run("eval", *data, "--json").stdout
    assert run("eval", *data, "--json", "--report", "r.html", "--curves").stdout == plain
    page = (tmp_path / "r.html").read_text()
    (result,) = json.loads(plain)["results"]
    for figures in (result, *result["shapes"]):
        assert f"<td>{figures['accuracy']:.2%}</td><td>{100 * figures['mean_error']:.3f}</td>" in page
    ranked = [("Best", "good"), ("Median", "fair"), ("Worst", escape(ODD))]
    assert re.findall(r"<b>(\w+)</b>: (.*?)_to_target<br>", page) == ranked
    best, median, worst = darkness(page)
    assert 0 == best < median < worst and worst > 0.3
    assert ODD not in page and "<script" not in page and "href" not in page
    assert set(re.findall(r'src="([^;]*)', page)) == {"data:image/png", "data:image/svg+xml"}
    assert (tmp_path / "curves.csv").read_text().startswith("error,theirs")

    run("eval", *data, "--normalize", "diameter", "--report", "d.html")
    assert darkness((tmp_path / "d.html").read_text()) == pytest.approx([best, median, worst], abs=1e-3)


def test_a_models_refined_labels_are_pictured(data, blob_cache, blob_model, run, tmp_path):
    run("eval", blob_cache, "--model", blob_model, "--test", 7, "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    assert re.findall("<h3>(.*)</h3>", page) == ["tiny, pmf"] and "<b>Only</b>: blob7" in page and "tiny, raw" in page


def test_mistakes(data, refused, tmp_path):
    (tmp_path / "r.html").touch()
    assert "--overwrite" in refused("eval", *data, "--report", "r.html")
    assert "must end in .html" in refused("eval", *data, "--report", "r.pdf")
