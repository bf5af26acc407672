"""What the report says about a model on labelled rows."""

from collections import defaultdict
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from .._core.quoting import call
from .floors import Floors, find_floors
from .mistakes import Mistake, confident_mistakes, examples
from .overlap import Overlap, training_overlap
from .rows import Row, records, sample_texts
from .runs import Reader

# A label with fewer rows than this is judged too roughly to lead the page.
FEW_ROWS = 5
_WEAKEST = 6
_TELLING_FEATURES = 8
# The pieces of a word are joined, so more are read than are shown.
_FEATURES_READ = 60


@dataclass(frozen=True)
class Report:
    info: Row
    headline: Row
    overlap: Overlap
    labels: list[Row]
    """The model's labels in its order, then those that it never saw."""
    weakest: list[Row]
    """Some of `labels`, each with its `examples` and `curve`."""
    confusions: list[Row]
    """`label` and `predicted_label` (None for no label) with `documents`, commonest first."""
    bins: list[Row]
    floors: Floors
    mistakes: list[Mistake]


def gather(con: DuckDBPyConnection, model: str) -> Report:
    """From the tables that `judging.judge` makes."""
    [(texts,)] = con.execute("SELECT text_columns FROM _maxent_page_settings").fetchall()
    con.execute(f"""
        CREATE TEMP TABLE _maxent_page_odds AS
        SELECT
            _maxent_row_id AS id, _maxent_true_label AS label, candidate_label, probability, rank
        FROM {call("maxent_probabilities", model, "_maxent_labelled_rows", text_column=texts)};
        CREATE TEMP TABLE _maxent_page_rows AS
        SELECT
            _maxent_row_id AS id, _maxent_content AS content, _maxent_fields AS fields,
            hash(_maxent_vector) AS vector, _maxent_label_keys(_maxent_true_label) AS labels
        FROM _maxent_keyed('_maxent_labelled_rows', '_maxent_page_settings');
    """)
    [info] = records(con, f"FROM {call('maxent_info', model)}")
    [headline] = records(con, _HEADLINE)
    confusions = records(con, _CONFUSIONS)
    labels = _labels(con, model, info["own_tokens"], confusions)
    return Report(
        info=info,
        headline=headline,
        overlap=training_overlap(con, model),
        labels=labels,
        weakest=_weakest(con, labels),
        confusions=confusions,
        bins=records(con, _BINS),
        floors=find_floors(con, info["multi_label"]),
        mistakes=confident_mistakes(con, model),
    )


def _labels(
    con: DuckDBPyConnection, model: str, own_tokens: bool, confusions: list[Row]
) -> list[Row]:
    telling, lost, gained = defaultdict(list), defaultdict(list), defaultdict(list)
    weights = call("maxent_weights", model, top=_FEATURES_READ)
    for label, feature in con.execute(f"SELECT label::VARCHAR, feature FROM {weights}").fetchall():
        telling[label].append(feature)
    for truth, given, documents in map(dict.values, confusions):
        if truth != given:
            lost[truth].append((given, documents))
            gained[given].append((truth, documents))
    as_text = "SELECT * REPLACE (label::VARCHAR AS label)"
    query = f"""
        SELECT
            label, "precision", recall, f1, average_precision, trained,
            coalesce(support, 0) AS support, coalesce(hits, 0) AS hits, coalesce(given, 0) AS given
        FROM ({as_text} FROM _maxent_label_results)
        FULL JOIN (
            SELECT label::VARCHAR AS label, label_id, documents AS trained
            FROM {call("_maxent_model_rows", model)} WHERE kind = 'label'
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
    labels, texts = records(con, query), sample_texts(con)
    for row in labels:
        name = row["label"]
        runs = Reader(texts[name], own_tokens).runs(telling[name], _FEATURES_READ)
        readable = [run for run in runs if not run.is_fragment] or runs
        row["features"] = [run.text for run in readable[:_TELLING_FEATURES]]
        row["lost_to"], row["taken_from"] = lost[name], gained[name]
    return labels


def _weakest(con: DuckDBPyConnection, labels: list[Row]) -> list[Row]:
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


_HEADLINE = """
    SELECT
        *,
        _maxent_wilson(accuracy * documents, documents, -1.96e0) AS accuracy_low,
        _maxent_wilson(accuracy * documents, documents, 1.96e0) AS accuracy_high,
        (SELECT count(*) FROM _maxent_label_sets WHERE missed != [] OR wrong != []) AS mistaken,
        (SELECT count(*) FROM _maxent_label_sets GROUP BY truths ORDER BY 1 DESC LIMIT 1)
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
