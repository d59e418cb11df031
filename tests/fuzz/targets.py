"""Each parser that meshcorr has of its own, as a function of bytes, with inputs to start from.

Where a reader takes several files, `NEXT` parts them. Where a target has several readers, its first byte picks one.
"""

import base64
import gzip
import json
import pickle
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from meshcorr.core.mesh import Mesh
from meshcorr.formats.graphs.idx import read_images
from meshcorr.formats.graphs.planetoid import planetoid_files, read_planetoid
from meshcorr.formats.graphs.tables import graph_table_files, read_graph_tables
from meshcorr.formats.landmarks.files import read_landmark_file
from meshcorr.formats.landmarks.pins import read_landmark_pairs
from meshcorr.formats.landmarks.slicer import read_fcsv, read_markups_json
from meshcorr.formats.landmarks.tables import holds_points, read_landmark_table
from meshcorr.formats.maps.files import read_map
from meshcorr.formats.maps.pair_lists import read_pair_list
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.meshes.intrinsics import read_camera
from meshcorr.formats.tables.text import read_table
from meshcorr.formats.tables.vertex_files import checked
from meshcorr.formats.tables.vertex_tables import read_vertex_table
from tests.formats.meshes import samples
from tests.graph_samples import idx
from tests.shapes import AWKWARD

NEXT = b"\n@@@@\n"
CORNERS = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
TETRAHEDRON = Mesh(CORNERS, np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]), "tetrahedron")
PNG = (AWKWARD / "maps" / "normal.png").read_bytes()
PLANETOID_PARTS = ("graph", "test.index", "allx", "ally", "tx", "ty", "y")


class Target(NamedTuple):
    read: Callable
    """Takes an empty folder, or one that it was given before, and the bytes."""
    seeds: list[bytes]
    """All are read without an error."""
    words: str = ""
    """What the format gives a meaning to, for mutations to put in."""
    trials: int = 150
    """In the tests. A reader that starts a process gets few."""


def saved(folder, data, *names):
    parts = data.split(NEXT, len(names) - 1)
    for place, name in enumerate(names):
        (folder / name).unlink(missing_ok=True)  # ext4 flushes a file that is written over
        (folder / name).write_bytes(b"".join(parts[place : place + 1]))
    return folder / names[0]


def one_of(*readers):
    return lambda folder, data: readers[sum(data[:1]) % len(readers)](folder, data[1:])


def seeds_of(*groups):
    """For `one_of`: a list of seeds for each reader."""
    return [bytes([place]) + seed for place, group in enumerate(groups) for seed in group]


def mesh_in(*names):
    return lambda folder, data: read_mesh(saved(folder, data, *names))


def awkward(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(AWKWARD.glob(pattern))]


def as_json(document):
    return json.dumps(document).encode()


def materials(folder, data):
    obj = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 1\nusemtl a\nf 1/1 2/2 3/1\nusemtl b\nf 3/1 2/2 1/1\n"
    read_mesh(saved(folder, NEXT.join([obj, PNG, data]), "a.obj", "a.png", "a.mtl"))


def camera_in(name):
    return lambda folder, data: read_camera(saved(folder, data, name), 64, 48)


def map_in(*names):
    return lambda folder, data: read_map(saved(folder, data, *names), TETRAHEDRON, TETRAHEDRON)


def pair_list(folder, data):
    read_pair_list(saved(folder, data, "pairs.txt"), ["cat", "dog", "a b"])


def landmark_pairs(folder, data):
    read_landmark_pairs(saved(folder, data, "pairs.csv"), TETRAHEDRON, TETRAHEDRON)


def vertex_table(name, are_labels):
    def read(folder, data):
        table = read_table(saved(folder, data, name), "a table")
        values, layout = read_vertex_table(table, TETRAHEDRON, are_labels)
        layout.encode(checked(values, TETRAHEDRON, name), folder / name)

    return read


def landmarks_in(name, reader):
    """What was read is written again, as its cells are passed on to the result."""

    def read(folder, data):
        landmarks, file = reader(saved(folder, data, name))
        count = len(landmarks.names)
        positions = np.where(landmarks.is_placed[:, None], np.ones((count, 3)), np.nan)
        file.encode(replace(landmarks, positions=positions, confidence=np.ones(count)), folder / name)

    return read


def landmarks_of_a(path):
    return read_landmark_file(path, "a")


def landmark_table(path):
    table = read_table(path, "a table")
    holds_points(table)
    return read_landmark_table(table)


