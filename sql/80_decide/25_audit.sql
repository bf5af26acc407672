-- Whether routed rows are still right as often as was promised, by a labelled random sample.

CREATE OR REPLACE MACRO maxent_audit(
    routes, min_precision := 0.95, confidence := 0.95, segment_column := null,
    label_column := 'label'
) AS TABLE
WITH _maxent_goal AS MATERIALIZED (
    SELECT
        _maxent_clip(try_cast(min_precision AS DOUBLE), 1e-12, 1 - 1e-12) AS goal,
        _maxent_risk(confidence) AS risk
    FROM _maxent_columns(routes, true)
    WHERE CASE
        WHEN _maxent_has_columns(routes, ['routed_label'], 'that of maxent_route')
            THEN
                _maxent_is_probability(min_precision, 'min_precision')
                AND _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR) IS NOT null
                AND _maxent_require(
                    EXISTS (FROM _maxent_table(routes)), 'there are no rows to audit.'
                )
    END
),

_maxent_in_segments AS (FROM _maxent_segmented(routes, segment_column)),

_maxent_with_truths AS (FROM _maxent_labelled('_maxent_in_segments', label_column)),

-- A row that is not routed, or has no true label, is neither right nor wrong.
_maxent_judged AS (
    SELECT _maxent_segment, _maxent_segment_key, list_contains(
        _maxent_plain_keys(_maxent_keys), _maxent_plain_keys(_maxent_label_keys(_maxent_value))[1]
    ) AS is_right
    FROM _maxent_with_value('_maxent_with_truths', ['routed_label'])
),

_maxent_tallied AS (
    SELECT
        min(_maxent_segment) AS segment, _maxent_segment_key, count(is_right) AS documents,
        count(*) FILTER (is_right) AS hits
    FROM _maxent_judged
    GROUP BY _maxent_segment_key
),

_maxent_bounded AS (
    SELECT
        *,
        hits / nullif(documents, 0) AS "precision",
        _maxent_exact_low(hits, documents, risk) AS precision_low,
        1 - _maxent_exact_low(documents - hits, documents, risk) AS precision_high
    FROM _maxent_tallied
    CROSS JOIN _maxent_goal
),

-- With no row yet, hope for the best. Exactly on the goal, suppose half a mistake more.
_maxent_decided AS (
    SELECT
        *,
        CASE
            WHEN precision_low >= goal THEN 'holds'
            WHEN precision_high < goal THEN 'fails'
            ELSE 'undecided'
        END AS verdict,
        _maxent_if("precision" = goal, (hits - 0.5) / documents, coalesce("precision", 1))
            AS supposed,
        _maxent_normal_quantile(1 - risk) AS z
    FROM _maxent_bounded
)

SELECT
    segment, documents, "precision", precision_low, precision_high, verdict,
    _maxent_if(
        verdict = 'undecided', greatest(_maxent_trials_to_tell(supposed, goal, z) - documents, 1), 0
    ) AS more_needed
FROM (
    FROM _maxent_decided
    UNION ALL BY NAME
    FROM _maxent_goal WHERE _maxent_only_runs_checks(risk IS null)
)
ORDER BY
    _maxent_segment_number(_maxent_segment_key) ASC NULLS LAST, segment ASC NULLS LAST,
    _maxent_segment_key ASC;
