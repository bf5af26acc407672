"""Feature and vector columns, as `train` and the commands that score read them."""

import json
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import command, error_of

from maxent_duckdb import MaxentError
from maxent_duckdb._cli.source import Source


@pytest.fixture
def read(with_macros):
    def read(path, name="x", model=None, **options):
        source = Source(source=str(path), **{"text_column": [""]} | options)
        with source.open(with_macros, True, **model or {"feature_columns": [name]}) as docs:
            values = with_macros.sql(f'SELECT "{name}" FROM {docs.table}').fetchall()
            return [value for (value,) in values], " ".join(docs.notes)

    return read


@pytest.fixture
def sheet(write):
    def save(cells, delimiter=","):
        rows = ['"{}"{}a\n'.format(cell.replace('"', '""'), delimiter) for cell in cells]
        return write("a.csv", f"x{delimiter}label\n" + "".join(rows))

    return save


def learnt_as(kind):
    return {"text_columns": [], "feature_columns": ["x"], "column_kinds": [kind]}


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["0", " -12 ", "", " "], [0, -12, None, None], "as numbers"),
        (["0.5", "1e3", ".5"], [0.5, 1000.0, 0.5], "as numbers"),
        (["TRUE", "false"], [True, False], "as true or false"),
        (["['a']", "[]"], [["a"], []], "as lists of tags"),
        (["007", "10", "11"], ["007", "10", "11"], "as categories, since it holds '007'"),
        (["1", "2", "N/A", "-"], [1, 2, None, None], "read as empty, such as '-': 2"),
        (["1", "2", "3+"], ["1", "2", "3+"], "as categories, since it holds '3+'"),
        (["NA", "-"], ["NA", "-"], ""),
        (["['a' 'b c']"], [["a", "b c"]], "as lists of tags"),
        (["1_000", "0x1", "t"], ["1_000", "0x1", "t"], ""),
        ([""], [None], ""),
    ],
)
def test_text_cells_take_the_type_that_all_of_them_have(read, write, cells, values, note):
    found, notes = read(write("a.csv", "X,label\n" + "".join(f"{cell},a\n" for cell in cells)))
    assert repr(found) == repr(values)
    assert note in notes if note else not notes


TYPED = [
    (["195,25", "3", "1.200"], [195.25, 3, 1200]),
    (["€45.00", "-$3", "(30.50)", "12 EUR", "7,5-"], [45, -3, -30.5, 12, -7.5]),
    (["1 200", "1\u202f300,5", "1'400", "１５００円"], [1200, 1300.5, 1400, 1500]),
    (["1,200", "3.5"], [1200, 3.5]),
    (["1,200", "3,5"], [1.2, 3.5]),
    (["1,200", "1,200,000", "1,20,000"], [1200, 1_200_000, 120_000]),
    (["1.200,50", "1,5E+03", "50%"], [1200.5, 1500, 0.5]),
    (["0.125", "1.200"], [0.125, 1.2]),
    (["007.50", "012"], [7.5, 12]),
    (["2.5", "n/a", "#N/A", "NaN", "null"], [2.5, None, None, None, None]),
]


@pytest.mark.parametrize(("cells", "numbers"), TYPED, ids=[cells[0] for cells, _ in TYPED])
def test_numbers_as_people_type_them(read, sheet, cells, numbers):
    assert read(sheet(cells, ";"))[0] == numbers
    scored, _ = read(sheet(cells), model=learnt_as("number"))
    assert [cell and float(cell) for cell in scored] == numbers


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("cells", "delimiter", "with_point", "with_comma"),
    [
        (["1,200", "950"], ",", 1200, 1.2),
        (["€1.200"], ",", 1.2, 1200),
        (["1.200", "950"], ",", 1.2, 1200),
        (["1.234"], ";", 1.234, 1234),
        (["1.234", "2.5", "2,5"], ",", 1.234, 1234),
    ],
)
def test_a_number_that_could_mean_two_things(read, sheet, cells, delimiter, with_point, with_comma):
    source = sheet(cells, delimiter)
    for model in (None, learnt_as("number")):
        with pytest.raises(MaxentError, match=f"column 'x' holds '{cells[0]}'.*--decimal-mark"):
            read(source, model=model)
    assert read(source, decimal_mark=".")[0][0] == with_point
    assert read(source, decimal_mark=",")[0][0] == with_comma


def test_three_decimals_are_plain_where_nothing_suggests_commas(read, sheet):
    assert read(sheet(["1.234", "5"]))[0] == [1.234, 5]


