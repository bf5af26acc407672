"""Rows that the model got wrong: the most confident with their reasons, and a label's examples."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call, identifier
from .highlights import Piece, highlighted, weighed_words
from .rows import Row, records, sample_texts
from .runs import Reader

_MISTAKES = 12
_EXAMPLES = 2
_REASONS = 5
_REASONS_READ = 25

Labels = list[tuple[str, float | None]]
"""With their probabilities, likeliest first. A label that the model lacks has none."""


@dataclass(frozen=True)
class Mistake:
    id: int
    right: Labels
    wrong: Labels
    missed: Labels
    text: str
    cells: list[tuple[str, str]]
    """The feature columns that are filled, with their values."""
    runner_up: str | None = None
    pieces: list[Piece] = field(default_factory=list)
    reasons: list[tuple[str, float]] = field(default_factory=list)
    """For the first of `wrong`."""


def examples(con: DuckDBPyConnection, label: str) -> list[Mistake]:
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


def confident_mistakes(con: DuckDBPyConnection, model: str) -> list[Mistake]:
    """Rows with a wrong label. Those that read alike are shown once."""
    [(own_tokens, texts)] = con.execute(
        "SELECT own_tokens, text_columns FROM _maxent_page_settings"
    ).fetchall()
    explained = call("maxent_explain", model, "_maxent_wrong_rows", top=NULL, text_column=texts)
    con.execute(f"""
        CREATE TEMP TABLE _maxent_wrong AS
        SELECT id, content, probability, predicted_label::VARCHAR AS claimed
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
        SELECT wrong.id, runner_up::VARCHAR AS runner_up, feature, contribution
        FROM (
            SELECT _maxent_row_id, predicted_label, runner_up, feature, contribution
            FROM {explained}
        )
        INNER JOIN _maxent_wrong AS wrong
            ON wrong.id = _maxent_row_id AND predicted_label::VARCHAR = claimed;
    """)
    reasons = defaultdict(list)
    for row in records(con, "FROM _maxent_reasons ORDER BY abs(contribution) DESC, feature"):
        reasons[row["id"]].append(row)
    words, samples = weighed_words(con), sample_texts(con)
    chosen = records(con, "SELECT id FROM _maxent_wrong ORDER BY probability DESC, id")
    explained_mistakes = []
    for one in _mistakes(con, [row["id"] for row in chosen]):
        alike = [text for label, _ in one.wrong[:1] + one.missed[:1] for text in samples[label]]
        explained_mistakes.append(
            replace(
                one,
                runner_up=reasons[one.id][0]["runner_up"],
                pieces=highlighted(one.text, words[one.id]),
                reasons=_strongest(reasons[one.id], Reader(alike, own_tokens), one.text),
            )
        )
    return explained_mistakes


def _mistakes(con: DuckDBPyConnection, ids: list[int]) -> list[Mistake]:
    [(own_tokens, columns)] = con.execute(
        "SELECT own_tokens, features.feature_columns FROM _maxent_page_settings"
    ).fetchall()
    cells = ", ".join(f"_maxent_as_text(_maxent_read.{identifier(name)})" for name in columns)
    chosen = f"id IN (SELECT unnest({ids}::BIGINT[]))"
    query = f"""
        SELECT
            id, hits, wrong, missed, cells, chances,
            coalesce(_maxent_readable(content, {own_tokens}), '') AS text
        FROM _maxent_label_sets
        INNER JOIN _maxent_page_rows USING (id)
        INNER JOIN (
            SELECT _maxent_row_id AS id, [{cells}]::VARCHAR[] AS cells
            FROM _maxent_labelled_rows AS _maxent_read
        ) USING (id)
        INNER JOIN (
            SELECT id, list((candidate_label::VARCHAR, probability)) AS chances
            FROM _maxent_page_odds WHERE {chosen} GROUP BY id
        ) USING (id)
        ORDER BY list_position({ids}::BIGINT[], id)
    """
    return [
        Mistake(
            id=row["id"],
            right=_by_chance(row, "hits"),
            wrong=_by_chance(row, "wrong"),
            missed=_by_chance(row, "missed"),
            text=row["text"],
            cells=[cell for cell in zip(columns, row["cells"], strict=True) if cell[1]],
        )
        for row in records(con, query)
    ]


def _by_chance(row: Row, kind: str) -> Labels:
    chances = dict(row["chances"])
    names = sorted(row[kind], key=lambda name: (-chances.get(name, 0), name))
    return [(name, chances.get(name)) for name in names]


def _strongest(reasons: list[Row], reader: Reader, text: str) -> list[tuple[str, float]]:
    pulls: dict[str, float] = defaultdict(float)
    for row in reasons:
        if row["feature"] is not None and row["contribution"]:
            pulls[row["feature"]] += row["contribution"]
    runs = reader.runs(pulls, _REASONS_READ, within=text)
    summed = [(run.text, sum(pulls[feature] for feature in run.features)) for run in runs]
    return sorted(summed, key=lambda reason: -abs(reason[1]))[:_REASONS]
