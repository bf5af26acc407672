-- The rows most worth a person's time: those that the model is least sure of, without near copies.

CREATE OR REPLACE MACRO maxent_suggest(model, docs, top := 20, text_column := null) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
    WHERE _maxent_require(
        _maxent_is_whole(top, 1, 10000),
        concat('top must be a whole number from 1 to 10,000, not ', top, '.')
    )
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

-- A label's margin is over the runner-up, and a tag's is from the cut.
_maxent_margins AS (
    SELECT
        id, arg_min(label, rank) AS predicted_label, arg_max(label, rank) AS runner_up,
        max(probability) AS probability,
        _maxent_if(
            multi_label, min(abs(probability - cut)), max(probability) - min(probability)
        ) AS margin
    FROM _maxent_leading_labels('_maxent_model', '_maxent_settings', '_maxent_input', 2, null)
    CROSS JOIN (SELECT multi_label, cut FROM _maxent_settings)
    WHERE total_features > 0
    GROUP BY id, multi_label
),

_maxent_unlabelled AS MATERIALIZED (
    SELECT
        _maxent_id AS id, _maxent_content AS content, _maxent_row_key AS row_key,
        coalesce(_maxent_copy_key, _maxent_row_key) AS copy_key
    FROM _maxent_with_row_keys('_maxent_input', '_maxent_settings')
    WHERE _maxent_row_key::VARCHAR NOT IN (
        SELECT value FROM _maxent_model WHERE kind = 'document' AND setting IS null
    )
),

_maxent_candidates AS (
    FROM _maxent_margins
    INNER JOIN (SELECT id, row_key, copy_key FROM _maxent_unlabelled) USING (id)
    INNER JOIN _maxent_families('_maxent_unlabelled') USING (copy_key)
    QUALIFY row_number() OVER (PARTITION BY family ORDER BY margin ASC, row_key ASC, id ASC) = 1
),

_maxent_chosen AS (
    SELECT
        id AS _maxent_id, predicted_label, runner_up, probability,
        row_number() OVER (PARTITION BY true ORDER BY margin ASC, row_key ASC) AS rank
    FROM _maxent_candidates
    QUALIFY rank <= top
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['predicted_label', 'runner_up', 'probability', 'rank'])
INNER JOIN _maxent_chosen USING (_maxent_id)
ORDER BY rank ASC;
