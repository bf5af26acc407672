"""What `compare` finds: the pairs, the markers, and each marker in context."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from .._core.quoting import NULL, call, identifier, literal
from .rows import Row, column_spans, occurrences, readable_cells, records
from .words import UNSPACED, Boundaries, as_written, split_words

_MARKERS_DRAWN = 30
_CONTEXTS = 2
_CONTEXT_CHARACTERS = 50
# The most that `cooccurrence` allows. A reach in words is many more letters.
_FURTHEST_REACH = 100
# A token of its own, which is put before each word to show where the word begins.
_WORD_MARK = "␟"


@dataclass(frozen=True)
class Texts:
    """A table, and the options with which the macros read it."""

    table: str
    options: dict[str, Any]


def compare(con: DuckDBPyConnection, texts: Texts) -> None:
    """Make the table `_maxent_pair_results`."""
    pairs = call("maxent_compare", texts.table, **texts.options)
    con.execute(f"CREATE TEMP TABLE _maxent_pair_results AS FROM {pairs}")


def find_markers(con: DuckDBPyConnection, texts: Texts, top: int) -> Texts:
    """Make the table `_maxent_marker_results`, and give the texts as they were counted."""
    counted = _in_words(con, texts)
    markers = call("maxent_markers", counted.table, top=top or NULL, **counted.options)
    con.execute(f"CREATE TEMP TABLE _maxent_marker_results AS FROM {markers}")
    return counted


def _in_words(con: DuckDBPyConnection, texts: Texts) -> Texts:
    """The texts as lists of words, if any is in a script whose tokens would be single letters."""
    settings = call("_maxent_text_settings", texts.table, texts.options)
    con.execute(f"CREATE TEMP TABLE _maxent_given_settings AS FROM {settings}")
    [given] = records(con, "SELECT unnest(features) FROM _maxent_given_settings")
    keyed = call("_maxent_keyed", texts.table, "_maxent_given_settings")
    unspaced = f"""
        SELECT DISTINCT _maxent_content FROM {keyed}
        WHERE NOT {given["own_tokens"]} AND regexp_matches(_maxent_content, '{UNSPACED.pattern}')
    """
    originals = [text for (text,) in con.execute(unspaced).fetchall()]
    if not originals:
        return texts
    marked = {"_maxent_content": originals, "_maxent_marked": list(map(_marked, originals))}
    con.register("_maxent_marked_texts", pa.table(marked))
    # The tokeniser folds the text as ever, and then the letters of each word are joined again.
    con.execute(f"""
        CREATE TEMP MACRO _maxent_marked_words(marked) AS regexp_extract_all(regexp_replace(
            array_to_string(maxent_tokens(marked), ' '), ' ({UNSPACED.pattern})', '\\1', 'g'
        ), '[^ {_WORD_MARK}]+')
    """)
    stop_words = sorted(map(_marked, given["stop_words"]), key=len, reverse=True)
    stop_phrases = [f"_maxent_spaced(_maxent_marked_words({literal(one)}))" for one in stop_words]
    con.execute(f"""
        CREATE TEMP TABLE _maxent_word_lists AS
        SELECT
            * EXCLUDE (_maxent_id, _maxent_fields, _maxent_vector, _maxent_marked)
            RENAME (_maxent_content AS _maxent_original),
            CASE WHEN _maxent_content IS NOT NULL THEN _maxent_without_phrases(
                _maxent_marked_words(coalesce(_maxent_marked, _maxent_content)),
                [{", ".join(stop_phrases)}]::VARCHAR[]
            ) END AS _maxent_word_list
        FROM {keyed} LEFT JOIN _maxent_marked_texts USING (_maxent_content)
    """)
    changed = {"text_column": "_maxent_word_list", "ngrams": given["ngrams"], "stop_words": []}
    return Texts("_maxent_word_lists", texts.options | changed)


def _marked(text: str) -> str:
    return "".join(_WORD_MARK * bool(UNSPACED.match(word)) + word for word in split_words(text))


def gather(con: DuckDBPyConnection, texts: Texts, counted: Texts) -> Row:
    """What the page shows, after `compare` and `find_markers`."""
    in_words, columns = counted is not texts, texts.options["text_column"]
    [given] = records(con, "SELECT unnest(features) FROM _maxent_given_settings")
    reach = {"cooccurrence": _FURTHEST_REACH} if in_words else {}
    labels = f"_maxent_label_keys(source.{identifier(texts.options['label_column'])})"
    con.execute(f"""
        CREATE TEMP TABLE _maxent_page_settings AS
        FROM {call("_maxent_text_settings", texts.table, texts.options | reach)};
        CREATE TEMP TABLE _maxent_counted_settings AS
        FROM {call("_maxent_text_settings", counted.table, counted.options)};
        CREATE TEMP TABLE _maxent_drawn AS
        SELECT * REPLACE (label::VARCHAR AS label) FROM _maxent_marker_results
        WHERE rank <= {_MARKERS_DRAWN};
        CREATE TEMP TABLE _maxent_page_rows AS
        SELECT
            _maxent_id AS id, {"_maxent_original" if in_words else "_maxent_content"} AS content,
            _maxent_content AS counted_content, {labels} AS labels,
            {readable_cells("source", columns, given["own_tokens"])} AS text_cells
        FROM {call("_maxent_keyed", counted.table, "_maxent_counted_settings")} AS source
        WHERE _maxent_content IS NOT NULL AND {labels} IS NOT NULL;
        CREATE TEMP TABLE _maxent_examples AS {_EXAMPLES};
    """)
    [(documents,)] = con.execute("SELECT count(*) FROM _maxent_page_rows").fetchall()
    as_text = "label_a::VARCHAR AS label_a, label_b::VARCHAR AS label_b"
    pairs = records(con, f"SELECT * REPLACE ({as_text}) FROM _maxent_pair_results")
    sizes = {pair[f"label_{side}"]: pair[f"documents_{side}"] for pair in pairs for side in "ab"}
    contexts, markers = _contexts(con, columns, in_words), defaultdict(list)
    for row in records(con, "FROM _maxent_drawn ORDER BY rank"):
        size = sizes[row["label"]]
        row["shown"] = as_written(row["feature"]) if in_words else row["feature"]
        row["share"] = row["documents"] / size
        row["other_share"] = row["other_documents"] / max(documents - size, 1)
        row["contexts"] = contexts[row["label"], row["feature"]]
        markers[row["label"]].append(row)
    return {
        "collections": [
            {"label": label, "documents": size, "markers": markers[label]}
            for label, size in sizes.items()
        ],
        "pairs": sorted(pairs, key=lambda pair: pair["balanced_accuracy"]),
        "text_columns": columns,
        "group_column": texts.options["group_column"],
    }


def _contexts(
    con: DuckDBPyConnection, columns: list[str], in_words: bool
) -> dict[tuple[str, str], list[Row]]:
    """For each label and marker, a line from each of its examples."""
    found, contexts = occurrences(con, "FROM _maxent_examples"), defaultdict(list)
    query = """
        SELECT id, text_cells, _maxent_readable(content, own_tokens) AS text
        FROM _maxent_page_rows
        SEMI JOIN _maxent_examples USING (id)
        CROSS JOIN (SELECT own_tokens FROM _maxent_page_settings)
    """
    rows = {row["id"]: row | {"words": Boundaries(row["text"])} for row in records(con, query)}
    examples = "SELECT id, label, feature FROM _maxent_examples ORDER BY example"
    for row_id, label, feature in con.execute(examples).fetchall():
        spans = [(tokens[0][0], tokens[-1][1]) for tokens in found[row_id, feature]]
        if in_words:
            spans = [span for span in spans if _is_whole(rows[row_id], *span)]
        if spans:
            shortest = min(spans, key=lambda span: span[1] - span[0])
            contexts[label, feature].append(_line(rows[row_id], columns, *shortest))
    return contexts


def _is_whole(row: Row, opens: int, closes: int) -> bool:
    """A word's letters may also stand within a longer word, where they were not counted."""
    start, end = row["words"].widen(opens, closes)
    return not UNSPACED.search(row["text"][start:opens] + row["text"][closes:end])


