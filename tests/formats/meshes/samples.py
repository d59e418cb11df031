"""Small files whose right reading is known on paper."""

import base64

import DracoPy
import meshopt
import numpy as np

from tests.formats.meshes.bombs import inline

SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
SQUARE_FACES = [[0, 1, 2], [0, 2, 3]]
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about z
POLYPAINT = "v 0 0 0\nv 1 0 0\nv 0 1 0\n# ZBrush\n#MRGB ffff00000000ff00\n#MRGB ff0000FF\n# End\nf 1 2 3\n"
ARTEC = """ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element face 3
property list uchar int vertex_indices
element multi_texture_vertex 4
property uchar tx
property float u
property float v
element multi_texture_face 2
property uchar tx
property uint tn
property list uchar int texture_vertex_indices
end_header
0 0 0\n1 0 0\n1 1 0\n0 1 0
3 0 1 2\n3 0 2 3\n3 1 2 3
0 0 0\n0 1 0\n0 1 0.25\n0 0 0.25
1 1 3 0 2 3\n0 0 3 0 1 2
"""
_COMPONENT_TYPES = {"f4": 5126, "u1": 5121, "i2": 5122, "u2": 5123}


def add_view(document, data):
    document["buffers"].append({"uri": inline(data), "byteLength": len(data)})
    document["bufferViews"].append({"buffer": len(document["buffers"]) - 1, "byteLength": len(data)})
    return len(document["bufferViews"]) - 1


def add(document, rows, dtype, **settings):
    """Store an accessor in a buffer of its own, and return its index, which is also that of its view."""
    array = np.array(rows, dtype).reshape(len(rows), -1)
    kind = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
    layout = {"count": len(rows), "type": kind, "componentType": _COMPONENT_TYPES[dtype]}
    document["accessors"].append({"bufferView": add_view(document, array.tobytes()), **layout, **settings})
    return len(document["accessors"]) - 1


def square_gltf():
    """A square drawn as a fan."""
    document = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}
    primitive = {"attributes": {"POSITION": add(document, SQUARE, "f4")}, "mode": 6}
    return document | {"meshes": [{"primitives": [primitive]}], "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}


def rigged_gltf():
    """As from Mixamo: under an armature at a hundredth of its size, which the inverse bind matrices undo.

    The second joint was bound at (0, 1, 0) and has since turned. A morph target lifts the square by a half.
    """
    document = square_gltf()
    mesh, inverses = document["meshes"][0], np.stack([np.diag([100.0, 100, 100, 1])] * 2)
    inverses[1, 3, 1] = -100
    mesh["primitives"][0]["attributes"] |= {
        "JOINTS_0": add(document, [[0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]], "u1"),
        "WEIGHTS_0": add(document, [[255, 0, 0, 0]] * 3 + [[127, 127, 0, 0]], "u1", normalized=True),
    }
    mesh["primitives"][0]["targets"], mesh["weights"] = [{"POSITION": add(document, [[0, 0, 1]] * 4, "f4")}], [0.5]
    document["skins"] = [{"joints": [2, 3], "inverseBindMatrices": add(document, inverses, "f4")}]
    document["nodes"] = [
        {"scale": [0.01] * 3, "children": [1, 2]},
        {"name": "Body", "mesh": 0, "skin": 0, "rotation": [1, 0, 0, 1]},
        {"children": [3]},
        {"translation": [0, 100, 0], "rotation": QUARTER_TURN},
    ]
    return document


def meshopt_gltf(extension="EXT_meshopt_compression"):
    """As from gltfpack: whole numbers, which the node scales back to the square."""
    document = square_gltf() | {"extensionsRequired": [extension, "KHR_mesh_quantization"]}
    positions, faces = np.pad(1000 * np.array(SQUARE, "u2"), [(0, 0), (0, 1)]), np.array(SQUARE_FACES, "u2").ravel()
    primitive = {"attributes": {"POSITION": add(document, positions, "u2", type="VEC3")}}
    primitive["indices"] = add(document, faces, "u2")
    for accessor, array, mode in zip(
        document["accessors"][1:], (positions, faces), ("ATTRIBUTES", "TRIANGLES"), strict=True
    ):
        view = document["bufferViews"][add_view(document, meshopt.encode_gltf_buffer(array, mode))]
        layout = {"byteStride": array.strides[0]}
        packed = view | layout | {"count": len(array), "mode": mode}
        document["buffers"][accessor["bufferView"]].pop("uri")
        document["bufferViews"][accessor["bufferView"]] |= layout | {"extensions": {extension: packed}}
    return document | {"meshes": [{"primitives": [primitive]}], "nodes": [{"mesh": 0, "scale": [0.001] * 3}]}


def draco_gltf():
    """The square, with its x and y as UVs of 16 bits."""
    document = square_gltf() | {"extensionsRequired": ["KHR_draco_mesh_compression"]}
    uvs = 65535 * np.array(SQUARE, "u2")[:, :2]
    data = DracoPy.encode(
        np.array(SQUARE, "f4"), np.array(SQUARE_FACES), preserve_order=True, generic_attributes={7: uvs}
    )
    attributes = {"POSITION": 0, "TEXCOORD_0": add(document, uvs, "u2", normalized=True)}
    for accessor in document["accessors"]:
        del accessor["bufferView"]
    position = next(one["unique_id"] for one in DracoPy.decode(data).attributes if one["attribute_type"] == 0)
    packed = {"bufferView": add_view(document, data), "attributes": {"POSITION": position, "TEXCOORD_0": 7}}
    primitive = {"attributes": attributes, "extensions": {"KHR_draco_mesh_compression": packed}}
    return document | {"meshes": [{"primitives": [primitive]}]}


def fbx(image):
    """`Body` is a skinned square, whose top follows a bone that has moved by 2 along y since it was bound, and which a
    blend shape lifts by a half. `Left` and its mirror image `Right` place one triangle."""
    identity = "*16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }"
    links = "1,0 2,0 3,0 4,0 5,0 10,1 11,2 11,3 20,10 21,20 22,20 4,21 5,22 30,10 31,30 32,31 40,1 41,2 41,3 60,50"
    maps = ['50,40, "DiffuseColor"', '51,40, "NormalMap"', '52,40, "ShininessExponent"']
    connections = [f'C: "OO",{link}' for link in links.split()] + [f'C: "OP",{link}' for link in maps]
    return f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{ FBXVersion: 7400 }}
