-- The public table macros that score. Each checks the model, ranks the labels and joins them to
-- the user's rows.

CREATE OR REPLACE MACRO _maxent_prediction_columns() AS
['predicted_label', 'probability', 'known_features', 'total_features'];

-- Takes a keyed table and its _maxent_leading_labels, and gives the rows of maxent_predict.
CREATE OR REPLACE MACRO _maxent_as_predictions(input_table, ranked_table, min_probability) AS TABLE
WITH _maxent_predicted AS MATERIALIZED (
    SELECT
        id AS _maxent_id,
        CASE
            WHEN _maxent_is_sure_enough(probability, known_features, min_probability) THEN label
        END AS predicted_label,
        probability, known_features, total_features
    FROM query_table(ranked_table)
    WHERE rank = 1
),

_maxent_waiting AS (
    FROM _maxent_carried(input_table, _maxent_prediction_columns())
    WHERE _maxent_waits_for(_maxent_id, (SELECT max(_maxent_id) FROM _maxent_predicted))
)

SELECT * EXCLUDE (_maxent_id) FROM _maxent_waiting INNER JOIN _maxent_predicted USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_predict(
    model, docs, min_probability := null, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (FROM _maxent_settings_for(model, docs, text_column)),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_best AS (
    FROM _maxent_leading_labels('_maxent_model', '_maxent_settings', '_maxent_input', 1, null)
)

FROM _maxent_as_predictions('_maxent_input', '_maxent_best', min_probability);

CREATE OR REPLACE MACRO maxent_probabilities(
    model, docs, top := null, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column) WHERE _maxent_is_top(top)
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_answers AS (
    SELECT id AS _maxent_id, coalesce(label, ruled_label) AS candidate_label, probability, rank
    FROM _maxent_leading_labels('_maxent_model', '_maxent_settings', '_maxent_input', top, null)
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['candidate_label', 'probability', 'rank'])
INNER JOIN _maxent_answers USING (_maxent_id);
