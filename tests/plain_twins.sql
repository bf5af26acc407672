-- What each trick of sql/00_basics/70_planner.sql comes to. A temporary macro hides the stored one.

CREATE OR REPLACE TEMP MACRO _maxent_streamed(row_table) AS TABLE FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_hashed(row_table) AS TABLE FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_shared_out(row_table, name) AS TABLE
FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_in_small_batches(row_table) AS TABLE
SELECT * EXCLUDE (feature_bytes) FROM query_table(row_table);

CREATE OR REPLACE TEMP MACRO _maxent_is_short(bytes, model_rows) AS false;

CREATE OR REPLACE TEMP MACRO _maxent_tied_to(number, positive) AS number;

CREATE OR REPLACE TEMP MACRO _maxent_waits_for(id, last_id) AS true;

CREATE OR REPLACE TEMP MACRO _maxent_rows_for_all_threads() AS 1;
