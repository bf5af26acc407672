-- Which rows are held out, and in which fold. A fold's model may count neither the rows that it is
-- judged on, nor their groups, nor their near copies.

-- Takes training's rows. Gives the `copy_key` and `family` of those that have a near copy. A large
-- family `is_standing` if its rows are told apart by other columns, or if it is most of a label.
-- New rows will be like it, and holding it out would leave nothing to learn it from. A row's copies
-- count, unless they are only those that a stream's sample folded into it.
CREATE OR REPLACE MACRO _maxent_near_copies(row_table, plan) AS TABLE
WITH _maxent_present AS NOT MATERIALIZED (
    SELECT
        *,
        _maxent_if(_maxent_asks(plan, 'streams') AND NOT _maxent_asks(plan, 'weighs'), 1, copies)
            AS times
    FROM query_table(row_table)
    WHERE copies > 0
),

_maxent_related AS MATERIALIZED (
    FROM _maxent_families('_maxent_present') QUALIFY count(*) OVER (PARTITION BY family) > 1
),

_maxent_by_label AS (
    SELECT
        family, bool_or(fields IS NOT null OR vector IS NOT null) OR label_keys IS NOT null
        AND 2 * sum(times) > sum(sum(times)) OVER (PARTITION BY label_keys) AS is_needed
    FROM _maxent_present
    LEFT JOIN _maxent_related USING (copy_key)
    GROUP BY family, label_keys
)

SELECT
    copy_key, family,
    count(*) OVER (PARTITION BY family) >= 20
    AND family IN (SELECT family FROM _maxent_by_label WHERE is_needed AND family > 0)
        AS is_standing
FROM _maxent_related;

-- Takes training's rows and _maxent_near_copies. Gives the rows with their `bytes` and `family`, a
-- `copy_key` that near copies share, and the `unit` of rows that leave together: their group, or
-- else that key.
CREATE OR REPLACE MACRO _maxent_with_units(row_table, family_table, plan) AS TABLE
SELECT
    * EXCLUDE (is_standing) REPLACE (
        _maxent_if(NOT is_standing, family, copy_key) AS copy_key,
        coalesce(family, copy_key) AS family
    ),
    coalesce(strlen(content), 0) AS bytes,
    coalesce(md5_number_lower(group_key), _maxent_if(NOT is_standing, family, copy_key)) AS unit
FROM query(_maxent_changed_for(plan, 'fields', '_maxent_with_own_keys', [row_table]))
LEFT JOIN _maxent_hashed(family_table) USING (copy_key);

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

-- Takes _maxent_with_units, and the judged rows' `unit`, `copy_key` and `fold`. Gives the rows with
-- the folds that must leave each out, as `left_out_of`.
CREATE OR REPLACE MACRO _maxent_with_exclusions(unit_table, judged_table) AS TABLE
WITH _maxent_by_unit AS (
    SELECT unit, list_distinct(list(fold)) AS unit_folds
    FROM query_table(judged_table)
    WHERE fold > 0
    GROUP BY unit
),

_maxent_by_copy AS (
    SELECT copy_key, list_distinct(list(fold)) AS copy_folds
    FROM query_table(judged_table)
    WHERE fold > 0
    GROUP BY copy_key
)

SELECT * EXCLUDE (unit_folds, copy_folds), CASE
    WHEN copy_folds IS null OR copy_folds = unit_folds THEN unit_folds
    ELSE list_distinct(list_concat(unit_folds, copy_folds))
END AS left_out_of
FROM query_table(unit_table)
LEFT JOIN _maxent_hashed('_maxent_by_unit') USING (unit)
LEFT JOIN _maxent_hashed('_maxent_by_copy') USING (copy_key);

-- Takes _maxent_with_units, and gives one of each set of the user's labelled rows that are alike.
CREATE OR REPLACE MACRO _maxent_distinct_rows(unit_table) AS TABLE
SELECT
    row_key, copy_key, unit, label_keys, min(id) AS id, min(bytes) AS bytes,
    bool_and(origin = 'spare') AS priority
FROM query_table(unit_table)
WHERE label_keys IS NOT null AND (origin = 'given' OR origin = 'spare')
GROUP BY row_key, copy_key, unit, label_keys;

