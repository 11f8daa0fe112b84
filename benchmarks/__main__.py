"""Race widestreet against its peers and check its answers.

Times go to standard error as they come, and Markdown tables to standard output.
"""

import argparse
import sys
from pathlib import Path

from benchmarks import guide, linear, memory, peak, race, reference, report
from benchmarks.cases import SKLEARN, SUITES
from benchmarks.contenders import OURS, OURS_AVX2

GUIDE = "svmguide1"


def parse_arguments():
    names = [*SUITES, *(case.name for suite in SUITES.values() for case in suite), GUIDE]
    names += linear.NAMES
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds libsvm/ and tables/")
    parser.add_argument(
        "--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names)
    )
    parser.add_argument(
        "--peers",
        choices=["quick", "all", "none"],
        default="quick",
        help="quick (the default) skips peers that are known to be slow on a case",
    )
    parser.add_argument("--avx2", action="store_true", help="also time ours with AVX2 forced")
    parser.add_argument("--memory", action="store_true", help="also measure our peak memory")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    return arguments


def log(name, message):
    print(f"{name:17} {message}", file=sys.stderr, flush=True)


def measure(case, arguments):
    problem = case.problem(arguments.data)

    def timed(contender):
        run = race.isolated(race.run, contender, problem)
        fit, predict = report.duration(run.fit), report.duration(run.predict)
        log(case.name, f"{contender:16} fit {fit:>8}   predict {predict:>8}")
        return run

    skipped = {"quick": case.slow, "all": (), "none": case.peers}[arguments.peers]
    ours = {name: timed(name) for name in ([OURS, OURS_AVX2] if arguments.avx2 else [OURS])}
    peers = {name: timed(name) for name in case.peers if name not in skipped}
    if SKLEARN in peers:
        reference.remember(problem, peers[SKLEARN].predictions)
    agreement = min(reference.agreement(problem, run.predictions) for run in ours.values())
    used = race.isolated(memory.measure, problem) if arguments.memory else None

    outcome = report.Outcome(case, ours, peers, agreement, used)
    log(case.name, f"KKT {outcome.violation:.2f} tol, agreement {agreement:.2%}")
    return outcome


def main():
    arguments = parse_arguments()
    print(f"The peak rate is {peak.rate() / 1e9:.0f} billion multiply-adds a second.\n")
    failures = []
    for suite, cases in SUITES.items():
        chosen = [case for case in cases if {suite, case.name} & set(arguments.only)]
        if outcomes := [measure(case, arguments) for case in chosen]:
            print(f"### {suite.capitalize()}\n\n{report.table(outcomes)}\n", flush=True)
            failures += [failure for outcome in outcomes for failure in outcome.failures()]
    failures += linear.main(arguments, log)
    if GUIDE in arguments.only:
        accuracy = guide.svmguide1_accuracy(arguments.data)
        print(f"`widestreet train` with default settings scores {accuracy:.2%} on svmguide1.t.")
        if accuracy < guide.MIN_ACCURACY:
            failures.append(f"{GUIDE}: the accuracy is under {guide.MIN_ACCURACY:.1%}")
    if failures:
        sys.exit("\n".join(["Failed checks:", *failures]))


if __name__ == "__main__":
    main()
