"""The most confident mistakes, with each word's part in them."""

from collections import defaultdict
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call, identifier
from .rows import Row, records
from .wording import spelt

_MISTAKES = 12
_EXCERPT_CHARACTERS = 600
_REASONS = 5
# Finding every feature again in a whole book would take minutes, for an excerpt.
_SEARCHED_TOKENS = 5000
_SEARCHED_FEATURES = 3000


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    contribution: float


@dataclass(frozen=True)
class Piece:
    text: str
    contribution: float = 0
    strength: float = 0
    """The contribution's size, as a share of the largest shown."""


@dataclass(frozen=True)
class Mistake:
    truths: list[str]
    predicted_label: str
    runner_up: str | None
    probability: float
    pieces: list[Piece]
    cells: list[tuple[str, str]]
    """The feature columns that are filled, with their values."""
    reasons: list[tuple[str, float]]


def confident_mistakes(con: DuckDBPyConnection, model: str) -> list[Mistake]:
    """From the tables that `report_data.judge` makes. Rows that read alike are shown once."""
    [(own_tokens, texts, columns)] = con.execute(
        "SELECT own_tokens, text_columns, features.feature_columns FROM _maxent_page_settings"
    ).fetchall()
    cells = ", ".join(f"_maxent_as_text(_maxent_read.{identifier(name)})" for name in columns)
    explained = call("maxent_explain", model, "_maxent_wrong_rows", top=NULL, text_column=texts)
    con.execute(f"""
        CREATE TEMP TABLE _maxent_wrong AS
        SELECT
            id, content, cells, probability,
            _maxent_label_keys(label) AS truths, predicted_label::VARCHAR AS claimed
        FROM _maxent_claims
        INNER JOIN (
            SELECT
                _maxent_row_id AS id, _maxent_content AS content, [{cells}]::VARCHAR[] AS cells,
                hash(_maxent_vector) AS vector
            FROM _maxent_keyed('_maxent_labelled_rows', '_maxent_page_settings') AS _maxent_read
        ) USING (id)
        WHERE NOT is_right
        QUALIFY row_number() OVER (
            PARTITION BY content, cells, vector ORDER BY probability DESC, id, claimed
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
    words = _words(con)
    rows = (
        f"SELECT *, coalesce(_maxent_readable(content, {own_tokens}), '') AS text "
        "FROM _maxent_wrong"
    )
    return [
        Mistake(
            truths=row["truths"],
            predicted_label=row["claimed"],
            runner_up=reasons[row["id"]][0]["runner_up"],
            probability=row["probability"],
            pieces=highlighted(row["text"], words[row["id"]]),
            cells=[cell for cell in zip(columns, row["cells"], strict=True) if cell[1]],
            reasons=_strongest(reasons[row["id"]], own_tokens),
        )
        for row in records(con, f"{rows} ORDER BY probability DESC, id")
    ]


def _strongest(reasons: list[Row], own_tokens: bool) -> list[tuple[str, float]]:
    named = [row for row in reasons if row["feature"] is not None and row["contribution"]]
    return [(spelt(row["feature"], own_tokens), row["contribution"]) for row in named[:_REASONS]]


def _words(con: DuckDBPyConnection) -> dict[int, list[Word]]:
    """A feature's contribution is shared equally among the tokens of all its occurrences."""
    query = f"""
        WITH _maxent_settings AS MATERIALIZED (FROM _maxent_page_settings),
        _maxent_spans AS MATERIALIZED (
            FROM _maxent_token_spans('_maxent_wrong', '_maxent_settings')
            WHERE place <= {_SEARCHED_TOKENS}
        ),
        _maxent_sought AS MATERIALIZED (
            SELECT _maxent_reasons.* FROM _maxent_reasons CROSS JOIN _maxent_settings
            -- The reason plan=pro is not the words "plan pro".
            WHERE feature IS DISTINCT FROM features.vector_column AND [] = list_filter(
                features.feature_columns, lambda name: prefix(feature, name || '=')
            )
            QUALIFY row_number() OVER (PARTITION BY id ORDER BY abs(contribution) DESC, feature)
                <= {_SEARCHED_FEATURES}
        ),
        _maxent_read AS MATERIALIZED (FROM _maxent_readings('_maxent_sought', '_maxent_settings')),
        touched AS (
            SELECT id, feature, unnest(token_starts) AS span_start
            FROM _maxent_occurrences('_maxent_spans', '_maxent_read', '_maxent_settings')
        ),
        shares AS (
            SELECT id, span_start, contribution / count(*) OVER (PARTITION BY id, feature) AS share
            FROM touched INNER JOIN _maxent_sought USING (id, feature)
        )
        SELECT id, span_start - 1, span_end - 1, _maxent_exact_sum(share)
        FROM shares
        INNER JOIN (SELECT DISTINCT id, span_start, span_end FROM _maxent_spans)
            USING (id, span_start)
        GROUP BY id, span_start, span_end ORDER BY id, span_start
    """
    words = defaultdict(list)
    for row_id, start, end, contribution in con.execute(query).fetchall():
        words[row_id].append(Word(start, end, contribution))
    return words


def highlighted(text: str, words: list[Word]) -> list[Piece]:
    """The text in pieces; of a long one, the stretch that did most for the mistake."""
    start, end = _excerpt(len(text), words)
    shown = [word for word in words if start <= word.start and word.end <= end]
    largest = max((abs(word.contribution) for word in shown), default=0) or 1
    pieces, done = [Piece("… ")] * (start > 0), start
    for word in shown:
        strength = abs(word.contribution) / largest
        pieces.append(Piece(text[done : word.start]))
        pieces.append(Piece(text[word.start : word.end], word.contribution, strength))
        done = word.end
    pieces += [Piece(text[done:end]), *[Piece(" …")] * (end < len(text))]
    return [piece for piece in pieces if piece.text]


def _excerpt(length: int, words: list[Word]) -> tuple[int, int]:
    if length <= _EXCERPT_CHARACTERS:
        return 0, length
    # Stretches overlap by half, so that no passage is only ever seen cut in two.
    step = _EXCERPT_CHARACTERS // 2
    pull: dict[int, float] = defaultdict(float)
    for word in words:
        for stretch in {word.start // step, max(word.start // step - 1, 0)}:
            pull[stretch] += word.contribution
    start = min(step * max(pull, key=pull.__getitem__, default=0), length - _EXCERPT_CHARACTERS)
    end = start + _EXCERPT_CHARACTERS
    inside = [word for word in words if start <= word.start and word.end <= end]
    if not inside:
        return start, end
    return inside[0].start if start else 0, inside[-1].end if end < length else length
