-- Labels that are paths in a taxonomy: when the leaf is unsure, give the parent that is sure.

CREATE OR REPLACE MACRO maxent_predict_path(
    model, docs, min_probability := 0.9, separator := ' > ', text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
    WHERE
        _maxent_is_probability(min_probability, 'min_probability')
        AND _maxent_require(separator != '', 'separator must be some text, such as '' > ''.')
        AND _maxent_require(
            NOT multi_label,
            'the probabilities of several labels to a row do not add up; train on one path a row.'
        )
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_steps AS MATERIALIZED (
    SELECT label_id, string_split(_maxent_key(label), separator) AS steps
    FROM _maxent_model_labels('_maxent_model', '_maxent_settings')
),

_maxent_nodes AS (
    SELECT label_id, depth, list_aggregate(steps[:depth], 'string_agg', separator) AS node
    FROM (SELECT *, unnest(range(1, len(steps) + 1))::INTEGER AS depth FROM _maxent_steps)
    WHERE (
        SELECT _maxent_require(max(len(steps)) > 1 OR count(*) = 0, concat(
            'no label holds the separator ', _maxent_quoted(separator), '; give the one between ',
            'the steps of ', _maxent_quoted(min(steps[1])), '.'
        ))
        FROM _maxent_steps
    )
),

_maxent_summed AS (
    SELECT id, depth, node, least(_maxent_grid_sum(probability), 1) AS probability
    FROM _maxent_leading_labels('_maxent_model', '_maxent_settings', '_maxent_input', null, null)
    INNER JOIN _maxent_nodes USING (label_id)
    WHERE known_features > 0
    GROUP BY id, depth, node
),

_maxent_deepest AS (
    SELECT id AS _maxent_id, node AS predicted_path, depth, probability
    FROM _maxent_summed
    WHERE probability >= try_cast(min_probability AS DOUBLE)
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY depth DESC, probability DESC, node ASC) = 1
)

SELECT * EXCLUDE (_maxent_id) REPLACE (coalesce(depth, 0) AS depth)
FROM _maxent_carried('_maxent_input', ['predicted_path', 'depth', 'probability'])
LEFT JOIN _maxent_deepest USING (_maxent_id);
