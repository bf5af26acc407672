"""Whether the model was trained on the rows that judge it, as far as its counts can tell.

A training row's features are all counted under its labels, with at least the row's own mass. Where
a feature was counted once, the mass is exactly the row's, which depends on its length.
"""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from .._core.quoting import call
from .rows import records

# A row may fit one such feature by chance, and hardly two.
_TELLTALES = 2
# Fewer are the stray copies that most collections have.
_WORTH_A_WARNING = 0.05


@dataclass(frozen=True)
class Overlap:
    rows: int
    seen: int
    """At least this many are training rows, or copies of them."""
    new: int
    """At least this many are not."""

    @property
    def is_large(self) -> bool:
        return self.seen >= _WORTH_A_WARNING * self.rows


def training_overlap(con: DuckDBPyConnection, model: str) -> Overlap:
    query = f"""
        WITH _maxent_model AS NOT MATERIALIZED (FROM {call("_maxent_model_rows", model)}),
        stored AS MATERIALIZED (
            SELECT label, feature, documents, mass
            FROM _maxent_stored_pairs('_maxent_model', '_maxent_page_settings')
            INNER JOIN (
                SELECT label_id, label::VARCHAR AS label FROM _maxent_model WHERE kind = 'label'
            ) USING (label_id)
            WHERE documents > 0 AND _maxent_evidence_of(feature) != 'vector'
        ),
        by_label AS (
            SELECT id, features, fields, unnest(labels) AS label
            FROM _maxent_with_distinct_features('_maxent_page_rows', '_maxent_page_settings')
        ),
        found AS MATERIALIZED (
            SELECT
                id, label, _maxent_mass(features) AS text_mass,
                unnest(_maxent_all_features(features, fields)) AS feature
            FROM by_label
        ),
        by_row AS (
            SELECT
                bool_and(coalesce(
                    if(documents = 1, mass = own_mass, mass > own_mass), false
                )) AS fits,
                count(DISTINCT feature) FILTER (documents = 1 AND _maxent_is_text(feature))
                    AS telltales
            FROM (SELECT *, _maxent_feature_mass(feature, text_mass) AS own_mass FROM found)
            LEFT JOIN stored USING (label, feature)
            GROUP BY id
        )
        SELECT
            (SELECT count(*) FROM _maxent_page_rows) AS judged,
            count(*) FILTER (fits AND telltales >= {_TELLTALES}) AS seen,
            count(*) FILTER (NOT fits) AS unfit,
            (SELECT count(mass) > 0 FROM stored)
                AND (SELECT lost_rows = 0 FROM _maxent_page_settings) AS is_counted,
            (SELECT documents FROM _maxent_page_settings) AS trained,
            (
                SELECT bool_and(documents IS NOT DISTINCT FROM here)
                FROM stored
                LEFT JOIN (SELECT label, feature, count(*) AS here FROM found GROUP BY ALL)
                    USING (label, feature)
            ) AS counts_agree
        FROM by_row
    """
    [row] = records(con, query)
    if row["counts_agree"] and row["judged"] == row["trained"]:
        return Overlap(row["judged"], seen=row["judged"], new=0)
    return Overlap(row["judged"], row["seen"], new=row["unfit"] if row["is_counted"] else 0)
