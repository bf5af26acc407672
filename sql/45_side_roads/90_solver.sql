-- What the iterative methods take from the closed form's stages, so that both read a row alike.

-- Gives the row of _maxent_deriving, with the `vector_size` and the `warnings`. `word_table` has
-- each word as `feature`, with its `documents`.
CREATE OR REPLACE MACRO _maxent_solver_settings(
    row_table, label_table, word_table, settings_table
) AS TABLE
WITH _maxent_unfolded AS (SELECT *, [0] AS folds FROM query_table(row_table)),

_maxent_pairs AS MATERIALIZED (
    FROM _maxent_extra_pairs('_maxent_unfolded', label_table, settings_table)
),

_maxent_with_words AS (
    FROM _maxent_pairs
    UNION ALL BY NAME
    SELECT 0 AS fold, feature, 0 AS label_id, documents FROM query_table(word_table)
),

_maxent_fitting AS MATERIALIZED (
    FROM _maxent_deriving('_maxent_with_words', label_table, settings_table, 'fields')
),

_maxent_masses AS (FROM _maxent_label_masses('_maxent_pairs', settings_table)),

_maxent_scales AS (FROM _maxent_evenings('_maxent_masses', settings_table)),

_maxent_counts AS MATERIALIZED (
    FROM _maxent_with_totals('_maxent_pairs', '_maxent_scales', null, '_maxent_fitting', '')
)

FROM (SELECT * EXCLUDE (vector_size) FROM _maxent_fitting)
CROSS JOIN _maxent_findings('_maxent_counts', label_table, settings_table, 'extras');

-- Takes rows with `id` and `feature`, and gives its subwords or its bin as `features`.
CREATE OR REPLACE MACRO _maxent_derivations(feature_table, settings_table) AS TABLE
SELECT id, _maxent_derived(feature, _maxent_setting) AS features
FROM query_table(feature_table)
CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting;

-- Takes training's rows. Gives each `id` its `row_key`, `signature`, `weight`, `unit` and `fold`,
-- and the folds that leave it out, as `left_out_of`.
CREATE OR REPLACE MACRO _maxent_solver_folds(row_table, folds) AS TABLE
WITH _maxent_units AS MATERIALIZED (
    SELECT
        id, row_key, signature, round(copies * row_weight, 9) AS weight, copy_key, unit, label_keys
    FROM _maxent_units_of(row_table)
),

_maxent_dealt AS MATERIALIZED (
    FROM _maxent_units INNER JOIN _maxent_deal_folds('_maxent_units', folds) USING (unit)
)

SELECT id, row_key, signature, weight, unit, fold, left_out_of
FROM _maxent_with_exclusions('_maxent_dealt', '_maxent_dealt');

-- Takes the solver's scored cells and training's rows, and gives _maxent_calibration.
CREATE OR REPLACE MACRO _maxent_solver_calibration(
    cell_table, row_table, label_table, settings_table
) AS TABLE
WITH _maxent_units AS (FROM _maxent_units_of(row_table)),

_maxent_evidence AS MATERIALIZED (FROM _maxent_examples('_maxent_units', label_table)),

_maxent_cells AS MATERIALIZED (SELECT *, false AS stands_in FROM query_table(cell_table))

FROM _maxent_calibration('_maxent_cells', '_maxent_evidence', label_table, settings_table);

CREATE OR REPLACE MACRO _maxent_all_features(text_features, field_features) AS
_maxent_if(field_features IS null, text_features, list_concat(text_features, field_features));
