-- What the iterative methods take from the closed form's stages, so that both read a row alike.

-- Gives the `features`, `cuts` and `subwords` of _maxent_deriving, with the `vector_size` and the
-- `warnings`. `word_table` has each word as `feature`, with its `documents`.
CREATE OR REPLACE MACRO _maxent_solver_settings(
    row_table, label_table, word_table, settings_table
) AS TABLE
WITH _maxent_textless AS NOT MATERIALIZED (
    FROM _maxent_with_label_ids(row_table, label_table)
),

_maxent_pairs AS MATERIALIZED (
    FROM _maxent_extra_pairs('_maxent_textless', settings_table, false)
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
CROSS JOIN _maxent_warnings('_maxent_counts', label_table, settings_table);

-- Takes rows with `id` and `feature`, and gives its subwords or its bin as `features`.
CREATE OR REPLACE MACRO _maxent_derivations(feature_table, settings_table) AS TABLE
SELECT id, _maxent_derived(feature, _maxent_setting) AS features
FROM query_table(feature_table)
CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting;

-- Takes training's rows. Gives each `id` its `row_key`, `unit` and `fold`, and the folds that leave
-- it out, as `left_out_of`.
CREATE OR REPLACE MACRO _maxent_solver_folds(row_table, folds) AS TABLE
WITH _maxent_units AS MATERIALIZED (FROM _maxent_with_units(row_table)),

_maxent_dealt AS MATERIALIZED (
    FROM _maxent_units INNER JOIN _maxent_deal_folds('_maxent_units', folds) USING (unit)
)

SELECT id, row_key, unit, fold, left_out_of
FROM _maxent_dealt
INNER JOIN (
    SELECT id, list(fold) AS left_out_of
    FROM _maxent_left_out('_maxent_units', '_maxent_dealt')
    GROUP BY id
) USING (id);

-- Takes the solver's scored cells and training's rows, and gives _maxent_calibration.
CREATE OR REPLACE MACRO _maxent_solver_calibration(
    cell_table, row_table, label_table, settings_table
) AS TABLE
WITH _maxent_units AS (FROM _maxent_with_units(row_table)),

_maxent_evidence AS MATERIALIZED (FROM _maxent_examples('_maxent_units', label_table)),

_maxent_cells AS MATERIALIZED (SELECT *, false AS stands_in FROM query_table(cell_table))

FROM _maxent_calibration('_maxent_cells', '_maxent_evidence', label_table, settings_table);
