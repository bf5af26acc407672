-- The scalars. They use the table macros' formula on a short query of plain joins, because
-- DuckDB cannot decorrelate the table scorer well.
--
-- The caller's expressions are only mentioned where no other column is in sight: a column of
-- theirs called `weight` or `label` would otherwise be taken for the model's.

-- One row: `labels` in order, their `scores` and `probabilities`, and `known_features`.
CREATE OR REPLACE MACRO _maxent_score_text(_maxent_model_name, _maxent_text) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(_maxent_model_name)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_model_settings(_maxent_model_name, _maxent_model_name)
),

_maxent_given AS (
    SELECT _maxent_as_text(_maxent_text) AS content, typeof(_maxent_text) AS given_type
),

_maxent_checked AS (
    SELECT content
    FROM _maxent_given
    CROSS JOIN _maxent_settings
    WHERE content IS null OR _maxent_same_input(own_tokens, _maxent_is_tokens(given_type))
),

_maxent_repeats AS (
    SELECT unnest(features) AS feature
    FROM _maxent_with_features('_maxent_checked', '_maxent_settings')
),

_maxent_values AS (
    SELECT
        0 AS id,
        feature,
        _maxent_frequency(feature_values, count(*)) AS frequency,
        count(*) OVER () AS total_features,
        sum(count(*)) OVER () AS occurrences
    FROM _maxent_repeats
    CROSS JOIN (SELECT feature_values FROM _maxent_settings)
    GROUP BY feature, feature_values
),

_maxent_weights AS (FROM _maxent_model_weights('_maxent_model')),

_maxent_sums AS (
    SELECT
        label_id, known_features, weight AS paired,
        _maxent_document(feature_values, _maxent_sum, weight) AS document
    FROM _maxent_weighted_sums('_maxent_values', '_maxent_weights', true) AS _maxent_sum
    CROSS JOIN (SELECT feature_values FROM _maxent_settings)
),

_maxent_slots AS (
    FROM _maxent_model_labels('_maxent_model', '_maxent_settings')
    UNION ALL BY NAME
    SELECT 0 AS label_id
),

_maxent_gathered AS (
    SELECT
        list(label ORDER BY label_id ASC)[2:] AS labels,
        list({'term': term, 'paired': paired} ORDER BY label_id ASC)[2:] AS parts,
        any_value(document) FILTER (label_id = 0) AS document,
        coalesce(max(known_features), 0) AS known_features
    FROM _maxent_slots
    LEFT JOIN _maxent_sums USING (label_id)
),

_maxent_scored AS (
    SELECT
        labels,
        known_features,
        list_transform(
            parts, lambda _maxent_part: _maxent_score(
                _maxent_part['term'], document, _maxent_part['paired']
            )
        ) AS scores
    FROM _maxent_gathered
),

_maxent_topped AS (SELECT *, list_max(scores) AS best FROM _maxent_scored)

SELECT {
    'labels': labels,
    'scores': scores,
    'best': best,
    'total': list_sum(list_transform(scores, lambda _maxent_z: exp(_maxent_z - best))),
    'known_features': known_features,
    'multi_label': multi_label
} AS _maxent_result
FROM _maxent_topped
CROSS JOIN _maxent_settings;

CREATE OR REPLACE MACRO _maxent_probability_of(result, score) AS
_maxent_probability(score, result.best, result.total, result.multi_label);

CREATE OR REPLACE MACRO _maxent_best_label(result, min_probability) AS
CASE
    WHEN _maxent_is_sure_enough(
        _maxent_probability_of(result, result.best), result.known_features, min_probability
    ) THEN result.labels[list_position(result.scores, result.best)]
END;

CREATE OR REPLACE MACRO _maxent_place_of(result, wanted) AS
coalesce(
    list_position(
        list_transform(result.labels, lambda _maxent_one: _maxent_key(_maxent_one)),
        _maxent_key(wanted)
    ),
    CASE WHEN wanted IS NOT null THEN _maxent_fail(concat(
        'the model has no label ''', wanted, '''; it has ', result.labels[:10]::VARCHAR, '.'
    )) END
);

CREATE OR REPLACE MACRO maxent_classify(model, text, min_probability := null) AS (
    SELECT _maxent_best_label(_maxent_result, min_probability)
    FROM _maxent_score_text(model, text)
);

COMMENT ON MACRO maxent_classify IS
'The best label for one text.';

CREATE OR REPLACE MACRO maxent_label_probability(model, text, label) AS (
    SELECT _maxent_probability_of(
        _maxent_result, _maxent_result.scores[_maxent_place_of(_maxent_result, label)]
    )
    FROM _maxent_score_text(model, text)
);

COMMENT ON MACRO maxent_label_probability IS
'The probability of one label for one text.';
