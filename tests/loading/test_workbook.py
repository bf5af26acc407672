import sys
from datetime import date, datetime
from zipfile import ZipFile

import openpyxl
import pytest

from maxent_duckdb import MaxentError

TABLE = [["text", "label"], ["a\nb", "007"], ["好", 7]]
ROWS = [("a\nb", "007"), ("好", "7")]


@pytest.fixture
def workbook(tmp_path):
    def save(merge=None, hidden=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == hidden else "visible"
            for row in rows:
                sheet.append(row)
            if merge:
                sheet.merge_cells(merge)
        book.save(tmp_path / "docs.xlsx")
        return tmp_path / "docs.xlsx"

    return save


def test_a_table_below_a_title_and_beside_a_margin(load, workbook):
    rows = [[], [None, "Tickets"], [], *([None, *row] for row in TABLE), [None, " "]]
    docs = load(workbook(data=rows))
    assert docs.rows == ROWS
    assert "row 4 of sheet 'data'" in str(docs.summary)


def test_cells_become_text(load, workbook):
    cells = ["a", 1.5, 0.1 + 0.2, True, date(2024, 1, 31), datetime(2024, 1, 31, 9, 5), "#N/A"]
    assert load(workbook(data=[cells]), header=False, text_column=1).rows[0][:6] == (
        ("a", "1.5", "0.3", "TRUE", "2024-01-31", "2024-01-31 09:05:00")
    )


def test_column_numbers_count_from_a(load, workbook):
    path = workbook(data=[[], [None, "x", "hello"]])
    docs = load(path, header=False, text_column=3, label_column=2)
    assert docs.rows == [("hello", "x", None)]


def test_a_merged_label_covers_its_rows(load, workbook):
    rows = [
        [],
        *([None, *row] for row in [["label", "text"], ["x", "a"], [None, "b"], [None, "c"]]),
    ]
    assert load(workbook(data=rows, merge="B3:B4")).rows == [("a", "x"), ("b", "x"), ("c", None)]


def test_the_sheet_with_the_documents_is_found(load, workbook):
    assert load(workbook(notes=[["Read me"]], data=TABLE, old=TABLE, hidden="old")).rows == ROWS


def test_two_sheets_of_documents_need_a_choice(load, workbook):
    path = workbook(train=TABLE, test=TABLE[:2])
    with pytest.raises(MaxentError, match="'train', 'test' with --sheet"):
        load(path)
    with pytest.raises(MaxentError, match="no sheet 'dev'"):
        load(path, sheet="dev")
    assert load(path, sheet="Test").rows == ROWS[:1]


def test_a_stray_far_cell_is_refused_before_it_fills_memory(load, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(tmp_path / "docs.xlsx")
    with pytest.raises(MaxentError, match="100 million cells"):
        load(tmp_path / "docs.xlsx")


@pytest.mark.parametrize("content", [b"text,label\n", b"PK\x03\x04 cut"])
def test_another_file_under_the_name(load, write, content):
    with pytest.raises(MaxentError, match="cannot be read as a workbook"):
        load(write("docs.xlsx", content))


@pytest.mark.parametrize("shown_as", ["yyyy-mm-dd", "[h]:mm:ss"])
def test_a_date_far_out_of_range_gets_one_sentence(load, tmp_path, capfd, shown_as):
    book = openpyxl.Workbook()
    for row in [["text", "when"], ["a", -1e20]]:
        book.active.append(row)
    book.active["B2"].number_format = shown_as
    book.save(tmp_path / "docs.xlsx")
    with pytest.raises(MaxentError, match=r"^Row 2 of sheet .* out of range"):
        load(tmp_path / "docs.xlsx")
    assert capfd.readouterr().err == ""


def cell(text, attributes=""):
    value = f"<text:p>{text}</text:p>"
    return f'<table:table-cell office:value-type="string" {attributes}>{value}</table:table-cell>'


def row(cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


def ods(path, *rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ["office", "table", "text"]
    )
    with ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="data">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_a_merged_label_covers_its_rows_in_ods(load, tmp_path):
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    path = ods(
        tmp_path / "docs.ods",
        row(margin, times=3),
        row(margin + cell("text") + cell("label")),
        row(margin + cell("a") + cell("x", 'table:number-rows-spanned="2"')),
        row(margin + cell("b") + "<table:covered-table-cell/>"),
        row(margin + cell("c")),
    )
    assert load(path).rows == [("a", "x"), ("b", "x"), ("c", None)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_a_small_workbook_cannot_take_gigabytes(load, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["CQ1048576"] = "text"
    book.save(tmp_path / "docs.xlsx")
    repeated = row(cell("a", 'table:number-columns-repeated="90"'), times=1_000_000)
    for path in [tmp_path / "docs.xlsx", ods(tmp_path / "docs.ods", row(cell("text")), repeated)]:
        with pytest.raises(MaxentError, match=r"limit of 600 MB.*stray cell"):
            load(path)
