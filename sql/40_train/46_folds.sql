-- Which rows are held out, and in which fold. A fold's model may count neither the rows that it is
-- judged on, nor their groups, nor their copies.

-- Takes training's rows. Gives `id`, `label_keys`, `origin`, `chain`, `bytes`, `row_key`,
-- `copy_key` and the `unit` that rows which leave together share: their group, or else their
-- copies. A row with no copy key is an example of its own.
CREATE OR REPLACE MACRO _maxent_with_units(row_table) AS TABLE
WITH _maxent_narrow AS NOT MATERIALIZED (
    SELECT
        id, label_keys, origin, chain, group_key, row_key, copy_key,
        coalesce(strlen(content), 0) AS bytes
    FROM query_table(row_table)
),

_maxent_numbered AS (
    SELECT *, md5_number_lower(concat(row_key, '/', row_number() OVER (
        PARTITION BY row_key, label_keys, group_key, origin ORDER BY id ASC
    ))) AS own_key
    FROM _maxent_narrow
    WHERE copy_key IS null
)

SELECT * EXCLUDE (group_key), coalesce(md5_number_lower(group_key), copy_key) AS unit
FROM (
    FROM _maxent_narrow WHERE copy_key IS NOT null
    UNION ALL
    SELECT * EXCLUDE (own_key) REPLACE (own_key AS row_key, own_key AS copy_key)
    FROM _maxent_numbered
);

-- Takes rows with `unit` and `label_keys`, and gives each `unit` a `fold`. Units are dealt like
-- cards, label by label, so that small labels spread out. The rarest label goes first, and their
-- units break a tie between two, so that their names play no part.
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

-- Takes _maxent_with_units, and some of those rows with a `fold`. Gives the `id` of every row that
-- each `fold` must leave out.
CREATE OR REPLACE MACRO _maxent_left_out(unit_table, judged_table) AS TABLE
SELECT id, fold
FROM query_table(unit_table)
INNER JOIN (SELECT DISTINCT unit, fold FROM query_table(judged_table)) USING (unit)
UNION
SELECT id, fold
FROM query_table(unit_table)
INNER JOIN (SELECT DISTINCT copy_key, fold FROM query_table(judged_table)) USING (copy_key);

-- Takes _maxent_with_units, and gives one of each set of the user's labelled rows that are alike.
CREATE OR REPLACE MACRO _maxent_distinct_rows(unit_table) AS TABLE
SELECT row_key, copy_key, unit, label_keys, min(id) AS id, min(bytes) AS bytes, 0 AS priority
FROM query_table(unit_table)
WHERE label_keys IS NOT null AND origin = 'given'
GROUP BY row_key, copy_key, unit, label_keys;

-- Takes and gives _maxent_distinct_rows: the first by `priority` and hash, up to these many rows
-- and bytes. The bytes may be exceeded tenfold to reach a thirtieth of the rows. Rows that differ
-- only in their labels are all in or all out.
CREATE OR REPLACE MACRO _maxent_first_rows(distinct_table, most_rows, most_bytes) AS TABLE
WITH _maxent_running AS (
    SELECT *, count(*) OVER in_order AS place, sum(bytes) OVER in_order - bytes AS bytes_before
    FROM (
        SELECT * FROM query_table(distinct_table)
        ORDER BY priority ASC, row_key ASC, unit ASC
        LIMIT 50001
    )
    WINDOW in_order AS (ORDER BY priority ASC, row_key ASC, unit ASC)
)

SELECT * EXCLUDE (place, bytes_before)
FROM _maxent_running
WHERE
    place <= least(most_rows, 50000)
    AND (bytes_before < most_bytes OR place <= most_rows / 30 AND bytes_before < 10 * most_bytes);

-- The same for a `share` of tuning's budget: 3,000 rows, 2.4 MB and 400,000 scores. More labels
-- make a byte dearer to score, so they lower the bytes.
CREATE OR REPLACE MACRO _maxent_sample(distinct_table, label_table, share) AS TABLE
FROM _maxent_first_rows(
    distinct_table,
    (SELECT share * least(3000, 400000 / max(label_id)) FROM query_table(label_table)),
    (SELECT share * least(2.4e6, 1e8 / max(label_id)) FROM query_table(label_table))
);

