-- The fit that makes held-out scores honest probabilities: one slope (the inverse temperature) and
-- a bias for each label. Tags also get a common bias and, if they compete, a share of the
-- logsumexp.

-- Takes _maxent_near_cells. Gives points for the fit: `id`, `label_id`, `weight`, `target`, and the
-- centred and scaled `x` and `y`, with the `unit`, `x_centre`, `y_centre` and `usual` bias that
-- undo that.
CREATE OR REPLACE MACRO _maxent_calibration_points(cell_table) AS TABLE
-- Laplace's rule doubts each answer, unless the label's ceiling will. It is shared if rivals tie.
WITH _maxent_documents AS (
    SELECT
        id, max(score) AS best, max(score) - coalesce(max(score, 2)[2], 0) AS lead,
        count(*) FILTER (is_nearest) AS rivals,
        1 / (max(_maxent_if(has_ceiling, all_examples, examples)) FILTER (is_true) + 2) AS doubt
    FROM query_table(cell_table)
    GROUP BY id
),

-- A freak row, with many times the usual lead, is scaled down, or it alone would set the slope.
_maxent_tamed AS (
    SELECT *, least(1, 10 * nullif(
        quantile_disc(lead, 0.75) OVER (PARTITION BY true), 0
    ) / nullif(lead, 0)) AS taming
    FROM _maxent_documents
),

_maxent_centres AS (
    SELECT
        _maxent_if(is_raw, label_id, 0) AS peers,
        _maxent_coarse_sum(score - coalesce(logsumexp, 0)) / count(*) AS mean_x,
        _maxent_coarse_sum(coalesce(logsumexp, 0)) / count(*) AS y_centre,
        ln(count(*) FILTER (is_true) + 0.5) - ln(count(*) FILTER (NOT is_true) + 0.5) AS log_odds
    FROM query_table(cell_table)
    GROUP BY peers
),

_maxent_centred AS MATERIALIZED (
    SELECT
        id, label_id, weight, multi_label, is_raw, y_centre,
        _maxent_if(multi_label, mean_x, 0) AS x_centre,
        _maxent_if(multi_label, log_odds, 0) AS usual,
        _maxent_if(multi_label, score - coalesce(logsumexp, 0) - x_centre, (score - best) * taming)
            AS x,
        coalesce(logsumexp, 0) - y_centre AS y,
        _maxent_if(multi_label, abs(x), lead * taming) AS gap,
        CASE
            WHEN NOT multi_label
                THEN _maxent_if(is_true, 1 - doubt, _maxent_if(is_nearest, doubt / rivals, 0))
            WHEN is_true THEN 1 - 1 / (_maxent_if(has_ceiling, all_examples, examples) + 2)
            ELSE 1 / (all_examples - examples + 2)
        END AS target
    FROM query_table(cell_table)
    INNER JOIN _maxent_tamed USING (id)
    INNER JOIN _maxent_centres ON peers = _maxent_if(is_raw, label_id, 0)
)

-- Scores are measured in typical gaps, so that one start and one prior suit every form.
SELECT * EXCLUDE (gap) REPLACE (x / unit AS x, y / unit AS y)
FROM _maxent_centred
CROSS JOIN (SELECT greatest(_maxent_exact_sum(gap) / count(*), 1e-3) AS unit FROM _maxent_centred);

-- Takes the same cells, and gives each `label_id` its `slope`, `bias` and `competition`.
-- Damped Newton steps on the log-likelihood find `theta`, the factors of x, y and a common bias.
-- The labels' biases are treated as independent, so the Hessian is an arrow, solved by eliminating
-- them.
CREATE OR REPLACE MACRO _maxent_calibrate(cell_table) AS TABLE
WITH RECURSIVE _maxent_points AS MATERIALIZED (FROM _maxent_calibration_points(cell_table)),

_maxent_labels AS MATERIALIZED (
    SELECT DISTINCT label_id, multi_label, is_raw, usual, unit, x_centre, y_centre
    FROM _maxent_points
),

