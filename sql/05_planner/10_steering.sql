-- Every trick that only steers DuckDB's planner. None changes a result: each has a `_plain` twin,
-- which tests/sql/test_plans.py holds it to and benchmarks/tricks.py times it against.

-- The side of a join that is to be streamed, while the other is hashed. The planner cannot tell how
-- many features a text has, so this adds no rows, which it takes for very many.
CREATE OR REPLACE MACRO _maxent_streamed_plain(row_table) AS TABLE FROM query_table(row_table);

CREATE OR REPLACE MACRO _maxent_streamed(row_table) AS TABLE
WITH _maxent_none AS NOT MATERIALIZED (FROM range(1000) WHERE range::VARCHAR = '')

FROM query_table(row_table)
UNION ALL BY NAME
SELECT _maxent_a.range + _maxent_b.range + _maxent_c.range + _maxent_d.range AS id
FROM _maxent_none AS _maxent_a
CROSS JOIN _maxent_none AS _maxent_b
CROSS JOIN _maxent_none AS _maxent_c
CROSS JOIN _maxent_none AS _maxent_d;

-- The same rows, fewer at a time. DuckDB works on 2,048 rows at once, and the features of that many
-- long texts fit in no cache. So each is followed by `padding` rows that are dropped.
CREATE OR REPLACE MACRO _maxent_in_small_chunks_plain(row_table) AS TABLE
SELECT * EXCLUDE (padding) FROM query_table(row_table);

CREATE OR REPLACE MACRO _maxent_in_small_chunks(row_table) AS TABLE
SELECT * EXCLUDE (padding)
FROM (
    SELECT * REPLACE (unnest(range(least(padding, 2047) + 1)) AS padding)
    FROM query_table(row_table)
)
WHERE padding = 0;

-- The same rows, a few labels at a time, so that the counts in hand are fewer and are added up
-- before they spill. ORDER BY would do it too, but it runs out of memory on long texts.
CREATE OR REPLACE MACRO _maxent_label_by_label_plain(row_table) AS TABLE
FROM query_table(row_table);

CREATE OR REPLACE MACRO _maxent_label_by_label(row_table) AS TABLE
FROM query(array_to_string(list_transform(range(8), lambda _maxent_part: concat(
    'FROM ', row_table, ' WHERE hash(label_keys) % 8 = ', _maxent_part
)), ' UNION ALL '));

-- Whether an input is short beside the model. Then its features are spelt out, and only their
-- weights are read.
CREATE OR REPLACE MACRO _maxent_is_short_plain(bytes, model_rows) AS false;

CREATE OR REPLACE MACRO _maxent_is_short(bytes, model_rows) AS bytes < coalesce(model_rows, 1e6);

-- The features whose weights are worth putting in blocks, of which each has at most `blocks`. Most
-- are in a few documents, and would fill theirs with zeros. And a join that spills scatters each
-- text's features, whose sums then spill many times over, so the blocks must stay in memory.
CREATE OR REPLACE MACRO _maxent_common_features_plain(weight_table, blocks) AS TABLE
SELECT feature FROM query_table(weight_table);

CREATE OR REPLACE MACRO _maxent_room_for_blocks() AS _maxent_memory_limit() / 12000;

CREATE OR REPLACE MACRO _maxent_common_features(weight_table, blocks) AS TABLE
WITH _maxent_repeated AS MATERIALIZED (
    SELECT feature, documents FROM query_table(weight_table) WHERE label_id = 0 AND documents > 4
),

_maxent_crowded AS (
    SELECT documents
    FROM _maxent_repeated
    GROUP BY documents
    QUALIFY
        sum(count(*) * least(documents + 1, blocks))
        OVER (PARTITION BY true ORDER BY documents DESC) > _maxent_room_for_blocks()
)

SELECT feature
FROM _maxent_repeated
WHERE documents > (SELECT coalesce(max(documents), 0) FROM _maxent_crowded);
