"""A script for `read_in_child`: from an archive of Draco meshes, the faces and the attributes of each."""

import io
import sys
from typing import Any

import DracoPy
import numpy as np


def main() -> None:
    arrays: dict[str, Any] = {}
    for name, data in np.load(io.BytesIO(sys.stdin.buffer.read())).items():
        mesh = DracoPy.decode(data.tobytes())
        arrays[f"{name}_faces"] = np.asarray(getattr(mesh, "faces", ()), np.uint32)
        arrays |= {f"{name}_{one['unique_id']}": one["data"] for one in mesh.attributes if one["data"] is not None}
        if (size := sum(array.nbytes for array in arrays.values())) > int(sys.argv[1]):
            print(size)
            sys.exit(3)
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    sys.stdout.buffer.write(archive.getbuffer())


if __name__ == "__main__":
    main()
