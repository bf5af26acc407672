-- Tricks that only steer DuckDB's planner. None changes a result: tests/sql/test_plans.py holds
-- each to a plain twin, and benchmarks/tricks.py times it against that.

-- Takes and gives any rows, as the side of a join that is streamed while the other is hashed. The
-- planner cannot tell how many features a text has. So this adds an empty table, whose size the
-- planner estimates as enormous.
CREATE OR REPLACE MACRO _maxent_streamed(row_table) AS TABLE
SELECT * EXCLUDE (_maxent_none)
FROM (
    FROM query_table(row_table)
    UNION ALL BY NAME
    SELECT 1 AS _maxent_none
    FROM range(10000000)
    CROSS JOIN (FROM range(50000) WHERE hash(range) = 1)
);

-- Takes and gives a few rows, as the side of a join that is hashed. The planner takes them for one.
CREATE OR REPLACE MACRO _maxent_hashed(row_table) AS TABLE
SELECT unnest(_maxent_all, max_depth := 2)
FROM (SELECT list(_maxent_row) AS _maxent_all FROM query_table(row_table) AS _maxent_row LIMIT 1);

-- Takes and gives rows with a text in the column `name`. One thread reads a whole row group, and
-- does all that follows with it, though a gigabyte of long texts may be one. So up to four read
-- each, and share its rows by their length.
CREATE OR REPLACE MACRO _maxent_shared_out(row_table, name) AS TABLE
FROM query(list_aggregate(list_transform(
    range(least(current_setting('threads'), 4)),
    lambda _maxent_share: concat(
        'FROM ', row_table, ' WHERE hash(strlen(', name, ')) % ',
        least(current_setting('threads'), 4), ' = ', _maxent_share
    )
), 'string_agg', ' UNION ALL '));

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

-- Whether listing an input's features, to read only their weights, is quicker than reading them
-- all.
CREATE OR REPLACE MACRO _maxent_is_short(bytes, model_rows) AS
bytes < 4 * coalesce(model_rows, 1e6);

-- The number itself, which now seems to depend on another that is always `positive`. DuckDB then
-- cannot move a filter or a sum of it to before the step that makes the other.
CREATE OR REPLACE MACRO _maxent_tied_to(number, positive) AS number * sign(positive);

-- True of every row, but not known until the `last_id` of a step is. So the rows wait for that
-- step, and are not hashed while it needs the memory.
CREATE OR REPLACE MACRO _maxent_waits_for(id, last_id) AS id <= last_id;

-- DuckDB gives the first turn of a recursion one thread, unless it starts from this many rows.
CREATE OR REPLACE MACRO _maxent_rows_for_all_threads() AS 100000;
