"""What one case measured, and the Markdown table of a suite."""

from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks import peak
from benchmarks.cases import Case
from benchmarks.contenders import OURS, OURS_AVX2
from benchmarks.memory import Memory
from benchmarks.race import Run

MAX_VIOLATION = 2
MIN_AGREEMENT = 0.995
#: The speed-up columns: which of our runs, and which stage of it, is set against the fastest peer.
SPEED_UPS = {
    "Fit speed-up": (OURS, "fit"),
    "Fit speed-up, AVX2": (OURS_AVX2, "fit"),
    "Predict speed-up": (OURS, "predict"),
}


@dataclass(frozen=True)
class Outcome:
    case: Case
    ours: dict[str, Run]
    peers: dict[str, Run]
    agreement: float
    memory: Memory | None

    @property
    def violation(self):
        return max(run.violation for run in self.ours.values())

    def fastest_peer(self, stage):
        return min((getattr(run, stage), name) for name, run in self.peers.items())

    def speed_up(self, contender, stage):
        return self.fastest_peer(stage)[0] / getattr(self.ours[contender], stage)

    def failures(self):
        name = self.case.name
        if not self.violation <= MAX_VIOLATION:
            yield f"{name}: the KKT violation is {self.violation:.2f} times tol"
        if self.agreement < MIN_AGREEMENT:
            yield f"{name}: only {self.agreement:.2%} of predictions agree with scikit-learn's"
        if self.memory and self.memory.peak_mb > self.memory.bound_mb:
            yield f"{name}: a peak of {self.memory.peak_mb:.0f} MB is over the memory bound"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.0f} µs"


def cells(outcome):
    case = outcome.case
    row = {
        "Data": case.data + (", raw" if case.raw else ""),
        "Rows": f"{case.rows:,}",
        "Model": case.describe(),
    }
    for stage in ("fit", "predict"):
        title = stage.capitalize()
        for contender, suffix in ((OURS, ""), (OURS_AVX2, ", AVX2")):
            if contender in outcome.ours and (contender, stage) in SPEED_UPS.values():
                row[title + suffix] = duration(getattr(outcome.ours[contender], stage))
        if outcome.peers:
            seconds, name = outcome.fastest_peer(stage)
            row[f"Fastest peer's {stage}"] = f"{duration(seconds)} {name}"
    row |= {title: f"{ratio:.1f}×" for title, ratio in speed_ups(outcome).items()}
    ours = outcome.ours[OURS]
    shares = (peak.share(work, getattr(ours, stage)) for stage, work in ours.arithmetic.items())
    row["Share of peak, fit / predict"] = " / ".join(shares)
    row |= {"KKT / tol": f"{outcome.violation:.2f}", "Agreement": f"{outcome.agreement:.2%}"}
    if outcome.memory:
        row["Memory / bound, MB"] = f"{outcome.memory.peak_mb:.0f} / {outcome.memory.bound_mb:.0f}"
    return row


def speed_ups(outcome):
    return {
        title: outcome.speed_up(contender, stage)
        for title, (contender, stage) in SPEED_UPS.items()
        if outcome.peers and contender in outcome.ours
    }


def table(outcomes):
    rows = [cells(outcome) for outcome in outcomes]
    ratios = [speed_ups(outcome) for outcome in outcomes]
    if len(rows) > 1 and ratios[0]:
        means = {title: geometric_mean(ratio[title] for ratio in ratios) for title in ratios[0]}
        bold = {title: f"**{mean:.1f}×**" for title, mean in means.items()}
        rows.append({"Data": "**Geometric mean**"} | bold)
    return markdown(rows)


def markdown(rows):
    titles = list(rows[0])
    body = ([row.get(title, "") for title in titles] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in (titles, ["---"] * len(titles), *body))
