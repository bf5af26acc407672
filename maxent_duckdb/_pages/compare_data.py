"""What `compare` finds: the pairs, the markers, and each marker in context."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call, identifier
from .cutting import excerpt_bounds, nearest_cut
from .rows import Row, records, sample_texts
from .runs import Reader, Run, is_lone_letter

MARKERS_DRAWN = 30
_CONTEXTS = 2
_CONTEXT_CHARACTERS = 50
# Read beyond the context, to see whether it ends within a word or a grapheme.
_SPARE_CHARACTERS = 30


@dataclass(frozen=True)
class Collection:
    label: str
    documents: int
    markers: list[Row]
    """Each with its `run` and `contexts`. Of the pieces of one run, the first stands for all."""
    letters: list[str]
    """Markers that are one letter of an alphabet, and so no word."""


@dataclass(frozen=True)
class Comparison:
    collections: list[Collection]
    """In label order."""
    pairs: list[Row]
    """The most alike first. Labels are text."""
    group_column: str | None


def compare(con: DuckDBPyConnection, docs: str, options: dict[str, Any]) -> None:
    """Make the table `_maxent_pair_results`."""
    con.execute(
        f"CREATE TEMP TABLE _maxent_pair_results AS FROM {call('maxent_compare', docs, **options)}"
    )


def find_markers(con: DuckDBPyConnection, docs: str, top: int, options: dict[str, Any]) -> None:
    """Make the table `_maxent_marker_results`; with a `top` of 0, of every marker."""
    markers = call("maxent_markers", docs, top=top or NULL, **options)
    con.execute(f"CREATE TEMP TABLE _maxent_marker_results AS FROM {markers}")


def gather(con: DuckDBPyConnection, docs: str, options: dict[str, Any]) -> Comparison:
    """After `compare` and `find_markers`."""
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
    as_text = "label_a::VARCHAR AS label_a, label_b::VARCHAR AS label_b"
    pairs = records(con, f"SELECT * REPLACE ({as_text}) FROM _maxent_pair_results")
    sizes = {pair[f"label_{side}"]: pair[f"documents_{side}"] for pair in pairs for side in "ab"}
    contexts = defaultdict(list)
    for row in records(con, _IN_CONTEXT):
        contexts[row["label"], row["feature"]].append(row)
    markers: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in records(con, "FROM _maxent_drawn ORDER BY rank"):
        markers[row["label"]][row["feature"]] = row
    collections, texts = [], sample_texts(con)
    for name, size in sizes.items():
        shown = []
        for run in Reader(texts[name], whole["own_tokens"]).runs(markers[name], MARKERS_DRAWN):
            row = markers[name][run.features[0]]
            row["run"] = run
            row["share"] = row["documents"] / size
            row["other_share"] = row["other_documents"] / max(whole["documents"] - size, 1)
            row["contexts"] = [_line(one, run) for one in contexts[name, row["feature"]]]
            shown.append(row)
        letters = [] if whole["own_tokens"] else list(filter(is_lone_letter, markers[name]))
        collections.append(Collection(name, size, shown, letters))
    pairs.sort(key=lambda pair: pair["balanced_accuracy"])
    return Comparison(collections, pairs, options["group_column"])


def _line(found: Row, run: Run) -> tuple[str, str, str]:
    """What comes before, the keyword with as much of its run as is here, and what follows."""
    left, keyword, right = found["left_context"], found["keyword"], found["right_context"]
    text = left + keyword + right
    opens = nearest_cut(text, len(left.removesuffix(run.before)), -1)
    closes = nearest_cut(text, len(text) - len(right.removeprefix(run.after)), 1)
    start, end = excerpt_bounds(
        text, len(left) - _CONTEXT_CHARACTERS, len(left + keyword) + _CONTEXT_CHARACTERS
    )
    start, end = min(start, opens), max(end, closes)
    before, after = "…" * (start > 0) + text[start:opens], text[closes:end]
    return before, text[opens:closes], after + "…" * (end < len(text))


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
        '_maxent_firsts', '_maxent_texts', '_maxent_page_settings',
        {_CONTEXT_CHARACTERS + _SPARE_CHARACTERS}
    ) USING (id, feature)
    ORDER BY example
"""
