"""Rows that the model got wrong: the most confident with their reasons, and a label's examples."""

from collections import defaultdict

from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call
from .._score.model import Model
from .highlights import highlighted
from .rows import Row, column_spans, occurrences, records
from .words import UNSPACED, Boundaries, Span

_MISTAKES = 12
_EXAMPLES = 2
_REASONS = 5
# Finding every feature again in a whole book would take minutes, for an excerpt.
_SEARCHED_TOKENS = 5000
_SEARCHED_FEATURES = 3000


def examples(con: DuckDBPyConnection, label: str) -> list[Row]:
    """Typical mistakes: rows that missed the label for its commonest rival, else that got it."""
    query = f"""
        SELECT id FROM _maxent_label_sets INNER JOIN _maxent_page_rows USING (id)
        WHERE list_contains(missed || wrong, $1)
        QUALIFY id = min(id) OVER (PARTITION BY content, fields, vector)
        ORDER BY
            list_contains(missed, $1) DESC, count(*) OVER (PARTITION BY missed, wrong) DESC,
            md5(content), id
        LIMIT {_EXAMPLES}
    """
    return _mistakes(con, [row_id for (row_id,) in con.execute(query, [label]).fetchall()])


def confident_mistakes(con: DuckDBPyConnection, model: Model, texts: list[str]) -> list[Row]:
    """Rows with a wrong label, explained against the true one. Copies are shown once."""
    explained = call(
        "_maxent_explain", model.rows, "_maxent_wrong_rows", NULL, texts, "_maxent_true_label"
    )
    con.execute(f"""
        CREATE TEMP TABLE _maxent_wrong AS
        SELECT id, probability, predicted_label::VARCHAR AS claimed
        FROM _maxent_claims INNER JOIN _maxent_page_rows USING (id)
        WHERE NOT is_right
        QUALIFY row_number() OVER (
            PARTITION BY content, fields, vector ORDER BY probability DESC, id, claimed
        ) = 1
        ORDER BY probability DESC, id
        LIMIT {_MISTAKES};

        CREATE TEMP TABLE _maxent_wrong_rows AS
        FROM _maxent_labelled_rows WHERE _maxent_row_id IN (SELECT id FROM _maxent_wrong);

        CREATE TEMP TABLE _maxent_reasons AS
        SELECT wrong.id, runner_up::VARCHAR AS rival, feature, contribution
        FROM (
            SELECT _maxent_row_id, predicted_label, runner_up, feature, contribution
            FROM {explained}
        )
        INNER JOIN _maxent_wrong AS wrong
            ON wrong.id = _maxent_row_id AND predicted_label::VARCHAR = claimed;
    """)
    strongest_first = "ORDER BY abs(contribution) DESC, feature"
    reasons = defaultdict(list)
    for row in records(con, f"FROM _maxent_reasons {strongest_first}"):
        reasons[row["id"]].append(row)
    sought = f"""
        FROM _maxent_reasons WHERE feature IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY id {strongest_first}) <= {_SEARCHED_FEATURES}
    """
    found = occurrences(con, sought, _SEARCHED_TOKENS)
    chosen = records(con, "SELECT id FROM _maxent_wrong ORDER BY probability DESC, id")
    return [
        mistake | _explanation(model, mistake, reasons[mistake["id"]], found)
        for mistake in _mistakes(con, [row["id"] for row in chosen])
    ]


def _mistakes(con: DuckDBPyConnection, ids: list[int]) -> list[Row]:
    """Each row's `text`, its `columns` within that, its other `cells`, its `rules` and its labels.

    The rules are those to blame. The labels are `hits`, `wrong` and `missed`, each with its
    probability and the likeliest first.
    """
    query = f"""
        SELECT
            id, hits, wrong, missed, text_columns, text_cells, features.feature_columns, cells,
            coalesce(_maxent_readable(content, own_tokens), '') AS text, probabilities,
            coalesce(rules, []) AS rules
        FROM _maxent_label_sets
        INNER JOIN _maxent_page_rows USING (id)
        INNER JOIN (
            SELECT id, list((candidate_label::VARCHAR, probability)) AS probabilities
            FROM _maxent_page_odds WHERE list_contains({ids}::BIGINT[], id) GROUP BY id
        ) USING (id)
        LEFT JOIN (SELECT id, list(rule ORDER BY rule) AS rules FROM _maxent_misruled GROUP BY id)
            USING (id)
        CROSS JOIN (SELECT text_columns, features, own_tokens FROM _maxent_page_settings)
        ORDER BY list_position({ids}::BIGINT[], id)
    """
    mistakes = records(con, query)
    for row in mistakes:
        probabilities = dict(row["probabilities"])
        for kind in ("hits", "wrong", "missed"):
            labels = [(label, probabilities.get(label)) for label in row[kind]]
            row[kind] = sorted(labels, key=lambda one: (-(one[1] or 0), one[0]))
        row["columns"] = dict(column_spans(row["text"], row["text_columns"], row["text_cells"]))
        cells = zip(row["feature_columns"], row["cells"], strict=True)
        row["cells"] = {column: cell or "" for column, cell in cells}
    return mistakes


def _explanation(
    model: Model, mistake: Row, rows: list[Row], found: dict[tuple[int, str], list[list[Span]]]
) -> Row:
    """The `reasons`, `by_column`, `rest` and `baseline`, which add up to the `total` log-odds.

    A feature's contribution is shared equally among the tokens of all its occurrences. That gives
    the highlights, and in a script without spaces it makes words of the reasons.
    """
    text, boundaries = mistake["text"], Boundaries(mistake["text"])
    words: dict[Span, float] = defaultdict(float)
    of_text: dict[str, float] = defaultdict(float)
    of_vector: list[tuple[str, float]] = []
    by_column = dict.fromkeys(mistake["cells"], 0.0)
    baseline = 0.0
    for row in rows:
        feature, amount = row["feature"], row["contribution"]
        if feature is None:
            baseline = amount
        elif feature == model.options["vector_column"]:
            of_vector.append((feature, amount))
        elif column := _column_of(feature, model):
            by_column[column] += amount
        else:
            tokens = [token for each in found[mistake["id"], feature] for token in each]
            is_letters = UNSPACED.search(feature) and not model.options["own_tokens"]
            if is_letters:
                tokens = [token for token in tokens if UNSPACED.match(text, token[0])]
            else:
                of_text[feature] += amount
            for word in (boundaries.widen(*token) for token in tokens):
                words[word] += amount / len(tokens)
                if is_letters:
                    of_text[text[slice(*word)]] += amount / len(tokens)
    strongest = sorted(filter(of_text.get, of_text), key=lambda reason: -abs(of_text[reason]))
    reasons = [(reason, of_text[reason]) for reason in strongest[:_REASONS]] + of_vector
    total = sum(row["contribution"] for row in rows)
    return {
        "rival": rows[0]["rival"],
        "pieces": {
            column: highlighted(text, boundaries, span, words)
            for column, span in mistake["columns"].items()
        },
        "by_column": by_column,
        "reasons": sorted(reasons, key=lambda reason: -abs(reason[1])),
        "rest": total - baseline - sum(by_column.values()) - sum(amount for _, amount in reasons),
        "baseline": baseline,
        "total": total,
    }


def _column_of(feature: str, model: Model) -> str | None:
    """The feature column that this reason is about."""
    owners = [name for name in model.options["feature_columns"] if feature.startswith(f"{name}=")]
    return max(owners, key=len, default=None)
