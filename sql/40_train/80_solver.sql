-- What the iterative methods take from the closed form's stages, so that both read a row alike.

-- The settings as _maxent_deriving gives them, with the `vector_size` and the `warnings`.
-- `word_table` has each word as `feature`, with its `documents`.
CREATE OR REPLACE MACRO _maxent_solver_settings(
    row_table, label_table, word_table, settings_table
) AS TABLE
WITH _maxent_textless AS NOT MATERIALIZED (
    SELECT 0 AS fold, []::VARCHAR[] AS features, fields, vector, label_ids
    FROM _maxent_with_label_ids(row_table, label_table)
),

_maxent_pairs AS MATERIALIZED (
    FROM _maxent_sum_features('_maxent_textless', '_maxent_textless', settings_table)
),

_maxent_every AS (SELECT feature FROM _maxent_pairs),

_maxent_counts AS (FROM _maxent_with_totals('_maxent_pairs', '_maxent_every', settings_table)),

_maxent_with_words AS (
    FROM _maxent_pairs
    UNION ALL BY NAME
    SELECT feature, 0 AS label_id, documents FROM query_table(word_table)
)

SELECT features, cuts, subwords, _maxent_vectors.vector_size, warnings
FROM _maxent_deriving('_maxent_with_words', label_table, settings_table)
CROSS JOIN _maxent_vector_size('_maxent_counts', settings_table) AS _maxent_vectors
CROSS JOIN _maxent_column_warnings('_maxent_pairs', label_table, settings_table);

-- The subwords or the bin of each `feature`, as `features`, by the `id` of its row.
CREATE OR REPLACE MACRO _maxent_derivations(feature_table, settings_table) AS TABLE
SELECT id, _maxent_derived(feature, _maxent_setting) AS features
FROM query_table(feature_table)
CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting;
