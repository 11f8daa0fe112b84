"""Space-separated columns and ARFF."""

import numpy as np
import pandas as pd
import pytest

from tests.formats.checks import PLAIN, cells, refusal
from tests.formats.conftest import ROWS
from tests.test_parquet import run
from widestreet import load


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("top", ["", "order date,units sold\n", "Our sales\nthe day,units sold\n"])
@pytest.mark.parametrize("row", ["{} Jan 2024,37", "4 x {},1696", "1656,{} bed 3 bath"])
def test_csv_with_spaces_in_its_cells_stays_csv(separator, top, row, data):
    rows = [row.format(at) for at in range(1, 21)]
    data.write_text((top + "\n".join(rows)).replace(",", separator))
    message = refusal(data, "--target", 9, "--header" if top else "--no-header")
    assert (', "units sold"' if top else "as it has 2 columns") in message


@pytest.mark.parametrize("header", ["", "x z y"])
def test_savetxt_is_read(header, data):
    table = np.random.default_rng(0).normal(size=(ROWS, 3))
    scores, model = [], data.with_name("model")
    for delimiter in " ,":
        np.savetxt(data, table, delimiter=delimiter, header=header.replace(" ", delimiter))
        run("train", data, "-o", model, *PLAIN)
        scores.append(run("predict", model, data)[0])
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("delimiter", "header"), [(" ", "x z y"), (" ", "x,z,y"), (",", "x,z,y"), ("\t", "x\tz\ty")]
)
def test_the_mark_of_savetxts_header_is_no_part_of_a_name(delimiter, header, data):
    np.savetxt(data, np.arange(60).reshape(20, 3) ** 0.5, delimiter=delimiter, header=header)
    run("train", data, "-o", data.with_name("model"), *PLAIN)
    assert list(load(data.with_name("model")).feature_names_in_) == ["x", "z"]


@pytest.mark.parametrize("index", [True, False])
def test_a_printed_frame_has_its_own_names_or_is_refused(index, frame, data):
    table = frame[["size", "mass", "kind"]]
    data.write_text(table.to_string(index=index))
    run("train", data, "-o", data.with_name("model"), *PLAIN)
    assert list(load(data.with_name("model")).feature_names_in_) == ["size", "mass"]
    times = table.assign(size=pd.date_range("2024-01-01 10:00", periods=ROWS))
    for odd in [
        *(table.rename(columns={name: f"its {name}"}) for name in table),
        times.reset_index(names="number").assign(more=table["size"]),
    ]:
        data.write_text(odd.to_string(index=index))
        assert "line 1 doesn't have one word above each column" in refusal(data)


def test_a_gap_between_spaces_shifts_no_cells(data):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 4)))
    model = data.with_name("trained")
    table.to_csv(data, sep=" ", header=False, index=False)
    run("train", data, "-o", model, *PLAIN)
    # Without the gap, the target would pass for the last feature.
    for rows in ("1.5  3.5 4.5", " 2.5 3.5 4.5", "1.5 2.5  4.5\n1.5 2.25  4"):
        data.write_text(f"# New\n{rows}\n")
        assert "line 2 has a spare space" in run("predict", model, data, code=1)[1]
    data.write_text("1.5  3.5 4.5\n")
    expected = run("predict", model, "-", stdin=b"1.5,3.5,4.5\n")[0]
    assert run("predict", model, data, "--format", "spaces")[0] == expected

    table.mask(np.eye(4, dtype=bool)[np.arange(ROWS) % 3]).to_csv(
        data, sep=" ", header=False, index=False
    )
    assert "line 1 has a spare space" in refusal(data)
    # R's header is one cell short too.
    data.write_text('"Ann" 2.5 1\n' + "".join(f'"n{at}" 1.5 {at}.5 0\n' for at in range(20)))
    assert "line 2 has 4 cells, but line 1 has 3" in refusal(data)


def test_errors_name_the_flag_for_spaces(clean, data):
    data.write_text("size kind\n" + "1.5 big\n2.5 very small\n" * 9)
    assert "--format spaces" in refusal(data, "--target", "kind")
    assert "--format spaces" in run("predict", clean[1], data, code=1)[1]
    data.write_text("1.5 2.5 a,b\n" * 9 + "1.5 2.5 c\n")
    assert "--format spaces" in refusal(data, "--no-header", "--task", "classify")


def test_arff_declares_categories_classes_and_dates(data):
    header = (
        "@relation r\n@attribute x real\n@attribute code {1,2,3}\n@attribute day date yy-MM-dd\n"
    )
    header += "@attribute y {" + ",".join(map(str, range(30))) + "}\n@data\n"
    rows = "".join(f"{row / 7},{row % 3 + 1},24-01-02,{row // 2}\n" for row in range(ROWS))
    data.write_text(header + rows)
    summary = run("train", data, "-o", data.with_name("model"), *PLAIN)[0]
    assert "the file lists the target's classes" in " ".join(summary.split())
    unseen = run("predict", data.with_name("model"), "-", stdin=b"x,code\n1.5,2.5\n")[1]
    assert "2.5" in unseen
    assert cells(data, "day")[0] == ["2024-01-02"]
    for row, message in [
        ("1,2,24-01-02", "line 8: the row has 3 values for 4 attributes"),
        ("1,2,24-13-02,0", 'line 8: "24-13-02" is no date of the form "yy-MM-dd"'),
        ("1,2,?,0,{0.5}", "line 8: the row has a weight"),
        ("{1 2, 0 1}", "line 8: the indices must rise"),
        ("1,'2,?,0", "line 8: a quote is never closed"),
        ("1,4,?,0", 'line 8: "4" is none of the values that attribute 2 lists'),
        ("{3 30}", 'line 8: "30" is none of the values that attribute 4 lists'),
        ("1,2,?,12%", 'line 8: % after "12" starts a comment'),
        ("one,2,?,0", 'line 8, column "x": "one" is not a number'),
    ]:
        data.write_text(f"{header}% Note\n{row}\n")
        assert message in refusal(data)


@pytest.mark.parametrize("listed", ["NA,EU,'A S'", "NA EU 'A S'", "\nNA, % America\nEU,\nA S\n"])
def test_a_listed_na_is_no_gap(listed, data):
    header = f"@relation r\n@attribute region {{{listed}}}\n@attribute y {{a,b,c,d}}\n@data\n"
    data.write_text(header + "NA,a\nEU,b\n?,c\n'A S',d\n" * 9)
    run("train", data, "-o", data.with_name("model"), *PLAIN)
    assert run("predict", data.with_name("model"), data)[0].split()[1:] == list("abcd" * 9)
