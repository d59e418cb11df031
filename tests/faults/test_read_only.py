import shlex
import sys
from pathlib import Path

import meshcorr

COMMANDS = """
import os, sys, meshcorr
from meshcorr.cli.main import main
assert not any(os.access(folder, os.W_OK) for folder in (*meshcorr.__path__, sys.prefix, os.environ["HOME"]))
for command in sys.argv[1:]:
    main(command.split(), standalone_mode=False)
"""


def test_numba_torch_and_matplotlib_do_without_their_folders(blob_cache, tmp_path, with_mounts):
    (tmp_path / "home").mkdir()
    folders = shlex.join(map(str, (Path(meshcorr.__file__).parent, sys.prefix, tmp_path / "home")))
    commands = [
        f"train {blob_cache} -o my.model --arch monet --epochs 1 --device cpu",
        f"eval {blob_cache} --model my.model --refine none -o curves.png",
    ]
    result = with_mounts(
        f'for folder in {folders}; do mount --bind -o ro,nosuid,nodev "$folder" "$folder"; done\n'
        + shlex.join([sys.executable, "-c", COMMANDS, *commands]),
        HOME=tmp_path / "home",
        **dict.fromkeys(["NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"]),
    )
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG") and "Traceback" not in result.stderr
