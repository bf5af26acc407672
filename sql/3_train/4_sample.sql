-- Training, stage 4: which rows to hold out, and in which fold.

-- Rows that must be held out together share a `unit`: their group, or else their text.
CREATE OR REPLACE MACRO _maxent_with_units(row_table) AS TABLE
SELECT
    *,
    md5_number_lower(coalesce(content, '')) AS text_hash,
    coalesce(md5_number_lower(group_key), text_hash) AS unit
FROM query_table(row_table);

-- Units are dealt to folds like cards, label by label, so that small labels spread out. The rarest
-- label goes first, and their units break a tie between two, so that their names play no part.
CREATE OR REPLACE MACRO _maxent_deal_folds(unit_table, folds) AS TABLE
WITH _maxent_strata AS (
    SELECT unit, (count(*) OVER alike, sum(unit) OVER alike) AS stratum
    FROM (SELECT DISTINCT unit, label_keys FROM query_table(unit_table))
    WINDOW alike AS (PARTITION BY label_keys)
)

SELECT
    unit,
    (1 + (row_number() OVER (ORDER BY min(stratum) ASC, unit ASC) - 1) % folds)::INTEGER AS fold
FROM _maxent_strata
GROUP BY unit;

-- The labelled rows without their copies.
CREATE OR REPLACE MACRO _maxent_distinct_rows(row_table) AS TABLE
SELECT text_hash, unit, label_keys, min(id) AS id, max(strlen(content)) AS bytes
FROM _maxent_with_units(row_table)
WHERE label_keys IS NOT null
GROUP BY text_hash, unit, label_keys;

-- The first rows by `priority` and hash: up to 5,000, and a `share` of 5 MB and 400,000 scores.
-- More labels make a byte dearer to score, so they lower the bytes, down to 100 rows.
-- Rows that differ only in their labels are all in or all out.
CREATE OR REPLACE MACRO _maxent_sample(distinct_table, label_table, share) AS TABLE
WITH _maxent_lowest AS (
    FROM query_table(distinct_table) ORDER BY priority ASC, text_hash ASC, unit ASC LIMIT 5001
),

_maxent_running AS (
    SELECT *, count(*) OVER in_order AS place, sum(bytes) OVER in_order - bytes AS bytes_before
    FROM _maxent_lowest
    WINDOW in_order AS (ORDER BY priority ASC, text_hash ASC, unit ASC)
)

SELECT id, unit, label_keys, place
FROM _maxent_running
CROSS JOIN (SELECT max(label_id) AS label_count FROM query_table(label_table))
WHERE
    place <= least(5000, share * 400000 / label_count)
    AND (
        bytes_before < share * least(5e6, 1e8 / label_count)
        OR place <= share * 100 AND bytes_before < share * 2e7
    );