_maxent_newton AS (
    SELECT
        0 AS step, false AS is_settled, label_id,
        [_maxent_if(multi_label, 1e0, 2e0), 0, 0] AS theta, 0e0 AS bias
    FROM _maxent_labels
    UNION ALL
    (
        WITH _maxent_odds AS MATERIALIZED (
            SELECT
                id, label_id, multi_label, target, weight, x, y,
                exp(_maxent_clip(usual + bias + slope * x + tilt * y, -600, 30)) AS odds
            FROM _maxent_points
            INNER JOIN (
                SELECT label_id, theta[1] AS slope, theta[2] AS tilt, bias + theta[3] AS bias
                FROM _maxent_newton
                WHERE NOT is_settled
            ) USING (label_id)
        ),

        _maxent_normalisers AS (
            SELECT
                id, _maxent_grid_sum(weight * odds) + 1e-10 AS total,
                _maxent_grid_sum(weight * odds * x) AS total_x
            FROM _maxent_odds
            GROUP BY id
        ),

        _maxent_fitted AS (
            SELECT
                label_id, y, odds / _maxent_if(multi_label, 1 + odds, total) AS p,
                x - _maxent_if(multi_label, 0, total_x / total) AS x,
                target - weight * p AS surprise, weight * p * (1 - p) AS variance,
                _maxent_if(multi_label, variance, weight * p) AS curvature
            FROM _maxent_odds
            INNER JOIN _maxent_normalisers USING (id)
        ),

        _maxent_derivatives AS (
            SELECT
                label_id, _maxent_grid_sum(surprise) AS by_bias,
                _maxent_grid_sum(surprise * x) AS by_x, _maxent_grid_sum(surprise * y) AS by_y,
                _maxent_grid_sum(variance) AS bb, _maxent_grid_sum(curvature * x) AS bx,
                _maxent_grid_sum(curvature * y) AS by_, _maxent_grid_sum(curvature * x * x) AS xx,
                _maxent_grid_sum(curvature * x * y) AS xy, _maxent_grid_sum(curvature * y * y) AS yy
            FROM _maxent_fitted
            GROUP BY label_id
        ),

        -- A normal prior shrinks each bias. In a softmax, raising one bias lowers every other
        -- probability, and doubling the curvature keeps simultaneous steps from overshooting.
        _maxent_shrunk AS MATERIALIZED (
            SELECT
                *, _maxent_if(is_raw, 0.01, 1) AS shrinkage,
                bb * _maxent_if(multi_label, 1, 2) + shrinkage AS stiffness,
                (by_bias - shrinkage * bias) / stiffness AS own_step,
                multi_label::INTEGER AS is_common, is_common * bb AS bc
            FROM _maxent_derivatives
            INNER JOIN _maxent_newton USING (label_id)
            INNER JOIN _maxent_labels USING (label_id)
        ),

        -- A gamma prior with its mode at 2 keeps the slope positive and finite.
        _maxent_system AS (
            SELECT
                theta[1] AS slope,
                _maxent_grid_sum(xy - bx * by_ / stiffness) AS h12,
                _maxent_grid_sum(is_common * bx - bx * bc / stiffness) AS h13,
                _maxent_grid_sum(by_ - by_ * bc / stiffness) AS h23,
                max(abs(own_step)) AS unrest,
                [
                    [
                        greatest(_maxent_grid_sum(xx - bx * bx / stiffness), 0) + 0.5 / slope ** 2,
                        h12, h13, _maxent_grid_sum(by_x - bx * own_step) + 0.5 / slope - 0.25
                    ],
                    [
                        h12, _maxent_grid_sum(yy - by_ * by_ / stiffness) + 0.1, h23,
                        _maxent_grid_sum(by_y - by_ * own_step) - 0.1 * theta[2]
                    ],
                    [
                        h13, h23, _maxent_grid_sum(bc - bc * bc / stiffness) + 0.1,
                        _maxent_grid_sum(is_common * by_bias - bc * own_step) - 0.1 * theta[3]
                    ]
                ] AS equations
            FROM _maxent_shrunk
            GROUP BY theta
        ),

        _maxent_steps AS (
            SELECT
                greatest(
                    1, solved[1] / slope, -2 * solved[1] / slope, abs(solved[2]) / 2,
                    abs(solved[3]) / 4
                ) AS excess,
                solved[1] / excess AS dx, solved[2] / excess AS dy, solved[3] / excess AS dc,
                greatest(unrest, 3 * abs(dx) / slope, abs(dy), abs(dc)) < 0.02 AS is_small
            FROM (SELECT slope, unrest, _maxent_solve(equations) AS solved FROM _maxent_system)
        )

        SELECT
            step + 1, step = 11 OR is_small, label_id,
            [theta[1] + dx, theta[2] + dy, theta[3] + dc],
            bias + _maxent_clip(own_step - (bx * dx + by_ * dy + bc * dc) / stiffness, -2, 2)
        FROM _maxent_shrunk
        CROSS JOIN _maxent_steps
    )
)

SELECT
    label_id,
    multi_label,
    theta[1] / unit AS slope,
    -- Rounded, so that labels with the same evidence tie.
    round(usual + bias + theta[3] - (theta[1] * x_centre + theta[2] * y_centre) / unit, 6) AS bias,
    (theta[1] - theta[2]) / unit AS competition
FROM _maxent_newton
INNER JOIN _maxent_labels USING (label_id)
WHERE is_settled;
