"""Labels as people have them: paths, 0/1 columns, objects, vectors and numbers with names."""

import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from maxent_duckdb import MaxentError
from maxent_duckdb._cli import app

NAN = float("nan")


@pytest.fixture(params=["jsonl", "parquet", "pandas", "csv"])
def source(request, write):
    """The same columns in each kind of source. In CSV, nested values are JSON text."""

    def make(**columns):
        rows = len(next(iter(columns.values())))
        columns = {"text": [f"t{number}" for number in range(rows)], **columns}
        records = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        if request.param == "jsonl":
            return write("docs.jsonl", "\n".join(map(json.dumps, records)))
        if request.param == "pandas":
            return pd.DataFrame(records)
        path = write(f"docs.{request.param}", "")
        if request.param == "parquet":
            pq.write_table(pa.table(columns), path)
        else:
            cells = pd.DataFrame(records, dtype=object)
            cells = cells.map(
                lambda cell: json.dumps(cell) if isinstance(cell, dict | list) else cell
            )
            cells.to_csv(path, index=False)
        return path

    return make


def annotated(*choices):
    return [{"id": 7, "result": [{"type": "choices", "value": {"choices": list(choices)}}]}]


@pytest.mark.matrix
def test_a_path_holds_keys_and_positions(load, source):
    docs = source(annotations=[annotated("a", "b"), [], annotated("b")])
    path = "annotations[0].result[0].value.choices"
    assert load(docs, label_column=path)["label"] == [["a", "b"], None, ["b"]]
    assert load(docs, label_column=path + "[-1]")["label"] == ["b", None, "b"]
    assert load(docs, label_column="Annotations[0].id")["label"] == [7, None, 7]
    for wrong in ["annotations", "annotations[0].results", "annotations.0.id"]:
        with pytest.raises(MaxentError, match=r"'annotations\[0\]\.result\[0\]\.value\.choices'"):
            load(docs, label_column=wrong)


def test_a_path_through_every_position(load, source):
    docs = source(tags=[[{"name": "bug"}, {"name": "ui"}], [{"name": "ui"}]])
    assert load(docs, label_column="tags[*].name")["label"] == [["bug", "ui"], ["ui"]]


def test_paths_lead_to_texts_too(load, source):
    docs = source(data=[{"a.b": "it's", "parts": [{"body": "007"}]}])
    assert load(docs, text_column=['data["a.b"]', "data.parts[0].body"])["text"] == ["it's\n007"]
    with pytest.raises(MaxentError, match=r"nested values.*--text-column.*parts\[0\]\.body"):
        load(docs, text_column="data.parts")


def test_a_column_wins_over_a_path(load, source):
    docs = source(**{"a": [{"b": "path", "c": ["deep"]}], "a.b": ["column"]})
    assert load(docs, label_column="a.b")["label"] == ["column"]
    assert load(docs, label_column="a.c[0]")["label"] == ["deep"]


def test_a_path_into_a_map(load, con):
    docs = con.sql("SELECT 'a' AS text, MAP {'x': [1, 0]} AS m, MAP {'x': 1, 'y': 0} AS label")
    assert load(docs, label_column="m.x[0]")["label"] == [1]
    assert load(docs)["label"] == [["x"]]


def test_half_an_emoji_does_not_hide_a_path(load, write):
    path = write("docs.jsonl", r'{"data": [{"body": "cut \ud83d"}]}')
    assert load(path, text_column="data[0].body")["text"] == [r"cut \ud83d"]


def test_a_wrapper_is_not_taken_for_the_start_of_a_path(load, write):
    path = write("docs.json", json.dumps({"data": [{"data": {"text": text}} for text in "ab"]}))
    assert load(path, text_column="data.text")["text"] == ["a", "b"]


def test_a_cell_of_broken_json_is_refused(load, write):
    path = write("docs.csv", 'text,label\na,"{""x"": ""y""}"\nb,"{""x"": ""cut"\n')
    with pytest.raises(MaxentError, match="not valid JSON"):
        load(path, label_column="label.x")


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (False, True), (0.0, 1.0)])
def test_columns_of_0_and_1(load, source, no, yes):
    docs = source(Billing=[yes, no, yes, no, None], tech=[no, yes, yes, no, None])
    expected = [["billing"], ["tech"], ["billing", "tech"], [], None]
    assert load(docs, label_column=["billing", "tech"])["label"] == expected


