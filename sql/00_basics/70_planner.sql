-- Tricks that only steer DuckDB's planner. None changes a result: tests/sql/test_plans.py holds
-- each to a plain twin, and benchmarks/tricks.py times it against that.

-- Takes and gives any rows with an `id`, as the side of a join that is streamed while the other is
-- hashed. The planner cannot tell how many features a text has. So this adds an empty table, whose
-- size the planner estimates as enormous.
CREATE OR REPLACE MACRO _maxent_streamed(row_table) AS TABLE
WITH _maxent_none AS NOT MATERIALIZED (FROM range(100000) WHERE range::VARCHAR = '')

FROM query_table(row_table)
UNION ALL BY NAME
SELECT _maxent_a.range + _maxent_b.range + _maxent_c.range AS id
FROM _maxent_none AS _maxent_a
CROSS JOIN _maxent_none AS _maxent_b
CROSS JOIN _maxent_none AS _maxent_c;

-- Takes and gives any rows. Numbering rows takes one thread, and so would all that follows in the
-- same pipeline. Counting them first makes DuckDB store them, and start a new one.
CREATE OR REPLACE MACRO _maxent_on_all_threads(row_table) AS TABLE
WITH _maxent_stored AS MATERIALIZED (FROM query_table(row_table))

FROM _maxent_stored WHERE (SELECT count(*) > 0 FROM _maxent_stored);

-- DuckDB works on this many rows at once.
CREATE OR REPLACE MACRO _maxent_vector_length() AS 2048;

-- Takes rows with `feature_bytes`, the memory that their features will need, and gives them without
-- it, fewer at a time: 2,048 long texts would fill the memory. Empty rows are put between them, so
-- that a batch holds about 256 MB, and are then dropped.
CREATE OR REPLACE MACRO _maxent_in_small_batches(row_table) AS TABLE
SELECT * EXCLUDE (feature_bytes)
FROM (
    SELECT * REPLACE (unnest(range(
        least(1 + floor(feature_bytes / 256e6 * _maxent_vector_length()), _maxent_vector_length())
        ::BIGINT
    )) AS feature_bytes)
    FROM query_table(row_table)
)
WHERE feature_bytes = 0;

-- Takes and gives rows with `label_keys`, a few labels at a time, so that fewer counts are in hand
-- and they are added up before they spill. ORDER BY would run out of memory on long texts.
CREATE OR REPLACE MACRO _maxent_label_by_label(row_table) AS TABLE
FROM query(array_to_string(list_transform(range(8), lambda _maxent_part: concat(
    'FROM ', row_table, ' WHERE hash(label_keys) % 8 = ', _maxent_part
)), ' UNION ALL '));

-- Whether listing an input's features, to read only their weights, is quicker than reading them
-- all.
CREATE OR REPLACE MACRO _maxent_is_short(bytes, model_rows) AS
bytes < 4 * coalesce(model_rows, 1e6);
