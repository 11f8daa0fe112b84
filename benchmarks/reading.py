"""Races the reader against pandas and scikit-learn's loader, and times the command's start.

python -m benchmarks.reading DATA_FOLDER
"""

import argparse
import csv
import gzip
import multiprocessing
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

ROOT = Path(__file__).parent.parent
READER = ROOT / "target/release/examples/read"
#: How many times faster than its peer the reader must be.
GOALS = {"pandas": 1, "scikit-learn": 5}
PROCESSES = 3


def cases(data, scratch):
    """Yield a name, a file, the peer that reads it and the options which that peer needs."""

    def unpacked(name, copies=1):
        content = (data / name).read_bytes()
        path = scratch / Path(name).name.removesuffix(".gz")
        path.write_bytes(copies * (gzip.decompress(content) if name.endswith(".gz") else content))
        return path

    def written(frame, ending="\n", **dialect):
        path = scratch / "written.csv"
        path.write_text(frame.to_csv(index=False, **dialect).replace("\n", ending))
        return path

    yield "penguins", unpacked("tables/penguins.csv"), "pandas", {}
    yield "winequality-red", unpacked("tables/winequality-red.csv"), "pandas", {"sep": ";"}
    yield "bank (quoted text)", unpacked("tables/bank.csv"), "pandas", {"sep": ";"}
    yield "housing", unpacked("tables/housing.csv.gz"), "pandas", {}
    yield "usps (256 columns)", unpacked("tables/usps.csv.gz"), "pandas", {}
    yield "covtype (integers)", unpacked("tables/covtype_50k.csv.gz"), "pandas", {}
    yield "covtype, gzipped", data / "tables/covtype_50k.csv.gz", "pandas", {}
    adult = {"header": None, "skipinitialspace": True}
    yield "adult × 20 (mixed)", unpacked("tables/adult.data.gz", 20), "pandas", adult

    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(200_000, 10))).add_prefix("x")
    yield "17-digit numbers", written(numbers), "pandas", {}
    european = {"sep": ";", "decimal": ","}
    yield "decimal commas", written(numbers.round(4), **european), "pandas", european
    untidy = numbers.round(4).assign(
        name=[f'the "{row}", again' for row in range(len(numbers))], kind="a"
    )
    path = written(untidy, ",\r\n\r\n", quoting=csv.QUOTE_ALL)
    yield "all quoted, escapes, blank rows", path, "pandas", {}

    for name in ("heart_scale", "svmguide1", "a9a.gz", "ijcnn1.gz", "news20_counts.gz"):
        yield name.removesuffix(".gz"), unpacked(f"libsvm/{name}"), "scikit-learn", {}


def time_peer(path, peer, options, times):
    def once():
        started = time.perf_counter()
        table = pd.read_csv(path, **options) if peer == "pandas" else load_svmlight_file(path)[0]
        return table.shape[0], time.perf_counter() - started

    return [once() for _ in range(times)]


def time_ours(path, times):
    lines = subprocess.check_output([READER, path, str(times)], text=True).splitlines()
    return [(int(rows), float(seconds)) for rows, seconds in map(str.split, lines)]


def race(path, peer, options):
    """Return our times and the peer's: the first reading in a process, and the best of all."""
    times = 10 if path.stat().st_size < 1e6 else 2
    ours, theirs = [], []
    for _ in range(PROCESSES):
        ours.append(time_ours(path, times))
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            theirs.append(pool.apply(time_peer, (path, peer, options, times)))
    runs = np.array([ours, theirs])
    assert len(np.unique(runs[..., 0])) == 1, f"the two read different rows of {path}"
    return runs[:, :, 0, 1].min(axis=1), runs[..., 1].min(axis=(1, 2))


def start_times(command):
    """Return the median seconds of the command and of an empty Python program."""

    def once(arguments):
        started = time.perf_counter()
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    programs = [command, "--version"], [sys.executable, "-c", ""]
    return np.median([[once(program) for program in programs] for _ in range(40)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    build = ["cargo", "build", "--release", "-p", "widestreet-io", "--example", "read"]
    subprocess.run(build, cwd=ROOT, check=True)
    multiprocessing.set_forkserver_preload(["pandas", "sklearn.datasets"])

    print("| File | MB | Peer | First reading, ms | Speed-up | Best reading, ms | Speed-up |")
    print("|---|--:|---|--:|--:|--:|--:|")
    has_passed = True
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, peer, options in cases(data, Path(scratch)):
            results = race(path, peer, options)
            cells = [f"{1e3 * ours:.3g} | {theirs / ours:.1f}×" for ours, theirs in results]
            size = path.stat().st_size / 1e6
            print(f"| {name} | {size:.2g} | {peer} | {' | '.join(cells)} |", flush=True)
            has_passed &= all(theirs >= GOALS[peer] * ours for ours, theirs in results)

    command, empty = start_times(Path(sys.executable).with_name("widestreet"))
    print(f"\n`widestreet --version`: {1e3 * command:.1f} ms; empty Python: {1e3 * empty:.1f} ms")
    return 0 if has_passed and command <= 2 * empty else 1


if __name__ == "__main__":
    sys.exit(main())
