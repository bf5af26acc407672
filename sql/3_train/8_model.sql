-- Training, stage 8: the model table (docs/model-format.md).
-- Training, updating, forgetting and merging all end here.

-- `choice_table` is what _maxent_tune gives.
CREATE OR REPLACE MACRO _maxent_model_table(
    label_table, count_table, histogram_table, choice_table, settings_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_chosen_candidate(choice_table, settings_table)),

_maxent_label_sizes AS (
    SELECT 0 AS fold, label_id, documents AS in_label FROM query_table(label_table)
),

_maxent_count_rows AS (SELECT count(*) AS count_rows FROM query_table(count_table)),

_maxent_final_settings AS (
    SELECT
        own_tokens, ngrams, cooccurrence, stop_words, min_count,
        _maxent_chosen.multi_label, calibrate, text_columns, label_column, group_column,
        _maxent_if(_maxent_chosen.form = 'analytic', 'analytic', 'multinomial') AS method,
        _maxent_if(_maxent_chosen.form = 'analytic', 'binary', 'unit') AS "values",
        nullif(_maxent_chosen.form, 'analytic') AS form,
        _maxent_if(_maxent_chosen.form = 'analytic', null, smoothing.alpha) AS alpha,
        _maxent_if(_maxent_chosen.form = 'analytic', smoothing.delta, null) AS delta,
        _maxent_if(_maxent_chosen.form = 'analytic', smoothing.epsilon, null) AS epsilon,
        held_out_accuracy, in_all AS documents, skipped AS skipped_documents, count_rows
    FROM query_table(settings_table)
    CROSS JOIN _maxent_chosen
    CROSS JOIN _maxent_count_rows
    CROSS JOIN (
        SELECT documents AS in_all, skipped FROM query_table(label_table) WHERE label_id = 0
    )
    WHERE
        _maxent_require(count_rows > 0, 'every text is empty, or has no word to learn from.')
        AND _maxent_require(
            count_rows = 0 OR EXISTS (FROM query_table(histogram_table)),
            concat('no feature is in ', min_count, ' documents; lower min_count.')
        )
),

_maxent_setting_rows AS (
    UNPIVOT (SELECT COLUMNS(*)::VARCHAR FROM _maxent_final_settings)
    ON COLUMNS(*) INTO NAME setting VALUE value
),

_maxent_label_rows AS (
    SELECT label, label_id, documents, constant AS weight, unseen, slope, bias
    FROM _maxent_label_terms(histogram_table, '_maxent_label_sizes', '_maxent_chosen')
    INNER JOIN query_table(label_table) USING (label_id)
    INNER JOIN query_table(choice_table) USING (label_id)
    ORDER BY label_id ASC
),

_maxent_sized_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM query_table(count_table)
    INNER JOIN _maxent_label_sizes USING (label_id)
    CROSS JOIN _maxent_chosen
),

_maxent_weight_rows AS (
    SELECT
        CASE WHEN NOT known THEN 'rare' WHEN label_id = 0 THEN 'feature' ELSE 'pair' END AS kind,
        feature, label_id, documents, mass,
        CASE WHEN known THEN _maxent_by_form(
            form,
            _maxent_analytic_part(pair, smoothing),
            _maxent_own_part(pair, smoothing),
            _maxent_complement_part(pair, smoothing)
        ) END AS weight,
        CASE WHEN known THEN 1e0 END AS scale
    FROM _maxent_sized_pairs
),

_maxent_all_rows AS (
    SELECT 'header' AS kind, 1 AS format_version
    UNION ALL BY NAME
    SELECT 'setting' AS kind, * FROM _maxent_setting_rows
    UNION ALL BY NAME
    SELECT 'label' AS kind, * FROM _maxent_label_rows
    UNION ALL BY NAME
    FROM _maxent_weight_rows
)

SELECT
    kind, format_version, setting, value, label, label_id, feature, documents, mass,
    weight, scale, unseen, slope, bias
FROM _maxent_all_rows;
