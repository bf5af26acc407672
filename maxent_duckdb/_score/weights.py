"""A model's tables, laid out for the SQL that is generated for it."""

from dataclasses import dataclass
from typing import Any, Literal

from .._core.connection import resources
from .._core.quoting import call
from .model import Model

# Past these, a column for each label is slower to plan and to join than blocks of labels.
_MOST_COLUMNS = 128
_MOST_CELLS = 30_000_000
_MEMORY_FOR_A_CELL = 80
# Narrower blocks make more rows, and wider ones add up more zeros.
BLOCK_WIDTH = 20
_FIRST_ID = f"(greatest(label_id, 1) - 1) // {BLOCK_WIDTH} * {BLOCK_WIDTH} + 1"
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
    form: Literal["wide", "blocks", "rows"]
    """What `weights` has: a column for each label, a row for each block of them, or the model."""
    step: float | None = None
    """If set, each column holds two labels' weights, as whole multiples of this."""
    run: int = 0
    """How many features' pairs can be added up."""


def store_tables(model: Model, prefix: str, temporary: bool) -> Layout:
    """Create `settings`, `labels`, `terms`, `categories`, `weights` and what goes with those."""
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

    form = _form(model)
    if form == "rows":
        store("weights", f"FROM {call('_maxent_served_rows', model.rows)}")
        return Layout(prefix, tables, found, form)
    weights = store("weights", _wide(model, found["unseens"]) if form == "wide" else _blocks(model))
    is_split = f"_maxent_is_word(feature) AND {'subwords' in model.stored}"
    store("words", f"SELECT DISTINCT feature FROM {weights} WHERE {is_split}")
    if form == "blocks":
        store("block_terms", _block_terms(prefix + "terms"))
        return Layout(prefix, tables, found, form)
    step, run = _pairing(model, weights)
    if step:
        ids = range(1, len(model.labels) + 1)
        pairs = [
            f"(weight_{one}{f' + weight_{one + 1} * {2**PAIR_BITS}' * (one + 1 in ids)}) / {step}"
            f" AS pair_{one}"
            for one in ids[::2]
        ]
        store("weights", f"SELECT feature, known, {', '.join(pairs)} FROM {weights}")
    return Layout(prefix, list(dict.fromkeys(tables)), found, form, step, run)


def _form(model: Model) -> Literal["wide", "blocks", "rows"]:
    """The quickest that fits in memory. Blocks hold a text's weights only."""
    [(features, blocks)] = model.con.execute(f"""
        SELECT count(*) FILTER (label_id = 0), approx_count_distinct(hash(feature, {_FIRST_ID}))
        FROM {call("_maxent_weighed_rows", model.rows)}
    """).fetchall()
    room = min(_MOST_CELLS, resources(model.con)[0] // _MEMORY_FOR_A_CELL)
    if len(model.labels) <= _MOST_COLUMNS and features * len(model.labels) <= room:
        return "wide"
    return "blocks" if blocks * BLOCK_WIDTH <= room and not model.fields else "rows"


def _wide(model: Model, unseens: list[float]) -> str:
    """A column for each label, with all that the feature adds to its sum."""
    columns = [
        f"sum(CASE WHEN label_id IN (0, {label_id}) THEN weight ELSE 0 END)"
        f"{f' + _maxent_on_grid(sum(scale) * {unseen!r}::DOUBLE)' * bool(unseen)}"
        f" AS weight_{label_id}"
        for label_id, unseen in enumerate(unseens, 1)
    ]
    return _in_columns(model, columns, is_in_blocks=False)


def _blocks(model: Model) -> str:
    """Only the blocks in which a feature has a weight. The first has what all labels share."""
    columns = [
        "sum(CASE label_id WHEN 0 THEN weight ELSE 0 END) AS weight_shared",
        "sum(scale) AS weight_amount",
        *(
            f"sum(CASE label_id - first_id WHEN {slot} THEN weight ELSE 0 END) AS weight_{slot + 1}"
            for slot in range(BLOCK_WIDTH)
        ),
    ]
    return _in_columns(model, columns, is_in_blocks=True)


def _block_terms(terms: str) -> str:
    """A row for each block, with its labels' terms. A slot past the last label can never win."""
    spare = {"prior": "'-inf'", "offset": "'-inf'", "gain": "0", "unseen": "0"}
    columns = ", ".join(
        f"coalesce({name}s[first_id + {slot}], {value}) AS {name}_{slot + 1}"
        for name, value in spare.items()
        for slot in range(BLOCK_WIDTH)
    )
    return f"""SELECT first_id::INTEGER AS first_id, {columns}
        FROM {terms} CROSS JOIN range(1, others + 2, {BLOCK_WIDTH}) AS _maxent_firsts (first_id)"""


def _in_columns(model: Model, columns: list[str], is_in_blocks: bool) -> str:
    """A row for each feature and the blank one, or for each of their blocks, with these sums.

    A known word's weights include its subwords'.
    """
    block = ", first_id" * is_in_blocks
    is_split = f"{'subwords' in model.stored} AND _maxent_is_word(feature)"
    return f"""
        WITH
            _maxent_long AS (
                FROM {call("_maxent_model_weights", model.rows)}
                UNION ALL SELECT _maxent_blank(), range, 0, 0, 0 FROM range({len(model.labels) + 1})
            ),
            _maxent_wide AS MATERIALIZED (
                SELECT
                    feature{block}, sum(known) AS known, sum(scale) AS scale, {", ".join(columns)}
                FROM (SELECT *, ({_FIRST_ID})::INTEGER AS first_id FROM _maxent_long)
                GROUP BY feature{block}
            ),
            _maxent_pieces AS (
                SELECT feature AS word, unnest(_maxent_with_subwords(feature, true)) AS feature
                FROM (SELECT DISTINCT feature FROM _maxent_wide WHERE {is_split})
            )
        SELECT * REPLACE (known::INTEGER AS known) FROM (
            FROM _maxent_wide WHERE NOT ({is_split})
            UNION ALL
            SELECT word{block}, sum(COLUMNS(* EXCLUDE (word, feature{block})))
            FROM _maxent_pieces INNER JOIN _maxent_wide USING (feature)
            GROUP BY word{block}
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
