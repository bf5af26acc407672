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

-- The weights that scoring rearranges. For a short input, only those of its own features:
-- tokenising a little text twice is cheaper than rearranging a whole model.
CREATE OR REPLACE MACRO _maxent_needed_weights_plain(weight_table, feature_table, is_short) AS TABLE
FROM query_table(weight_table);

CREATE OR REPLACE MACRO _maxent_needed_weights(weight_table, feature_table, is_short) AS TABLE
FROM query_table(weight_table) WHERE NOT is_short OR feature IN (FROM query_table(feature_table));

-- DuckDB 2.0 gives a recursive step a thread for about this many rows of the step before.
CREATE OR REPLACE MACRO _maxent_rows_for_all_threads() AS 8192 * current_setting('threads');

-- How many documents a turn scores (4_score/4_turns.sql). Short turns stay in the cache. But each
-- scans the whole input, so there are at most 64, and before 2.0 each also hashes the weights
-- again.
CREATE OR REPLACE MACRO _maxent_turn_size_plain(documents, weight_rows) AS documents;

CREATE OR REPLACE MACRO _maxent_turn_size(documents, weight_rows) AS
greatest(_maxent_rows_for_all_threads(), documents // 64 + 1, weight_rows // 8);
