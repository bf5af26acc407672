-- Counting a large corpus in turns. Any other takes one turn, which is _maxent_corpus_pairs.

-- Each turn reads the source again, so a corpus of up to this much text takes one.
CREATE OR REPLACE MACRO _maxent_one_turn_bytes() AS 256000000;

-- The same, a few labels at a time if the corpus is large. DuckDB adds counts up only while they
-- all fit in memory, and otherwise spills in proportion to the corpus. Tags share their rows, so
-- they take one turn.
CREATE OR REPLACE MACRO _maxent_pairs_in_turns(
    unit_table, unsampled_table, judged_table, vocabulary_table, label_table, settings_table, plan
) AS TABLE
WITH RECURSIVE _maxent_so_far AS (
    SELECT
        0 AS turn, _maxent_if(is_large AND NOT multi_label, 8, 1) AS turns, 0 AS fold,
        null::VARCHAR AS feature, 0 AS label_id, 0::BIGINT AS documents, 0::BIGINT AS mass,
        0::BIGINT AS signatures
    FROM (
        SELECT avg(bytes) * (SELECT max(documents) FROM query_table(label_table))
            > _maxent_one_turn_bytes() AS is_large
        FROM query_table(unit_table)
    )
    CROSS JOIN query_table(settings_table)
    -- Eight turns are there to save memory, which more threads would take.
    CROSS JOIN range(_maxent_rows_for_all_threads())
    WHERE range = 0 OR NOT is_large OR multi_label
    UNION ALL
    (
        WITH _maxent_turn AS MATERIALIZED (
            SELECT turn, turns FROM _maxent_so_far WHERE turn < turns LIMIT 1
        ),

        _maxent_its_units AS (
            FROM query_table(unit_table)
            CROSS JOIN _maxent_turn
            WHERE hash(label_keys) % turns::UBIGINT = turn
        ),

        _maxent_its_others AS (
            FROM query_table(unsampled_table)
            CROSS JOIN _maxent_turn
            WHERE hash(_maxent_keys) % turns::UBIGINT = turn
        )

        SELECT turn + 1, turns, 0, null, 0, 0, 0, 0 FROM _maxent_turn
        UNION ALL
        SELECT null, null, *
        FROM _maxent_corpus_pairs(
            '_maxent_its_units', '_maxent_its_others', judged_table, vocabulary_table, label_table,
            settings_table, plan
        )
    )
)

SELECT * EXCLUDE (turn, turns) FROM _maxent_so_far WHERE turn IS null;
