"""Mistakes that no weight accounts for: a row has no word that the model knows, or met a rule."""

from duckdb import DuckDBPyConnection

from .._core.quoting import call
from .._score.model import Model
from .rows import Row, records

_EXAMPLES = 3


def find_causes(con: DuckDBPyConnection, model: Model, texts: list[str]) -> Row:
    """Also makes the tables `_maxent_unread` and `_maxent_misruled`, each with the rows' `id`."""
    _find_unread(con, model, texts)
    _find_misruled(con, model, texts)
    [unread] = records(con, _UNREAD)
    return {
        "unread": unread,
        "misruling": records(con, _MISRULING),
        "confused": records(con, _COMMONEST_CONFUSION),
    }


def _find_unread(con: DuckDBPyConnection, model: Model, texts: list[str]) -> None:
    """A text in another language shares its digits and punctuation, so those are no known words."""
    con.execute(rf"""
        CREATE TEMP TABLE _maxent_unread AS
        WITH _maxent_texts AS (SELECT id, content FROM _maxent_page_rows),
        _maxent_words AS (
            SELECT id, unnest(coalesce(
                nullif(list_filter(tokens, lambda one: regexp_matches(one, '\pL')), []), tokens
            )) AS feature
            FROM _maxent_with_tokens('_maxent_texts', '_maxent_page_settings', false)
        ),
        _maxent_read AS (
            SELECT id FROM _maxent_words
            SEMI JOIN (FROM {call("_maxent_model_rows", model.rows)} WHERE kind = 'feature')
                USING (feature)
        )
        SELECT id FROM _maxent_texts ANTI JOIN _maxent_read USING (id) WHERE {bool(texts)}
    """)


def _find_misruled(con: DuckDBPyConnection, model: Model, texts: list[str]) -> None:
    """Each `rule` that asked for a row's wrong label, or forbade its true one."""
    con.execute("CREATE TEMP TABLE _maxent_misruled (id BIGINT, rule VARCHAR)")
    if not model.has_rules:
        return
    con.execute(f"""
        INSERT INTO _maxent_misruled
        WITH _maxent_mistaken AS MATERIALIZED (
            FROM _maxent_labelled_rows
            WHERE _maxent_row_id IN (SELECT id FROM _maxent_label_sets WHERE missed || wrong != [])
        ),
        _maxent_met AS (
            SELECT _maxent_row_id AS id, feature[len('rule: ') + 1:] AS rule
            FROM {call("maxent_explain", model.rows, "_maxent_mistaken", 1, texts)}
            WHERE isinf(contribution)
        )
        SELECT id, rule FROM _maxent_met INNER JOIN _maxent_label_sets USING (id)
        WHERE list_bool_or(
            list_transform(wrong, lambda one: prefix(rule, 'always ' || one || ' for "'))
            || list_transform(missed, lambda one: prefix(rule, 'never ' || one || ' for "'))
        )
    """)


_UNREAD = f"""
    SELECT
        count(*) AS documents, count(*) FILTER (missed || wrong != []) AS mistaken,
        coalesce(list_sort(list(DISTINCT text) FILTER (missed || wrong != [] AND text != '')), [])
            [:{_EXAMPLES}] AS examples
    FROM _maxent_unread
    INNER JOIN _maxent_label_sets USING (id)
    INNER JOIN (
        SELECT id, left(trim(array_to_string(text_cells, ' ')), 500) AS text FROM _maxent_page_rows
    ) USING (id)
"""

_MISRULING = """
    SELECT rule, count(*) AS documents FROM _maxent_misruled
    GROUP BY rule ORDER BY documents DESC, rule
"""

# Those rows say nothing of whether two labels are alike.
_COMMONEST_CONFUSION = """
    WITH by_missed AS (
        SELECT unnest(missed) AS label, wrong FROM _maxent_label_sets
        ANTI JOIN _maxent_unread USING (id) ANTI JOIN _maxent_misruled USING (id)
    )
    SELECT *, count(*) AS documents
    FROM (SELECT label, unnest(wrong) AS predicted_label FROM by_missed)
    GROUP BY ALL HAVING documents > 1 ORDER BY documents DESC, label, predicted_label LIMIT 1
"""
