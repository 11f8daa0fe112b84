"""The tutorial's code runs, prints the figures that its text quotes, and draws its pictures."""

import re

from tests.tutorial import DOCS, PICTURES, run_blocks

FIGURE = r"-?\d+(?:\.\d+)?%?|True|False"


def is_rounded_from(quoted, printed):
    is_exact = quoted.isalnum() or printed.isalpha()
    if is_exact or quoted.endswith("%") != printed.endswith("%"):
        return quoted == printed
    quoted, printed = quoted.rstrip("%"), printed.rstrip("%")
    decimals = len(quoted.partition(".")[2])
    return abs(float(quoted) - float(printed)) <= 0.5001 * 10**-decimals


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wrong = []
    for output, text in run_blocks():
        # The text quotes them in the order in which they are printed.
        printed = iter(re.findall(FIGURE, output))
        for quoted in re.findall(r"\*\*(.+?)\*\*", text.replace("−", "-")):
            if not any(is_rounded_from(quoted, figure) for figure in printed):
                wrong.append(f"{quoted} is not in:\n{output}")
                break
    assert not wrong, "\n".join(wrong)
    for name in PICTURES:
        assert (tmp_path / name).exists()
        assert (DOCS / "pictures" / name).exists(), "run scripts/pictures"
