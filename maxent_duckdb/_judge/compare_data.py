"""What `compare` finds: the pairs, the markers, and each marker in context."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call, identifier
from .rows import Row, records
from .wording import spelt

MARKERS_DRAWN = 30
_CONTEXTS = 2
_CONTEXT_CHARACTERS = 70


@dataclass(frozen=True)
class Collection:
    label: str
    documents: int
    markers: list[Row]


def compare(con: DuckDBPyConnection, docs: str, options: dict[str, Any]) -> None:
    """Make the table `_maxent_pair_results`."""
    con.execute(
        f"CREATE TEMP TABLE _maxent_pair_results AS FROM {call('maxent_compare', docs, **options)}"
    )


def find_markers(con: DuckDBPyConnection, docs: str, top: int, options: dict[str, Any]) -> None:
    """Make the table `_maxent_marker_results`; with a `top` of 0, of every marker."""
    markers = call("maxent_markers", docs, top=top or NULL, **options)
    con.execute(f"CREATE TEMP TABLE _maxent_marker_results AS FROM {markers}")


def pairs(con: DuckDBPyConnection) -> list[Row]:
    """Labels are text from here on."""
    as_text = "label_a::VARCHAR AS label_a, label_b::VARCHAR AS label_b"
    return records(con, f"SELECT * REPLACE ({as_text}) FROM _maxent_pair_results")


def collections(con: DuckDBPyConnection, docs: str, options: dict[str, Any]) -> list[Collection]:
    """In label order, each with its markers and their `contexts`."""
    label = identifier(options["label_column"])
    settings = call("_maxent_text_settings", docs, options)
    con.execute(f"""
        CREATE TEMP TABLE _maxent_page_settings AS FROM {settings};
        CREATE TEMP TABLE _maxent_drawn AS
        SELECT * REPLACE (label::VARCHAR AS label) FROM _maxent_marker_results
        WHERE rank <= {MARKERS_DRAWN};
        CREATE TEMP TABLE _maxent_page_rows AS
        SELECT row_number() OVER () AS id, * FROM (
            SELECT _maxent_content AS content, _maxent_label_keys(source.{label}) AS labels
            FROM {call("_maxent_keyed", docs, "_maxent_page_settings")} AS source
            WHERE _maxent_content IS NOT NULL AND _maxent_label_keys(source.{label}) IS NOT NULL
        );
    """)
    [whole] = records(
        con, "FROM _maxent_page_settings, (SELECT count(*) AS documents FROM _maxent_page_rows)"
    )
    sizes = {
        pair[f"label_{side}"]: pair[f"documents_{side}"] for pair in pairs(con) for side in "ab"
    }
    contexts, markers = defaultdict(list), defaultdict(list)
    for row in records(con, _IN_CONTEXT):
        contexts[row["label"], row["feature"]].append(row)
    for row in records(con, "FROM _maxent_drawn ORDER BY rank"):
        size = sizes[row["label"]]
        row["shown"] = spelt(row["feature"], whole["own_tokens"])
        row["share"] = row["documents"] / size
        row["other_share"] = row["other_documents"] / (whole["documents"] - size)
        row["contexts"] = contexts[row["label"], row["feature"]]
        markers[row["label"]].append(row)
    return [Collection(name, size, markers[name]) for name, size in sizes.items()]


# The examples are different texts, picked by hash so that neither order nor length favours any.
_IN_CONTEXT = f"""
    WITH hashed AS (
        SELECT id, content, labels, md5_number_lower(content) AS text_hash
        FROM _maxent_page_rows
    ),
    by_label AS (
        SELECT id, text_hash, features, unnest(labels) AS label
        FROM _maxent_with_features('hashed', '_maxent_page_settings')
    ),
    holders AS (
        SELECT label, feature, text_hash, min(id) AS id
        FROM (SELECT id, text_hash, label, unnest(features) AS feature FROM by_label)
        SEMI JOIN _maxent_drawn USING (label, feature)
        GROUP BY ALL
    ),
    examples AS MATERIALIZED (
        SELECT *, row_number() OVER (
            PARTITION BY label, feature ORDER BY md5(concat(text_hash, feature))
        ) AS example
        FROM holders QUALIFY example <= {_CONTEXTS}
    ),
    _maxent_texts AS MATERIALIZED (FROM _maxent_page_rows SEMI JOIN examples USING (id)),
    _maxent_spans AS MATERIALIZED (
        FROM _maxent_token_spans('_maxent_texts', '_maxent_page_settings')
    ),
    _maxent_read AS MATERIALIZED (FROM _maxent_readings('_maxent_drawn', '_maxent_page_settings')),
    _maxent_firsts AS (
        SELECT id, feature, min(span_start) AS span_start, min(span_end) AS span_end
        FROM _maxent_occurrences('_maxent_spans', '_maxent_read', '_maxent_page_settings')
        GROUP BY id, feature
    )
    SELECT label, feature, left_context, keyword, right_context
    FROM examples
    INNER JOIN _maxent_in_context(
        '_maxent_firsts', '_maxent_texts', '_maxent_page_settings', {_CONTEXT_CHARACTERS}
    ) USING (id, feature)
    ORDER BY example
"""
