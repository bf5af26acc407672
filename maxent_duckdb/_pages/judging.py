"""Score the labelled rows, for the tables that `report` prints."""

from duckdb import DuckDBPyConnection

from .._core.quoting import call, identifier
from .._load.documents import Documents
from .._score.model import Model


def judge(con: DuckDBPyConnection, model: Model, docs: Documents) -> None:
    """Make `_maxent_labelled_rows`, `_maxent_predicted`, and the two tables that are printed."""
    assert docs.label_column is not None
    label, texts = identifier(docs.label_column), docs.text_columns
    inputs = {name.lower(): identifier(name) for name in [*texts, *model.fields]}
    rows = "_maxent_labelled_rows"
    if model.multi_label:
        predict, answers = "maxent_predict_labels", "predicted_labels, probabilities"
    else:
        predict, answers = "maxent_predict", "predicted_label, probability, known_features"
    headline = call(
        "maxent_evaluate", model.rows, rows, text_column=texts, label_column="_maxent_true_label"
    )
    con.execute(f"""
        -- The inputs keep their names, which may well be `id` or `label`.
        CREATE TEMP TABLE {rows} AS
        SELECT
            {", ".join(inputs.values())},
            {label} AS _maxent_true_label, row_number() OVER () AS _maxent_row_id
        FROM {call("query_table", docs.table)} AS source
        WHERE _maxent_label_keys(source.{label}) IS NOT NULL;
        CREATE TEMP TABLE _maxent_headline AS FROM {headline};
        CREATE TEMP TABLE _maxent_predicted AS
        SELECT _maxent_row_id AS id, _maxent_true_label AS label, {answers}
        FROM {call(predict, model.rows, rows, text_column=texts)};
        CREATE TEMP TABLE _maxent_label_results AS FROM maxent_label_metrics('_maxent_predicted');
    """)
