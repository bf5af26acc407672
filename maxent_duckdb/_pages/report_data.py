"""What the report says about a model on labelled rows."""

from collections import defaultdict

from duckdb import DuckDBPyConnection

from .._core.likeness import known_spellings
from .._core.quoting import call, literal
from .._score.model import Model
from .._score.seen import seen_rows
from .causes import find_causes
from .floors import find_floors, lower_floor
from .mistakes import confident_mistakes, examples
from .rows import Row, readable_cells, records
from .words import UNSPACED, as_words

# A label with fewer rows than this is judged too roughly to lead the page.
FEW_ROWS = 5
_WEAKEST = 6
_TELLING_FEATURES = 8
# The letters of a word are joined, so more are read than are shown.
_FEATURES_READ = 100
# Enough of a label's texts to tell what word some letters are usually in.
_SAMPLE_CHARACTERS = 200_000
_TEXT_CHARACTERS = 5000
_Z_AT_95 = "1.96e0"


def gather(con: DuckDBPyConnection, model: Model, texts: list[str]) -> Row:
    """What the page shows, after `judging.judge`."""
    _make_tables(con, model, texts)
    [info] = records(con, f"FROM {call('maxent_info', model.rows)}")
    [headline] = records(con, _HEADLINE)
    causes = find_causes(con, model, texts)
    confusions = records(con, _CONFUSIONS)
    labels = _labels(con, model, confusions)
    return {
        **causes,
        "info": info,
        "has_keywords": "keywords" in model.stored,
        "text_columns": texts,
        "other_columns": model.fields,
        "headline": headline,
        "overlap": seen_rows(model, "_maxent_labelled_rows", texts, headline["accuracy"]),
        "labels": labels,
        "weakest": _weakest(con, labels),
        "confusions": confusions,
        "bins": records(con, _BINS),
        "floors": find_floors(con, model.multi_label),
        "most_missed": _most_missed(con, labels) if model.multi_label else None,
        "mistakes": confident_mistakes(con, model, texts),
    }


def _make_tables(con: DuckDBPyConnection, model: Model, texts: list[str]) -> None:
    """A claim is a label given to a row: one a row, or any number from a multi-label model."""
    rows, options = "_maxent_labelled_rows", model.options
    if model.multi_label:
        given = "predicted_labels"
        claims = "unnest(predicted_labels) AS predicted_label, unnest(probabilities) AS probability"
    else:
        given, claims = "predicted_label", "predicted_label, probability, known_features"
    labels = literal(model.labels)
    con.execute(f"""
        -- As in maxent_evaluate, a true label of 2.0 is the model's 2.
        CREATE TEMP MACRO _maxent_page_labels(labelling) AS list_distinct(list_transform(
            _maxent_label_keys(labelling),
            lambda _maxent_true: CASE
                WHEN list_contains({labels}, _maxent_true) THEN _maxent_true
                ELSE coalesce({labels}[list_position(
                    list_transform({labels}, lambda _maxent_own: _maxent_plain_key(_maxent_own)),
                    _maxent_plain_key(_maxent_true)
                )], _maxent_plain_key(_maxent_true))
            END
        ));
        CREATE TEMP TABLE _maxent_page_settings AS
        FROM {call("_maxent_settings_for", model.rows, rows, texts)};
        CREATE TEMP TABLE _maxent_page_rows AS
        SELECT
            _maxent_row_id AS id, _maxent_content AS content, _maxent_fields AS fields,
            _maxent_vector AS vector, _maxent_page_labels(_maxent_true_label) AS truths,
            {readable_cells("source", texts, options["own_tokens"])} AS text_cells,
            {readable_cells("source", options["feature_columns"])} AS cells
        FROM _maxent_keyed('{rows}', '_maxent_page_settings') AS source;
        CREATE TEMP TABLE _maxent_page_odds AS
        SELECT
            _maxent_row_id AS id, _maxent_true_label AS label, candidate_label, probability, rank
        FROM {call("maxent_probabilities", model.rows, rows, text_column=texts)};
        CREATE TEMP TABLE _maxent_label_sets AS
        SELECT
            -- Rules may forbid every label.
            id, truths, coalesce(_maxent_label_keys({given}), []) AS given,
            list_intersect(truths, given) AS hits,
            list_filter(truths, lambda one: NOT list_contains(given, one)) AS missed,
            list_filter(given, lambda one: NOT list_contains(truths, one)) AS wrong
        FROM _maxent_predicted INNER JOIN _maxent_page_rows USING (id);
        CREATE TEMP TABLE _maxent_claims AS
        SELECT * EXCLUDE (truths), list_contains(truths, predicted_label::VARCHAR) AS is_right
        FROM (SELECT id, label, {claims} FROM _maxent_predicted)
        INNER JOIN (SELECT id, truths FROM _maxent_page_rows) USING (id)
        WHERE predicted_label IS NOT NULL;
    """)


