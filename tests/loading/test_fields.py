"""Feature and vector columns, as `train` reads them."""

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from maxent_duckdb import MaxentError
from maxent_duckdb._cli.source import Source


@pytest.fixture
def read(con):
    def read(path, name="x", **options):
        source = Source(source=str(path), **{"text_column": [""]} | options)
        with source.open(con, labelled=True, feature_columns=[name]) as docs:
            values = con.sql(f'SELECT "{name}" FROM {docs.table}').fetchall()
            return [value for (value,) in values], " ".join(docs.notes)

    return read


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["0", " -12 ", "", " "], [0, -12, None, None], "as numbers"),
        (["0.5", "1e3", ".5"], [0.5, 1000.0, 0.5], "as numbers"),
        (["TRUE", "false"], [True, False], "as true or false"),
        (["['a']", "[]"], [["a"], []], "as lists of tags"),
        (["007", "10", "11"], ["007", "10", "11"], "as categories, since it holds '007'"),
        (["1", "2", "N/A"], ["1", "2", "N/A"], "as categories, since it holds 'N/A'"),
        (["1_000", "0x1", "t"], ["1_000", "0x1", "t"], ""),
        ([""], [None], ""),
    ],
)
def test_text_cells_take_the_type_that_all_of_them_have(read, write, cells, values, note):
    found, notes = read(write("a.csv", "X,label\n" + "".join(f"{cell},a\n" for cell in cells)))
    assert repr(found) == repr(values)
    assert note in notes if note else not notes


def test_only_the_chosen_rows_of_a_workbook_decide(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Sales"], ["x", "label"], ["euros", None], [1.5, "a"], [2, "b"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", where="label IS NOT NULL")[0] == [1.5, 2]


def test_json_keeps_its_types_and_has_paths(read, write):
    source = write("a.json", '{"data": [{"user": {"zip": "10"}, "label": "a"}]}')
    assert read(source, "user.zip")[0] == ["10"]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_every_file_needs_the_column_or_a_folder_of_that_name(read, tmp_path, ending):
    def save(name, **columns):
        path = tmp_path / f"{name}.{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = pa.table(columns | {"label": ["a"]})
        if ending == "csv":
            rows.to_pandas().to_csv(path, index=False)
        else:
            pq.write_table(rows, path)

    save("hive/x=free/a")
    save("hive/x=pro/a")
    assert read(tmp_path / "hive")[0] == ["free", "pro"]
    save("flat/a", x=["pro"])
    save("flat/b")
    with pytest.raises(MaxentError, match=rf"no column 'x' in .*b\.{ending}.*--feature-columns"):
        read(tmp_path / "flat")


def test_slips_name_their_fix(con, read, write):
    source = write("a.csv", "x,label\n1,a\n")
    with pytest.raises(MaxentError, match="both a feature and the label"):
        read(source, "Label")
    with pytest.raises(MaxentError, match="--text-column \\('' for no text"):
        read(source, text_column=None)
    refusal = pytest.raises(MaxentError, match="nothing to read")
    with refusal, Source(source=str(source), text_column=[""]).open(con):
        pass