def test_columns_of_0_and_1_in_a_workbook_without_a_header(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", 1, False], ["b", 1, True]]:
        book.active.append(row)
    book.save(tmp_path / "docs.xlsx")
    options = {"text_column": 1, "label_column": [2, 3], "label_names": ["x", "y"]}
    assert load(tmp_path / "docs.xlsx", header=False, **options)["label"] == [["x"], ["x", "y"]]


@pytest.mark.matrix
@pytest.mark.parametrize(("odd", "second"), [(0.7, ["a", "b"]), (2, ["a", "b"]), (None, ["b"])])
def test_other_numbers_and_blanks_need_a_threshold(load, source, odd, second):
    for docs, column in [
        (lambda: source(a=[1, odd], b=[0, 1]), ["a", "b"]),
        (lambda: source(cats=[{"a": 1, "b": 0}, {"a": odd, "b": 1}]), "cats"),
    ]:
        with pytest.raises(MaxentError, match=r"'a' holds .*--label-threshold"):
            load(docs(), label_column=column)
        assert load(docs(), label_column=column, label_threshold=0.5)["label"] == [["a"], second]


def test_where_may_remove_the_doubtful_rows(load, source):
    docs = source(a=[1, 2], b=[0, 1])
    assert load(docs, label_column=["a", "b"], where="a::INT < 2")["label"] == [["a"]]


def test_columns_of_words_are_not_0_and_1(load, source):
    with pytest.raises(MaxentError, match=r"'team' holds 'tech'.*--label-column once"):
        load(source(a=[1], team=["tech"]), label_column=["a", "team"])


def test_an_object_of_0_and_1(load, source):
    docs = source(cats=[{"billing": 1, "tech": 0}, {"billing": 1, "tech": 1}, None])
    assert load(docs, label_column="cats")["label"] == [["billing"], ["billing", "tech"], None]


def test_an_object_as_pandas_writes_it_to_csv(load, write):
    path = write("docs.csv", pd.DataFrame([{"text": "a", "label": {"x": 0, "y": 1}}]).to_csv())
    assert load(path)["label"] == [["y"]]


@pytest.mark.matrix
def test_an_object_around_one_list(load, source):
    docs = source(team=[{"choices": ["billing"]}, {"choices": ["billing", "tech"]}])
    assert load(docs, label_column="team")["label"] == [["billing"], ["billing", "tech"]]


def test_single_choices_beside_objects_as_label_studio_mixes_them(load, write):
    labels = ["[billing]", {"choices": ["a ", "b"]}, None]
    path = write("docs.json", json.dumps([{"text": "t", "label": each} for each in labels]))
    assert load(path)["label"] == [["[billing]"], ["a", "b"], None]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"choices": ["a"], "tags": ["b"]}, r"--label-column.*'label\.choices', 'label\.tags'"),
        ({"id": 1, "name": "a"}, r"--label-column.*'label\.name'"),
        ({"spam": 1}, r"--label-column 'label\.spam'.*--label-threshold"),
        ([{"name": "a"}], r"--label-column.*'label\[0\]\.name'"),
    ],
)
def test_an_object_that_could_mean_two_things(load, source, value, message):
    with pytest.raises(MaxentError, match=message):
        load(source(label=[value]))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize("vectors", [[[1, 0, 0], [0, 1, 1]], [[1, 0], [0, 1]]])
def test_a_vector_needs_names(load, source, kind, vectors):
    docs = source(label=[list(map(kind, vector)) for vector in vectors])
    names = ["a", "b", "c"][: len(vectors[0])]
    with pytest.raises(MaxentError, match=r"vectors such as.*--label-names"):
        load(docs)
    assert load(docs, label_names=names)["label"] == [["a"], names[1:]]
    with pytest.raises(MaxentError, match="one for each position"):
        load(docs, label_names=[*names, "z"])


@pytest.mark.parametrize(
    ("cell", "separator"),
    [("0|1|0", "|"), ("[0, 1, 0]", ","), ("[0. 1. 0.]", None), ("[False, True, False]", ",")],
)
def test_a_vector_in_one_cell(load, cell, separator):
    docs = pa.table({"text": ["t"], "label": [cell]})
    with pytest.raises(MaxentError, match="--label-names"):
        load(docs, label_separator=separator)
    assert load(docs, label_separator=separator, label_names="a, b, c")["label"] == [["b"]]


@pytest.mark.parametrize(
    "labels",
    [
        [[0], [1], [0, 1], [1, 0], []],
        [[3, 7], [0, 1]],
        [["y", "n", "t"]],
        [[0, 1]],
        ["(0.0, 0.5]", "(0.5, 1.0]"],
    ],
)
def test_lists_of_labels_are_not_vectors(load, labels):
    assert load(pa.table({"text": ["t"] * len(labels), "label": labels}))["label"] == labels


CLASS_LABEL = {"names": ["neg", "pos"], "_type": "ClassLabel"}


def with_names(labels, feature=CLASS_LABEL, texts=None):
    table = pa.table({"text": texts or ["t"] * len(labels), "label": labels})
    info = {"info": {"features": {"text": {"_type": "Value"}, "label": feature}}}
    return table.replace_schema_metadata({"huggingface": json.dumps(info)})


