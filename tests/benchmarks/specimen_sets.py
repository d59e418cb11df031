"""The sets of the specimens benchmark.

Each names the `cases` of a half, can `run` a tool on one so that the result is left in a folder, and gives the
`figures` of a folder. meshcorr sees each specimen turned, moved, rescaled and shuffled, and results are kept in the
file's own frame and numbering.
"""

import csv
import json
import re
import tempfile
import time
import zlib
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import trimesh
from rigs import like_bones, read_rigged
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from specimen_peers import PEERS, aligned, load

from meshcorr import workflows
from meshcorr.formats.meshes import read_mesh

HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
REFUSED_PAIR = 100


def seeded(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def sample(items, count):
    """At most `count`, evenly spread."""
    return [items[place] for place in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


def timed(work, *arguments, **options):
    """The result, and the CPU seconds of all threads."""
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


class Disguised:
    """A PLY file of a mesh in another pose, size and numbering, all of which its name decides."""

    def __init__(self, mesh, name):
        random, self._folder = seeded(name), tempfile.TemporaryDirectory()
        self.order = random.permutation(len(mesh.vertices))
        self._turn, self._scale = Rotation.random(rng=random), 10 ** random.uniform(-1, 1)
        self._center = np.nanmean(mesh.vertices, axis=0) + np.nanstd(mesh.vertices, axis=0) * random.normal(size=3)
        vertices = self._scale * self._turn.apply(np.array(mesh.vertices - self._center)[self.order])
        faces = random.permutation(np.argsort(self.order)[mesh.faces])
        self.path = Path(self._folder.name, f"{Path(name).name}.ply")
        trimesh.Trimesh(vertices, faces, process=False).export(self.path)

    def undone(self, points):
        return self._turn.apply(points / self._scale, inverse=True) + self._center


def read_points(path):
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    return {row[0]: np.array(row[1:4], float) for row in rows}


def write_points(path, names, points):
    rows = (",".join([name, *map(str, point)]) for name, point in zip(names, points, strict=True))
    path.write_text("\n".join(["name,x,y,z", *rows, ""]))


def raw(path):
    return trimesh.load_mesh(path, process=False)


def is_other_side(own, true):
    """Whether the mirror image of the (P, 3) landmarks `own` fits the `true` ones better than they do."""
    return bool(np.linalg.det((own - own.mean(axis=0)).T @ (true - true.mean(axis=0))) < 0)


def turned_over(vertices, expected, faces):
    """The share of `faces` whose normal is against the one that they have with the `expected` vertices."""
    ours, theirs = (trimesh.triangles.cross(points[faces]) for points in (vertices, expected))
    return float(((ours * theirs).sum(axis=1) < 0).mean())


class Landmarked:
    """Landmarks carried from one template, which is the specimen of the tuning half that is nearest to the mean."""

    tools = ("cpd", "icp", "meshmonk", "meshcorr")

    def __init__(self, folder, template, unit, is_registered=False):
        self.folder, self.template, self.unit, self.is_registered = folder, template, unit, is_registered
        self.needs = [folder]

    def cases(self, half, count):
        names = sorted(path.stem for path in (self.folder / "shapes").glob("*.ply"))
        return sample([name for name in names[HALVES[half]] if name != self.template], count or 8)

    def _shape(self, name):
        return self.folder / "shapes" / f"{name}.ply"

    def run(self, tool, name, out):
        files = [self.folder / "landmarks" / f"{one}.csv" for one in (self.template, name)]
        given, truth = map(read_points, files)
        own, true = np.array(list(given.values())), np.array([truth[key] for key in given])
        is_mirrored, template = is_other_side(own, true), self._shape(self.template)
        if tool == "meshcorr":
            specimen, mirror = Disguised(raw(self._shape(name)), name), "yes" if is_mirrored else "no"
            (found,), seconds = timed(workflows.transfer, specimen.path, template, files[0], mirror=mirror)
            points, vertices = specimen.undone(found.positions), None
            if self.is_registered:
                vertices = specimen.undone(
                    workflows.register(specimen.path, template=template, mirror=mirror)[0].vertices
                )
        else:
            meshes = load(template), load(self._shape(name))
            (points, vertices), seconds = timed(by_peer, tool, *meshes, own, (own, true, is_mirrored))
        write_points(out / f"{name}.csv", given, points)
        if self.is_registered and vertices is not None:
            np.save(out / f"{name}.vertices.npy", vertices.astype(np.float32))
        return seconds

    def figures(self, out, done, refused):
        if not done:
            return
        score = self._score(out, done)
        yield f"{score.mean_error:.3g} mm" if self.unit == "mm" else f"{score.mean_share:.2%} of centroid size"
        if out.name != "cpd" and all(out.with_name("cpd").joinpath(f"{name}.csv").exists() for name in done):
            yield f"{score.mean_share / self._score(out.with_name('cpd'), done).mean_share:.2f} times `cpdalp`'s"
        if score.unplaced:
            yield f"{score.unplaced} landmarks without a position"
        if files := {name: path for name in done if (path := out / f"{name}.vertices.npy").exists()}:
            folds, areas = np.mean([self._registration(np.load(path), name) for name, path in files.items()], axis=0)
            yield f"{folds:.1%} of faces turned over, area {areas - 1:+.0%}"

    def _score(self, out, names):
        return workflows.evaluate_landmarks(self.folder, predicted=out, shapes=names).results[0].overall

    def _registration(self, vertices, name):
        """Skulls are so alike that the template, moved onto its registration, says which way a face should look."""
        template = raw(self._shape(self.template))
        if len(vertices) != len(template.vertices):
            template = load(self._shape(self.template))
        expected = trimesh.registration.procrustes(template.vertices, vertices)[1]
        area = trimesh.triangles.area(vertices[template.faces]).sum() / load(self._shape(name)).area
        return turned_over(vertices, expected, template.faces), area


def by_peer(tool, template, specimen, landmarks, start):
    matrix = aligned(template, specimen, *start)
    return PEERS[tool](template.apply_transform(matrix), trimesh.transform_points(landmarks, matrix), specimen)


def matched(source, target, mirror="no"):
    """Of two `Disguised` meshes, in their files' numbering: (V,) the target's vertex or -1, and the CPU seconds."""
    (found,), seconds = timed(workflows.match, source.path, target.path, mirror=mirror)
    return np.where(found.vertices < 0, -1, target.order[found.vertices])[np.argsort(source.order)], seconds


class Pairs:
    """Each shape of a half matched to the next, and scored by `eval`."""

    tools = ("meshcorr",)

    def __init__(self, folder, has_both_sides=False):
        self.folder, self.has_both_sides, self.needs = folder, has_both_sides, [folder]

    @cached_property
    def _files(self):
        files = [*self.folder.glob("shapes/*.ply"), *self.folder.glob("off/*.off")]
        return dict(sorted((path.stem, path) for path in files))

    def cases(self, half, count):
        names = list(self._files)[HALVES[half]]
        return sample(
            [f"{one}_to_{other}" for one, other in zip(names, names[1:] + names[:1], strict=True)], count or 5
        )

    def run(self, tool, case, out):
        names = case.split("_to_")
        mirror = "yes" if self.has_both_sides and self.handedness(*names) < 0 else "no"
        found, seconds = matched(*(Disguised(raw(self._files[name]), name) for name in names), mirror)
        np.save(out / f"{case}.npy", found)
        return seconds

    def handedness(self, *names):
        """From -1 to 1: whether near landmarks go the same way round each other on two shapes, seen from outside.

        Unlike a rigid fit, this holds however the fingers are bent.
        """
        points = [np.array(list(read_points(self.folder / "landmarks" / f"{name}.csv").values())) for name in names]
        near = KDTree(points[0]).query(points[0], k=range(2, 7))[1]
        turns = []
        for name, own in zip(names, points, strict=True):
            mesh = raw(self._files[name])
            arms = trimesh.unitize((own[near] - own[:, None]).reshape(-1, 3)).reshape(*near.shape, 3)
            normals = mesh.vertex_normals[KDTree(mesh.vertices).query(own)[1]]
            turns.append(np.einsum("pjki,pi->pjk", np.cross(arms[:, :, None], arms[:, None]), normals).ravel())
        return np.dot(*turns) / np.prod(np.linalg.norm(turns, axis=1))

    def figures(self, out, done, refused):
        errors = dict.fromkeys(refused, REFUSED_PAIR)
        if done:
            with tempfile.NamedTemporaryFile("w", suffix=".list") as pairs:
                print(*(case.replace("_to_", "\t") for case in done), sep="\n", file=pairs, flush=True)
                scored = workflows.evaluate(self.folder, maps=out, pairs=pairs.name, distance="dijkstra", index_base=0)
            errors |= {case: 100 * score.mean_error for case, score in scored.results[0].shapes.items()}
        yield f"{np.mean(list(errors.values())):.1f} ({', '.join(f'{errors[case]:.1f}' for case in sorted(errors))})"


class Species(Pairs):
    """Pairs across species, of the shapes whose names tell the species."""

    FAMILIES = ("cow", "hippo", "lion|cougar", "dog|wolf", "fox")

    def cases(self, half, count):
        family = {
            name: pattern
            for name in list(self._files)[HALVES[half]]
            for pattern in self.FAMILIES
            if re.search(pattern, name, re.IGNORECASE)
        }
        pairs = [f"{one}_to_{other}" for one in family for other in family if family[one] != family[other]]
        return sample(pairs, count or 8)


class Characters:
    """Characters that share joint names, each matched to one of its family from the tuning half."""

    tools = ("meshcorr",)
    TARGETS = (("Knight", "Rogue"), ("fox-dog", "fox-fox"), ("human-sintel", "human-"), ("men/Casual", "men/"))

    def __init__(self, folder):
        self.folder, self.needs = folder, [folder]
        self._read = cache(lambda name: read_rigged(folder / f"{name.replace('+', '/')}.glb"))

    def cases(self, half, count):
        names = [
            str(path.relative_to(self.folder).with_suffix(""))
            for inner in (".", "men")
            for path in sorted((self.folder / inner).glob("*.glb"))[HALVES[half]]
        ]
        families = (
            [f"{name}_to_{target}".replace("/", "+") for name in names if name.startswith(start) and name != target]
            for target, start in self.TARGETS
        )
        return [case for family in families for case in sample(family, count or 3)]

    def run(self, tool, case, out):
        found, seconds = matched(*(Disguised(self._read(name), name) for name in case.split("_to_")))
        np.save(out / f"{case}.npy", found)
        return seconds

    def figures(self, out, done, refused):
        shares = dict.fromkeys(refused, 0.0)
        for case in done:
            source, target = map(self._read, case.split("_to_"))
            is_right = like_bones(source, target, np.load(out / f"{case}.npy"))[source.faces].mean(axis=1)
            shares[case] = np.average(is_right, weights=trimesh.triangles.area(source.vertices[source.faces]))
        each = ", ".join(f"{case.split('_to_')[0].split('+')[-1]} {shares[case]:.0%}" for case in sorted(shares))
        yield f"{np.mean(list(shares.values())):.0%} of the area on the like bone ({each})"


class Heads:
    """ICT-FaceKit's whole head, in centimetres, registered onto the remeshed skin of random people with expressions."""

    tools = ("icp", "meshmonk", "amberg", "meshcorr")
    FACE, SKIN = 6706, 11248  # the vertices below these
    EDGE = 0.3
    EXPRESSIONS = 3

    def __init__(self, folder, work):
        self.folder, self._work, self.needs = folder, work, [folder]
        self.template_file = folder / "generic_neutral_mesh.obj"

    @cached_property
    def template(self):
        return read_mesh(self.template_file)

    @cached_property
    def indices(self):
        return json.loads((self.folder / "vertex_indices.json").read_text())

    @cached_property
    def skin_faces(self):
        return self.template.faces[(self.template.faces < self.SKIN).all(axis=1)]

    @cached_property
    def _identities(self):
        return np.stack([self._offsets(f"identity{mode:03}") for mode in range(100)])

    def _offsets(self, name):
        return read_mesh(self.folder / f"{name}.obj").vertices - self.template.vertices

    def cases(self, half, count):
        return [f"head{seed}" for seed in range(1000)[HALVES[half]][: count or 4]]

    def person(self, name):
        """(V, 3) the true vertices, and the skin that the tools are given. They are kept, as remeshers change."""
        if not (path := self._work / f"{name}.npz").exists():
            import pymeshlab

            random = seeded(name)
            true = self.template.vertices + np.tensordot(random.normal(size=100), self._identities, 1)
            moving = [one for one in self.indices["expressions"] if not one.startswith(("eyeLook", "mouthClose"))]
            for expression in random.choice(moving, self.EXPRESSIONS, replace=False):
                true += random.uniform(0.3, 0.8) * self._offsets(expression)
            meshes = pymeshlab.MeshSet()
            meshes.add_mesh(pymeshlab.Mesh(true[: self.SKIN], self.skin_faces))
            meshes.meshing_isotropic_explicit_remeshing(
                iterations=5, targetlen=pymeshlab.PureValue(self.EDGE), featuredeg=180, checksurfdist=False
            )
            skin = meshes.current_mesh()
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, true=true, vertices=skin.vertex_matrix(), faces=skin.face_matrix())
        with np.load(path) as stored:
            return stored["true"], trimesh.Trimesh(stored["vertices"], stored["faces"], process=False)

    def run(self, tool, name, out):
        true, skin = self.person(name)
        if tool == "meshcorr":
            specimen = Disguised(skin, name)
            (found,), seconds = timed(workflows.register, specimen.path, template=self.template_file)
            vertices = specimen.undone(found.vertices)
        else:  # MeshMonk and Amberg's method want one sheet, so the peers get the template's skin alone
            template = trimesh.Trimesh(self.template.vertices[: self.SKIN], self.skin_faces, process=False)
            marks = self.indices["idx_to_landmark_verts"]
            own = np.array(template.vertices[marks])
            (_, vertices), seconds = timed(by_peer, tool, template, skin, own, (own, true[marks]))
            vertices = template.vertices if vertices is None else vertices
        np.save(out / f"{name}.npy", np.asarray(vertices, np.float32))
        return seconds

    def figures(self, out, done, refused):
        found = [(np.load(out / f"{name}.npy"), self.person(name)[0]) for name in done]
        if not found:
            return
        errors = [10 * np.linalg.norm(ours[: self.FACE] - true[: self.FACE], axis=1).mean() for ours, true in found]
        yield f"face {np.mean(errors):.2f} mm"
        yield f"{np.mean([turned_over(*pair, self.skin_faces) for pair in found]):.2%} of the skin's faces turned over"
        with suppress(IndexError):  # only the skin was registered
            yield f"{np.mean([turned_over(*pair, self.template.faces) for pair in found]):.2%} of all"


class FaceScan:
    """Five of the ICT head's landmarks carried to MeshMonk's demo scan, which is in millimetres and in no half."""

    tools = ("cpd", "icp", "meshmonk", "meshcorr")
    OF_THE_68 = (39, 42, 30, 48, 54)  # the inner corners of the eyes, the tip of the nose, the corners of the mouth
    REACH = 15

    def __init__(self, folder, heads):
        self.folder, self._heads, self.needs = folder, heads, [folder, heads.folder]

    @cached_property
    def _true(self):
        return np.loadtxt(self.folder / "DemoFaceLandmarks.csv", delimiter=",")

    def cases(self, half, count):
        return ["DemoFace_10K"]

    def run(self, tool, name, out):
        heads, scan = self._heads, read_mesh(self.folder / f"{name}.obj")
        own = heads.template.vertices[np.take(heads.indices["idx_to_landmark_verts"], self.OF_THE_68)]
        if tool == "meshcorr":
            specimen = Disguised(scan, name)
            write_points(given := specimen.path.with_name("given.csv"), map(str, self.OF_THE_68), own)
            (found,), seconds = timed(workflows.transfer, specimen.path, heads.template_file, given)
            points = specimen.undone(found.positions)
        else:  # they take the two for the same part of the head, so they get the faces alone, without shoulders
            face = heads.skin_faces[(heads.skin_faces < heads.FACE).all(axis=1)]
            template = trimesh.Trimesh(heads.template.vertices[: heads.FACE], face, process=False)
            start = trimesh.registration.procrustes(own, self._true, reflection=False)[0]
            gaps = KDTree(trimesh.transform_points(template.vertices, start)).query(scan.vertices)[0]
            specimen = trimesh.Trimesh(scan.vertices, scan.faces[(gaps < self.REACH)[scan.faces].all(axis=1)])
            specimen.remove_unreferenced_vertices()
            (points, _), seconds = timed(by_peer, tool, template, specimen, own, (own, self._true))
        np.save(out / f"{name}.npy", points)
        return seconds

    def figures(self, out, done, refused):
        for name in done:
            errors = np.linalg.norm(np.load(out / f"{name}.npy") - self._true, axis=1)
            if (is_placed := np.isfinite(errors)).any():
                yield f"{errors[is_placed].mean():.1f} mm"
            if not is_placed.all():
                yield f"{(~is_placed).sum()} landmarks without a position"


def all_sets(data, work):
    heads = Heads(data / "ict", work / "ict" / "people")
    classes = ("people", "quadrupeds", "hands", "busts", "teddies", "birds", "fish")
    return {
        "mice": Landmarked(data / "mice", "B6CBAF1", "mm", is_registered=True),
        "femora": Landmarked(data / "femora", "z049_R", "mm"),
        "teeth": Landmarked(data / "teeth", "w20", "centroid size"),
        "ict": heads,
        "face_scan": FaceScan(data / "face_scan", heads),
        **{name: Pairs(data / name, has_both_sides=name == "hands") for name in classes},
        "smal_r": Species(data / "smal_r"),
        "characters": Characters(data / "characters"),
    }