-- Takes _maxent_distinct_rows, and gives tuning's sample of them, each with its `fold`. If `folds`
-- is NULL, there are as few as leave each fold's model four fifths of the rows, since each has a
-- cost.
CREATE OR REPLACE MACRO _maxent_judged_sample(distinct_table, label_table, folds) AS TABLE
WITH _maxent_sampled AS MATERIALIZED (FROM _maxent_sample(distinct_table, label_table, 1)),

_maxent_enough AS (
    SELECT coalesce(
        folds, ceil(
            5 * count(*) FILTER (unit IN (SELECT unit FROM _maxent_sampled)) / greatest(count(*), 1)
        )
    )
    FROM query_table(distinct_table)
)

FROM _maxent_sampled
INNER JOIN _maxent_deal_folds('_maxent_sampled', (FROM _maxent_enough)) USING (unit);

-- Self-training runs once for each fold, so it has fewer.
CREATE OR REPLACE MACRO _maxent_chains() AS 3;

-- Takes _maxent_with_units. Gives the rows that tuning reads: `id`, `fold`, and whether the row
-- `is_judged`, or only left out. A fold keeps only the rows that its own chain adopted, which never
-- saw its labels. A smaller sample, with each label's first rows, comes as fold 0, to be scored by
-- counts that have seen it; one `stands_in` if its label has no row outside the sample.
CREATE OR REPLACE MACRO _maxent_tuning_rows(unit_table, label_table) AS TABLE
WITH _maxent_originals AS MATERIALIZED (FROM _maxent_distinct_rows(unit_table)),

_maxent_judged AS MATERIALIZED (
    FROM _maxent_judged_sample('_maxent_originals', label_table, (
        SELECT CASE WHEN count(chain) > 0 THEN _maxent_chains() END FROM query_table(unit_table)
    ))
),

_maxent_held AS MATERIALIZED (
    FROM _maxent_left_out(unit_table, '_maxent_judged')
    UNION
    SELECT id, fold
    FROM (FROM query_table(unit_table) WHERE chain IS NOT null)
    INNER JOIN (SELECT DISTINCT fold FROM _maxent_judged) ON chain != fold
),

_maxent_firsts AS MATERIALIZED (
    SELECT
        unnest(arg_min(id, (row_key, unit), 3)) AS id,
        bool_and(id IN (SELECT id FROM _maxent_held)) AND NOT EXISTS (
            FROM query_table(unit_table) WHERE chain IS NOT null
        ) AS stands_in
    FROM (SELECT id, row_key, unit, unnest(label_keys) AS label_key FROM _maxent_originals)
    GROUP BY label_key
),

_maxent_firsts_first AS (
    SELECT * REPLACE (id NOT IN (SELECT id FROM _maxent_firsts) AS priority) FROM _maxent_originals
),

_maxent_own_rows AS (
    SELECT id, false AS stands_in FROM _maxent_sample('_maxent_firsts_first', label_table, 0.2)
    UNION ALL
    FROM _maxent_firsts WHERE stands_in
)

SELECT id, fold, unit IS NOT null AS is_judged, false AS stands_in
FROM _maxent_held
LEFT JOIN _maxent_judged USING (id, fold)
UNION ALL
SELECT id, 0, true, bool_or(stands_in) FROM _maxent_own_rows GROUP BY id;

-- Takes _maxent_with_units. Gives each `label_id` its `examples`, and `all_examples`. Copies of a
-- row are no further evidence of how sure to be.
CREATE OR REPLACE MACRO _maxent_examples(unit_table, label_table) AS TABLE
WITH _maxent_different AS MATERIALIZED (
    SELECT DISTINCT row_key, label_keys FROM query_table(unit_table) WHERE label_keys IS NOT null
)

SELECT label_id, count(*) AS examples, (SELECT count(*) FROM _maxent_different) AS all_examples
FROM (SELECT unnest(label_keys) AS label_key FROM _maxent_different)
INNER JOIN query_table(label_table) ON label_key = _maxent_key(label)
GROUP BY label_id;
