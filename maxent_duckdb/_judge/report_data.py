"""What the report says about a model on labelled rows."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from .._core.quoting import call, identifier
from .._load.documents import Documents
from .mistakes import Mistake, confident_mistakes
from .rows import Row, records
from .wording import spelt

_TELLING_FEATURES = 8
_PRECISIONS = (0.9, 0.95, 0.99)
_CURVE_POINTS = 250


@dataclass(frozen=True)
class Report:
    info: Row
    labels: list[Row]
    confusions: list[Row]
    """`label` and `predicted_label` (None for no label) with their `documents`, commonest first."""
    bins: list[Row]
    curve: list[Row]
    thresholds: list[Row]
    mistakes: list[Mistake]
    wrong_claims: int


def judge(con: DuckDBPyConnection, model: str, docs: Documents, settings: Row) -> None:
    """Make the tables `_maxent_headline` and `_maxent_label_results`, and those `gather` reads.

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
        FROM {call("_maxent_settings_for", model, rows, texts)};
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
        SELECT _maxent_label_keys(label) AS truths, _maxent_label_keys({given}) AS given
        FROM _maxent_predicted;
        CREATE TEMP TABLE _maxent_claims AS
        SELECT *, list_contains(_maxent_label_keys(label), predicted_label::VARCHAR) AS is_right
        FROM (
            SELECT id, label, {claims} FROM _maxent_predicted
            UNION ALL BY NAME
            SELECT NULL::BIGINT AS known_features WHERE false
        );
    """)


def gather(con: DuckDBPyConnection, model: str) -> Report:
    [info] = records(con, f"FROM {call('maxent_info', model)}")
    [wrong] = records(con, "SELECT count(*) AS claims FROM _maxent_claims WHERE NOT is_right")
    return Report(
        info=info,
        labels=_labels(con, model, info["own_tokens"]),
        confusions=records(con, _CONFUSIONS),
        bins=records(con, _BINS),
        curve=records(con, _CURVE),
        thresholds=[_threshold(con, wanted) for wanted in _PRECISIONS],
        mistakes=confident_mistakes(con, model),
        wrong_claims=wrong["claims"],
    )


def _labels(con: DuckDBPyConnection, model: str, own_tokens: bool) -> list[Row]:
    """The model's labels in its order, then those that it never saw."""
    telling: dict[Any, list[str]] = defaultdict(list)
    weights = call("maxent_weights", model, top=_TELLING_FEATURES)
    for label, feature in con.execute(f"SELECT label::VARCHAR, feature FROM {weights}").fetchall():
        telling[label].append(spelt(feature, own_tokens))
    query = f"""
        SELECT label, "precision", recall, f1, coalesce(support, 0) AS support,
            label_id IS NOT NULL AS known
        FROM (SELECT * REPLACE (label::VARCHAR AS label) FROM _maxent_label_results)
        FULL JOIN (
            SELECT label::VARCHAR AS label, label_id FROM {call("_maxent_model_rows", model)}
            WHERE kind = 'label'
        ) USING (label)
        ORDER BY label_id NULLS LAST, label
    """
    return [row | {"features": telling[row["label"]]} for row in records(con, query)]


def _threshold(con: DuckDBPyConnection, wanted: float) -> Row:
    [row] = records(con, f"FROM {call('maxent_threshold', '_maxent_claims', wanted)}")
    return row | {"wanted": wanted}


# Each missed label is set against each wrong one; if a row has only one kind, against no label.
_CONFUSIONS = """
    WITH split AS (
        SELECT
            list_intersect(truths, given) AS hits,
            list_filter(truths, lambda one: NOT list_contains(given, one)) AS missed,
            list_filter(given, lambda one: NOT list_contains(truths, one)) AS wrong
        FROM _maxent_label_sets
    ),
    by_missed AS (
        SELECT unnest(if(missed = [], [NULL], missed)) AS label, wrong
        FROM split WHERE missed != [] OR wrong != []
    ),
    cells AS (
        SELECT label, unnest(if(wrong = [], [NULL], wrong)) AS predicted_label FROM by_missed
        UNION ALL
        SELECT unnest(hits), unnest(hits) FROM split
    )
    SELECT *, count(*) AS documents FROM cells GROUP BY ALL
    ORDER BY documents DESC, label, predicted_label
"""

# The ten bins of maxent_evaluate's calibration error.
_BINS = """
    SELECT
        least(floor(probability * 10), 9)::INTEGER AS bin,
        count(*) AS claims,
        _maxent_exact_sum(probability) / claims AS probability,
        count(*) FILTER (is_right) / claims AS accuracy,
        _maxent_wilson(count(*) FILTER (is_right), claims, -1.96e0) AS low,
        _maxent_wilson(count(*) FILTER (is_right), claims, 1.96e0) AS high
    FROM _maxent_claims GROUP BY bin ORDER BY bin
"""

# As with min_probability, a row with no known feature is never covered.
_CURVE = f"""
    WITH steps AS (
        SELECT
            sum(count(*)) OVER surest / (SELECT count(*) FROM _maxent_claims) AS covered,
            sum(count(*) FILTER (is_right)) OVER surest / sum(count(*)) OVER surest AS share_right
        FROM _maxent_claims
        WHERE known_features IS DISTINCT FROM 0
        GROUP BY probability
        WINDOW surest AS (ORDER BY probability DESC)
    )
    SELECT max(covered) AS coverage, arg_max(share_right, covered) AS "precision"
    FROM steps GROUP BY ceil(covered * {_CURVE_POINTS}) ORDER BY coverage
"""
