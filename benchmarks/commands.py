"""Races our svm-train and svm-predict against LIBSVM's as whole processes, and checks our commands
on the six figures of LIBSVM's practical guide. The exit status is 1 if a check fails.
"""

import argparse
import gzip
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

#: Each set's options. a9a has a test file of its own, and ijcnn1 predicts its training rows.
RACES = {"a9a": ("", "a9a.t"), "ijcnn1": ("-c 32 -g 2", "ijcnn1")}
TARGETS = {"svm-train": 15, "svm-predict": 20}
MIN_AGREEMENT = 0.999
#: Each set's tuned options, and its correct test rows when raw, scaled, and scaled and tuned.
GUIDE = {
    "svmguide1": ("-c 2 -g 2", (2677, 3846, 3875)),
    "svmguide3": ("-c 128 -g 0.125", (1, 5, 36)),
}


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def seconds(*command):
    """The best of the runs that fit in a second, and at least one."""
    times = []
    while sum(times) < 1:
        start = time.perf_counter()
        run(*command)
        times.append(time.perf_counter() - start)
    return min(times)


def race(name, arguments, scratch):
    """Print a row for each of the two commands, and return what failed."""
    options, test = RACES[name]
    for file in {name, test}:
        (scratch / file).write_bytes(gzip.decompress((arguments.data / f"{file}.gz").read_bytes()))
    programs = {
        "ours": lambda tool: [arguments.widestreet, tool],
        "theirs": lambda tool: [arguments.libsvm / tool],
    }
    # LIBSVM gets a cache that holds all it needs. Both predict with its model.
    stages = {
        "svm-train": lambda who: [*options.split(), "-m", "4000", scratch / name, scratch / who],
        "svm-predict": lambda who: [scratch / test, scratch / "theirs", scratch / f"{who}.out"],
    }
    failures = []
    for tool, words in stages.items():
        ours, theirs = (seconds(*program(tool), *words(who)) for who, program in programs.items())
        print(f"| {name} {options} | `{tool}` | {theirs:.1f} | {ours:.3f} | {theirs / ours:.0f}× |")
        if theirs / ours < TARGETS[tool]:
            failures.append(f"{name}: {tool} is not {TARGETS[tool]} times as fast")

    run(arguments.widestreet, "svm-predict", scratch / test, scratch / "ours", scratch / "own.out")
    own, ours, theirs = ((scratch / f"{it}.out").read_bytes() for it in ("own", "ours", "theirs"))
    same = [a == b for a, b in zip(own.split(), theirs.split(), strict=True)]
    print(f"{name}: the two models agree on {sum(same)} of {len(same)} rows", file=sys.stderr)
    if ours != theirs or sum(same) < MIN_AGREEMENT * len(same):
        failures.append(f"{name}: the predictions differ")
    return failures


def guide(name, arguments, scratch):
    """Print a set's three accuracies, and return what failed."""
    tuned, expected = GUIDE[name]
    raw = [arguments.data / name, arguments.data / f"{name}.t"]
    scaled = [scratch / "train", scratch / "test"]
    for flag, source, target in zip(("-s", "-r"), raw, scaled, strict=True):
        target.write_text(run(arguments.widestreet, "svm-scale", flag, scratch / "ranges", source))
    cells, failures = [], []
    for (train, test), options, correct in zip(
        (raw, scaled, scaled), ("", "", tuned), expected, strict=True
    ):
        run(arguments.widestreet, "svm-train", *options.split(), train, scratch / "model")
        line = run(arguments.widestreet, "svm-predict", test, scratch / "model", scratch / "out")
        found = re.search(r"\S+% \((\d+)/\d+\)", line)
        cells.append(found[0])
        if abs(int(found[1]) - correct) > 1:
            failures.append(f"{name}: {found[1]} rows are right, and in the guide {correct}")
    print(f"| {name} | {' | '.join(cells)} |")
    return failures


def main():
    names = [*RACES, *GUIDE]
    parser = argparse.ArgumentParser("python -m benchmarks.commands", description=__doc__)
    parser.add_argument("data", type=lambda it: Path(it) / "libsvm", help="the data folder")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--libsvm", type=Path, default="/usr/bin", help="its programs' folder")
    own = Path(sysconfig.get_path("scripts")) / "widestreet"
    parser.add_argument("--widestreet", type=Path, default=own, help="our program")
    arguments, failures = parser.parse_args(), []
    tables = [
        (race, RACES, ["Data", "Command", "LIBSVM, s", "widestreet, s", "Speed-up"]),
        (guide, GUIDE, ["Set", "Raw", "Scaled", "Scaled and tuned"]),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for measure, cases, titles in tables:
            if chosen := [name for name in cases if name in arguments.only]:
                print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
            for name in chosen:
                failures += measure(name, arguments, Path(scratch))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
