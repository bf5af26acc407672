"""What `predict --min-probability` gives on the judged rows, and the floors worth setting."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal

from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call, literal
from .rows import Row, records

_PRECISIONS = (0.9, 0.95, 0.99)
# A floor is no advice if most of the labels that it gives are wrong.
_USEFUL_PRECISION = 0.5
_CURVE_POINTS = 250


@dataclass(frozen=True)
class Floors:
    """Each row has `precision`, `recall`, and `coverage`: the share of rows that get a label."""

    default: Row
    offered: list[Row]
    """With the precision `wanted`, and the `floor` to type; None if these rows prove none.

    Then `needs_rows` says whether the model reaches that precision, so that more rows would.
    """
    curve: list[Row]
    """With `reach` for both: the recall of a multi-label model, and the coverage of another."""


def find_floors(con: DuckDBPyConnection, multi_label: bool) -> Floors:
    # A floor gives a multi-label row every label that reaches it, not only those given by default.
    # It gives another model's row no label if none of its features is known.
    candidates = (
        """SELECT id, label, candidate_label AS predicted_label, probability,
            list_contains(truths, candidate_label::VARCHAR) AS is_right
        FROM _maxent_page_odds INNER JOIN _maxent_page_rows USING (id)"""
        if multi_label
        else "FROM _maxent_claims WHERE known_features > 0"
    )
    texts = "SELECT id, content AS text FROM _maxent_page_rows"
    claims = f"FROM ({candidates}) INNER JOIN ({texts}) USING (id)"
    con.execute(f"CREATE TEMP VIEW _maxent_page_claims AS {claims}")
    curve = f"""
        WITH steps AS (
            SELECT
                probability,
                sum(count(*)) OVER surest AS given,
                sum(count(*) FILTER (is_right)) OVER surest AS hits,
                {f"hits / {_TRUTHS}" if multi_label else f"given / {_ROWS}"} AS reach
            FROM _maxent_page_claims GROUP BY probability
            WINDOW surest AS (ORDER BY probability DESC)
        )
        SELECT min(reach) AS reach, arg_max(hits / given, probability) AS "precision"
        FROM steps WHERE reach > 0 GROUP BY floor(reach * {_CURVE_POINTS}) ORDER BY 1
    """
    return Floors(
        default=_outcome(con, "_maxent_claims"),
        offered=[_offer(con, wanted) for wanted in _PRECISIONS],
        curve=records(con, curve),
    )


def _offer(con: DuckDBPyConnection, wanted: float) -> Row:
    [row] = records(con, f"FROM {call('maxent_threshold', '_maxent_page_claims', wanted)}")
    if row["threshold"] is None:
        advice = call("_maxent_threshold_advice", "_maxent_page_claims", wanted, "label", NULL)
        [outlook] = records(con, f"SELECT rows_needed IS NOT NULL AS needs_rows FROM {advice}")
        return {"wanted": wanted, "floor": None} | outlook
    return {"wanted": wanted} | _at_floor(con, row["threshold"])


def lower_floor(con: DuckDBPyConnection, tag: str) -> Row | None:
    """The floor that finds half of the rows that miss this tag, and its rows `found` in all."""
    own = f"_maxent_page_claims WHERE is_right AND predicted_label::VARCHAR = {literal(tag)}"
    missing = f"SELECT id FROM _maxent_label_sets WHERE list_contains(missed, {literal(tag)})"
    median = f"SELECT quantile_disc(probability, 0.5) FROM {own} AND id IN ({missing})"
    outcome = _at_floor(con, con.execute(median).fetchall()[0][0])
    found = f"SELECT count(*) AS found FROM {own} AND probability >= '{outcome['floor']}'::DOUBLE"
    return outcome | records(con, found)[0] if outcome["precision"] >= _USEFUL_PRECISION else None


def _at_floor(con: DuckDBPyConnection, threshold: float) -> Row:
    below = "SELECT coalesce(max(probability), 0) FROM _maxent_page_claims WHERE probability < ?"
    [(next_lower,)] = con.execute(below, [threshold]).fetchall()
    floor = _shortest_between(next_lower, threshold)
    kept = f"_maxent_page_claims WHERE probability >= '{floor}'::DOUBLE"
    return {"floor": floor} | _outcome(con, kept)


def _shortest_between(low: float, high: float) -> str:
    """A short number that keeps the same rows as `high`. Plain rounding would keep others."""
    for digits in range(2, 16):
        short = Decimal(high).quantize(Decimal(10) ** -digits, ROUND_FLOOR)
        if float(short) > low:
            return f"{short:f}"
    return repr(high)


def _outcome(con: DuckDBPyConnection, claims: str) -> Row:
    query = f"""
        SELECT
            count(*) FILTER (is_right) / nullif(count(*), 0) AS "precision",
            count(*) FILTER (is_right) / {_TRUTHS} AS recall,
            count(DISTINCT id) / {_ROWS} AS coverage
        FROM {claims}
    """
    return records(con, query)[0]


_ROWS = "(SELECT documents FROM _maxent_headline)"
_TRUTHS = "(SELECT greatest(sum(support), 1) FROM _maxent_label_results)"
