-- Training, stage 11: the slope and biases that make held-out scores honest probabilities.
-- One label a document: one slope (the inverse temperature) and a bias for each label.
-- Several: a slope and a bias for each label.

-- Takes cells with `id`, `label_id`, `score`, `is_true`, `in_label`, `in_all`
-- and `multi_label`.
CREATE OR REPLACE MACRO _maxent_calibrate(cell_table) AS TABLE
WITH RECURSIVE _maxent_documents AS (
    SELECT
        id,
        max(score) AS best,
        max(score) FILTER (NOT is_true) - 1e-9 AS rival_score,
        -- Laplace's rule: n examples of a label justify no more than (n + 1) / (n + 2).
        1 / (max(in_label) FILTER (is_true) + 2) AS doubt,
        max(score) - coalesce(max(score, 2)[2], 0) AS lead
    FROM query_table(cell_table)
    GROUP BY id
),

_maxent_ties AS (
    SELECT id, count(*) AS rivals
    FROM query_table(cell_table)
    INNER JOIN _maxent_documents USING (id)
    WHERE score >= rival_score AND NOT is_true
    GROUP BY id
),

_maxent_centres AS MATERIALIZED (
    SELECT
        label_id,
        multi_label,
        _maxent_if(multi_label, _maxent_exact_sum(score) / count(*), 0) AS centre,
        _maxent_if(multi_label, ln((max(in_label) + 0.5) / (max(in_all - in_label) + 0.5)), 0)
            AS usual
    FROM query_table(cell_table)
    GROUP BY label_id, multi_label
),

_maxent_centred AS MATERIALIZED (
    SELECT
        id, label_id, is_true,
        score - _maxent_if(multi_label, centre, best) AS score,
        _maxent_if(multi_label, abs(score - centre), lead) AS gap,
        CASE
            WHEN multi_label
                THEN _maxent_if(is_true, 1 - 1 / (in_label + 2), 1 / (in_all - in_label + 2))
            WHEN is_true THEN 1 - doubt
            -- The doubt goes to the best wrong label, and is shared if several tie.
            WHEN score >= rival_score THEN doubt / rivals
            ELSE 0
        END AS target
    FROM query_table(cell_table)
    INNER JOIN _maxent_documents USING (id)
    LEFT JOIN _maxent_ties USING (id)
    INNER JOIN _maxent_centres USING (label_id, multi_label)
),

-- Scores are measured in typical gaps, so that one start and one prior suit every form.
_maxent_units AS MATERIALIZED (
    SELECT greatest(_maxent_exact_sum(gap) / count(*), 1e-3) AS typical_gap
    FROM _maxent_centred
),

_maxent_points AS MATERIALIZED (
    SELECT id, label_id, target, score / typical_gap AS x
    FROM _maxent_centred
    CROSS JOIN _maxent_units
),

