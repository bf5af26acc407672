-- The public table macros that score. Each checks the model and calls a private twin, which a
-- caller that scores many times can call with the settings that it checked once.

CREATE OR REPLACE MACRO _maxent_prediction_columns() AS
['predicted_label', 'probability', 'known_features', 'total_features'];

CREATE OR REPLACE MACRO _maxent_predict(
    model_table, settings_table, docs, min_probability := null
) AS TABLE
WITH _maxent_labels AS MATERIALIZED (FROM _maxent_model_labels(model_table, settings_table)),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, settings_table)),

_maxent_scores AS (
    FROM _maxent_block_scores(model_table, '_maxent_labels', '_maxent_input', settings_table)
),

_maxent_best AS (
    SELECT *, _maxent_probability(best, best, total, multi_label) AS probability
    FROM _maxent_best_scores('_maxent_scores')
    CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
),

_maxent_answers AS (
    SELECT
        id AS _maxent_id,
        CASE
            WHEN _maxent_is_sure_enough(probability, known_features, min_probability) THEN label
        END AS predicted_label,
        probability,
        known_features,
        total_features
    FROM _maxent_streamed('_maxent_best')
    INNER JOIN _maxent_labels ON best_id = label_id
),

_maxent_counted_input AS (
    SELECT *, _maxent_extra_features(_maxent_fields, _maxent_vector) AS _maxent_extras
    FROM _maxent_input
)

SELECT
    * EXCLUDE (_maxent_id, _maxent_extras) REPLACE (
        total_features + _maxent_extras AS total_features
    )
FROM _maxent_carried('_maxent_counted_input', _maxent_prediction_columns())
INNER JOIN _maxent_answers USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_predict(
    model, docs, min_probability := null, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
)

FROM _maxent_predict('_maxent_model', '_maxent_settings', docs, min_probability := min_probability);

CREATE OR REPLACE MACRO _maxent_probabilities(
    model_table, settings_table, docs, top := null
) AS TABLE
WITH _maxent_labels AS MATERIALIZED (FROM _maxent_model_labels(model_table, settings_table)),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, settings_table)),

_maxent_answers AS (
    SELECT _maxent_id, label AS candidate_label, probability, rank
    FROM _maxent_leading_labels(
        model_table, '_maxent_labels', '_maxent_input', settings_table, top, null
    )
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['candidate_label', 'probability', 'rank'])
INNER JOIN _maxent_answers USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_probabilities(
    model, docs, top := null, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column) WHERE _maxent_is_top(top)
)

FROM _maxent_probabilities('_maxent_model', '_maxent_settings', docs, top := top);

CREATE OR REPLACE MACRO _maxent_predict_labels(
    model_table, settings_table, docs, min_probability := 0.5, min_labels := 1
) AS TABLE
WITH _maxent_labels AS MATERIALIZED (FROM _maxent_model_labels(model_table, settings_table)),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, settings_table)),

_maxent_chosen AS (
    SELECT
        _maxent_id,
        list(label ORDER BY rank ASC) AS _maxent_labels,
        list(probability ORDER BY rank ASC) AS _maxent_probabilities
    FROM _maxent_leading_labels(
        model_table, '_maxent_labels', '_maxent_input', settings_table,
        min_labels, min_probability
    )
    WHERE probability >= min_probability OR rank <= min_labels
    GROUP BY _maxent_id
)

SELECT
    * EXCLUDE (_maxent_id, _maxent_labels, _maxent_probabilities),
    coalesce(_maxent_labels, []) AS predicted_labels,
    coalesce(_maxent_probabilities, []) AS probabilities
FROM _maxent_carried('_maxent_input', ['predicted_labels', 'probabilities'])
LEFT JOIN _maxent_chosen USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_predict_labels(
    model, docs, min_probability := 0.5, min_labels := 1, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
    WHERE
        _maxent_is_probability(min_probability, 'min_probability')
        AND _maxent_require(
            _maxent_is_whole(min_labels, 0, 1e15),
            concat('min_labels must be a whole number, 0 or more, not ', min_labels, '.')
        )
)

FROM _maxent_predict_labels(
    '_maxent_model', '_maxent_settings', docs,
    min_probability := min_probability, min_labels := min_labels
);
