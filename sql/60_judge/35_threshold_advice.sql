-- Advice for a user whose threshold could not be proved.

-- What the commands say when no threshold is proved. Gives one row: the `distinct_rows`, a
-- precision that is `provable` on them, and about how many `rows_needed` for the goal, if any cut
-- reaches it. Each cut here starts a sequence, and so has a fifth of the risk or more.
CREATE OR REPLACE MACRO _maxent_threshold_advice(
    predictions, goal, label_column, text_column
) AS TABLE
WITH _maxent_judged AS MATERIALIZED (
    SELECT *, 0 AS scope FROM _maxent_predictions_of(predictions, label_column, text_column)
),

_maxent_starts AS (
    SELECT *, max(trials) OVER (PARTITION BY true) AS distinct_rows
    FROM _maxent_threshold_grid('_maxent_judged')
    WHERE step >= 10 AND trials > 0
    QUALIFY step = min(step) OVER (PARTITION BY _maxent_risk_share(step))
)

SELECT
    coalesce(max(distinct_rows), 0)::BIGINT AS distinct_rows,
    floor(100 * max(_maxent_exact_low(successes, trials, 0.01))) / 100 AS provable,
    min(CASE
        WHEN successes > goal * trials
            THEN _maxent_trials_to_tell(successes / trials, goal, 2.33e0) * distinct_rows / trials
    END)::BIGINT AS rows_needed
FROM _maxent_starts;
