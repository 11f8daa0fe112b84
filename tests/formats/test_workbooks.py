"""Excel and OpenDocument workbooks."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.formats.checks import PLAIN, assert_like_csv, cells, refusal
from tests.formats.writers import WRITERS, excel
from tests.test_parquet import run


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_titles_merged_cells_and_sheets(engine, frame, clean, data):
    with data.open("wb") as file, pd.ExcelWriter(file, engine=engine) as book:
        pd.DataFrame([["Fruit of 2024"]]).to_excel(
            book, sheet_name="Fruit", header=False, index=False
        )
        pd.DataFrame([["See the other sheet"]]).to_excel(book, sheet_name="Notes")
        # pandas merges the equal cells of an outer index.
        frame.set_index(["town", "size"]).to_excel(
            book, sheet_name="Merged", startrow=2, startcol=1
        )
    assert 'sheets: "Fruit", "Notes", "Merged"; choose one with --sheet' in refusal(data)
    assert '"Merge" is none of its sheets' in refusal(data, "--sheet", "Merge")
    for sheet in ("merged", 3):
        assert run("predict", clean[1], data, "--scores", "--sheet", sheet)[0] == clean[2]


def test_a_title_and_sheets_without_a_table_are_passed_over(frame, clean, data):
    book = openpyxl.Workbook()
    book.create_sheet("Lists").append(["Aue", "Saxony"])
    book.create_sheet("Read me").append(["Weighed in May"])
    book["Lists"].sheet_state = "hidden"
    sheet = book.create_sheet("Fruit")
    for row in [["Fruit, 2024"], [], list(frame), *frame.astype(object).fillna("#DIV/0!").values]:
        sheet.append(list(row))
    sheet.merge_cells("A1:E1")
    book.save(data)
    assert_like_csv(data, clean)
    sheet["A9"] = "broken"
    book.save(data)
    assert 'row 9, column "size": "broken" is not a number' in refusal(data)


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter", "odf"])
def test_dates_are_read_as_dates(engine, data):
    days = [datetime.datetime(2024, 2, 1), datetime.datetime(1999, 12, 31, 23, 59, 59)]
    excel(engine)(pd.DataFrame({"x": [1.5, 2], "day": days}), data)
    assert cells(data, "day") == [["2024-02-01"], ["1999-12-31 23:59:59"]]


@pytest.mark.parametrize("name", ["openpyxl", "xlsxwriter", "OpenDocument", "Excel 97"])
def test_line_breaks_in_a_sheet_are_those_of_csv(name, frame, data):
    table = frame.assign(town=frame["town"].str.replace(" ", "\n"))
    table = table.rename(columns={"size": "size\nin cm"})
    csv, model = data.with_name("csv"), data.with_name("csv-model")
    table.to_csv(csv, index=False)
    run("train", csv, "-o", model, *PLAIN)
    WRITERS[name](table, data)
    assert_like_csv(data, (csv, model, run("predict", model, csv, "--scores")[0]))
    table.loc[40, "mass"] = np.inf
    WRITERS["openpyxl"](table, data)
    assert 'row 42, column "mass"' in refusal(data)


def test_notes_beside_a_table_are_not_taken_for_its_target(frame, clean, data):
    notes = pd.DataFrame({"": None, "Notes": ["Weighed in May", "by Ann", "by Bo", "by Ann"]})
    excel("openpyxl")(frame.join(notes), data)
    assert 'use --ignore "Notes" if it holds notes' in refusal(data)
    run("train", data, "-o", data.with_name("model"), *PLAIN, "--ignore", "Notes")
    assert run("predict", data.with_name("model"), data, "--scores")[0] == clean[2]


def test_formulas_need_their_results(data):
    table = pd.DataFrame({"x": [1.5, 2], "twice": ["=2*A2", "=2*A3"]})
    for engine in ("openpyxl", "xlsxwriter"):
        excel(engine)(table, data)
        assert "formulas, as in cell B2, have never been computed" in refusal(data)
    with data.open("wb") as file, pd.ExcelWriter(file, engine="xlsxwriter") as book:
        table.to_excel(book, index=False)
        book.sheets["Sheet1"].write_formula("B2", "=2*A2", None, 3)
        book.sheets["Sheet1"].write_formula("B3", "=0*A3", None, 0)
    assert cells(data, "twice") == [["3"], ["0"]]


def test_numbers_stored_as_text_need_their_decimal_mark(frame, clean, data):
    size = frame["size"].astype(object)
    size[::2] = [str(value).replace(".", ",") for value in size[::2]]
    excel("openpyxl")(frame.assign(size=size), data)
    assert "--decimal" in refusal(data)
    assert_like_csv(data, clean, "--decimal", "comma")
    excel("openpyxl")(pd.DataFrame({"x": [1.234, "900", "1.200"], "y": [0.5, 1, 2]}), data)
    assert 'cell A4: the mark in "1.200"' in refusal(data)