def graph_tables(folder, data):
    saved(folder, data, "features.csv", "edges.txt", "labels.tsv")
    read_graph_tables(graph_table_files(folder))


def images_in(part, suffix):
    def read(folder, data):
        saved(folder, data, f"{part}-images-idx3-ubyte{suffix}", f"{part}-labels-idx1-ubyte{suffix}")
        read_images(folder, part)

    return read


def planetoid(folder, data):
    saved(folder, data, *(f"ind.toy.{part}" for part in PLANETOID_PARTS))
    read_planetoid(planetoid_files(folder))


def planetoid_seed(protocol):
    features, labels = sparse.csr_matrix(np.eye(2, dtype="f4")[[0, 0, 1, 1]]), np.eye(2, dtype="i4")[[0, 1, 0, 1]]
    graph = defaultdict(list, {0: [1], 1: [2, 0], 2: [3], 3: []})
    parts = [pickle.dumps(part, protocol) for part in (features[:3], labels[:3], features[3:], labels[3:], labels[:2])]
    return NEXT.join([pickle.dumps(graph, protocol), b"3\n", *parts])


def gltf_seed():
    def inline(data):
        return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"

    buffer = CORNERS.astype("<f4").tobytes() + bytes([0, 1, 2, 3])
    use = {"index": 0, "texCoord": 0, "extensions": {"KHR_texture_transform": {"scale": [1, 2], "rotation": 1}}}
    changes = {"count": 1, "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 0}}
    attributes = {"POSITION": 0, "TEXCOORD_0": 2, "COLOR_0": 3}
    return as_json(
        {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"children": [1], "rotation": [0, 0, 0, 1], "scale": [1, 2, -1]}, {"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": attributes, "indices": 1, "mode": 5, "material": 0}]}],
            "materials": [{"pbrMetallicRoughness": {"baseColorTexture": use}, "emissiveFactor": [1, 0, 0]}],
            "textures": [{"source": 0, "sampler": 0}],
            "samplers": [{"wrapS": 33071}],
            "images": [{"uri": inline(PNG)}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "sparse": changes},
                {"bufferView": 1, "componentType": 5121, "count": 4, "type": "SCALAR"},
                {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC2", "byteOffset": 4},
                {"bufferView": 0, "componentType": 5123, "count": 4, "type": "VEC4", "normalized": True},
            ],
            "bufferViews": [
                {"buffer": 0, "byteLength": 48, "byteStride": 12},
                {"buffer": 0, "byteOffset": 48, "byteLength": 4},
            ],
            "buffers": [{"uri": inline(buffer), "byteLength": len(buffer)}],
        }
    )


def ply_seed(encoding, elements, body):
    points = b"element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    return b"ply\nformat %b 1.0\n%b%bend_header\n%b" % (encoding, points, elements, body)


def cloud_seed(header, line):
    rows = ((x, y, x * y / 100) for x in range(10) for y in np.arange(10) * 1.1)
    return header + b"".join(line % row for row in rows)


POINTS = b"0 0 0\n1 0 0\n0 1 0\n0 0 1\n"
IMAGES = idx(np.arange(128, dtype=np.uint8).reshape(2, 8, 8)), idx(np.arange(2, dtype=np.uint8))
MATRIX = [50, 0, 31.5, 0, 50, 23.5, 0, 0, 1]
FACET = b"facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
VERTEX_TABLES = [
    b"1.5\n2\nNaN\n-4e2\n",
    b"Title\n\nvertex,depth,part\n1,0.5,arm\n0,1,arm\n2,,leg\n3,2,leg\n",
    b'\xef\xbb\xbfa;b\r\n1,5;"x y"\r\n2,5;007\r\n3;z\r\n4;z\r\n',
    b"# x y z w\n0 0 0 1\n1 0 0 2\n0 1 0 3\n0 0 1 4\n",
]
MARKUP = {"type": "Fiducial", "coordinateSystem": "RAS", "measurements": []}
CONTROL_POINTS = [{"label": "a", "position": [1, 2, 3], "description": "b"}, {"positionStatus": "undefined"}]

