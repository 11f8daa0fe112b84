"""Files that are too large, damaged or of another kind."""

import bz2
import lzma
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow

from tests.formats.checks import cells, refusal
from tests.formats.writers import WRITERS, binary_excel, excel, zstandard


def test_a_small_file_that_unpacks_hugely_is_refused(data):
    def assert_refused():
        assert "unpacks to more than 500 times" in refusal(data)

    for pack in (bz2.compress, lzma.compress, zstandard):
        data.write_bytes(pack(b"a,b\n" + b"1,2\n" * 20_000) + pack(b" " * 2**20 + b"\n") * 100)
        assert_refused()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 2**27)
    assert_refused()
    excel("xlsxwriter")(pd.DataFrame({"a": ["x" * 30_000] * 3000}), data)
    assert_refused()
    book, table, row = OpenDocumentSpreadsheet(), Table(name="a"), TableRow(numberrowsrepeated=9999)
    row.addElement(TableCell(valuetype="float", value=1, numbercolumnsrepeated=9999))
    table.addElement(row)
    book.spreadsheet.addElement(table)
    book.save(str(data))
    assert_refused()


def test_binary_workbooks_are_read_within_the_limit(data):
    binary_excel(data, ["x", "town", "Aue"], [[0, 1], [1.5, 2], [2.5, 2]])
    assert cells(data, "x,town") == [["1.5", "Aue"], ["2.5", "Aue"]]
    binary_excel(data, ["x" * 30_000], [[0] * 10] * 1000)
    assert "unpacks to more than 500 times" in refusal(data)
    for places in (np.ndindex(10_000, 10), [(0, 0), (65_535, 255)]):
        book = xlwt.Workbook()
        sheet = book.add_sheet("a")
        sheet.write(11_000, 0, "Ω" * 9000)
        for row, column in places:
            sheet.write(row, column, "x" * 30_000)
        book.save(data)
        assert "unpacks to more than 500 times" in refusal(data)


@pytest.mark.parametrize("name", ["bzip2", "xz", "Zstandard", "openpyxl", "Excel 97"])
def test_a_file_that_is_cut_short_is_refused(name, frame, data):
    WRITERS[name](frame, data)
    data.write_bytes(data.read_bytes()[: data.stat().st_size * 4 // 5])
    assert "damaged" in refusal(data)


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data.csv", "a,b\n1,2\n")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: np.save(file, np.eye(3)), "NumPy array (.npy); save it as text"),
        (lambda file: np.savez(file, np.eye(3)), "NumPy arrays (.npz)"),
        (lambda file: scipy.io.savemat(file, {"x": np.eye(3)}), "MATLAB file"),
        (lambda file: pickle.dump(np.eye(3), file), "Python pickle"),
        (lambda file: pd.DataFrame({"a": [1]}).to_feather(file), "Feather"),
        (lambda file: pd.DataFrame({"a": [1]}).to_json(file), "it is JSON"),
        (
            lambda file: pd.DataFrame({"a": [1]}).to_csv(file, compression="tar"),
            ".tar file; unpack",
        ),
        (lambda file: file.write(b"<html>a</html>,0\n<html>b</html>,1\n"), "--format csv"),
        (zipped, "zip archive; unpack it"),
        (lambda file: file.write(np.arange(99.0).tobytes()), "binary data"),
        (lambda file: file.write(b"1,3 1:0.5 4:1\n2 2:1\n"), 'line 1 has several labels, "1,3"'),
        (lambda file: file.write(b"2 2:1\n1,3 1:0.5\n"), "line 2 has several labels"),
        (
            lambda file: file.write(b'"a,b,y"\n"1,2,x"\n"3,4,""z"""\n'),
            "each line is one quoted cell",
        ),
    ],
)
def test_other_files_are_named(write, message, data):
    with data.open("wb") as file:
        write(file)
    assert message in refusal(data)
