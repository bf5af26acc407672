"""Score the labelled rows, for the tables that `report` prints."""

from duckdb import DuckDBPyConnection

from .._core.quoting import call, identifier
from .._load.documents import Documents
from .rows import Row


def judge(con: DuckDBPyConnection, model: str, docs: Documents, settings: Row) -> None:
    """Make the tables `_maxent_headline` and `_maxent_label_results`, and those for the page.

    A claim is a label given to a row: one a row, or several from a multi-label model.
    """
    assert docs.label_column is not None
    label, texts = identifier(docs.label_column), docs.text_columns
    read = [*texts, *settings["feature_columns"], settings["vector_column"]]
    inputs = {name.lower(): identifier(name) for name in read if name is not None}
    # The inputs keep their names, which may well be `id` or `label`.
    rows = "_maxent_labelled_rows"
    con.execute(f"""
        CREATE TEMP TABLE {rows} AS
        SELECT
            {", ".join(inputs.values())},
            {label} AS _maxent_true_label, row_number() OVER () AS _maxent_row_id
        FROM {call("query_table", docs.table)} AS source
        WHERE _maxent_label_keys(source.{label}) IS NOT NULL;
        CREATE TEMP TABLE _maxent_page_settings AS
        FROM {call("_maxent_settings_for", model, rows, texts, with_rare=True)};
    """)
    if settings["multi_label"]:
        predict, given = "maxent_predict_labels", "predicted_labels"
        answers = "predicted_labels, probabilities"
        claims = "unnest(predicted_labels) AS predicted_label, unnest(probabilities) AS probability"
    else:
        predict, given = "maxent_predict", "predicted_label"
        answers = claims = "predicted_label, probability, known_features"
    headline = call(
        "maxent_evaluate", model, rows, text_column=texts, label_column="_maxent_true_label"
    )
    con.execute(f"""
        CREATE TEMP TABLE _maxent_headline AS FROM {headline};
        CREATE TEMP TABLE _maxent_predicted AS
        SELECT _maxent_row_id AS id, _maxent_true_label AS label, {answers}
        FROM {call(predict, model, rows, text_column=texts)};
        CREATE TEMP TABLE _maxent_label_results AS FROM maxent_label_metrics('_maxent_predicted');
        CREATE TEMP VIEW _maxent_label_sets AS
        SELECT
            id, _maxent_label_keys(label) AS truths, _maxent_label_keys({given}) AS given,
            list_intersect(truths, given) AS hits,
            list_filter(truths, lambda one: NOT list_contains(given, one)) AS missed,
            list_filter(given, lambda one: NOT list_contains(truths, one)) AS wrong
        FROM _maxent_predicted;
        CREATE TEMP TABLE _maxent_claims AS
        SELECT *, list_contains(_maxent_label_keys(label), predicted_label::VARCHAR) AS is_right
        FROM (
            SELECT id, label, {claims} FROM _maxent_predicted
            UNION ALL BY NAME
            SELECT NULL::BIGINT AS known_features WHERE false
        );
    """)
