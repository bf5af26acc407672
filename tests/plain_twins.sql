-- What each trick of sql/00_basics/70_planner.sql comes to. A temporary macro hides the stored one.

CREATE OR REPLACE TEMP MACRO _maxent_streamed(row_table) AS TABLE
FROM query_table(row_table) UNION ALL BY NAME SELECT 0::BIGINT AS id WHERE false;

CREATE OR REPLACE TEMP MACRO _maxent_on_all_threads(row_table) AS TABLE FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_in_small_batches(row_table) AS TABLE
SELECT * EXCLUDE (feature_bytes) FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_label_by_label(row_table) AS TABLE FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_is_short(bytes, model_rows) AS false;
