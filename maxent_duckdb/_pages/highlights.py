"""Each word's part in a prediction, marked in the text as it was written."""

from collections import defaultdict
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from .cutting import excerpt_bounds, nearest_cut

_EXCERPT_CHARACTERS = 500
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


def weighed_words(con: DuckDBPyConnection) -> dict[int, list[Word]]:
    """For each row of `_maxent_wrong`, by its `_maxent_reasons`.

    A feature's contribution is shared equally among the tokens of all its occurrences.
    """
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
    start, end = _excerpt(text, words)
    shown = [word for word in _whole(text, words) if start <= word.start and word.end <= end]
    largest = max((abs(word.contribution) for word in shown), default=0) or 1
    pieces, done = [Piece("…")] * (start > 0), start
    for word in shown:
        strength = abs(word.contribution) / largest
        pieces.append(Piece(text[done : word.start]))
        pieces.append(Piece(text[word.start : word.end], word.contribution, strength))
        done = word.end
    pieces += [Piece(text[done:end]), *[Piece("…")] * (end < len(text))]
    return [piece for piece in pieces if piece.text]


def _whole(text: str, words: list[Word]) -> list[Word]:
    """Tokens that share a grapheme become one."""
    whole: list[Word] = []
    for word in words:
        start, pull = nearest_cut(text, word.start, -1), word.contribution
        if whole and start < whole[-1].end:
            last = whole.pop()
            start, pull = last.start, last.contribution + pull
        whole.append(Word(start, nearest_cut(text, word.end, 1), pull))
    return whole


def _excerpt(text: str, words: list[Word]) -> tuple[int, int]:
    # Stretches overlap by half, so that no passage is only ever seen cut in two.
    step = _EXCERPT_CHARACTERS // 2
    pull: dict[int, float] = defaultdict(float)
    for word in words:
        for stretch in {word.start // step, max(word.start // step - 1, 0)}:
            pull[stretch] += word.contribution
    best = step * max(sorted(pull), key=pull.__getitem__, default=0)
    start = max(min(best, len(text) - _EXCERPT_CHARACTERS), 0)
    return excerpt_bounds(text, start, start + _EXCERPT_CHARACTERS)
