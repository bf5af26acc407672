-- Training, stage 8: the closed form's model. Updating, forgetting and merging end here too.

-- `choice_table` is what _maxent_tune gives.
CREATE OR REPLACE MACRO _maxent_counted_model(
    label_table, count_table, histogram_table, choice_table, settings_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_chosen_candidate(choice_table, settings_table)),

_maxent_label_sizes AS (
    SELECT 0 AS fold, label_id, documents AS in_label FROM query_table(label_table)
),

_maxent_results AS (
    SELECT
        _maxent_if(form = 'analytic', 'analytic', 'multinomial') AS method,
        _maxent_if(form = 'analytic', 'binary', 'unit') AS "values",
        nullif(form, 'analytic') AS form,
        _maxent_if(form = 'analytic', null, smoothing.alpha) AS alpha,
        _maxent_if(form = 'analytic', smoothing.delta, null) AS delta,
        _maxent_if(form = 'analytic', smoothing.epsilon, null) AS epsilon,
        held_out_accuracy, count_rows
    FROM _maxent_chosen
    CROSS JOIN (SELECT count(*) AS count_rows FROM query_table(count_table))
    WHERE
        _maxent_require(count_rows > 0, 'every text is empty, or has no word to learn from.')
        AND _maxent_require(count_rows = 0 OR EXISTS (FROM query_table(histogram_table)), concat(
            'no feature is in ', (SELECT features.min_count FROM query_table(settings_table)),
            ' documents; lower min_count.'
        ))
),

_maxent_terms AS (
    SELECT label_id, constant, unseen, slope, bias
    FROM _maxent_label_terms(histogram_table, '_maxent_label_sizes', '_maxent_chosen')
    INNER JOIN query_table(choice_table) USING (label_id)
),

_maxent_sized_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM query_table(count_table)
    INNER JOIN _maxent_label_sizes USING (label_id)
    CROSS JOIN _maxent_chosen
),

_maxent_weights AS (
    SELECT
        feature, label_id, documents, mass,
        CASE WHEN known THEN _maxent_by_form(
            form,
            _maxent_analytic_part(pair, smoothing),
            _maxent_own_part(pair, smoothing),
            _maxent_complement_part(pair, smoothing)
        ) END AS weight,
        CASE WHEN known THEN 1e0 END AS scale
    FROM _maxent_sized_pairs
)

FROM _maxent_model_table(
    settings_table, label_table, '_maxent_results', '_maxent_terms', '_maxent_weights'
);
