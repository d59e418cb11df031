"""Small files that claim, or unpack to, more than any machine should be asked to hold."""

import base64
import io
import json
import struct
import zlib

import h5py
import numpy as np

BILLION = 10**9
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
PLY = (
    "ply\nformat {} 1.0\n{}element vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
    "element face {}\nproperty list uint int vertex_indices\nend_header\n"
)
LEGACY_VTK = "# vtk DataFile Version 3.0\nbomb\nASCII\nDATASET POLYDATA\nPOINTS {} float\n0 0 0 1 0 0 0 1 0\n"


def png(width, height, bits=1):
    """The header of a grey image, and a little of its data."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(1000))) + chunk(b"IEND", b"")


def inline(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def gltf(rows=3, accessor=None, primitives=1, nodes=None, roots=(0,), **more):
    """A mesh of so many primitives, each a strip over the same `rows` vertices."""
    positions = {"bufferView": 0} if accessor is None else accessor
    primitive = {"attributes": {"POSITION": 0}, "mode": 5} | ({"material": 0} if "materials" in more else {})
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": inline(bytes(12 * rows)), "byteLength": 12 * rows}],
        "bufferViews": [{"buffer": 0, "byteLength": 12 * rows}],
        "accessors": [{"type": "VEC3", "componentType": 5126, "count": rows} | positions],
        "meshes": [{"primitives": [primitive] * primitives}],
        "nodes": nodes or [{"mesh": 0}],
        "scenes": [{"nodes": list(roots)}],
    }
    return json.dumps(document | more)


def textured_gltf(uri):
    material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
    return gltf(materials=[material], textures=[{"source": 0}], images=[{"uri": uri}])


def vtp(points, blocks, appended=False):
    """One polygon, whose corners are said to fill so many compressed blocks of a megabyte."""
    header = base64.b64encode(struct.pack("<3I", blocks, 2**20, 0) + bytes(24)).decode()
    place = 'format="appended" offset="0">' if appended else f'format="binary">{header}'
    return (
        '<VTKFile type="PolyData" byte_order="LittleEndian" compressor="vtkZLibDataCompressor"><PolyData>'
        f'<Piece NumberOfPoints="{points}" NumberOfPolys="1"><Polys><DataArray type="Int64" Name="connectivity" {place}'
        "</DataArray></Polys></Piece></PolyData>"
        + (f'<AppendedData encoding="base64">_{header}</AppendedData>' if appended else "")
        + "</VTKFile>"
    )


def fbx(count):
    """A binary file with one compressed array of so many doubles, of which it holds few."""
    packed = zlib.compress(bytes(1000))
    array = b"d" + struct.pack("<3I", count, 1, len(packed)) + packed
    start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
    end = len(start) + 3 * 13 + len(b"ObjectsGeometryVertices") + len(array)
    nodes = [(b"Objects", 0, b""), (b"Geometry", 0, b""), (b"Vertices", 1, array)]
    return start + b"".join(struct.pack("<3IB", end, n, len(data), len(name)) + name + data for name, n, data in nodes)


def instanced_fbx(vertices, nodes):
    shape = f"Vertices: *{3 * vertices} {{ a: {'0,' * (3 * vertices - 1)}0 }}\nPolygonVertexIndex: *3 {{ a: 0,1,-3 }}"
    models = "".join(f'Model: {node}, "Model::", "Mesh" {{ }}\n' for node in range(2, nodes + 2))
    links = "".join(f'C: "OO",{node},0\nC: "OO",1,{node}\n' for node in range(2, nodes + 2))
    objects = f'Objects: {{\nGeometry: 1, "Geometry::", "Mesh" {{\n{shape}\n}}\n{models}}}'
    return f"; FBX 7.4.0 project file\n{objects}\nConnections: {{\n{links}}}\n"


def mat(kind, rows, declared_bytes=None, padding=0):
    """A compressed variable of MATLAB's class `kind`, with its shape and without its values."""
    body = struct.pack("<4I4I2H4s", 6, 8, kind, 0, 5, 8, rows, 1, 1, 4, b"VERT")
    packed = zlib.compress(struct.pack("<II", 14, declared_bytes or len(body)) + body + bytes(padding))
    return b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed


def mat_7_3():
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        file.create_dataset("VERT", (3, BILLION), np.float64, compression="gzip")
    return b"MATLAB 7.3" + buffer.getvalue()[10:]


