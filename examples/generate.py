"""Write the example data: made-up addresses in three rings around a town's centre."""

import math
import random
from pathlib import Path

RADIUS_KM = {"centre": 1.0, "suburb": 4.0, "country": 7.0}
NOISE_KM = 0.7


def write(path: Path, n_rows: int, rng: random.Random) -> None:
    """Write a header and `n_rows` addresses, taking the zones in turn."""
    zones = list(RADIUS_KM)
    lines = ["east_km,north_m,zone"]
    for row in range(n_rows):
        zone = zones[row % len(zones)]
        radius, angle = rng.gauss(RADIUS_KM[zone], NOISE_KM), rng.uniform(0, math.tau)
        east, north = radius * math.cos(angle), radius * math.sin(angle)
        lines.append(f"{east:.2f},{round(1000 * north)},{zone}")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    generator = random.Random(1)
    write(Path(__file__).with_name("zones-train.csv"), 600, generator)
    write(Path(__file__).with_name("zones-test.csv"), 300, generator)
