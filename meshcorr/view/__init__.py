"""Pictures of meshes, maps, errors, patches and kernels."""
