"""The extensions that a glTF file may require, and still be read as it is meant."""

from meshcorr.core.errors import MeshcorrError, listed

MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_READ = {
    *MESHOPT,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "MSFT_texture_dds",
    *(f"KHR_materials_{name}" for name in ("emissive_strength", "pbrSpecularGlossiness", "unlit")),
}
# None of these moves a vertex. Their maps are named as left out, and their images as missing.
_SHADINGS = (
    "anisotropy clearcoat diffuse_transmission dispersion ior iridescence sheen specular transmission variants volume"
)
_PASSED_OVER = {
    *(f"KHR_materials_{name}" for name in _SHADINGS.split()),
    *(f"VRMC_{name}" for name in ("vrm", "materials_mtoon", "springBone", "node_constraint")),
    "EXT_lights_image_based",
    "EXT_texture_avif",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_texture_basisu",
    "KHR_xmp_json_ld",
    "VRM",
}


def check_required(extensions: list[str]) -> None:
    if unknown := sorted(map(repr, set(extensions) - _READ - _PASSED_OVER)):
        raise MeshcorrError(f"requires the glTF extension {listed(unknown)}, which is not read; export it without")
