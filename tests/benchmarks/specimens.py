"""Real bones, teeth, heads, animals and characters: meshcorr with default options, beside its peers.

Every result is kept in the work folder, so a run goes on where it stopped, and a peer never runs twice. meshcorr's are
kept under a digest of its code, and so are made again when that changes.
"""

import argparse
import hashlib
import json
import sys
import warnings
from pathlib import Path
from statistics import median

from measuring import print_header, print_row
from specimen_sets import HALVES, all_sets

import meshcorr
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning

WORK = Path("build/specimens")
TOOLS = {
    "meshcorr": "meshcorr",
    "icp": "ICP alone",
    "cpd": "ICP and `cpdalp`",
    "meshmonk": "ICP and `meshmonk`",
    "amberg": "ICP and `nricp_amberg`",
}


def run(data, work=WORK, sets=(), tools=tuple(TOOLS), half="held-out", count=None, label=None):
    known, label = all_sets(data, work), label or code_digest()
    if unknown := sorted({*sets} - {*known}) + sorted({*tools} - {*TOOLS}):
        raise MeshcorrError(
            f"unknown: {', '.join(unknown)}; the sets are {','.join(known)}, and the tools {','.join(TOOLS)}"
        )
    for name in sets or known:
        if missing := [folder for folder in known[name].needs if not folder.is_dir()]:
            yield name, f"not measured, as there is no {missing[0]}"
            continue
        cases = known[name].cases(half, count)
        for tool in (tool for tool in known[name].tools if tool in tools):
            out = work / name / (f"meshcorr-{label}" if tool == "meshcorr" else tool)
            records = {case: record_of(known[name], tool, case, out) for case in cases}
            yield f"{name}, {len(cases)} {half}: {TOOLS[tool]}", summary(known[name], out, records)


def record_of(one_set, tool, case, out):
    """The record is written last, so a result that has one is whole."""
    path = out / "records" / f"{case}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with warnings.catch_warnings(action="ignore", category=MeshcorrWarning):
                record = {"seconds": one_set.run(tool, case, out)}
        except MeshcorrError as error:
            record = {"refusal": str(error)}
        print(out, case, record, file=sys.stderr)
        path.with_suffix(".part").write_text(json.dumps(record))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())


def summary(one_set, out, records):
    seconds = {case: record["seconds"] for case, record in records.items() if "seconds" in record}
    refused = [case for case in records if case not in seconds]
    figures = list(one_set.figures(out, list(seconds), refused))
    figures += [f"{len(refused)} refused"] if refused else []
    figures += [f"{median(seconds.values()):.1f} CPU s each"] if seconds else []
    return "; ".join(figures)


def code_digest():
    files = sorted(path for path in Path(meshcorr.__file__).parent.rglob("*") if path.suffix in (".py", ".model"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:8]


def main():
    def names(text):
        return text.replace(",", " ").split()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets: mice/, femora/ and so on")
    parser.add_argument("--work", type=Path, default=WORK, help=f"where results are kept (default: {WORK})")
    parser.add_argument("--sets", type=names, default=(), help=f"some of {','.join(all_sets(WORK, WORK))}")
    parser.add_argument("--tools", type=names, default=tuple(TOOLS), help=f"some of {','.join(TOOLS)}")
    parser.add_argument("--half", choices=HALVES, default="held-out", help="choose settings on the tuning half only")
    parser.add_argument("--count", type=int, help="how many cases of each set, in place of a handful")
    parser.add_argument("--label", help="keep meshcorr's results under this name, or show those kept under it")
    options = parser.parse_args()
    print_header("Set and tool", "Result")
    try:
        for row in run(**vars(options)):
            print_row(*row)
    except MeshcorrError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