Objects: {{
Model: 1, "Model::Body", "Mesh" {{ }}
Model: 2, "Model::Left", "Mesh" {{ Properties70: {{ P: "Lcl Translation", "Lcl Translation", "", "A",5,0,0 }} }}
Model: 3, "Model::Right", "Mesh" {{ Properties70: {{ P: "Lcl Scaling", "Lcl Scaling", "", "A",-1,1,1 }} }}
Model: 4, "Model::Hips", "LimbNode" {{ }}
Model: 5, "Model::Head", "LimbNode" {{ Properties70: {{ P: "Lcl Translation", "Lcl Translation", "", "A",0,2,0 }} }}
Geometry: 10, "Geometry::", "Mesh" {{
  Vertices: *12 {{ a: 0,0,0,1,0,0,1,1,0,0,1,0 }}
  PolygonVertexIndex: *4 {{ a: 0,1,2,-4 }}
  LayerElementUV: 0 {{
    MappingInformationType: "ByPolygonVertex"
    ReferenceInformationType: "IndexToDirect"
    UV: *8 {{ a: 0,1,1,1,1,0,0,0 }}
    UVIndex: *4 {{ a: 3,2,1,0 }}
  }}
}}
Geometry: 11, "Geometry::", "Mesh" {{
  Vertices: *9 {{ a: 1,0,0,2,0,0,1,1,0 }}
  PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
  LayerElementColor: 0 {{
    MappingInformationType: "ByPolygonVertex"
    ReferenceInformationType: "Direct"
    Colors: *12 {{ a: 1,0,0,1,0,1,0,1,0,0,1,1 }}
  }}
}}
Deformer: 20, "Deformer::", "Skin" {{ }}
Deformer: 21, "SubDeformer::", "Cluster" {{
  Indexes: *2 {{ a: 0,1 }}\n  Weights: *2 {{ a: 1,1 }}\n  Transform: {identity}\n  TransformLink: {identity}
}}
Deformer: 22, "SubDeformer::", "Cluster" {{
  Indexes: *2 {{ a: 2,3 }}\n  Weights: *2 {{ a: 1,1 }}\n  Transform: {identity}\n  TransformLink: {identity}
}}
Deformer: 30, "Deformer::", "BlendShape" {{ }}
Deformer: 31, "SubDeformer::lift", "BlendShapeChannel" {{\n  DeformPercent: 50\n  FullWeights: *1 {{ a: 100 }}\n}}
Geometry: 32, "Geometry::lift", "Shape" {{
  Indexes: *4 {{ a: 0,1,2,3 }}\n  Vertices: *12 {{ a: 0,0,1,0,0,1,0,0,1,0,0,1 }}
}}
Material: 40, "Material::skin", "" {{
  ShadingModel: "phong"\n  Properties70: {{ P: "DiffuseColor", "Color", "", "A",0.5,0.5,0.5 }}
}}
Material: 41, "Material::glass", "" {{
  ShadingModel: "lambert"
  Properties70: {{\n P: "DiffuseColor", "Color", "", "A",0,0.5,1\n P: "Opacity", "double", "Number", "",0.25\n }}
}}
Texture: 50, "Texture::", "" {{ RelativeFilename: "hero.fbm\\skin.png" }}
Texture: 51, "Texture::", "" {{ RelativeFilename: "C:\\Users\\someone\\textures\\normal.png" }}
Texture: 52, "Texture::", "" {{ RelativeFilename: "gloss.png" }}
Video: 60, "Video::", "Clip" {{
  RelativeFilename: "hero.fbm\\skin.png"\n  Content: , "{base64.b64encode(image).decode()}"
}}
}}
Connections: {{
{chr(10).join(connections)}
}}
"""