@pytest.mark.parametrize("numbers", [["1.5", "2.5"], list(map(str, range(20)))])
def test_a_typo_does_not_turn_numbers_into_categories(read, sheet, numbers):
    source = sheet([*numbers, "1O"])
    with pytest.raises(MaxentError, match=r"'x' holds numbers, and also '1O'.*--category-columns"):
        read(source)
    assert read(source, category_columns=["x"])[0] == [*numbers, "1O"]


@pytest.mark.parametrize("cells", [["01111", "2"], ["True", "False"], ["1.10", "n/a"]])
def test_categories_reach_a_model_as_they_are_spelt(read, sheet, cells):
    assert read(sheet(cells), model=learnt_as("category"))[0] == cells


def test_tags_as_numpy_prints_them_reach_a_model(read, sheet):
    found, _ = read(sheet(["['a' 'b']", '["a"]', "a"]), model=learnt_as("tags"))
    assert found == ["[a, b]", '["a"]', "a"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([195.25, "€45.00", "n/a"], [195.25, 45, None]),
        (["195,25", "3"], [195.25, 3]),
        ([10, "20"], [10, 20]),
        (["10", "20"], ["10", "20"]),
    ],
)
def test_numbers_typed_into_json(read, write, cells, values):
    source = write("a.json", json.dumps([{"x": cell, "label": "a"} for cell in cells]))
    assert read(source)[0] == values


def test_a_workbook_s_own_number_is_not_taken_for_thousands(read, tmp_path):
    def save(*cells):
        book = openpyxl.Workbook()
        for row in [["x", "label"], *([cell, "a"] for cell in cells)]:
            book.active.append(row)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    assert read(save(195.25, "45,50 €"))[0] == [195.25, 45.5]
    with pytest.raises(MaxentError, match=r"'1\.234'.*--decimal-mark"):
        read(save(1.234, "45,50 €"))


def test_loading_first_changes_no_type(read, write, tmp_path):
    source = write("a.csv", "text;é;label\nt;195,25;a\nt;1.200;b\n")
    command("load", source, "-o", tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", "é")[0] == [195.25, 1200]


def test_load_corpus_gives_feature_columns_their_types(load, write):
    source = write("a.csv", "text;x;id\nt;195,25;7\n")
    assert load(source, feature_columns="x").rows == [("t", 195.25, "7")]


def test_parquet_s_text_stays_text_with_a_note(read, tmp_path):
    pq.write_table(pa.table({"x": ["1.10"], "label": ["a"]}), tmp_path / "a.parquet")
    values, notes = read(tmp_path / "a.parquet")
    assert values == ["1.10"]
    assert "as categories, since the source stores it as text" in notes


def test_hive_folders_may_hold_numbers(read, write, tmp_path):
    write("x=5/a.csv", "label\na\n")
    write("x=NULL/a.csv", "label\na\n")
    assert read(tmp_path)[0] == [5, None]


@pytest.mark.parametrize(
    "cell",
    [
        "[0.5, -1.0]",
        "[ 0.5 -1. ]",
        "[ 5.e-01\n -1.e+00]",
        "array([ 0.5, -1. ], dtype=float32)",
        "[np.float32(0.5), np.float32(-1.0)]",
    ],
)
def test_a_vector_as_numpy_prints_it(read, sheet, cell):
    (vector, blank), _ = read(sheet([cell, " "]), model={"vector_column": "x"})
    assert (list(map(float, vector.strip("[]").split(","))), blank) == ([0.5, -1], None)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("cell", "message"),
    [("[0.1 0.2 ... 0.8 0.9]", r"'\.\.\.'.*tolist"), ("[0,1 0,2]", "not as"), ("0.1", "not as")],
)
def test_a_vector_that_cannot_be_read_is_quoted(sheet, cell, message):
    source, columns = sheet([cell]), ["--text-column", "", "--vector-column", "x"]
    refusal = error_of("train", source, *columns, "-o", source.with_suffix(".parquet"))
    assert re.search(message, refusal)
    assert cell in refusal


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


def test_amounts_that_parquet_stores_as_text_are_numbers_as_in_sql(read, tmp_path):
    pq.write_table(pa.table({"x": ["74,67"], "label": ["a"]}), tmp_path / "a.parquet")
    values, notes = read(tmp_path / "a.parquet")
    assert values == [74.67]
    assert "as numbers." in notes
