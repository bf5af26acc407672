-- Training, stage 8: which rows to hold out, and in which fold.

-- Enough of a vector, dense or sparse, to tell it from others. Spelling it all would be slow.
CREATE OR REPLACE MACRO _maxent_vector_sketch(numbers) AS
list_transform(
    list_slice(
        list_filter(range(1, len(numbers) + 1), lambda _maxent_at: numbers[_maxent_at] != 0), 1, 16
    ),
    lambda _maxent_at: (_maxent_at, numbers[_maxent_at])
)::VARCHAR;

-- Rows that must be held out together share a `unit`: their group, or else what they hold. Rows
-- with categories but no number are alike by chance, so each of those is an example of its own.
CREATE OR REPLACE MACRO _maxent_with_units(row_table) AS TABLE
WITH _maxent_spelt AS NOT MATERIALIZED (
    SELECT
        *,
        concat(content, fields::VARCHAR, _maxent_vector_sketch(vector)) AS whole,
        vector IS null AND coalesce(NOT contains(fields::VARCHAR, chr(31) || 'number'), false)
            AS is_coarse
    FROM query_table(row_table)
),

_maxent_hashed AS (
    SELECT *, md5_number_lower(whole) AS text_hash FROM _maxent_spelt WHERE NOT is_coarse
    UNION ALL
    SELECT *, md5_number_lower(whole || row_number() OVER (
        PARTITION BY whole, label_keys, group_key ORDER BY id ASC
    ))
    FROM _maxent_spelt
    WHERE is_coarse
)

SELECT * EXCLUDE (whole, is_coarse), coalesce(md5_number_lower(group_key), text_hash) AS unit
FROM _maxent_hashed;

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
SELECT text_hash, unit, label_keys, min(id) AS id, coalesce(max(strlen(content)), 0) AS bytes
FROM _maxent_with_units(row_table)
WHERE label_keys IS NOT null
GROUP BY text_hash, unit, label_keys;

-- The first rows by `priority` and hash: up to 5,000, and a `share` of 2 MB and 400,000 scores.
-- More labels make a byte dearer to score, so they lower the bytes, down to 100 rows.
-- Rows that differ only in their labels are all in or all out.
CREATE OR REPLACE MACRO _maxent_sample(distinct_table, label_table, share) AS TABLE
WITH _maxent_lowest AS (
    SELECT * FROM query_table(distinct_table)
    ORDER BY priority ASC, text_hash ASC, unit ASC
    LIMIT 5001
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
        bytes_before < share * least(2e6, 1e8 / label_count)
        OR place <= share * 100 AND bytes_before < share * 2e7
    );

-- The sample with its folds, and all other rows of its units. A smaller sample, with each label's
-- first rows, comes as fold 0 under negative ids, to be scored by counts that have seen it.
CREATE OR REPLACE MACRO _maxent_tuning_rows(row_table, distinct_table, label_table) AS TABLE
WITH _maxent_originals AS NOT MATERIALIZED (
    SELECT *, 0 AS priority FROM query_table(distinct_table)
),

_maxent_sampled AS MATERIALIZED (FROM _maxent_sample('_maxent_originals', label_table, 1)),

_maxent_held AS MATERIALIZED (
    SELECT
        id, fold, text_hash, content, fields, vector, label, label_keys,
        id IN (SELECT id FROM _maxent_sampled) AS judged
    FROM _maxent_with_units(row_table)
    INNER JOIN _maxent_deal_folds('_maxent_sampled', 5) USING (unit)
    WHERE label_keys IS NOT null
),

_maxent_wholly_held AS (
    SELECT label_key
    FROM (SELECT unnest(label_keys) AS label_key FROM _maxent_held)
    INNER JOIN query_table(label_table) ON label_key = _maxent_key(label)
    GROUP BY label_key
    HAVING count(*) = max(documents)
),

_maxent_firsts AS MATERIALIZED (
    SELECT label_key, unnest(arg_min(id, (text_hash, unit), 3)) AS id
    FROM (SELECT id, text_hash, unit, unnest(label_keys) AS label_key FROM _maxent_originals)
    GROUP BY label_key
),

_maxent_firsts_first AS (
    SELECT * REPLACE (id NOT IN (SELECT id FROM _maxent_firsts) AS priority) FROM _maxent_originals
),

_maxent_stand_ins AS MATERIALIZED (
    SELECT id FROM _maxent_firsts SEMI JOIN _maxent_wholly_held USING (label_key)
)

FROM _maxent_held
UNION ALL BY NAME
SELECT
    -id AS id, 0 AS fold, content, fields, vector, label, label_keys, true AS judged,
    id IN (FROM _maxent_stand_ins) AS stands_in
FROM query_table(row_table)
WHERE id IN (
    SELECT id FROM _maxent_sample('_maxent_firsts_first', label_table, 0.2)
    UNION ALL
    FROM _maxent_stand_ins
);
