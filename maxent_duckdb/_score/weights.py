"""A model's tables, laid out for the SQL that is generated for it."""

from dataclasses import dataclass
from typing import Any

from .._core.connection import resources
from .._core.quoting import call
from .model import Model

# Past these, a column for each label is slower to plan and to join than the general scorer's
# blocks.
_MOST_COLUMNS = 128
_MOST_CELLS = 30_000_000
_MEMORY_FOR_A_CELL = 80
# A double holds two sums of this many bits exactly, each with its sign.
PAIR_BITS = 26
# Pairs are worth unpacking for this many labels, if this many features can be added without
# overflow.
_FEWEST_TO_PAIR = 24
_SHORTEST_RUN = 100
_MOST_SUBWORDS = 63


@dataclass(frozen=True)
class Layout:
    """What the generator must know of the stored tables, whose names start with `prefix`."""

    prefix: str
    tables: list[str]
    terms: dict[str, Any]
    """The row of _maxent_terms."""
    is_wide: bool
    """Whether `weights` has a column for each label. Otherwise it has the model's rows."""
    step: float | None = None
    """If set, each column holds two labels' weights, as whole multiples of this."""
    run: int = 0
    """How many features' pairs can be added up."""


def store_tables(model: Model, prefix: str, temporary: bool) -> Layout:
    """Create `settings`, `labels`, `terms`, `categories`, `weights` and `words`, prefixed."""
    con, tables = model.con, []

    def store(name: str, query: str) -> str:
        con.execute(f"CREATE OR REPLACE {'TEMP ' * temporary}TABLE {prefix}{name} AS {query}")
        tables.append(prefix + name)
        return prefix + name

    served = (
        f"WITH _maxent_served AS NOT MATERIALIZED (FROM {call('_maxent_model_rows', model.rows)})"
    )
    settings = store(
        "settings", f"FROM {call('_maxent_model_settings', model.rows, model.shown_as)}"
    )
    labels = store(
        "labels", f"{served} FROM {call('_maxent_model_labels', '_maxent_served', settings)}"
    )
    terms = con.sql(f"FROM {store('terms', 'FROM ' + call('_maxent_terms', labels, settings))}")
    found = dict(zip(terms.columns, terms.fetchall()[0], strict=True))
    store("categories", f"FROM {call('_maxent_model_categories', model.rows)}")

    count = f"SELECT count(*) FROM {call('_maxent_weighed_rows', model.rows)} WHERE label_id = 0"
    cells = con.execute(count).fetchall()[0][0] * len(model.labels)
    room = min(_MOST_CELLS, resources(con)[0] // _MEMORY_FOR_A_CELL)
    if len(model.labels) > _MOST_COLUMNS or cells > room:
        store("weights", f"FROM {call('_maxent_served_rows', model.rows)}")
        return Layout(prefix, tables, found, False)
    weights = store("weights", _wide(model, found["unseens"]))
    is_split = f"_maxent_is_word(feature) AND {'subwords' in model.stored}"
    store("words", f"SELECT feature FROM {weights} WHERE {is_split}")
    step, run = _pairing(model, weights)
    if step:
        ids = range(1, len(model.labels) + 1)
        pairs = [
            f"(weight_{one}{f' + weight_{one + 1} * {2**PAIR_BITS}' * (one + 1 in ids)}) / {step}"
            f" AS pair_{one}"
            for one in ids[::2]
        ]
        store("weights", f"SELECT feature, known, {', '.join(pairs)} FROM {weights}")
    return Layout(prefix, list(dict.fromkeys(tables)), found, True, step, run)


def _wide(model: Model, unseens: list[float]) -> str:
    """A row for each feature and the blank one. A known word's weights include its subwords'."""
    columns = ", ".join(
        f"sum(CASE WHEN label_id IN (0, {label_id}) THEN weight ELSE 0 END)"
        f"{f' + _maxent_on_grid(sum(scale) * {unseen!r}::DOUBLE)' * bool(unseen)}"
        f" AS weight_{label_id}"
        for label_id, unseen in enumerate(unseens, 1)
    )
    return f"""
        WITH
            _maxent_long AS (
                FROM {call("_maxent_model_weights", model.rows)}
                UNION ALL SELECT _maxent_blank(), 0, 0, 0, 0
            ),
            _maxent_wide AS MATERIALIZED (
                SELECT feature, sum(known) AS known, sum(scale) AS scale, {columns}
                FROM _maxent_long GROUP BY feature
            ),
            _maxent_pieces AS (
                SELECT feature AS word, unnest(_maxent_with_subwords(feature, true)) AS feature
                FROM _maxent_wide
                WHERE {"subwords" in model.stored} AND _maxent_is_word(feature)
            )
        SELECT * REPLACE (known::INTEGER AS known) FROM (
            FROM _maxent_wide WHERE NOT ({"subwords" in model.stored} AND _maxent_is_word(feature))
            UNION ALL
            SELECT word, sum(COLUMNS(* EXCLUDE (word, feature)))
            FROM _maxent_pieces INNER JOIN _maxent_wide USING (feature)
            GROUP BY word
        )
        ORDER BY feature ASC
    """


def _pairing(model: Model, weights: str) -> tuple[float | None, int]:
    """The step and the run, if two labels' weights can share a column. That halves the work."""
    step = float(model.stored.get("weight_step", 0))
    if not step or model.fields or len(model.labels) < _FEWEST_TO_PAIR:
        return None, 0
    # An unknown word adds all its subwords' weights.
    [(largest,)] = model.con.execute(f"""
        SELECT max(greatest(unpack(abs(COLUMNS('^weight_'))))
            * _maxent_if(_maxent_is_text(feature), 1, {_MOST_SUBWORDS}))
        FROM {weights}
    """).fetchall()
    run = int(2 ** (PAIR_BITS - 1) * step / max(largest, step)) - 1
    return (step, run) if run >= _SHORTEST_RUN else (None, 0)