TARGETS = {
    "obj": Target(
        mesh_in("a.obj"),
        [
            b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 1\nvn 0 0 1\nf 1/1/1 2/1/1 -1/-1/-1\n",
            samples.POLYPAINT.encode(),
            *awkward("obj_[clnp]*.obj"),
        ],
        "v vt vn f l p o g s usemtl mtllib / // \\ #faces: #MRGB",
    ),
    "mtl": Target(
        materials,
        [
            b"newmtl a\nKd 1 .5 0\nd 0.5\nmap_Kd -s 2 2 1 -o 0.5 0 -clamp on a.png\nmap_d a.png\n",
            b"# Blender\nnewmtl a\nNs 250\nKa 1 1 1\nillum 3\nnewmtl b\nmap_Ns a.png\nmap_refl a.png\nmap_Ks b.png\n",
            b'newmtl b\nKe 1 1 1\nPm 1\nPr 0.5\nmap_Bump -bm 2 "maps\\A.PNG"\nnewmtl a\nKd 1\n',
        ],
        "newmtl Kd Ke Pm Pr d map_Kd map_Ke map_Pr map_ao norm bump map_Ns refl Ns illum "
        "-s -o -t -mm -bm -clamp -imfchan a.png",
    ),
    "ply": Target(
        mesh_in("a.ply"),
        [
            ply_seed(b"ascii", b"element face 1\nproperty list uchar int vertex_indices\n", POINTS + b"4 0 1 2 3\n"),
            ply_seed(
                b"binary_little_endian",
                b"element tristrips 1\nproperty list int int vertex_indices\n",
                CORNERS.astype("<f4").tobytes() + struct.pack("<6i", 5, 0, 1, 2, 3, -1),
            ),
            samples.ARTEC.encode(),
            *awkward("ply_*.ply"),
        ],
        "ascii binary_big_endian element vertex face tristrips property list char uchar short ushort int uint float "
        "double nx ny nz red green blue alpha s t texcoord texnumber comment TextureFile end_header",
    ),
    "off": Target(
        mesh_in("a.off"),
        [b"OFF\n4 2 0\n" + POINTS + b"3 0 1 2\n4 0 1 2 3 255 0 0\n", *awkward("off_[cnp]*.off", "OFF_*")],
        "OFF COFF NOFF STOFF STCNOFF 4OFF nOFF BINARY",
    ),
    "stl": Target(
        mesh_in("a.stl"),
        [
            b"solid a\n" + 2 * FACET + b"endsolid a\n",
            bytes(80) + b"\1\0\0\0" + CORNERS.astype("<f4").tobytes() + b"\0\0",
        ],
        "solid endsolid facet endfacet normal outer loop endloop vertex",
    ),
    "gltf": Target(
        mesh_in("a.glb"),
        [gltf_seed(), as_json(samples.rigged_gltf()), as_json(samples.meshopt_gltf()), *awkward("*.glb")],
        "matrix translation scene children extensionsRequired normalTexture occlusionTexture baseColorFactor alphaMode "
        "bufferView byteOffset byteStride sparse normalized uri offset strength mode name SCALAR VEC4 MAT4 5120 5125 "
        "skin joints weights targets JOINTS_1 WEIGHTS_1 _ID filter count",
    ),
    "draco": Target(mesh_in("a.gltf"), [as_json(samples.draco_gltf())], "indices normalized mode POSITION", trials=4),
    "fbx": Target(
        mesh_in("a.fbx"), [samples.fbx(PNG).encode()], "Mesh LodGroup ByVertex AllSame Direct OO OP", trials=4
    ),
    "xyz": Target(
        one_of(mesh_in("a.xyz"), mesh_in("a.vert", "a.tri")),
        seeds_of(
            [cloud_seed(b"", b"%g %g %g 0 0 1\n"), cloud_seed(b"100\n//X,Y,Z (m),R,G,B\n", b"%g,%g,%g,255,0,9\n")],
            [POINTS + NEXT + b"1 2 3\n1 3 4\n"],
        ),
        "x y z nx ny nz red green blue id intensity #N/A",
    ),
    "intrinsics": Target(
        one_of(camera_in("a.json"), camera_in("a.txt")),
        seeds_of(
            [
                as_json({"fx": 50, "fy": 50, "cx": 31.5, "cy": 23.5, "depth_scale": 1000, "near": 0.1, "far": 4}),
                as_json({"width": 64, "height": 48, "depth": {"K": {"data": MATRIX}, "depth_unit": "mm"}}),
            ],
            [b"Camera\n[50 0 31.5]\n[0 50 23.5]\n[0 0 1]\n"],
        ),
        "ppx ppy intrinsic_matrix camera_matrix depth_units color width height distortion coeffs model",
    ),
    "lists": Target(
        one_of(map_in("a.txt", "a.txt.json"), map_in("a.map"), map_in("a.vts"), pair_list, landmark_pairs),
        seeds_of(
            [b"map\n0\n1\n-1\n3\n" + NEXT + b'{"digest": ""}', b"0,1\n1,0\n2,2\n3,3\n" + NEXT + b"{}"],
            [b"4 3 2 1 # from one\n"],
            [b"1.0e0\n2\n3\n4\n"],
            [b"source,target\ncat.ply,dog\n", b'dog\t"a b" # note\n'],
            [b"name,a,b\ntip,0,1\ntoe,2,3\n", b"1 0 0 0 1 0 0\n2 0 1 0 0 0 1\n", b"other,mesh,note\n0,1,3\n"],
        ),
        "cat dog name id source target mesh other x y z meshes format version",
    ),
    "tables": Target(
        one_of(
            vertex_table("a.csv", False),
            vertex_table("a.txt", True),
            landmarks_in("a.csv", landmark_table),
            graph_tables,
        ),
        seeds_of(
            VERTEX_TABLES,
            VERTEX_TABLES,
            [
                b"Skull\nlabel,r,a,s,defined,confidence\ntip,1,2,3,1,0.5\ntoe,NA,NA,NA,0,0\nTotal,1,2,3\n",
                b"1\t0,5\t2\t3\n2\t4\t5\t6\n",
            ],
            [
                NEXT.join([b"node,a\nm,1\nn,2\no,0\n", b"source target weight\nm n 2\nn o 1\n", b"m\tx\nn\ty\n"]),
                NEXT.join([b",0,1\n0,1,2\n1,3,4\n", b"0 1\n", b"id\tclass\tsplit\n0\ta\ttrain\n1\tb\ttrain\n"]),
            ],
        ),
        "vertex index node label class split source target weight train val test x y z l p s defined mean NA Unnamed:0",
    ),
    "slicer": Target(
        one_of(landmarks_in("a.fcsv", read_fcsv), landmarks_in("a.mrk.json", read_markups_json)),
        seeds_of(
            [
                b"# Markups fiducial file version = 5.0\n# CoordinateSystem = LPS\n"
                b'1,1,2,3,0,0,0,1,1,1,0,"a,b",confidence 0.5,node,2,0\n2,0,0,0,0,0,0,1,1,1,0,c,,,0,0\n',
                b"tip,1,2,3,1,1\n",
            ],
            [as_json({"markups": [MARKUP | {"controlPoints": CONTROL_POINTS}, {"controlPoints": CONTROL_POINTS}]})],
        ),
        "RAS LPS Curve Plane position positionStatus defined controlPoints associatedNodeID",
    ),
    "landmarks": Target(
        one_of(*(landmarks_in(f"a.{end}", landmarks_of_a) for end in ("tps", "nts", "pts", "pp", "txt"))),
        seeds_of(
            [b"LM3=1\n1 2 3\nID=b\nLM3=2\n1,5 2 3\n-1 -1 -1\nCURVES=1\nPOINTS=1\n4 5 6\nIMAGE=a.ply\nSCALE=0.5\n"],
            [
                b'"Skulls\n1 2L 6L 1 -9 DIM=3\na b\nx1 y1 z1 x2 y2 z2\n' + 4 * b"1 2 -9\n",
                b"1 2B 3 0\na 1 2 3 b 4 5 6\n",
            ],
            [b"Version 1.0\n2\nS000 1 2 3\nC000-001 9999 9999 9999\n"],
            [b'<!DOCTYPE PickedPoints><PickedPoints><point x="1" y="2" z="3" active="1" name="a"/></PickedPoints>'],
            [
                b"[individuals]\n2\n[landmarks]\n1\n[dimensions]\n3\n[names]\na\nb\n"
                b"[rawpoints]\n'#1\n1 2 3\n4 5 6\n[wireframe]\n1 1\n"
            ],
        ),
        "LM= LM3= OUTLINES= COMMENT= NA 9999 DIM=2 1E [labels] [polygons] templateName active",
    ),
    "idx": Target(
        one_of(images_in("train", ""), images_in("test", ".gz")),
        seeds_of([NEXT.join(IMAGES)], [NEXT.join(gzip.compress(part, mtime=0) for part in IMAGES)]),
    ),
    "planetoid": Target(
        planetoid,
        [planetoid_seed(2), planetoid_seed(4)],
        "f2 f8 i8 u8 b1 O8 c8 _shape data indices indptr list defaultdict",
    ),
}
