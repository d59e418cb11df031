"""Working through many meshes: processes, Dask, and going on after an interruption."""