-- Damped Newton steps on the log-likelihood. The biases are treated as independent of each other,
-- so the Hessian is an arrow that is solved by eliminating them.
_maxent_newton AS (
    SELECT
        0 AS step, label_id, multi_label, usual,
        _maxent_if(multi_label, 1e0, 2e0) AS slope, usual AS bias
    FROM _maxent_centres
    UNION ALL
    (
        WITH _maxent_odds AS NOT MATERIALIZED (
            SELECT
                id, label_id, multi_label, target, x,
                exp(_maxent_clip(bias + slope * x, -600, 30)) AS odds
            FROM _maxent_points
            INNER JOIN _maxent_newton USING (label_id)
            WHERE step < 12
        ),

        _maxent_normalisers AS (
            SELECT
                id,
                _maxent_grid_sum(odds) + 1e-10 AS total,
                _maxent_grid_sum(odds * x) AS total_x
            FROM _maxent_odds
            GROUP BY id
        ),

        _maxent_fitted AS (
            SELECT
                label_id, target,
                odds / _maxent_if(multi_label, 1 + odds, total) AS p,
                x - _maxent_if(multi_label, 0, total_x / total) AS x,
                p * _maxent_if(multi_label, 1 - p, 1) AS curvature
            FROM _maxent_odds
            INNER JOIN _maxent_normalisers USING (id)
        ),

        _maxent_derivatives AS (
            SELECT
                label_id,
                _maxent_grid_sum(target - p) AS bias_gradient,
                _maxent_grid_sum((target - p) * x) AS slope_gradient,
                _maxent_grid_sum(p * (1 - p)) AS bias_bias,
                _maxent_grid_sum(curvature * x) AS bias_slope,
                _maxent_grid_sum(curvature * x * x) AS slope_slope
            FROM _maxent_fitted
            GROUP BY label_id
        ),

        -- A normal prior shrinks each bias. In a softmax, raising one bias lowers every other
        -- probability, and doubling the curvature keeps simultaneous steps from overshooting.
        _maxent_shrunk AS (
            SELECT
                *,
                _maxent_if(multi_label, 0.01, 1) AS shrinkage,
                bias_gradient - shrinkage * (bias - usual) AS pull,
                bias_bias * _maxent_if(multi_label, 1, 2) + shrinkage AS stiffness
            FROM _maxent_derivatives
            INNER JOIN _maxent_newton USING (label_id)
        ),

        -- A gamma prior with its mode at 2 keeps the slope positive and finite.
        _maxent_slope_steps AS (
            SELECT
                *,
                (
                    sum(_maxent_on_grid(slope_gradient - bias_slope * pull / stiffness)) OVER tied
                    + 0.5 / slope - 0.25
                ) / (
                    greatest(
                        sum(_maxent_on_grid(slope_slope - bias_slope ** 2 / stiffness)) OVER tied, 0
                    )
                    + 0.5 / slope ** 2
                ) AS full_step,
                _maxent_clip(full_step, -slope / 2, slope) AS slope_step
            FROM _maxent_shrunk
            WINDOW tied AS (PARTITION BY _maxent_if(multi_label, label_id, 0))
        )

        SELECT
            step + 1,
            label_id,
            multi_label,
            usual,
            slope + slope_step,
            bias + _maxent_clip((pull - bias_slope * slope_step) / stiffness, -2, 2)
        FROM _maxent_slope_steps
    )
)

SELECT
    label_id,
    _maxent_newton.multi_label,
    slope / typical_gap AS slope,
    -- Rounded, so that labels with the same evidence tie.
    round(bias - _maxent_newton.slope * centre / typical_gap, 6) AS bias
FROM _maxent_newton
INNER JOIN _maxent_centres USING (label_id)
CROSS JOIN _maxent_units
WHERE step = 12;

-- By how much each training row's true label leads each other, or with several labels, by how much
-- each score is on the right side of 0. `lift` is what the biases add to that `margin`.
CREATE OR REPLACE MACRO _maxent_training_margins(cell_table) AS TABLE
SELECT
    CASE
        WHEN multi_label THEN _maxent_if(is_true, score, -score)
        ELSE max(score) FILTER (is_true) OVER own_row - score
    END AS margin,
    CASE
        WHEN multi_label THEN _maxent_if(is_true, bias, -bias)
        ELSE max(bias) FILTER (is_true) OVER own_row - bias
    END AS lift
FROM query_table(cell_table)
WINDOW own_row AS (PARTITION BY id)
QUALIFY multi_label OR NOT is_true;

-- A slope and a bias for every label. One that has none takes the middle one of the others.
CREATE OR REPLACE MACRO _maxent_fill_calibration(label_table, calibration_table) AS TABLE
SELECT
    label_id,
    coalesce(slope, median(slope) OVER (PARTITION BY true), 1) AS slope,
    coalesce(bias, median(bias) OVER (PARTITION BY true), 0) AS bias
FROM query_table(label_table)
LEFT JOIN query_table(calibration_table) USING (label_id)
WHERE label_id > 0;
