-- Scoring a long table a part at a time. DuckDB holds a GROUP BY's sums until its input ends,
-- and there is a sum for every document and label. A recursive step lets each turn's sums go.
--
-- A turn starts after the last `_maxent_id` of the turn before, so it must give every document
-- a row. The first follows blank rows with the id 0.

CREATE OR REPLACE MACRO _maxent_blank_turn() AS TABLE
SELECT 0::BIGINT AS _maxent_id FROM range(_maxent_rows_for_all_threads());

CREATE OR REPLACE MACRO _maxent_turns(input_table, block_table) AS TABLE
SELECT _maxent_turn_size(documents, (SELECT count(*) FROM query_table(block_table)))
FROM (SELECT count(*) AS documents FROM query_table(input_table));

CREATE OR REPLACE MACRO _maxent_next_turn(input_table, done_table, size_table) AS TABLE
FROM query_table(input_table)
WHERE
    _maxent_id - (SELECT max(_maxent_id) FROM query_table(done_table))
    BETWEEN 1 AND (FROM query_table(size_table));

-- A row for each document, as in _maxent_best_scores.
CREATE OR REPLACE MACRO _maxent_best_labels(
    model_table, label_table, input_table, settings_table
) AS TABLE
WITH RECURSIVE _maxent_weights AS MATERIALIZED (
    FROM _maxent_weight_blocks(model_table, label_table, input_table, settings_table)
),

_maxent_extras AS MATERIALIZED (FROM _maxent_extra_rows(model_table)),

_maxent_size AS MATERIALIZED (FROM _maxent_turns(input_table, '_maxent_weights')),

_maxent_done AS (
    SELECT
        _maxent_id, 0e0 AS best, 0 AS best_id, 0e0 AS total,
        0::BIGINT AS known_features, 0::BIGINT AS total_features
    FROM _maxent_blank_turn()
    UNION ALL
    (
        WITH _maxent_turn AS MATERIALIZED (
            SELECT _maxent_id, _maxent_content, _maxent_fields, _maxent_vector
            FROM _maxent_next_turn(input_table, '_maxent_done', '_maxent_size')
        ),

        _maxent_scored_blocks AS (
            FROM _maxent_block_scores(
                '_maxent_weights', '_maxent_extras', label_table, '_maxent_turn', settings_table
            )
        )

        FROM _maxent_best_scores('_maxent_scored_blocks')
    )
)

FROM _maxent_done WHERE _maxent_id > 0;

-- Each document's best label, its first `how_many` (NULL for all), and any that reach `likely`.
CREATE OR REPLACE MACRO _maxent_leading_labels(
    model_table, label_table, input_table, settings_table, how_many, likely
) AS TABLE
WITH RECURSIVE _maxent_weights AS MATERIALIZED (
    FROM _maxent_weight_blocks(model_table, label_table, input_table, settings_table)
),

_maxent_extras AS MATERIALIZED (FROM _maxent_extra_rows(model_table)),

_maxent_size AS MATERIALIZED (FROM _maxent_turns(input_table, '_maxent_weights')),

_maxent_done AS (
    SELECT _maxent_id, 0 AS label_id, 0e0 AS probability, 0::BIGINT AS rank
    FROM _maxent_blank_turn()
    UNION ALL
    (
        WITH _maxent_turn AS MATERIALIZED (
            SELECT _maxent_id, _maxent_content, _maxent_fields, _maxent_vector
            FROM _maxent_next_turn(input_table, '_maxent_done', '_maxent_size')
        )

        SELECT
            _maxent_id, label_id, probability,
            row_number() OVER (PARTITION BY _maxent_id ORDER BY score DESC, label_id ASC) AS rank
        FROM _maxent_label_scores(
            '_maxent_weights', '_maxent_extras', label_table, '_maxent_turn', settings_table
        )
        -- Ranking is dear, so labels that cannot be wanted go first.
        WHERE is_best OR probability >= likely OR how_many IS null OR how_many > 1
        QUALIFY is_best OR probability >= likely OR how_many IS null OR rank <= how_many
    )
)

-- The blank rows match no label.
SELECT _maxent_id, label_id, label, probability, rank
FROM _maxent_done
INNER JOIN query_table(label_table) USING (label_id);
