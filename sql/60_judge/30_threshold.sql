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
),

_maxent_padded AS (
    FROM _maxent_judged_rows(predictions, label_column, ['predicted_label', 'probability'])
    UNION ALL BY NAME
    SELECT null::BIGINT AS known_features, null AS predicted_label, null AS probability WHERE false
),

-- min_probability never routes a row with no known feature, so such a row has no probability here.
_maxent_judged AS MATERIALIZED (
    SELECT
        CASE WHEN per_label THEN predicted_label END AS scope,
        CASE
            WHEN predicted_label IS NOT null AND coalesce(known_features, 1) != 0
                THEN probability::DOUBLE
        END AS threshold,
        list_contains(_maxent_whole_keys(_maxent_keys), _maxent_whole(_maxent_key(predicted_label)))
            AS is_right
    FROM _maxent_padded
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
ORDER BY label ASC;
