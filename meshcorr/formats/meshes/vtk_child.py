"""A script for `read_in_child`: the points, cells, UVs and colours of a legacy VTK or a VTP file."""

import io
import re
import sys
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import VTK_CHAR, vtkLogger, vtkOutputWindow, vtkStringOutputWindow, vtkUnsignedCharArray


def main() -> None:
    # VTK reports bad data only in its log, and returns what it has read so far.
    log = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(log)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    reader = _reader(sys.stdin.buffer.read())
    reader.Update()
    if complaint := re.search(r"(?:ERROR|Warning): In .*\n(?:\w+ \(\w+\): )?(.*)", log.GetOutput()):
        sys.exit(re.sub(r"\s*(?:for|in) file:.*", "", complaint[1]))
    if reader.GetOutput() is None:
        sys.exit("no data set")
    archive = io.BytesIO()
    np.savez(archive, **_arrays(reader.GetOutput()))
    sys.stdout.buffer.write(archive.getbuffer())


def _reader(data: bytes) -> Any:
    if data.startswith(b"#"):
        from vtkmodules.vtkIOLegacy import vtkDataSetReader as Reader
    else:
        from vtkmodules.vtkIOXML import vtkXMLPolyDataReader as Reader

    reader = Reader()
    if data.startswith(b"#"):  # or it keeps only the first array of each kind
        for kind in ("Scalars", "ColorScalars", "Vectors", "Normals", "Tensors", "TCoords", "Fields"):
            getattr(reader, f"ReadAll{kind}On")()
    reader.ReadFromInputStringOn()
    reader.SetInputArray(numpy_to_vtk(np.frombuffer(data, np.int8), deep=True, array_type=VTK_CHAR))
    return reader


def _arrays(dataset: Any) -> dict[str, Any]:
    if not dataset.IsA("vtkPointSet"):
        sys.exit(f"{dataset.GetClassName()} is a volume; extract a surface from it")
    points, attributes = dataset.GetPoints(), dataset.GetPointData()
    arrays = {"vertices": vtk_to_numpy(points.GetData()) if points else np.empty((0, 3))}
    if (uvs := attributes.GetTCoords()) and uvs.GetNumberOfComponents() >= 2:
        arrays["uvs"] = vtk_to_numpy(uvs)[:, :2]
    for colors in (attributes.GetScalars(), *map(attributes.GetArray, ("RGBA", "RGB", "Colors"))):
        if colors and colors.GetNumberOfComponents() in (3, 4) and vtk_to_numpy(colors).dtype == np.uint8:
            arrays["colors"] = vtk_to_numpy(colors)
    if any(len(values) != len(arrays["vertices"]) for values in arrays.values()):
        sys.exit("the point data do not match the points")
    named = [array for array in map(attributes.GetArray, range(attributes.GetNumberOfArrays())) if array]
    named = [array for array in named if array.GetNumberOfTuples() == len(arrays["vertices"]) > 0]
    named = [array for array in named if array.GetName()]
    # VTK gives a name that is not UTF-8 as bytes.
    names = [name if isinstance(name := array.GetName(), str) else name.decode(errors="replace") for array in named]
    arrays["attribute_names"] = np.array(names, str)
    for place, array in enumerate(named):
        arrays[f"attribute_{place}"] = _numbers(array).reshape(len(arrays["vertices"]), -1)
    space = dataset.GetFieldData().GetAbstractArray("SPACE")
    has_space = space and space.IsA("vtkStringArray") and space.GetNumberOfValues()
    arrays["marks"] = np.array([f"SPACE={space.GetValue(0)}".encode()] if has_space else [], bytes)

    surface, file_numbers = (dataset, None) if dataset.IsA("vtkPolyData") else _outer_faces(dataset)
    for prefix, cells in (("", surface.GetPolys()), ("strip_", surface.GetStrips())):
        corners = vtk_to_numpy(cells.GetConnectivityArray())
        sizes = np.diff(vtk_to_numpy(cells.GetOffsetsArray()))
        if (sizes < 0).any() or sizes.sum() != len(corners):
            sys.exit("the cells' sizes do not match their indices")
        arrays[f"{prefix}corners"] = corners if file_numbers is None else file_numbers[corners]
        arrays[f"{prefix}sizes"] = sizes
    return arrays


def _numbers(array: Any) -> Any:
    if not array.IsA("vtkBitArray"):
        return vtk_to_numpy(array)
    unpacked = vtkUnsignedCharArray()
    unpacked.DeepCopy(array)
    return vtk_to_numpy(unpacked).copy()


def _outer_faces(grid: Any) -> tuple[Any, Any]:
    """A grid's surface, and the grid's number for each of its points."""
    from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

    if grid.IsA("vtkUnstructuredGrid") and grid.GetCells():
        corners = vtk_to_numpy(grid.GetCells().GetConnectivityArray())
        if ((corners < 0) | (corners >= grid.GetNumberOfPoints())).any():
            sys.exit("index out of range")
    extractor = vtkDataSetSurfaceFilter()
    extractor.SetInputData(grid)
    extractor.PassThroughPointIdsOn()
    extractor.Update()
    numbers = extractor.GetOutput().GetPointData().GetArray("vtkOriginalPointIds")
    return extractor.GetOutput(), vtk_to_numpy(numbers) if numbers else None


if __name__ == "__main__":
    main()