def test_names_stored_by_hugging_face(load, tmp_path):
    pq.write_table(with_names([1, -1, 0]), tmp_path / "1.parquet")
    for source in [tmp_path, with_names([1, -1, 0])]:
        docs = load(source)
        assert (docs["label"], docs.summary.unlabelled) == ([1, None, 0], 1)
        assert "(0 'neg', 1 'pos'); --label-names stored" in str(docs.summary)
        assert load(source, label_names="stored")["label"] == ["pos", None, "neg"]
    pq.write_table(with_names([0], CLASS_LABEL | {"names": ["pos", "neg"]}), tmp_path / "2.parquet")
    with pytest.raises(MaxentError, match="different names"):
        load(tmp_path)


@pytest.mark.parametrize("feature", [[CLASS_LABEL], {"feature": CLASS_LABEL, "_type": "List"}])
def test_stored_names_of_lists(load, feature):
    docs = load(with_names([[1, 0], [0, 1], [-1], []], feature), label_names="stored")
    assert docs["label"] == [["pos", "neg"], ["neg", "pos"], None, []]


def test_names_for_numbered_labels(load, source):
    docs = source(label=[1, -1, 0])
    assert load(docs).summary.unlabelled == 0
    assert load(docs, label_names=["neg", "it's"])["label"] == ["it's", None, "neg"]
    with pytest.raises(MaxentError, match="stores no names"):
        load(docs, label_names="stored")
    with pytest.raises(MaxentError, match="holds '2'"):
        load(source(label=[1, 2]), label_names=["neg", "pos"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_names": ["a", "a"]}, "repeated name"),
        ({"label_threshold": "high"}, "must be a number"),
        ({"label_threshold": NAN}, "must be a number"),
        ({"label_threshold": 0.5}, "leave out --label-threshold"),
        ({"label_column": ["label", "other"]}, "no column 'other'"),
    ],
)
def test_label_options_that_do_not_fit(load, options, message):
    with pytest.raises(MaxentError, match=message):
        load(pa.table({"text": ["t"], "label": [1]}), **options)


def test_nan_is_no_label(load):
    docs = load(pa.table({"text": ["a", "b"], "label": [1.0, NAN]}))
    assert (docs["label"], docs.summary.labels, docs.summary.unlabelled) == ([1, None], {1: 1}, 1)
    assert load(pa.table({"text": ["a"], "label": [[3.0, NAN]]}))["label"] == [[3.0]]


def command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--format", "json"])
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


TEXTS = ["refund my invoice", "app crash on login"] * 6


@pytest.mark.slow
def test_a_model_remembers_its_columns_of_0_and_1(write, tmp_path):
    rows = "".join(f"{text},{1 - at % 2},{at % 2}\n" for at, text in enumerate(TEXTS))
    model, columns = tmp_path / "m.parquet", ["--label-column", "billing", "--label-column", "tech"]
    command("train", write("a.csv", "text,billing,tech\n" + rows), *columns, "-o", model)
    like = write("b.csv", "TECH,text,Billing\n0,refund invoice,1\n1,login crash,0\n")
    results = command("report", model, like)
    assert {row["label"]: row["recall"] for row in results} == {"billing": 1, "tech": 1}
    assert list(command("predict", model, like)[0])[:3] == ["TECH", "text", "Billing"]


@pytest.mark.slow
def test_a_model_remembers_its_paths(write, tmp_path):
    tasks = [
        {"data": {"text": text}, "annotations": annotated("ab"[at % 2])}
        for at, text in enumerate(TEXTS)
    ]
    export, model = write("export.json", json.dumps(tasks)), tmp_path / "m.parquet"
    path = "annotations[0].result[0].value.choices[0]"
    command("train", export, "--text-column", "data.text", "--label-column", path, "-o", model)
    pq.write_table(pa.Table.from_pylist(tasks), tmp_path / "export.parquet")
    assert command("evaluate", model, tmp_path / "export.parquet")[0]["accuracy"] == 1


@pytest.mark.slow
def test_a_model_of_stored_names_is_judged_by_them(tmp_path):
    docs, model = tmp_path / "docs.parquet", tmp_path / "m.parquet"
    pq.write_table(with_names([0, 1] * 6, texts=TEXTS), docs)
    command("train", docs, "--label-names", "stored", "-o", model)
    assert command("evaluate", model, docs)[0]["accuracy"] == 1

    unread = [{"a": 1, "b": 2}] * 12
    pq.write_table(pa.table({"text": TEXTS, "label": unread}), docs)
    first = command("predict", model, docs)[0]
    assert (first["label"], first["predicted_label"]) == (unread[0], "neg")