def _line(row: Row, columns: list[str], opens: int, closes: int) -> Row:
    """The keyword, with what comes before and after it in its own column."""
    text, words = row["text"], row["words"]
    # An emoji's token leaves out its skin tone, and whatever is joined to it.
    if not text[opens:closes].isascii():
        opens, closes = words.widen(opens, closes)
    touched = {
        column: span
        for column, span in column_spans(text, columns, row["text_cells"])
        if span[0] < closes and opens < span[1]
    }
    first, last = min(touched.values())[0], max(touched.values())[1]
    start, end = words.narrow(opens - _CONTEXT_CHARACTERS, closes + _CONTEXT_CHARACTERS)
    return {
        "columns": list(touched),
        "before": "…" * (start > first) + text[max(start, first) : opens],
        "keyword": text[opens:closes],
        "after": text[closes : min(end, last)] + "…" * (end < last),
    }


# The examples are different texts, picked by MD5 so that neither order nor length favours any.
_EXAMPLES = f"""
    WITH _maxent_counted_texts AS (
        SELECT id, counted_content AS content, labels, md5_number_lower(counted_content) AS text_key
        FROM _maxent_page_rows
    ),
    by_label AS (
        SELECT id, text_key, features, unnest(labels) AS label
        FROM _maxent_with_features(
            '_maxent_counted_texts', '_maxent_counted_settings', is_normalised := false
        )
    ),
    holders AS (
        SELECT label, feature, text_key, min(id) AS id
        FROM (SELECT id, text_key, label, unnest(features) AS feature FROM by_label)
        SEMI JOIN _maxent_drawn USING (label, feature)
        GROUP BY ALL
    )
    SELECT id, label, feature, row_number() OVER (
        PARTITION BY label, feature ORDER BY md5(concat(text_key, feature))
    ) AS example
    FROM holders QUALIFY example <= {_CONTEXTS}
"""
