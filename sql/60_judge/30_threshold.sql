-- The lowest probability at which predictions can be trusted to a given precision.

-- Wilson's bound on a proportion: the lower one for a negative z, the upper for a positive.
CREATE OR REPLACE MACRO _maxent_wilson(hits, trials, z) AS
(hits + z * z / 2 + z * sqrt(hits * (1 - hits / trials) + z * z / 4)) / (trials + z * z);

CREATE OR REPLACE MACRO maxent_threshold(
    predictions, min_precision := 0.95, confidence := 0.95, per_label := false,
    label_column := 'label'
) AS TABLE
WITH _maxent_level AS MATERIALIZED (
    SELECT _maxent_normal_quantile(share) AS z
    FROM (SELECT _maxent_clip(try_cast(confidence AS DOUBLE), 0.5, 0.999999) AS share)
    WHERE
        _maxent_is_probability(min_precision, 'min_precision')
        AND _maxent_require(
            try_cast(confidence AS DOUBLE) BETWEEN 0.5 AND 0.999999,
            concat('confidence must be from 0.5 to 0.999999, not ', confidence, '.')
        )
        AND (
            SELECT _maxent_require(
                count(*) = 0 OR count(_maxent_keys) > 0 OR (
                    SELECT _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR) IS null
                    FROM _maxent_columns(predictions, true)
                ),
                'no row has a true label, so no threshold can be proved; label a random sample of '
                || 'the rows first.'
            )
            FROM _maxent_labelled(predictions, label_column)
        )
),

_maxent_padded AS (
    FROM _maxent_judged_rows(predictions, label_column, ['predicted_label', 'probability'])
    UNION ALL BY NAME
    SELECT null::BIGINT AS known_features WHERE false
),

_maxent_with_labels AS (
    SELECT * RENAME (_maxent_value AS _maxent_predicted)
    FROM _maxent_with_value('_maxent_padded', ['predicted_label', 'predicted_labels'])
),

-- Each label of a list is a prediction of its own.
_maxent_single AS (
    SELECT
        _maxent_keys, known_features, unnest([_maxent_predicted], recursive := true) AS predicted,
        unnest(_maxent_spelt_labels(_maxent_value))::DOUBLE AS probability
    FROM _maxent_with_value('_maxent_with_labels', ['probability', 'probabilities'])
),

-- min_probability never routes a row with no known feature, so such a row has no probability here.
_maxent_judged AS MATERIALIZED (
    SELECT
        CASE WHEN per_label THEN predicted END AS scope,
        CASE WHEN predicted IS NOT null AND coalesce(known_features, 1) != 0 THEN probability END
            AS threshold,
        list_contains(_maxent_plain_keys(_maxent_keys), _maxent_plain_key(_maxent_key(predicted)))
            AS is_right
    FROM _maxent_single
),

_maxent_curve AS (
    SELECT
        scope,
        threshold,
        sum(count(*)) OVER from_the_top::BIGINT AS routed,
        sum(count(*) FILTER (is_right)) OVER from_the_top::BIGINT AS hits
    FROM _maxent_judged
    WHERE isfinite(threshold)
    GROUP BY scope, threshold
    WINDOW from_the_top AS (PARTITION BY scope ORDER BY threshold DESC)
),

_maxent_lowest_safe AS (
    SELECT *, _maxent_wilson(hits, routed, -z) AS precision_low
    FROM _maxent_curve
    CROSS JOIN _maxent_level
    WHERE precision_low >= min_precision
    QUALIFY threshold = min(threshold) OVER (PARTITION BY scope)
),

_maxent_scopes AS (
    SELECT scope, count(*) AS judged
    FROM _maxent_judged
    WHERE scope IS NOT null OR NOT per_label
    GROUP BY scope
)

SELECT
    _maxent_scopes.scope AS label,
    threshold,
    coalesce(routed, 0) / judged AS coverage,
    hits / routed AS "precision",
    precision_low,
    coalesce(routed, 0) AS documents
FROM _maxent_scopes
LEFT JOIN _maxent_lowest_safe ON _maxent_scopes.scope IS NOT DISTINCT FROM _maxent_lowest_safe.scope
UNION ALL BY NAME
-- No row: this arm is here for its checks.
SELECT null AS threshold FROM _maxent_level WHERE z IS null
ORDER BY label ASC;