-- Takes and gives _maxent_distinct_rows: the first by `priority` and hash, up to the `most_rows`
-- and `most_bytes` of the budget's one row. The bytes may be exceeded tenfold to reach a thirtieth
-- of the rows. Rows that differ only in their labels are all in or all out.
CREATE OR REPLACE MACRO _maxent_first_rows(distinct_table, budget_table) AS TABLE
SELECT * EXCLUDE (most_rows, most_bytes)
FROM (
    SELECT * FROM query_table(distinct_table)
    ORDER BY priority ASC, row_key ASC, unit ASC
    LIMIT 50001
)
CROSS JOIN query_table(budget_table)
WINDOW by_lot AS (ORDER BY priority ASC, row_key ASC, unit ASC)
QUALIFY
    count(*) OVER by_lot <= least(most_rows, 50000)
    AND sum(bytes) OVER by_lot - bytes
    < most_bytes * _maxent_if(count(*) OVER by_lot <= most_rows / 30, 10, 1);

-- Takes _maxent_distinct_rows, and gives tuning's sample of them, each with its `fold`. The budget
-- is 3,000 rows, 2.4 MB and 400,000 scores; more labels make a byte dearer to score. If `folds` is
-- NULL, there are as few as leave each fold's model four fifths of the rows, since each has a cost.
CREATE OR REPLACE MACRO _maxent_judged_sample(distinct_table, label_table, folds) AS TABLE
WITH _maxent_budget AS (
    SELECT
        least(3000, 400000 / max(label_id)) AS most_rows,
        least(2.4e6, 1e8 / max(label_id)) AS most_bytes
    FROM query_table(label_table)
),

_maxent_sampled AS MATERIALIZED (
    FROM _maxent_first_rows(distinct_table, '_maxent_budget') WHERE NOT priority
),

_maxent_enough AS (
    SELECT coalesce(folds, ceil(5 * avg((unit IN (SELECT unit FROM _maxent_sampled))::INTEGER)))
    FROM query_table(distinct_table)
)

FROM _maxent_sampled
INNER JOIN _maxent_deal_folds('_maxent_sampled', (FROM _maxent_enough)) USING (unit);

-- Those of cross-validation come after.
CREATE OR REPLACE MACRO _maxent_last_tuning_fold() AS 5;

-- Self-training runs once for each fold, so it has fewer.
CREATE OR REPLACE MACRO _maxent_chains() AS 3;

-- Takes _maxent_with_units. Gives the rows that tuning judges: `id`, `unit`, `copy_key` and `fold`.
-- A few come again as fold 0, to be scored by counts that have seen them: one in five, and the
-- first three of a label whose rows are all judged, each of which `stands_in` for held-out ones.
CREATE OR REPLACE MACRO _maxent_tuning_rows(unit_table, label_table, plan) AS TABLE
WITH _maxent_originals AS MATERIALIZED (FROM _maxent_distinct_rows(unit_table)),

_maxent_dealt AS MATERIALIZED (
    SELECT id, unit, copy_key, row_key, fold
    FROM _maxent_judged_sample(
        '_maxent_originals', label_table,
        CASE WHEN _maxent_asks(plan, 'self_trains') THEN _maxent_chains() END
    )
),

_maxent_firsts AS (
    SELECT
        unnest(arg_min(id, (row_key, unit), 3)) AS id,
        NOT _maxent_asks(plan, 'self_trains') AS stands_in
    FROM (
        SELECT
            id, row_key, unit, unit IN (SELECT unit FROM _maxent_dealt) AS is_judged,
            unnest(label_keys) AS label_key
        FROM _maxent_originals
    )
    GROUP BY label_key
    HAVING bool_and(is_judged)
)

SELECT id, unit, copy_key, fold, false AS stands_in FROM _maxent_dealt
UNION ALL BY NAME
SELECT id, 0 AS fold, bool_or(stands_in) AS stands_in
FROM (
    FROM _maxent_firsts
    UNION ALL
    SELECT id, false FROM _maxent_dealt WHERE row_key % 5 = 0
)
GROUP BY id;

-- Takes _maxent_with_units, which may be a sample. Gives each `label_id` its `examples`, and
-- `all_examples`. Copies of a row are no further evidence of how sure to be.
CREATE OR REPLACE MACRO _maxent_examples(unit_table, label_table) AS TABLE
WITH _maxent_distinct_share AS (
    SELECT label_key, count(*) / sum(copies) AS share
    FROM (
        SELECT unnest(list_append(label_keys, null)) AS label_key, sum(copies) AS copies
        FROM query_table(unit_table)
        WHERE label_keys IS NOT null
        GROUP BY row_key, label_keys
    )
    GROUP BY label_key
)

SELECT
    label_id, round(documents * coalesce(share, 1))::BIGINT AS examples,
    max(examples) OVER (PARTITION BY true) AS all_examples
FROM query_table(label_table)
LEFT JOIN _maxent_distinct_share ON label_key IS NOT DISTINCT FROM _maxent_key(label)
WHERE label_id >= 0
QUALIFY label_id > 0;