def _labels(con: DuckDBPyConnection, model: Model, confusions: list[Row]) -> list[Row]:
    """The model's labels in its order, then those that it never saw."""
    telling, lost, gained = defaultdict(list), defaultdict(list), defaultdict(list)
    weights = call("maxent_weights", model.rows, top=_FEATURES_READ)
    for label, feature in con.execute(f"SELECT label::VARCHAR, feature FROM {weights}").fetchall():
        telling[label].append(feature)
    for truth, given, documents in map(dict.values, confusions):
        if truth != given:
            lost[truth].append((given, documents))
            gained[given].append((truth, documents))
    query = f"""
        SELECT
            label, "precision", recall, f1, average_precision, trained,
            coalesce(support, 0) AS support, coalesce(hits, 0) AS hits, coalesce(given, 0) AS given
        FROM (SELECT * REPLACE (_maxent_page_labels(label)[1] AS label) FROM _maxent_label_results)
        FULL JOIN (
            SELECT label::VARCHAR AS label, label_id, documents AS trained
            FROM {call("_maxent_model_rows", model.rows)} WHERE kind = 'label'
        ) USING (label)
        LEFT JOIN (
            SELECT label::VARCHAR AS label, average_precision
            FROM maxent_ranking('_maxent_page_odds')
        ) USING (label)
        LEFT JOIN (
            SELECT
                predicted_label::VARCHAR AS label,
                count(*) AS given, count(*) FILTER (is_right) AS hits
            FROM _maxent_claims GROUP BY 1
        ) USING (label)
        ORDER BY label_id NULLS LAST, label
    """
    labels, samples = records(con, query), dict(con.execute(_SAMPLES).fetchall())
    meant = known_spellings((row["label"] for row in labels), model.labels)
    for row in labels:
        name = row["label"]
        features = telling[name]
        if not model.options["own_tokens"]:
            features = as_words(features, samples.get(name, []))
        row["features"] = features[:_TELLING_FEATURES]
        row["lost_to"], row["taken_from"] = lost[name], gained[name]
        row["misspells"] = meant.get(name) if row["trained"] is None else None
    return labels


def _most_missed(con: DuckDBPyConnection, labels: list[Row]) -> Row | None:
    """The tag that `predict` misses most often, with a `lower` floor that finds more of it."""
    missed = [row for row in labels if row["trained"] and row["hits"] < row["support"]]
    worst = max(missed, key=lambda row: row["support"] - row["hits"], default=None)
    return worst and worst | {"lower": lower_floor(con, worst["label"])}


def _weakest(con: DuckDBPyConnection, labels: list[Row]) -> list[Row]:
    """Some of the labels, each with its `examples` and `curve`."""
    weak = [row for row in labels if row["f1"] is not None and row["f1"] < 1]
    weak.sort(key=lambda row: (row["support"] < FEW_ROWS, row["f1"], -row["support"]))
    weak = weak[:_WEAKEST]
    curves = defaultdict(list)
    names = [row["label"] for row in weak]
    for label, recall, precision in con.execute(_CURVES, [names]).fetchall():
        curves[label].append((recall, precision))
    return [
        row | {"examples": examples(con, row["label"]), "curve": curves[row["label"]]}
        for row in weak
    ]


_SAMPLES = f"""
    WITH texts AS (
        SELECT DISTINCT unnest(truths) AS label, left(content, {_TEXT_CHARACTERS}) AS text
        FROM _maxent_page_rows WHERE regexp_matches(content, '{UNSPACED.pattern}')
    ),
    sampled AS (
        FROM texts
        QUALIFY sum(length(text)) OVER (PARTITION BY label ORDER BY md5(text))
            <= {_SAMPLE_CHARACTERS}
    )
    SELECT label, list(text ORDER BY md5(text)) FROM sampled GROUP BY label
"""

_HEADLINE = f"""
    SELECT
        *,
        _maxent_wilson(accuracy * documents, documents, -{_Z_AT_95}) AS accuracy_low,
        _maxent_wilson(accuracy * documents, documents, {_Z_AT_95}) AS accuracy_high,
        (SELECT count(*) FROM _maxent_label_sets WHERE missed != [] OR wrong != []) AS mistaken,
        (SELECT count(*) FROM _maxent_label_sets GROUP BY list_sort(truths) ORDER BY 1 DESC LIMIT 1)
            / documents AS commonest_share
    FROM _maxent_headline
"""

# The highest threshold that reaches each hundredth of recall.
_CURVES = """
    SELECT label::VARCHAR, arg_max(recall, threshold), arg_max("precision", threshold)
    FROM maxent_curves('_maxent_page_odds')
    WHERE list_contains(?::VARCHAR[], label::VARCHAR) AND recall > 0
    GROUP BY label, floor(recall * 100) ORDER BY 1, 2
"""

# Each missed label is set against each wrong one; if a row has only one kind, against no label.
_CONFUSIONS = """
    WITH by_missed AS (
        SELECT unnest(if(missed = [], [NULL], missed)) AS label, wrong
        FROM _maxent_label_sets WHERE missed != [] OR wrong != []
    ),
    cells AS (
        SELECT label, unnest(if(wrong = [], [NULL], wrong)) AS predicted_label FROM by_missed
        UNION ALL
        SELECT unnest(hits), unnest(hits) FROM _maxent_label_sets
    )
    SELECT *, count(*) AS documents FROM cells GROUP BY ALL
    ORDER BY documents DESC, label, predicted_label
"""

# The ten bins of maxent_evaluate's calibration error.
_BINS = f"""
    SELECT
        least(floor(probability * 10), 9)::INTEGER AS bin,
        count(*) AS claims,
        _maxent_exact_sum(probability) / claims AS probability,
        count(*) FILTER (is_right) / claims AS accuracy,
        _maxent_wilson(count(*) FILTER (is_right), claims, -{_Z_AT_95}) AS low,
        _maxent_wilson(count(*) FILTER (is_right), claims, {_Z_AT_95}) AS high
    FROM _maxent_claims GROUP BY bin ORDER BY bin
"""
