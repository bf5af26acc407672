-- The lowest probability from which predictions are proved to reach a given precision.
--
-- The lowest of many cuts that pass a test is often just the luckiest. So the cuts are fixed before
-- any label is seen, and are tested in sequences from the strictest on (docs/methods.md).

-- The share of the risk that has been put in by this step, which is a percentage of the rows. A
-- sequence starts wherever it rises, and one that has not failed hands its share on.
CREATE OR REPLACE MACRO _maxent_risk_share(step) AS
CASE
    WHEN step >= 100 THEN 1e0 WHEN step >= 60 THEN 0.8 WHEN step >= 30 THEN 0.55
    WHEN step >= 10 THEN 0.3 ELSE 0.1
END;

-- Takes _maxent_predictions_of with a `scope`. Gives each scope's cuts, one for each `step`: the
-- `threshold`, the predictions `routed` and their `hits`, and as evidence the `trials` and
-- `successes`. In those, copies count once, but a common mistake counts as much as it costs.
CREATE OR REPLACE MACRO _maxent_threshold_grid(judged_table) AS TABLE
WITH _maxent_running AS (
    SELECT
        scope, probability AS threshold,
        sum(count(*)) OVER from_the_top::BIGINT AS routed,
        sum(count(*) FILTER (is_right)) OVER from_the_top::BIGINT AS hits,
        sum(_maxent_exact_sum(weight)) OVER from_the_top AS distinct_rows,
        sum(_maxent_exact_sum(weight * is_right::INTEGER)) OVER from_the_top AS distinct_hits,
        sum(_maxent_exact_sum(weight)) OVER (PARTITION BY scope) AS in_scope
    FROM query_table(judged_table)
    INNER JOIN _maxent_copy_weights(judged_table) USING (id)
    WHERE probability IS NOT null
    GROUP BY scope, probability
    WINDOW from_the_top AS (PARTITION BY scope ORDER BY probability DESC)
)

SELECT
    scope, threshold, routed, hits, ceil(100 * distinct_rows / in_scope - 1e-6) AS step,
    floor(distinct_rows + 1e-3) AS trials,
    floor(trials * least(distinct_hits / distinct_rows, hits / routed) + 1e-3) AS successes
FROM _maxent_running
QUALIFY routed = max(routed) OVER (PARTITION BY scope, step);

-- Takes that, and one row with the `goal` and the `risk`. Gives each scope's lowest proved cut.
CREATE OR REPLACE MACRO _maxent_proved_cuts(grid_table, goal_table) AS TABLE
-- A cut with too few rows to pass, even if all are right, would only waste its share. Each of
-- several labels must expect to pass at a lower risk.
WITH _maxent_tested AS MATERIALIZED (
    SELECT
        *, _maxent_binomial_tail(successes, trials, goal) AS p_value,
        _maxent_risk_share(step) AS risk_share,
        lag(_maxent_risk_share(step), 1, 0) OVER (PARTITION BY scope ORDER BY step ASC) AS spent
    FROM query_table(grid_table)
    CROSS JOIN query_table(goal_table)
    CROSS JOIN (SELECT greatest(count(DISTINCT scope), 1) AS scopes FROM query_table(grid_table))
    WHERE goal ** trials <= risk * _maxent_risk_share(step) / least(scopes, 3)
),

_maxent_sequences AS (
    SELECT _maxent_cut.*, max(_maxent_cut.p_value / (_maxent_cut.risk_share - _maxent_start.spent))
        OVER (PARTITION BY _maxent_cut.scope, _maxent_start.step ORDER BY _maxent_cut.step ASC)
        AS least_risk
    FROM _maxent_tested AS _maxent_cut
    INNER JOIN _maxent_tested AS _maxent_start
        ON
            _maxent_cut.scope IS NOT DISTINCT FROM _maxent_start.scope
            AND _maxent_cut.step >= _maxent_start.step
    WHERE _maxent_start.risk_share > _maxent_start.spent
),

-- Among many labels, some would pass by luck. Benjamini and Hochberg's rule lowers the risk for it.
_maxent_by_scope AS (
    SELECT
        min(least_risk) AS needed,
        max(risk) * count(*) OVER (ORDER BY min(least_risk) ASC)
        / count(*) OVER (PARTITION BY true) AS allowed
    FROM _maxent_sequences
    GROUP BY scope
)

SELECT scope, threshold, routed, hits, trials, successes, risk
FROM _maxent_sequences
WHERE least_risk <= (SELECT max(allowed) FROM _maxent_by_scope WHERE needed <= allowed)
QUALIFY row_number() OVER (PARTITION BY scope ORDER BY step DESC) = 1;

-- Gives one row, the checked `goal` and `risk`, if the predictions have these columns and labels.
CREATE OR REPLACE MACRO _maxent_threshold_goal(
    predictions, min_precision, confidence, label_column, text_column
) AS TABLE
SELECT
    _maxent_clip(try_cast(min_precision AS DOUBLE), 1e-12, 1 - 1e-12) AS goal,
    _maxent_risk(confidence) AS risk
FROM _maxent_columns(predictions, true)
CROSS JOIN (
    SELECT count(*) = 0 OR count(_maxent_keys) > 0 AS is_labelled
    FROM _maxent_labelled(predictions, label_column)
)
WHERE
    _maxent_is_probability(min_precision, 'min_precision')
    AND (text_column IS null OR list_count(list_transform(
        _maxent_names(text_column),
        lambda _maxent_text: _maxent_column_type(_maxent_schema, _maxent_text, 'text_column')
    )) >= 0)
    AND CASE
        WHEN _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR) IS NOT null
            THEN _maxent_require(
                is_labelled,
                'no row has a true label, so no threshold can be proved; label a random sample of '
                || 'the rows first.'
            )
    END;

CREATE OR REPLACE MACRO maxent_threshold(
    predictions, min_precision := 0.95, confidence := 0.95, per_label := false,
    label_column := 'label', text_column := null
) AS TABLE
WITH _maxent_goal AS MATERIALIZED (
    FROM _maxent_threshold_goal(predictions, min_precision, confidence, label_column, text_column)
),

_maxent_judged AS MATERIALIZED (
    SELECT *, CASE WHEN per_label THEN predicted END AS scope
    FROM _maxent_predictions_of(predictions, label_column, text_column)
),

_maxent_grid AS MATERIALIZED (FROM _maxent_threshold_grid('_maxent_judged')),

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
    CASE WHEN routed > 0 THEN _maxent_exact_low(successes, trials, risk) END AS precision_low,
    coalesce(routed, 0) AS documents
FROM _maxent_scopes
LEFT JOIN _maxent_proved_cuts('_maxent_grid', '_maxent_goal') AS _maxent_proved
    ON _maxent_scopes.scope IS NOT DISTINCT FROM _maxent_proved.scope
UNION ALL BY NAME
SELECT null AS threshold FROM _maxent_goal WHERE _maxent_only_runs_checks(risk IS null)
ORDER BY label ASC;
