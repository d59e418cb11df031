import pytest
from click.testing import CliRunner

from meshcorr import workflows
from meshcorr.cli.main import main
from tests.shapes import COARSE, blob, contents, save_all


@pytest.fixture(scope="session")
def blobs(tmp_path_factory):
    """A folder of `blob0.ply` to `blob7.ply`, on one triangulation. Tests leave it as it is."""
    return save_all(map(blob, range(8)), tmp_path_factory.mktemp("blobs"))


@pytest.fixture(scope="session")
def blob_cache(blobs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("blob_cache")
    workflows.preprocess(blobs, folder, settings=COARSE)
    return folder


@pytest.fixture(scope="session")
def blob_model(blob_cache, tmp_path_factory):
    """The file of a MoNet fitted to blobs 0-4 and validated on blob 5, briefly, so that it still makes mistakes."""
    path = tmp_path_factory.mktemp("blob_model") / "tiny.model"
    workflows.train(blob_cache, path, arch="monet", shapes="0-5", epochs=5, device="cpu")
    return path


@pytest.fixture(scope="session")
def diffusion_model(blobs, tmp_path_factory):
    """The file of a model of the default architecture, briefly fitted to blobs 0-4 and validated on blob 5."""
    path = tmp_path_factory.mktemp("diffusion_model") / "any.model"
    workflows.train(blobs, path, shapes="0-5", epochs=30, device="cpu")
    return path


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder, expecting the given exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def refused(run, tmp_path):
    """Run a command that must exit 1 with one planned message and change no file; return the message."""

    def invoke(*arguments):
        before = contents(tmp_path)
        result = run(*arguments, status=1)
        *earlier, message = result.stderr.splitlines()
        assert message.startswith("Error: ") and "traceback" not in message
        assert not result.stdout and not any("Error" in line for line in earlier)
        assert contents(tmp_path) == before
        return message

    return invoke
