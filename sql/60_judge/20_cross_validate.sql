-- Every row predicted by counts that never saw it, nor its copies, nor its group.
-- The texts are counted once; each fold's model is a subtraction.

CREATE OR REPLACE MACRO _maxent_cross_validate(docs, folds, options) AS TABLE
WITH _maxent_settings AS MATERIALIZED (
    FROM _maxent_training_settings(docs, options)
    WHERE _maxent_require(
        _maxent_is_whole(folds, 2, 1000),
        concat('folds must be a whole number from 2 to 1,000, not ', folds, '.')
    )
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_rows AS NOT MATERIALIZED (
    FROM _maxent_keyed_training_rows(
        '_maxent_input', options['label_column'], options['group_column']
    )
),

_maxent_labels AS MATERIALIZED (FROM _maxent_label_dictionary('_maxent_rows')),

_maxent_units AS MATERIALIZED (
    SELECT id, unit, label_keys FROM _maxent_with_units('_maxent_rows')
),

_maxent_folded AS (
    SELECT id, fold, content, fields, vector, label, label_keys, true AS judged
    FROM _maxent_rows
    INNER JOIN (SELECT id, unit FROM _maxent_units) USING (id)
    INNER JOIN _maxent_deal_folds('_maxent_units', folds) USING (unit)
    WHERE (
        SELECT _maxent_require(
            count(DISTINCT unit) > 1,
            'all rows are one group or one text, so none can be held out; check group_column.'
        )
        FROM _maxent_units
        WHERE label_keys IS NOT null
    )
),

_maxent_numbered AS (FROM _maxent_with_label_ids('_maxent_folded', '_maxent_labels')),

_maxent_featured AS MATERIALIZED (
    FROM _maxent_with_distinct_features('_maxent_numbered', '_maxent_settings')
),

_maxent_pairs AS MATERIALIZED (
    FROM _maxent_sum_features('_maxent_featured', '_maxent_featured', '_maxent_settings')
),

_maxent_fitting AS MATERIALIZED (
    FROM _maxent_deriving('_maxent_pairs', '_maxent_labels', '_maxent_settings')
),

_maxent_counts AS MATERIALIZED (
    FROM _maxent_all_counts('_maxent_pairs', '_maxent_fitting')
),

_maxent_spread AS MATERIALIZED (FROM _maxent_histogram('_maxent_counts')),

_maxent_choice AS MATERIALIZED (
    FROM _maxent_tune(
        '_maxent_rows', '_maxent_labels', '_maxent_counts', '_maxent_spread', '_maxent_fitting'
    )
),

_maxent_chosen AS MATERIALIZED (FROM _maxent_recipe('_maxent_choice', '_maxent_fitting')),

_maxent_calibrated AS MATERIALIZED (
    SELECT
        id, fold, label_id, known_features, total_features,
        _maxent_if(known_features > 0, bias + slope * list_dot_product(scores, slopes), "prior")
            AS score
    FROM _maxent_held_out_scores(
        '_maxent_featured', '_maxent_counts', '_maxent_spread', '_maxent_labels', '_maxent_chosen',
        '_maxent_fitting'
    )
    INNER JOIN _maxent_chosen_calibration('_maxent_choice') USING (label_id)
    CROSS JOIN (SELECT list(slope ORDER BY component ASC) AS slopes FROM _maxent_chosen)
),

_maxent_tops AS (SELECT id, max(score) AS best FROM _maxent_calibrated GROUP BY id),

_maxent_best AS (
    SELECT
        id, fold, known_features, total_features, best,
        min(label_id) FILTER (score = best) AS label_id,
        _maxent_grid_sum(exp(score - best)) AS total
    FROM _maxent_calibrated
    INNER JOIN _maxent_tops USING (id)
    GROUP BY id, fold, known_features, total_features, best
),

_maxent_answers AS (
    SELECT
        id AS _maxent_id,
        label AS predicted_label,
        _maxent_probability(best, best, total, multi_label) AS probability,
        known_features,
        total_features,
        fold
    FROM _maxent_best
    INNER JOIN _maxent_labels USING (label_id)
    CROSS JOIN (SELECT multi_label FROM _maxent_settings)
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', list_append(_maxent_prediction_columns(), 'fold'))
LEFT JOIN _maxent_answers USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_cross_validate(
    docs, folds := 5, group_column := null, text_column := 'text', label_column := 'label',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1,
    method := 'auto', form := null, alpha := null, delta := null, epsilon := null,
    calibrate := true, subwords := null, feature_columns := [], vector_column := null,
    max_features := null
) AS TABLE
FROM _maxent_cross_validate(docs, folds, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count, 'method': method, 'form': form, 'alpha': alpha, 'delta': delta,
    'epsilon': epsilon, 'calibrate': calibrate, 'subwords': subwords,
    'feature_columns': feature_columns, 'vector_column': vector_column,
    'max_features': max_features
});
