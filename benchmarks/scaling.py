"""Measure the fits whose time is linear in the rows. Linux only.

Markdown tables go to standard output. The exit status is 1 if a fit in partitions misses the
objective of the fit in memory by more than its tolerance.
"""

import argparse
import json
import logging
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np

import widestreet
from benchmarks import race
from benchmarks.memory import MB, status_mb
from benchmarks.report import duration, markdown

ROWS, TEST_ROWS, LANDMARKS = 200_000, 20_000, 1000
CAP_MB = 64
TOL = 1e-4
failures = []


def generate(folder, rows=10 * ROWS + TEST_ROWS):
    from sklearn.datasets import make_classification
    from sklearn.preprocessing import scale

    settings = {"n_informative": 10, "n_clusters_per_class": 4, "flip_y": 0.02, "random_state": 0}
    x, y = make_classification(rows, 20, **settings)
    np.save(folder / "x.npy", scale(x))
    np.save(folder / "y.npy", y)


def read(folder, rows):
    return [np.array(np.load(folder / f"{name}.npy", mmap_mode="r")[rows]) for name in "xy"]


def difference(name, objective, reference):
    if (share := abs(objective / reference - 1)) > TOL:
        failures.append(f"{name}: the objective is off by {share:.0e}")
    return f"{share:.0e}"


def fit_landmarks(folder, rows, is_ours):
    from sklearn import kernel_approximation, pipeline, svm

    x, y = read(folder, slice(rows))
    gamma = 1 / (x.shape[1] * x.var())
    features = kernel_approximation.Nystroem(gamma=gamma, n_components=LANDMARKS, random_state=0)
    theirs = pipeline.make_pipeline(features, svm.LinearSVC())
    model = widestreet.NystroemSVC(n_components=LANDMARKS) if is_ours else theirs
    started = time.perf_counter()
    model.fit(x, y)
    seconds, peak = time.perf_counter() - started, status_mb("VmHWM")
    return {
        "Library": "widestreet" if is_ours else "scikit-learn",
        "Rows": f"{rows:,}",
        "Fit": duration(seconds),
        "The process's peak": f"{peak:,.0f} MB",
        "Accuracy": f"{model.score(*read(folder, slice(-TEST_ROWS, None))):.2%}",
    }


def landmarks(folder):
    runs = [(ROWS, True), (10 * ROWS, True), (ROWS, False)]
    return [race.isolated(fit_landmarks, folder, *run) for run in runs]


def train(path, flags, cap_mb=None):
    """Return the command's summary and its time. The system refuses it memory beyond the cap."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (cap_mb * MB,) * 2)

    command = [shutil.which("widestreet"), "train", path, "-o", path.with_suffix(".model")]
    command += ["--json", *flags.split(), *(["--memory", str(cap_mb)] if cap_mb else [])]
    started = time.perf_counter()
    output = subprocess.check_output(command, preexec_fn=cap if cap_mb else None)
    return json.loads(output), time.perf_counter() - started


def file(folder):
    import polars

    x, y = read(folder, slice(10 * ROWS))
    path, table = folder / "rows.csv", []
    polars.DataFrame(x).with_columns(y=y).write_csv(path, float_precision=4)
    for flags in ["--model linear-svc", "--model linear-svc --loss hinge", "--landmarks 100"]:
        (whole, whole_time), (capped, capped_time) = (
            train(path, flags, it) for it in (None, CAP_MB)
        )
        accuracies = (f"{it['held_out']['accuracy']:.2%}" for it in (whole, capped))
        table.append(
            {
                "Flags": f"`{flags}`",
                "File / cap": f"{path.stat().st_size / MB:.0f} / {CAP_MB} MB",
                "In memory": duration(whole_time),
                "Capped": duration(capped_time),
                "Objectives differ by": difference(flags, capped["objective"], whole["objective"]),
                "Held-out accuracies": ", ".join(accuracies),
            }
        )
    return table


def cluster(folder):
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    import widestreet.dask

    cases = [
        ("LinearSVC", {}, 10 * ROWS, 4),
        ("LinearSVC", {"loss": "hinge"}, 10 * ROWS, 4),
        ("NystroemSVC", {"n_components": 500}, 5 * ROWS, 4),
    ]
    table = [{"Model": f"`{getattr(widestreet, name)(**it)}`"} for name, it, _, _ in cases]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    local |= {"threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, **local) as machines, Client(machines) as client:
            client.run(lambda: import_module("widestreet.dask").__name__)
            for row, (name, settings, rows, blocks) in zip(table, cases, strict=True):
                y, length = read(folder, slice(rows))[1], rows // blocks
                x = da.map_blocks(
                    lambda block_id, n=length: read(
                        folder, slice(n * block_id[0], n * (block_id[0] + 1))
                    )[0],
                    chunks=((length,) * blocks, (20,)),
                    meta=np.empty((0, 0)),
                ).persist()
                y = da.from_array(y.astype(np.int8), chunks=length).persist()
                wait([x, y])
                started = time.perf_counter()
                model = getattr(widestreet.dask, name)(**settings).fit(x, y)
                row |= {"Rows": f"{rows:,}", "Blocks": str(blocks)}
                row[f"{workers} worker" + "s" * (workers > 1)] = time.perf_counter() - started
                if workers == 2:
                    whole = getattr(widestreet, name)(**settings).fit(*read(folder, slice(rows)))
                    objectives = model.report_.objective, whole.report_.objective
                    row["Speed-up"] = f"{row['1 worker'] / row['2 workers']:.2f}×"
                    row["Round trips"] = str(model.round_trips_)
                    row["Moved"] = f"{model.bytes_moved_ / MB:.3g} MB"
                    row["Objectives differ by"] = difference(name, *objectives)
    return [
        {key: duration(it) if "worker" in key else it for key, it in row.items()} for row in table
    ]


def main():
    parts = {part.__name__: part for part in (landmarks, file, cluster)}
    parser = argparse.ArgumentParser("python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        race.isolated(generate, Path(folder))
        for name in chosen:
            print(f"### {name.capitalize()}\n\n{markdown(parts[name](Path(folder)))}\n", flush=True)
    if failures:
        sys.exit("\n".join(["Failed checks:", *failures]))


if __name__ == "__main__":
    main()