def bombs():
    """The contents of each file, and what its refusal must say; None for files that others lead to."""
    billion = "1,000,000,000 (vertices|triangles), and the limit is 50,000,000"
    sparse = {"count": 1, "indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0}}
    chain = [{"children": [node + 1]} for node in range(100_000)] + [{"mesh": 0}]
    doubling = [{"children": [node + 1] * 2} for node in range(60)] + [{"mesh": 0}]
    field = "POLYGONS 1 4\n3 0 1 2\nPOINT_DATA 3\nFIELD data 1\nvalues 1000 2000000 double\n0\n"
    three, many = ({"type": "VEC3", "componentType": 5126, "count": count} for count in (3, BILLION))
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}
    packed = {"buffer": 0, "byteLength": 36, "count": BILLION, "byteStride": 12, "mode": "ATTRIBUTES"}
    draco = {"attributes": {"POSITION": 0}, "extensions": {"KHR_draco_mesh_compression": {"bufferView": 0}}}
    three_points = PLY.format("ascii", "comment TextureFile side.png\n", 3, 1) + "0 0 0\n" * 3
    return {
        "vertices.off": (f"OFF\n{BILLION} 1 0\n0 0 0\n", billion),
        "faces.off": (f"OFF\n1 {BILLION} 0\n0 0 0\n", billion),
        "corners.off": (f"OFF\n1 1 0\n0 0 0\n{BILLION} 0 0 0\n", "declares 1e.09 corners"),
        "within_the_limit.off": ("OFF\n50000000 50000000 0\n0 0 0\n", "truncated"),
        "text.ply": (PLY.format("ascii", "", BILLION, 1) + "0 0 0\n", billion),
        "binary.ply": (PLY.format("binary_big_endian", "", 1, BILLION) + "\0" * 99, billion),
        "within_the_limit.ply": (PLY.format("binary_big_endian", "", 50_000_000, 1) + "\0" * 99, "truncated"),
        "list.ply": (PLY.format("binary_big_endian", "", 1, 1) + "\0" * 12 + "\x7f" * 16, "truncated"),
        "binary.stl": (bytes(80) + struct.pack("<I", BILLION) + bytes(50), billion),
        "count.xyz": (f"{BILLION}\n0 0 0\n1 0 0\n0 1 0\n", "truncated"),
        "polygon.obj": (TRIANGLE + "f" + " 1 2 3" * 20_000 + "\n", "60,000 corners in one polygon"),
        "accessor.gltf": (gltf(accessor={"bufferView": 0, "count": BILLION}), billion),
        "zeros.gltf": (gltf(accessor={"count": BILLION}), billion),
        "sparse.gltf": (gltf(accessor={"count": BILLION, "sparse": sparse}), billion),
        "sparse_within_the_limit.gltf": (gltf(accessor={"count": 49_000_000, "sparse": sparse}), "holds no data"),
        "instances.gltf": (gltf(50_000, nodes=[{"mesh": 0}] * 20_000, roots=range(20_000)), billion),
        "primitives.gltf": (gltf(50_000, primitives=20_000), billion),
        "both.gltf": (gltf(primitives=2000, nodes=[{"mesh": 0}] * 2000, roots=range(2000)), "placed primitives"),
        "gpu_instances.gltf": (
            gltf(nodes=[{"mesh": 0, "extensions": instancing}], accessors=[three, many]),
            "placed primitives",
        ),
        "meshopt.gltf": (
            gltf(bufferViews=[{"extensions": {"EXT_meshopt_compression": packed}}]),
            "unpacks to at least 12,000",
        ),
        "draco.gltf": (gltf(accessors=[many], meshes=[{"primitives": [draco]}]), billion),
        "arrays.gltf": ("[" * 10**6 + "]" * 10**6, "nested"),
        "objects.gltf": ('{"extras":' * 10**5 + "0" + "}" * 10**5, "nested"),
        "chain.gltf": (gltf(nodes=chain), "levels of nodes"),
        "cycle.gltf": (gltf(nodes=[{"children": [1]}, {"mesh": 0, "children": [0]}]), "more than once"),
        "doubling.gltf": (gltf(nodes=doubling), "more than once"),
        "legacy.vtk": (LEGACY_VTK.format(BILLION), billion),
        "field.vtk": (LEGACY_VTK.format(3) + field, "fits in memory|damaged"),
        "points.vtp": (vtp(BILLION, 1), billion),
        "inline.vtp": (vtp(3, 8000), "unpacks to 8,388,608,000 bytes"),
        "appended.vtp": (vtp(3, 8000, appended=True), "unpacks to 8,388,608,000 bytes"),
        "array.fbx": (fbx(BILLION // 4), "fits in memory|damaged"),
        "instances.fbx": (instanced_fbx(50_000, 2000), "unpacks to 2,400,"),
        "compressed.mat": (mat(6, BILLION // 2, declared_bytes=4 * BILLION), "unpacks to 4,000,000,008 bytes"),
        "understated.mat": (mat(6, BILLION, padding=10**7), "not of the size that it declares"),
        "cells.mat": (mat(1, BILLION), "fits in memory"),
        "hdf5.mat": (mat_7_3(), "unpacks to 24,000,000,000 bytes"),
        "depth.png": (png(60_000, 60_000, 16), "3,600,000,000 pixels, and the limit is 16,777,216"),
        "side.png": (png(60_000, 60_000), None),
        "side.mtl": ("newmtl a\nmap_Kd side.png\n", None),
        "texture.obj": (f"mtllib side.mtl\n{TRIANGLE}", "'side.png' has too many pixels"),
        "texture.ply": (three_points + "3 0 1 2\n", "'side.png' has too many pixels"),
        "texture.gltf": (textured_gltf(inline(png(16_385, 1))), "16,385 pixels along one side"),
    }
