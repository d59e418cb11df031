"""Fuzz the parsers with atheris, each for so many seconds of CPU time: `make fuzz`.

FOLDER keeps each target's corpus, and each distinct finding with its traceback. Exits with 1 if there are findings.
"""

import argparse
import hashlib
import importlib
import inspect
import json
import os
import pkgutil
import resource
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from random import Random

import atheris

import meshcorr.formats
from tests.fuzz.targets import TARGETS
from tests.fuzz.trials import WORDS, attempt, mutated

MOST_MEMORY = 2**31
MOST_SECONDS = 2  # of CPU time for one input, so that a busy machine makes no findings
LONGEST_INPUT = 16384


class Hang(BaseException):
    pass


def instrument_formats():
    """Function by function, as numba cannot compile what atheris has changed."""
    for found in pkgutil.walk_packages(meshcorr.formats.__path__, "meshcorr.formats."):
        if found.name.endswith("_child") or ".export" in found.name:
            continue
        module = importlib.import_module(found.name)
        own = [item for item in vars(module).values() if getattr(item, "__module__", None) == found.name]
        for item in [*own, *(member for kind in own if inspect.isclass(kind) for member in vars(kind).values())]:
            if inspect.isfunction(item) and item.__code__.co_filename == module.__file__:
                atheris.instrument_func(item)


def record(folder, name, data, kind, details):
    path = folder / "findings" / name / kind
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(details, errors="backslashreplace")


def kind_of(error):
    """One name for all inputs that fail in the same way at the same line."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if f"{os.sep}meshcorr{os.sep}formats" in frame.filename][-1:] or frames[-1:]
    line = "" if isinstance(error, Hang) else last[0].line
    digest = hashlib.sha256(f"{last[0].name} {line}".encode()).hexdigest()[:6]
    return f"{type(error).__name__}-{Path(last[0].filename).stem}-{digest}"


def timed_attempt(target, work, data):
    def interrupt(*_):
        raise Hang

    signal.signal(signal.SIGPROF, interrupt)
    for seconds in (30 * MOST_SECONDS, MOST_SECONDS):  # the first may have to compile a kernel
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            attempt(target, work, data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() - started < MOST_SECONDS:
            return


def fuzz(name, folder, seconds, work):
    """Never returns. `work` holds the current input and the tally, for the parent to read should this process die."""
    target, corpus, files = TARGETS[name], folder / "corpus" / name, work / "files"
    corpus.mkdir(parents=True, exist_ok=True)
    files.mkdir()
    instrument_formats()
    for place, seed in enumerate(target.seeds):
        (corpus / f"seed{place}").write_bytes(seed)
        attempt(target, files, seed)
    words = ("".join(f"\\x{byte:02x}" for byte in word) for word in WORDS + target.words.encode().split())
    (work / "words").write_text("".join(f'"{word}"\n' for word in words if 0 < len(word) < 256))
    started, runs = time.process_time(), 0
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (int(started + seconds) + 60 * MOST_SECONDS,) * 2)  # for a hang in C
    current = os.open(work / "current", os.O_WRONLY | os.O_CREAT)

    def test(data):
        nonlocal runs
        os.ftruncate(current, os.pwrite(current, data, 0))
        try:
            timed_attempt(target, files, data)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            record(folder, name, data, kind_of(error), traceback.format_exc())
        runs, spent = runs + 1, time.process_time() - started
        if runs % 100 == 1 or spent > seconds:
            (work / "tally").write_text(json.dumps([spent, runs]))
        if spent > seconds:
            os._exit(0)

    def mutate(data, most, seed):
        return atheris.Mutate(data, most) if seed % 3 else mutated(target, data, Random(seed))[:most]

    options = [f"-dict={work / 'words'}", f"-max_len={LONGEST_INPUT}", f"-artifact_prefix={work}/", "-timeout=86400"]
    atheris.Setup([name, str(corpus), "-rss_limit_mb=0", *options], test, custom_mutator=mutate)
    atheris.Fuzz()


def fuzz_in_child(name, folder, seconds):
    """Adds the seconds and the runs to the target's tally, which it returns. A crash is a finding."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
    environment = os.environ | threads | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(folder / "kernels")}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        command = [sys.executable, __file__, name, f"--folder={folder}", f"--seconds={seconds}", f"--work={work}"]
        child = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        (folder / f"{name}.log").write_text(child.stderr)
        if not (work / "tally").exists():
            sys.exit(f"{name} did not start:\n{child.stderr[-3000:]}")
        if child.returncode:
            record(folder, name, (work / "current").read_bytes(), f"exit{child.returncode}", child.stderr[-3000:])
        spent, runs = json.loads((work / "tally").read_text())
    path = folder / f"{name}.json"
    tally = json.loads(path.read_text()) if path.exists() else {"seconds": 0, "runs": 0}
    tally = {"seconds": tally["seconds"] + spent, "runs": tally["runs"] + runs}
    path.write_text(json.dumps(tally))
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=" ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"))
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    if options.work:
        fuzz(options.targets[0], options.folder, options.seconds, options.work)
    options.folder.mkdir(parents=True, exist_ok=True)
    has_findings = False
    for name in options.targets:
        tally = fuzz_in_child(name, options.folder.resolve(), options.seconds)
        findings = sorted((options.folder / "findings" / name).glob("*.txt"))
        print(
            f"{name}: {tally['seconds']:.0f} s, {tally['runs']} runs, {len(findings)} findings", *findings, sep="\n  "
        )
        has_findings |= bool(findings)
    sys.exit(has_findings)


if __name__ == "__main__":
    main()
