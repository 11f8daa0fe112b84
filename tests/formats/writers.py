"""Each format, as its usual writers save it."""

import bz2
import lzma
import struct
import zipfile

import pandas as pd
import pyarrow as pa
import xlwt


def spelled(frame, quote, missing):
    def spell(cell):
        if isinstance(cell, str):
            return quote + cell.replace(quote, "\\" + quote) + quote
        return missing if pd.isna(cell) else str(cell)

    return [list(map(spell, row)) for row in frame.itertuples(index=False)]


def like_r(separator):
    def write(frame, path):
        header = [f'"{name}"' for name in frame]
        rows = [[f'"{at + 1}"', *row] for at, row in enumerate(spelled(frame, '"', "NA"))]
        text = "".join(separator.join(row) + "\n" for row in [header, *rows])
        path.write_text(text if separator == " " else text.replace('\\"', '""'))

    return write


def aligned(frame, path):
    rows = [list(frame), *spelled(frame, '"', "?")]
    path.write_text("".join(f"{a:>9} {b:>7}   {c}\t{d}\t\t{e} \r\n" for a, b, c, d, e in rows))


def arff(frame, path, row=",".join):
    path.write_text(
        "% Fruit, 'ripe\n@RELATION fruit\n\n@attribute size REAL\n@ATTRIBUTE 'mass' integer\n"
        "@attribute ripe numeric % a flag\n@attribute town string\n@attribute kind{big, small}\n"
        "@data\n%\n" + "\n".join(map(row, spelled(frame.astype({"ripe": int}), "'", "?")))
    )


def sparse(row):
    return (
        "{" + ", ".join(f"{i} {it}" for i, it in enumerate(row) if it not in {"0", "'big'"}) + "}"
    )


def excel(engine):
    def write(frame, path):
        with path.open("wb") as file:
            frame.to_excel(file, engine=engine, index=False)

    return write


def old_excel(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fruit")
    for row, values in enumerate([list(frame), *frame.itertuples(index=False)]):
        for column, value in enumerate(values):
            sheet.write(row, column, None if pd.isna(value) else value)
    book.save(path)


def packed(pack):
    """In two pieces, as parallel packers write them."""

    def write(frame, path):
        text = frame.to_csv(index=False).encode()
        path.write_bytes(pack(text[:500]) + pack(text[500:]))

    return write


def zstandard(text):
    return pa.compress(text, "zstd", asbytes=True)


def parts(frame, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    (path / ".part.0.crc").write_text("crc")
    for part in range(12):
        frame[5 * part : 5 * part + 5].to_parquet(path / f"part.{part}.parquet")


WRITERS = {
    "pandas with spaces": lambda frame, path: frame.to_csv(path, sep=" ", index=False),
    "aligned": aligned,
    "R": like_r(" "),
    "R with tabs": like_r("\t"),
    "R with commas": like_r(","),
    "ARFF": arff,
    "ARFF with tabs": lambda frame, path: arff(frame, path, "\t".join),
    "sparse ARFF": lambda frame, path: arff(frame, path, sparse),
    "openpyxl": excel("openpyxl"),
    "xlsxwriter": excel("xlsxwriter"),
    "OpenDocument": excel("odf"),
    "Excel 97": old_excel,
    "bzip2": packed(bz2.compress),
    "xz": packed(lzma.compress),
    "Zstandard": packed(zstandard),
    "LZ4": lambda frame, path: frame.to_parquet(path, compression="lz4"),
    "Brotli": lambda frame, path: frame.to_parquet(path, compression="brotli"),
    "parts": parts,
}


def binary_excel(path, strings, rows):
    """An .xlsb workbook, which no package writes. An integer stands for one of the `strings`."""

    def record(kind, data=b""):
        def sevens(n):
            return bytes([n & 127 | 128]) + sevens(n >> 7) if n > 127 else bytes([n])

        return sevens(kind) + sevens(len(data)) + data

    def text(string):
        return struct.pack("<I", len(string)) + string.encode("utf-16-le")

    sheet = [record(0x81), record(0x94, bytes(16)), record(0x91)]
    for at, row in enumerate(rows):
        sheet.append(record(0, struct.pack("<I", at) + bytes(13)))
        for column, value in enumerate(row):
            kind, form = (7, "<III") if isinstance(value, int) else (5, "<IId")
            sheet.append(record(kind, struct.pack(form, column, 0, value)))
    shared = [record(0x13, b"\0" + text(string)) for string in strings]
    parts = {
        "workbook.bin": [
            record(0x9C, bytes(8) + text("a") + text("s")),
            record(0x90),
            record(0x84),
        ],
        "_rels/workbook.bin.rels": [b'<r><Relationship Id="a" Target="worksheets/s.bin"/></r>'],
        "sharedStrings.bin": [record(0x9F, struct.pack("<II", 0, len(strings))), *shared],
        "worksheets/s.bin": [*sheet, record(0x92), record(0x82)],
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, records in parts.items():
            archive.writestr(f"xl/{name}", b"".join(records))
